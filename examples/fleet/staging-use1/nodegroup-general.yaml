apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: staging-use1-general
spec:
  managementPolicies: [Observe, Create, Update, Delete]
  # Sizes are set at creation only, so Crossplane never undoes the autoscaler.
  initProvider:
    scalingConfig:
      minSize: 2
      desiredSize: 2
      maxSize: 6
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    version: "1.34"
    nodeRoleArnRef:
      name: staging-use1-node
    subnetIdRefs:
      - name: staging-use1-private-a
      - name: staging-use1-private-b
      - name: staging-use1-private-c
    amiType: AL2023_x86_64_STANDARD
    instanceTypes: [m6i.large]
    labels:
      workload: general
    updateConfig:
      maxUnavailable: 1
  providerConfigRef:
    name: staging
