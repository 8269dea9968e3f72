apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: staging-use1-vpc-cni
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    addonName: vpc-cni
    addonVersion: v1.21.1-eksbuild.1
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: staging
