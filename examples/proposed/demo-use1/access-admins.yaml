# The platform team's way in.
apiVersion: eks.aws.upbound.io/v1beta1
kind: AccessEntry
metadata:
  name: demo-use1-admins
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: demo-use1
    principalArn: arn:aws:iam::111122223333:role/platform-admin
  providerConfigRef:
    name: demo
