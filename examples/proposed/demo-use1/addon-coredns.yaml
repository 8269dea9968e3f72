# Auto Mode nodes have this built in; the managed node groups need the add-on.
apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata:
  name: demo-use1-coredns
spec:
  forProvider:
    region: us-east-1
    clusterNameRef:
      name: demo-use1
    addonName: coredns
    addonVersion: v1.12.4-eksbuild.1
    resolveConflictsOnCreate: OVERWRITE
    resolveConflictsOnUpdate: PRESERVE
  providerConfigRef:
    name: demo
