apiVersion: eks.aws.upbound.io/v1beta1
kind: AccessPolicyAssociation
metadata:
  name: prod-usw2-admins
spec:
  forProvider:
    region: us-west-2
    clusterNameRef:
      name: prod-usw2
    principalArnRef:
      name: prod-usw2-admins
    policyArn: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
    accessScope:
      type: cluster
  providerConfigRef:
    name: prod
