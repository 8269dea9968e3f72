# The platform team's way in.
apiVersion: eks.aws.upbound.io/v1beta1
kind: AccessEntry
metadata:
  name: prod-usw2-admins
spec:
  forProvider:
    region: us-west-2
    clusterNameRef:
      name: prod-usw2
    principalArn: arn:aws:iam::444455556666:role/platform-admin
  providerConfigRef:
    name: prod
