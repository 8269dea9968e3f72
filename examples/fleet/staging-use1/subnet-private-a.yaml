apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: staging-use1-private-a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: staging-use1
    availabilityZoneId: use1-az1
    cidrBlock: 10.20.32.0/19
    tags:
      Name: staging-use1-private-a
      kubernetes.io/role/internal-elb: "1"
  providerConfigRef:
    name: staging
