# An Auto Mode cluster that still runs three managed node groups.
# Its network and roles are managed elsewhere, so it names them by id and ARN.
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: demo-use1
spec:
  forProvider:
    region: us-east-1
    version: "1.36"
    roleArn: arn:aws:iam::111122223333:role/demo-use1-cluster
    deletionProtection: true
    accessConfig:
      authenticationMode: API
      bootstrapClusterCreatorAdminPermissions: false
    # Auto Mode: the three `enabled` switches go together.
    bootstrapSelfManagedAddons: false
    computeConfig:
      enabled: true
      nodePools: [general-purpose, system]
      nodeRoleArn: arn:aws:iam::111122223333:role/demo-use1-auto-node
    kubernetesNetworkConfig:
      elasticLoadBalancing:
        enabled: true
    storageConfig:
      blockStorage:
        enabled: true
    enabledClusterLogTypes: [api, audit, authenticator]
    encryptionConfig:
      resources: [secrets]
      provider:
        keyArn: arn:aws:kms:us-east-1:111122223333:key/5d0c7e1a-93b4-4f62-8a17-c2e6b04f9d38
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: false
      subnetIds:
        - subnet-0a41c6e2f7b3d5901
        - subnet-0b52d7f3a8c4e6a12
        - subnet-0c63e8a4b9d5f7b23
  providerConfigRef:
    name: demo
