apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: web
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: prod
    version: "1.34"
    nodeRoleArn: arn:aws:iam::111122223333:role/prod-node
    instanceTypes: [m6i.large]
    subnetIds: [subnet-0a41c6e2f7b3d5901, subnet-0b52d7f3a8c4e6a12]
    scalingConfig:
      minSize: 2
      desiredSize: 3 # steady load
      maxSize: 6
