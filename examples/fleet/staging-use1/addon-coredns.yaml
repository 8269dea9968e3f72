apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: staging-use1-coredns
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    addonName: coredns
    addonVersion: v1.12.4-eksbuild.1
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: staging
