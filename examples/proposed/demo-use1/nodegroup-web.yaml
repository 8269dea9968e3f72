# The storefront. Cluster Autoscaler grows it with traffic.
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: demo-use1-web
spec:
  managementPolicies: [Observe, Create, Update, Delete]
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: demo-use1
    version: "1.35"
    nodeRoleArn: arn:aws:iam::111122223333:role/demo-use1-node
    subnetIds:
      - subnet-0a41c6e2f7b3d5901
      - subnet-0b52d7f3a8c4e6a12
      - subnet-0c63e8a4b9d5f7b23
    amiType: AL2023_x86_64_STANDARD
    instanceTypes: [m6i.xlarge]
    scalingConfig:
      minSize: 2
      desiredSize: 3 # enough for a normal weekday
      maxSize: 10
    labels:
      workload: web
    updateConfig:
      maxUnavailable: 1
  providerConfigRef:
    name: demo
