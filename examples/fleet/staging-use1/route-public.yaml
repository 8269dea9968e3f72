apiVersion: ec2.aws.upbound.io/v1beta2
kind: Route
metadata:
  name: staging-use1-public
spec:
  forProvider:
    region: us-east-1
    routeTableIdRef:
      name: staging-use1-public
    destinationCidrBlock: 0.0.0.0/0
    gatewayIdRef:
      name: staging-use1
  providerConfigRef:
    name: staging
