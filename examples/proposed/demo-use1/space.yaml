labels:
  Cluster: demo-use1
  Environment: demo
  Region: us-east-1
