apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: prod-usw2-vpc-cni
spec:
  forProvider:
    region: us-west-2
    clusterNameRef:
      name: prod-usw2
    addonName: vpc-cni
    addonVersion: v1.20.4-eksbuild.1
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: prod
