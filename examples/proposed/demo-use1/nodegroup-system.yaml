# Two fixed nodes for monitoring and ingress.
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: demo-use1-system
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
    amiType: AL2023_x86_64_STANDARD
    instanceTypes: [m7i.large]
    scalingConfig:
      minSize: 2
      desiredSize: 2
      maxSize: 2
    labels:
      workload: system
    updateConfig:
      maxUnavailable: 1
  providerConfigRef:
    name: demo
