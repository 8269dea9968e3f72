labels:
  Cluster: prod-usw2
  Environment: prod
  Region: us-west-2
