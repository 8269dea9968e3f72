# A self-contained cluster: its VPC and roles are in this directory, joined by references.
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: staging-use1
spec:
  forProvider:
    region: us-east-1
    version: "1.34"
    roleArnRef:
      name: staging-use1-cluster
    deletionProtection: true
    accessConfig:
      authenticationMode: API
      bootstrapClusterCreatorAdminPermissions: false
    bootstrapSelfManagedAddons: false # the addon-*.yaml files install them
    enabledClusterLogTypes: [api, audit, authenticator]
    kubernetesNetworkConfig:
      serviceIpv4Cidr: 172.20.0.0/16
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: false
      subnetIdRefs:
        - name: staging-use1-private-a
        - name: staging-use1-private-b
        - name: staging-use1-private-c
  providerConfigRef:
    name: staging
