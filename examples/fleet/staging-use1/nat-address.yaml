apiVersion: ec2.aws.upbound.io/v1beta1
kind: EIP
metadata:
  name: staging-use1-nat
spec:
  forProvider:
    region: us-east-1
    domain: vpc
    tags:
      Name: staging-use1-nat
  providerConfigRef:
    name: staging
