apiVersion: iam.aws.upbound.io/v1beta1
kind: RolePolicyAttachment
metadata:
  name: staging-use1-node-cni
spec:
  forProvider:
    roleRef:
      name: staging-use1-node
    policyArn: arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy
  providerConfigRef:
    name: staging
