//! The checks that several modules report.

use cubfn_sdk::{Check, Severity};

pub static API_VALUE: Check = Check {
    id: "api-value",
    severity: Severity::High,
    finds: "A value that the CRD accepts and the AWS API rejects: outside an enum or a range, a fraction, or a \
            malformed name, id, ARN, label, taint, tag, address range or policy document. Medium: a value that \
            is not in an enum and is not a misspelling of one of its values, since it may be newer than cubfn.",
    why: "The apply succeeds and the controller then fails indefinitely. Crossplane also blocks every other change to \
          that resource, and ACK marks it terminal.",
    bad: crossplane!(NodeGroup, "reports", "taint: [{key: workload, value: reports, effect: NoSchedule}]"),
    good: crossplane!(NodeGroup, "reports", "taint: [{key: workload, value: reports, effect: NO_SCHEDULE}]"),
    before: None,
    source: "The EKS, EC2, IAM and KMS API models in botocore 1.45.11; the Amazon EKS User Guide; \
             https://github.com/aws-controllers-k8s/community/issues/2208; \
             https://github.com/aws/containers-roadmap/issues/1451; \
             https://github.com/terraform-aws-modules/terraform-aws-eks/issues/2915; \
             https://github.com/hashicorp/terraform-provider-aws/issues/36447; \
             https://github.com/pulumi/pulumi-eks/issues/426",
};

macro_rules! route {
    ($($target:literal),*) => {
        crossplane!(Route, "out", "routeTableIdRef: {name: private}", "destinationCidrBlock: 0.0.0.0/0", $($target),*)
    };
}

pub static FIELD_CONFLICT: Check = Check {
    id: "field-conflict",
    severity: Severity::High,
    finds: "Fields of one resource that cannot be combined, or a field that is missing where another requires it.",
    why: "The CRDs check each field independently, and Crossplane does not run the Terraform provider's own \
          validation, so the combination reaches AWS and is rejected on every reconcile.",
    bad: route!("natGatewayIdRef: {name: nat}", "gatewayIdRef: {name: internet}"),
    good: route!("natGatewayIdRef: {name: nat}"),
    before: None,
    source: "The EKS, EC2 and KMS API models in botocore 1.45.11; the field descriptions in provider-upjet-aws's CRDs; \
             the Amazon EKS User Guide",
};
