labels:
  Cluster: staging-use1
  Environment: staging
  Region: us-east-1
