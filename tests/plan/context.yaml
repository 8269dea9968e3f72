# What the graded resources refer to. It is the same in both revisions.
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata: {name: home}
spec: {forProvider: {region: us-east-1, version: "1.35"}}
---
apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata: {name: role-a, labels: {role: a}}
spec: {forProvider: {path: /}}
---
apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata: {name: role-b, labels: {role: b}}
spec: {forProvider: {path: /}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: a, annotations: {crossplane.io/external-name: subnet-a}}
spec: {forProvider: {availabilityZone: us-east-1a, vpcId: vpc-1}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: a2, annotations: {crossplane.io/external-name: subnet-a2}}
spec: {forProvider: {availabilityZone: us-east-1a, vpcId: vpc-1}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: b, annotations: {crossplane.io/external-name: subnet-b}}
spec: {forProvider: {availabilityZone: us-east-1b, vpcId: vpc-1}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: c, annotations: {crossplane.io/external-name: subnet-c}}
spec: {forProvider: {availabilityZone: us-east-1c, vpcId: vpc-1}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: elsewhere}
spec: {forProvider: {availabilityZone: us-east-1b, vpcId: vpc-2}}
---
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata: {name: follower}
spec: {forProvider: {clusterName: home, launchTemplate: {name: followed, version: $Latest}}}
---
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata: {name: by-id}
spec: {forProvider: {clusterName: home, launchTemplate: {id: lt-1, version: $Default}}}
