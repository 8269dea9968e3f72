//! The field diff and the lifecycle rules.

use std::collections::BTreeSet;

use cubfn_managed::grading::{Change, ChangeSet, grade_changes};
use cubfn_sdk::testing::TestInput;

use crate::service::{RdsRules, TABLES, render_resource};

fn list_changes(before: &str, after: &str) -> Vec<Change> {
    let change_set = ChangeSet::new(TestInput::new(after).with_baseline(before).build(), &TABLES);
    grade_changes(change_set, &RdsRules).into_iter().flat_map(|graded| graded.changes).collect()
}

/// Returns `PATH: DISRUPTION OUTCOME [blocks]` for each change, joined by `; `.
fn summarize_changes(before: &str, after: &str) -> String {
    let summarize = |Change { field, grade, .. }: &Change| {
        let path = field.path().trim_start_matches("spec.forProvider.");
        format!("{path}: {} {}{}", grade.disruption, grade.outcome, if grade.blocks { " blocks" } else { "" })
    };
    list_changes(before, after).iter().map(summarize).collect::<Vec<_>>().join("; ")
}

fn render_cluster(settings: &str) -> String {
    render_resource("Cluster", "name: db", settings)
}

#[test]
fn field_is_graded_by_its_row_traits_and_rule() {
    for (before, after, expected) in [
        ("engine: a", "engine: b", "engine: replace refused blocks"),
        ("engine: confighubplaceholder", "engine: b", "engine: none applies"),
        ("", "port: 5432", "port: none applies"),
        ("port: 3306", "", "port: in-place-disruptive applies"),
        ("port: 3306", "port: 3306.0", ""),
        ("port: 3306", "port: '${port}'", "port: in-place-disruptive unknown"),
        ("storage: 20", "storage: 30", "storage: in-place applies"),
        ("storage: 20", "storage: 10", "storage: in-place rejected blocks"),
        ("storage: 20", "", "storage: none ignored"),
        ("logExports: [a, b]", "logExports: [b, a]", "logExports: none applies"),
        ("logExports: [a]", "logExports: [a, b]", "logExports: in-place applies"),
        ("logExports: [a, b]", "logExports: [a]", "logExports: in-place-disruptive applies"),
        ("scaling: [{maxUnits: 2}]", "scaling: {maxUnits: 4}", "scaling.maxUnits: in-place applies"),
        ("", "unlisted: 1", "unlisted: replace unknown"),
    ] {
        assert_eq!(summarize_changes(&render_cluster(before), &render_cluster(after)), expected, "{before} to {after}");
    }
}

#[test]
fn diff_lists_exactly_the_edited_fields() {
    const FIELDS: [&str; 5] = ["engine", "port", "storage", "masterPassword", "unlisted"];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let values = [(); 2].map(|()| FIELDS.map(|_| rng.u8(1..3)));
        let [before, after] = values.map(|values| {
            let mut entries: Vec<_> = FIELDS.iter().zip(values).map(|(key, value)| format!("{key}: {value}")).collect();
            rng.shuffle(&mut entries);
            render_cluster(&entries.join(", "))
        });
        let edited = (0..FIELDS.len()).filter(|&index| values[0][index] != values[1][index]);
        let expected: BTreeSet<_> = edited.map(|index| format!("spec.forProvider.{}", FIELDS[index])).collect();
        let actual: BTreeSet<_> =
            list_changes(&before, &after).iter().map(|change| change.field.path().to_owned()).collect();
        assert_eq!(actual, expected);
    }
}

#[test]
fn ack_resource_uses_its_own_section_and_names() {
    let [before, after] = ["a", "b"].map(|key| {
        format!("{{apiVersion: rds.services.k8s.aws/v1alpha1, kind: DBCluster, metadata: {{name: db}}, spec: {{kmsKeyID: {key}}}}}")
    });
    assert_eq!(summarize_changes(&before, &after), "spec.kmsKeyID: replace ignored blocks");
    let cluster = TABLES.model.read(TestInput::new(&after).build().resources[0]).unwrap();
    assert_eq!((cluster.kind(), cluster.get("kmsKeyId").str()), ("Cluster", Some("b")));
}

#[test]
fn credential_is_redacted() {
    let changes = list_changes(&render_cluster("masterPassword: old"), &render_cluster("masterPassword: new"));
    assert_eq!([&changes[0].from, &changes[0].to], ["(redacted)"; 2]);
}

#[test]
fn edited_ref_is_ignored_unless_it_always_resolves() {
    let render = |reference: &str| {
        let instance = render_resource("ClusterInstance", "name: one", &format!("clusterIdentifierRef: {reference}"));
        render_cluster("") + &render_resource("Cluster", "name: spare", "") + &instance
    };
    let summarize = |reference| summarize_changes(&render("{name: db}"), &render(reference));
    assert_eq!(summarize("{name: spare}"), "clusterIdentifierRef: replace ignored blocks");
    assert_eq!(summarize("{name: spare, policy: {resolve: Always}}"), "clusterIdentifierRef: replace refused blocks");
    assert_eq!(summarize("{name: db, policy: {resolve: Always}}"), "clusterIdentifierRef: none applies");
}

#[test]
fn deletion_and_rename_depend_on_state_and_deletion_policy() {
    let (cluster, instance) = (render_cluster("engine: a"), render_resource("ClusterInstance", "name: one", ""));
    let orphaned = cluster.replace("spec: {", "spec: {deletionPolicy: Orphan, ");
    let adopting = orphaned.replace("name: db", "name: new, annotations: {crossplane.io/external-name: db}");
    assert_eq!(summarize_changes("", &cluster), ": none created");
    assert_eq!(summarize_changes(&cluster, ""), ": replace deleted blocks");
    assert_eq!(summarize_changes(&instance, ""), ": replace deleted");
    assert_eq!(summarize_changes(&orphaned, ""), ": none applies");
    assert_eq!(
        summarize_changes(&cluster, &cluster.replace("name: db", "name: new")),
        "metadata.name: replace deleted blocks"
    );
    assert_eq!(
        summarize_changes(&orphaned, &orphaned.replace("name: db", "name: new")),
        "metadata.name: replace duplicated blocks"
    );
    assert_eq!(summarize_changes(&orphaned, &adopting), "metadata.name: none applies");
}

#[test]
fn unmodelled_kind_is_listed_only_if_it_is_in_scope() {
    let summarize = |service: &str| {
        let [before, after] =
            ["acl: a", "acl: b"].map(|settings| render_resource("Bucket", "name: a", settings).replace("rds", service));
        summarize_changes(&before, &after)
    };
    assert_eq!(summarize("s3"), "acl: replace unknown");
    assert_eq!(summarize("lightsail"), "");
}
