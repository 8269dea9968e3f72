apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: staging-use1-eks-pod-identity-agent
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    addonName: eks-pod-identity-agent
    addonVersion: v1.3.10-eksbuild.1
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: staging
