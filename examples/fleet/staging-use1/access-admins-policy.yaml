apiVersion: eks.aws.upbound.io/v1beta1
kind: AccessPolicyAssociation
metadata:
  name: staging-use1-admins
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    principalArnRef:
      name: staging-use1-admins
    policyArn: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
    accessScope:
      type: cluster
  providerConfigRef:
    name: staging
