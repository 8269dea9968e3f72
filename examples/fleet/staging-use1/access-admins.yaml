# The platform team's way in.
apiVersion: eks.aws.upbound.io/v1beta1
kind: AccessEntry
metadata:
  name: staging-use1-admins
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    principalArn: arn:aws:iam::777788889999:role/platform-admin
  providerConfigRef:
    name: staging
