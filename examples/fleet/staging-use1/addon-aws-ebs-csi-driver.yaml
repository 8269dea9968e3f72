# Gets its rights through pod-identity-ebs-csi.yaml.
apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: staging-use1-aws-ebs-csi-driver
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    addonName: aws-ebs-csi-driver
    addonVersion: v1.53.0-eksbuild.1
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: staging
