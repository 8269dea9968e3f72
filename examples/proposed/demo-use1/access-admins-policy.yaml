apiVersion: eks.aws.upbound.io/v1beta1
kind: AccessPolicyAssociation
metadata:
  name: demo-use1-admins
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: demo-use1
    principalArnRef:
      name: demo-use1-admins
    policyArn: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
    accessScope:
      type: cluster
  providerConfigRef:
    name: demo
