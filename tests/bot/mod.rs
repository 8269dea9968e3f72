//! `cubfn serve` against the fake server.

mod arguments;
mod cel;
mod channel;
mod failures;
pub mod fixture;
mod mutations;
mod related;
mod sequences;
mod verdicts;

/// A node group of the cluster `prod`.
const NODE_GROUP: &str = include_str!("nodegroup.yaml");

const TWO_CONFIG_MAPS: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: first, namespace: shop}
data: {size: small}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: second}
data: {size: large}
";
