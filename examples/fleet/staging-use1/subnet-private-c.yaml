apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: staging-use1-private-c
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: staging-use1
    availabilityZoneId: use1-az4
    cidrBlock: 10.20.96.0/19
    tags:
      Name: staging-use1-private-c
      kubernetes.io/role/internal-elb: "1"
  providerConfigRef:
    name: staging
