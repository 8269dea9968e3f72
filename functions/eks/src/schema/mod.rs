//! The schemas of the kinds that make up a cluster.

pub use cubfn_managed::schema::*;
use cubfn_sdk::{Input, Kind};

use crate::kinds::{self, Kinds};

/// Every kind of the API groups that make up a cluster. The table holds only some of them.
pub const GROUPS: &[Kinds] = &[
    kinds::ANY_EKS,
    kinds::ANY_EC2,
    kinds::ANY_IAM,
    kinds::ANY_KMS,
    &[Kind::new("karpenter.sh", "*"), Kind::new("karpenter.k8s.aws", "*")],
    kinds::NODE_CLASS,
];

pub(crate) static FIELD_TABLE: FieldTable = cubfn_managed::field_table!(include_str!("fields.txt"));

/// Returns the built-in schemas, overridden by the CRDs in `input`.
pub fn load_schemas(input: &Input) -> Schemas {
    Schemas::new(input, &FIELD_TABLE)
}
