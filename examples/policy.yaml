# A cubfn.yaml that uses every section but `components` and `crds`. Try it with --config.
version: 1

functions:
  no-latinit: off
  private-endpoint: advisory

# Advise elsewhere, block in prod.
overrides:
  - spaceLabels:
      Environment: prod
    functions:
      private-endpoint: mandatory
      disruption:
        arguments:
          threshold: rolling

rules:
  - name: small-node-groups
    whereResource: kind = 'NodeGroup'
    # Crossplane takes a field from either block.
    expression: >-
      r.spec.?forProvider.?scalingConfig.?maxSize.orValue(0) <= 10 &&
      r.spec.?initProvider.?scalingConfig.?maxSize.orValue(0) <= 10
    message: the node group can grow past 10 nodes
    advice: Lower maxSize, or split the group.
    severity: medium

exceptions:
  - check: customer-key
    kind: Cluster
    name: staging-use1
    reason: Staging holds no customer data.
    expires: 2027-06-30

exclude:
  - vendor/
