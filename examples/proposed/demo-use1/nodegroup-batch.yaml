# Spot capacity for nightly jobs.
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: demo-use1-batch
spec:
  managementPolicies: [Observe, Create, Update, Delete]
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: demo-use1
    version: "1.34"
    nodeRoleArn: arn:aws:iam::111122223333:role/demo-use1-node
    subnetIds:
      - subnet-0a41c6e2f7b3d5901
      - subnet-0b52d7f3a8c4e6a12
      - subnet-0c63e8a4b9d5f7b23
    amiType: AL2023_ARM_64_STANDARD
    capacityType: SPOT
    instanceTypes: [c7g.2xlarge, c6g.2xlarge]
    scalingConfig:
      minSize: 0
      desiredSize: 1
      maxSize: 20
    labels:
      workload: batch
    taint:
      - key: workload
        value: batch
        effect: NO_SCHEDULE
    updateConfig:
      maxUnavailable: 1
  providerConfigRef:
    name: demo
