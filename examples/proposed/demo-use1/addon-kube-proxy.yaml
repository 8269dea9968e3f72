# Auto Mode nodes have this built in; the managed node groups need the add-on.
apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: demo-use1-kube-proxy
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: demo-use1
    addonName: kube-proxy
    addonVersion: v1.34.1-eksbuild.2
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: demo
