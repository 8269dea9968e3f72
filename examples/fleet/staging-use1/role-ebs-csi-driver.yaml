apiVersion: iam.aws.upbound.io/v1beta1
kind: RolePolicyAttachment
metadata:
  name: staging-use1-ebs-csi-driver
spec:
  forProvider:
    roleRef:
      name: staging-use1-ebs-csi
    policyArn: arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy
  providerConfigRef:
    name: staging
