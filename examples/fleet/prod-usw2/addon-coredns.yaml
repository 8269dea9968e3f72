apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: prod-usw2-coredns
spec:
  forProvider:
    region: us-west-2
    clusterNameRef:
      name: prod-usw2
    addonName: coredns
    addonVersion: v1.12.1-eksbuild.2
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: prod
