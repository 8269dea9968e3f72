apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata:
  name: staging-use1-node
spec:
  forProvider:
    assumeRolePolicy: |
      {
        "Version": "2012-10-17",
        "Statement": [
          {
            "Effect": "Allow",
            "Principal": {"Service": "ec2.amazonaws.com"},
            "Action": "sts:AssumeRole"
          }
        ]
      }
  providerConfigRef:
    name: staging
