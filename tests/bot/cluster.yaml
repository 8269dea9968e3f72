# The control plane.
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: prod
spec:
  managementPolicies: [Observe, Create, Update, Delete]
  forProvider:
    region: us-east-1
    version: "1.35" # pinned
    roleArn: arn:aws:iam::111122223333:role/prod-cluster
    deletionProtection: true
    accessConfig:
      authenticationMode: API
      bootstrapClusterCreatorAdminPermissions: false
    upgradePolicy:
      supportType: EXTENDED
    enabledClusterLogTypes: [api, audit, authenticator]
    encryptionConfig:
      resources: [secrets]
      provider:
        keyArn: arn:aws:kms:us-east-1:111122223333:key/5d0c7e1a-93b4-4f62-8a17-c2e6b04f9d38
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: false
      subnetIds: [subnet-0a41c6e2f7b3d5901, subnet-0b52d7f3a8c4e6a12]
