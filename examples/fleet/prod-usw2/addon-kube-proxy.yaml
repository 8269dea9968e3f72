apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: prod-usw2-kube-proxy
spec:
  forProvider:
    region: us-west-2
    clusterNameRef:
      name: prod-usw2
    addonName: kube-proxy
    addonVersion: v1.33.3-eksbuild.4
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: prod
