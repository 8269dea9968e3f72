apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cubfn
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cubfn
