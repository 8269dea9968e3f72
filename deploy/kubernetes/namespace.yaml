apiVersion: v1
kind: Namespace
metadata:
  name: cubfn
  labels:
    pod-security.kubernetes.io/enforce: restricted
