apiVersion: iam.aws.upbound.io/v1beta1
kind: RolePolicyAttachment
metadata:
  name: staging-use1-node-ecr
spec:
  forProvider:
    roleRef:
      name: staging-use1-node
    policyArn: arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
  providerConfigRef:
    name: staging
