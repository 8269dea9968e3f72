apiVersion: ec2.aws.upbound.io/v1beta1
kind: RouteTableAssociation
metadata:
  name: staging-use1-private-c
spec:
  forProvider:
    region: us-east-1
    subnetIdRef:
      name: staging-use1-private-c
    routeTableIdRef:
      name: staging-use1-private
  providerConfigRef:
    name: staging
