//! Reference resolution.

use cubfn_managed::{Resolved, Resolver};
use cubfn_sdk::testing::TestInput;

use crate::service::{MODEL, render_resource};

const BY_REF: &str = "clusterIdentifierRef: {name: db}";

/// `clusters` are pairs of Space and metadata. The instance is in the Space `apps/shop`.
fn build_input(clusters: &[(&str, &str)], instance_settings: &str) -> TestInput {
    let instance = render_resource("ClusterInstance", "name: one", instance_settings);
    let input = TestInput::new("").with_unit("apps/shop", "instance", &instance);
    clusters.iter().fold(input, |input, (space, metadata)| {
        input.with_unit(space, "cluster", &render_resource("Cluster", metadata, ""))
    })
}

fn resolve_link(input: &TestInput) -> String {
    let resolver = Resolver::new(input.build(), &MODEL);
    match resolver.resolve(&resolver.resources()[0].links().next().unwrap()) {
        Resolved::Found(targets) => format!("{}/{}", targets[0].resource.unit.space.slug, targets[0].name()),
        Resolved::Ambiguous(_) => "ambiguous".into(),
        Resolved::Dangling => "dangling".into(),
        Resolved::Undecided => "undecided".into(),
    }
}

#[test]
fn name_resolves_to_the_nearest_space_in_any_unit_order() {
    let cases: [(&[&str], &str); 6] = [
        (&["apps/shop", "apps", "other"], "apps/shop/db"),
        (&["apps/data", "other", "another"], "apps/data/db"),
        (&["other"], "other/db"),
        (&["apps/data", "apps/blog", "other"], "undecided"),
        (&["other", "another"], "undecided"),
        (&[], "dangling"),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for (spaces, expected) in cases {
        let mut clusters: Vec<_> = spaces.iter().map(|&space| (space, "name: db")).collect();
        for _ in 0..10 {
            rng.shuffle(&mut clusters);
            assert_eq!(resolve_link(&build_input(&clusters, BY_REF)), expected, "{clusters:?}");
        }
    }
}

#[test]
fn missing_target_is_undecided_in_a_partial_fleet() {
    assert_eq!(resolve_link(&build_input(&[], BY_REF).with_partial_fleet()), "undecided");
}

#[test]
fn literal_ref_and_selector_match_different_names() {
    let clusters = [
        ("apps/shop", "name: db, labels: {tier: data, role: main}, annotations: {crossplane.io/external-name: live}"),
        ("apps/shop", "name: spare, labels: {tier: data}"),
    ];
    for (settings, expected) in [
        ("clusterIdentifier: live", "apps/shop/db"),
        ("clusterIdentifier: db", "dangling"),
        ("clusterIdentifier: external", "undecided"),
        ("clusterIdentifier: spare, clusterIdentifierRef: {name: db}", "apps/shop/spare"),
        ("clusterIdentifierRef: {name: live}", "dangling"),
        ("clusterIdentifierRef: {name: '${name}'}", "undecided"),
        ("clusterIdentifierSelector: {matchLabels: {tier: data, role: main}}", "apps/shop/db"),
        ("clusterIdentifierSelector: {matchLabels: {tier: data}}", "ambiguous"),
        ("clusterIdentifierSelector: {matchLabels: {tier: web}}", "dangling"),
    ] {
        assert_eq!(resolve_link(&build_input(&clusters, settings)), expected, "{settings}");
    }
}
