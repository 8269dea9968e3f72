apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: staging-use1-public-b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: staging-use1
    availabilityZoneId: use1-az2
    cidrBlock: 10.20.1.0/24
    tags:
      Name: staging-use1-public-b
      kubernetes.io/role/elb: "1"
  providerConfigRef:
    name: staging
