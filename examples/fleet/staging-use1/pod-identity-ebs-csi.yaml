apiVersion: eks.aws.upbound.io/v1beta1
kind: PodIdentityAssociation
metadata:
  name: staging-use1-ebs-csi
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: staging-use1
    namespace: kube-system
    serviceAccount: ebs-csi-controller-sa
    roleArnRef:
      name: staging-use1-ebs-csi
  providerConfigRef:
    name: staging
