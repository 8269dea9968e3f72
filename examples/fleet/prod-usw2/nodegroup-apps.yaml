# Customer-facing services, scaled by Cluster Autoscaler.
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: prod-usw2-apps
spec:
  managementPolicies: [Observe, Create, Update, Delete]
  forProvider:
    region: us-west-2
    clusterNameRef:
      name: prod-usw2
    version: "1.33"
    nodeRoleArn: arn:aws:iam::444455556666:role/prod-usw2-node
    subnetIds:
      - subnet-0d74f9b5c0e6a8c34
      - subnet-0e85a0c6d1f7b9d45
      - subnet-0f96b1d7e2a8c0e56
    amiType: AL2023_x86_64_STANDARD
    instanceTypes: [m6i.2xlarge]
    diskSize: 100
    scalingConfig:
      minSize: 3
      desiredSize: 6
      maxSize: 30
    labels:
      workload: apps
    tags:
      k8s.io/cluster-autoscaler/enabled: "true"
      k8s.io/cluster-autoscaler/prod-usw2: owned
    updateConfig:
      maxUnavailable: 1
  providerConfigRef:
    name: prod
