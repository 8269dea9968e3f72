apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata:
  name: staging-use1-ebs-csi
spec:
  forProvider:
    assumeRolePolicy: |
      {
        "Version": "2012-10-17",
        "Statement": [
          {
            "Effect": "Allow",
            "Principal": {"Service": "pods.eks.amazonaws.com"},
            "Action": ["sts:AssumeRole", "sts:TagSession"]
          }
        ]
      }
  providerConfigRef:
    name: staging
