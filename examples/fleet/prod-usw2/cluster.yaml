# The oldest cluster of the three: managed node groups, no Auto Mode.
# Its network and roles are managed elsewhere, so it names them by id and ARN.
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: prod-usw2
spec:
  forProvider:
    region: us-west-2
    version: "1.33"
    roleArn: arn:aws:iam::444455556666:role/prod-usw2-cluster
    deletionProtection: true
    accessConfig:
      authenticationMode: API
      bootstrapClusterCreatorAdminPermissions: false
    upgradePolicy:
      supportType: EXTENDED
    enabledClusterLogTypes:
      - api
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: true
      publicAccessCidrs:
        - 0.0.0.0/0 # for the hosted CI runners
      subnetIds:
        - subnet-0d74f9b5c0e6a8c34
        - subnet-0e85a0c6d1f7b9d45
        - subnet-0f96b1d7e2a8c0e56
  providerConfigRef:
    name: prod
