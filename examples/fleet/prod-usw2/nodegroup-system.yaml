# One node a zone for DNS, ingress and the autoscaler itself.
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: prod-usw2-system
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
    instanceTypes: [m6i.large]
    scalingConfig:
      minSize: 3
      desiredSize: 3
      maxSize: 3
    labels:
      workload: system
    updateConfig:
      maxUnavailable: 1
  providerConfigRef:
    name: prod
