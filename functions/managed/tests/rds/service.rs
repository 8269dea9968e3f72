//! A small planner for RDS. Its rows exercise the crate, and are not a reference for AWS's behaviour.

use cubfn_managed::grading::{FieldChange, Grade, GradingTables, Outcome, ServiceRules};
use cubfn_managed::kinds::Kinds;
use cubfn_managed::references::ref_to;
use cubfn_managed::{DefaultValue, Dialect, Model, NameSource, Parent, ShapeTables, aws_kinds};

pub const CLUSTER: Kinds = aws_kinds!("rds", "Cluster", ack = "DBCluster");

pub static MODEL: Model = Model {
    services: &["rds"],
    shapes: ShapeTables {
        get_crossplane_blocks: |kind| if kind == "Cluster" { &["scaling"] } else { &[] },
        get_ack_names: |kind| if kind == "Cluster" { &[("kmsKeyId", "kmsKeyID")] } else { &[] },
        ack_kinds: &[("Cluster", "DBCluster")],
        ..ShapeTables::EMPTY
    },
    references: &[("ClusterInstance", &[ref_to(CLUSTER, "clusterIdentifier").by_aws_name()])],
    parent: Some(Parent { kinds: CLUSTER, path: "clusterIdentifier" }),
    get_name_source: |_, dialect| {
        Some(if dialect == Dialect::Ack { NameSource::Setting("dbClusterIdentifier") } else { NameSource::Metadata })
    },
    get_default: |_, path| (path == "port").then_some(DefaultValue::Int(5432)),
    ..Model::EMPTY
};

const CHANGE_TABLE: &str = "
[crossplane Cluster]
engine           | replace             | refused
port             | in-place-disruptive | applies |      | <model>
storage          | in-place            | applies | keep | ?       | storage
logExports       | in-place-disruptive | applies | set  |         | if-item-removed
scaling.minUnits | in-place            | applies
= maxUnits
masterPassword   | in-place            | applies

[crossplane ClusterInstance]
clusterIdentifier | replace | refused

[ack DBCluster]
kmsKeyID | replace | ignored
";

pub static TABLES: GradingTables =
    GradingTables { unmodelled_kinds: &[aws_kinds!("s3", "*")], ..GradingTables::new(&MODEL, CHANGE_TABLE) };

pub struct RdsRules;

impl ServiceRules for RdsRules {
    fn evaluate_rule(&self, change: &FieldChange) -> Option<Grade> {
        match change.row.rule {
            "storage" if change.is_lowered() => {
                Some(change.row.grade().with_outcome(Outcome::Rejected, "It cannot shrink."))
            }
            "storage" => Some(change.row.grade()),
            _ => None,
        }
    }
}

/// Renders a cluster-scoped Crossplane resource. `metadata` and `settings` are the entries of YAML flow mappings.
pub fn render_resource(kind: &str, metadata: &str, settings: &str) -> String {
    format!(
        "---\n{{apiVersion: rds.aws.upbound.io/v1beta2, kind: {kind}, metadata: {{{metadata}}}, \
         spec: {{forProvider: {{{settings}}}}}}}\n"
    )
}
