apiVersion: ec2.aws.upbound.io/v1beta1
kind: RouteTableAssociation
metadata:
  name: staging-use1-public-a
spec:
  forProvider:
    region: us-east-1
    subnetIdRef:
      name: staging-use1-public-a
    routeTableIdRef:
      name: staging-use1-public
  providerConfigRef:
    name: staging
