//! The checks of `vet-eks-schema`.

use cubfn_sdk::{Check, Severity};

const VALID_SUBNET: &str = "\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: private-a
spec:
  forProvider:
    region: eu-west-1
    vpcId: vpc-0a1b2c3d
";

pub static SCHEMA: Check = Check {
    id: "schema",
    severity: Severity::High,
    finds: "An unknown or missing field, a value of the wrong type or outside its CRD's limits, a block in the shape \
            of another version, a misspelt kind or service, a kind in the wrong API group, a version that is not \
            served, or a combination of `managementPolicies` that Crossplane does not support.",
    why: "The API server rejects the resource or, without strict validation, silently drops the unknown field. \
          With unsupported policies it accepts the resource, and the controller fails on every reconcile.",
    bad: "\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: private-a
spec:
  forProvider:
    region: eu-west-1
    vpcID: vpc-0a1b2c3d
",
    good: VALID_SUBNET,
    before: None,
    source: "The CRDs of provider-upjet-aws, the ACK EKS controller and Karpenter; crossplane-runtime's policies.go.",
};

pub static INVALID_NAME: Check = Check {
    id: "invalid-name",
    severity: Severity::High,
    finds: "A name, namespace, label or annotation that Kubernetes does not allow.",
    why: "The API server rejects the resource. An AWS name with upper-case letters or underscores belongs in the \
          `crossplane.io/external-name` annotation, or in ACK's `spec.name`.",
    bad: "\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: Private_A
spec:
  forProvider:
    region: eu-west-1
    vpcId: vpc-0a1b2c3d
",
    good: VALID_SUBNET,
    before: None,
    source: "Kubernetes' validation of object metadata.",
};

pub static PLACEHOLDER: Check = Check {
    id: "placeholder",
    severity: Severity::High,
    finds: "`confighubplaceholder`, 999999999, or a marker such as `<<NAME>>`, `<NAME>` or `REPLACE_ME` that is not \
            in a script or prose. A base Space is exempt.",
    why: "It marks a value that has not been set yet. If applied, the literal placeholder is sent to AWS.",
    bad: "\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: private-a
spec:
  forProvider:
    region: eu-west-1
    vpcId: confighubplaceholder
",
    good: VALID_SUBNET,
    before: None,
    source: "ConfigHub's vet-placeholders; the markers in AWS's published example manifests.",
};

pub static UNRENDERED: Check = Check {
    id: "unrendered",
    severity: Severity::Medium,
    finds: "A template variable, such as `${CLUSTER}`, whose literal text the API server would reject, unless a Flux \
            Kustomization substitutes the file's variables.",
    why: "The file cannot be applied until something substitutes the variable, and the substituted value cannot be \
          checked.",
    bad: "\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: ${CLUSTER}-private-a
spec:
  forProvider:
    region: eu-west-1
    vpcId: vpc-0a1b2c3d
",
    good: VALID_SUBNET,
    before: None,
    source: "The CRDs, and Kubernetes' validation of object metadata.",
};
