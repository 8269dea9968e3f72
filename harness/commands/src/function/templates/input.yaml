apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: workers
spec:
  forProvider:
    region: us-east-1
    clusterName: prod
    tags:
      cost-centre: retail
