apiVersion: ec2.aws.upbound.io/v1beta1
kind: InternetGateway
metadata:
  name: staging-use1
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: staging-use1
    tags:
      Name: staging-use1
  providerConfigRef:
    name: staging
