# One for all zones, which is enough for staging.
apiVersion: ec2.aws.upbound.io/v1beta1
kind: NATGateway
metadata:
  name: staging-use1
spec:
  forProvider:
    region: us-east-1
    allocationIdRef:
      name: staging-use1-nat
    subnetIdRef:
      name: staging-use1-public-a
    tags:
      Name: staging-use1
  providerConfigRef:
    name: staging
