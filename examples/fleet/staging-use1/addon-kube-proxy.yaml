apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: staging-use1-kube-proxy
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    addonName: kube-proxy
    addonVersion: v1.34.1-eksbuild.2
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: staging
