apiVersion: iam.aws.upbound.io/v1beta1
kind: RolePolicyAttachment
metadata:
  name: staging-use1-cluster-eks
spec:
  forProvider:
    roleRef:
      name: staging-use1-cluster
    policyArn: arn:aws:iam::aws:policy/AmazonEKSClusterPolicy
  providerConfigRef:
    name: staging
