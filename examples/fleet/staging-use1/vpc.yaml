apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata:
  name: staging-use1
spec:
  forProvider:
    region: us-east-1
    cidrBlock: 10.20.0.0/16
    # EKS needs both.
    enableDnsSupport: true
    enableDnsHostnames: true
    tags:
      Name: staging-use1
  providerConfigRef:
    name: staging
