//! The safe fixes converge in one run.

use cubfn_testkit::TempFleet;

use super::{collect_findings, create_fleet_with_edit};

fn apply_fixes(fleet: &TempFleet) -> String {
    fleet.run("findings --only schema --fix --commit").assert_exit_code(0);
    assert_eq!(collect_findings(fleet), []);
    fleet.read("shop/web.yaml")
}

#[test]
fn fix_quotes_or_unquotes_scalars_and_preserves_their_text() {
    let rows = [
        ("labels: {ring: 007, spot: off, v: 1.30}", r#"labels: {ring: "007", spot: "off", v: "1.30"}"#),
        (r#"forceUpdateVersion: "false""#, "forceUpdateVersion: false"),
    ];
    for (from, to) in rows {
        assert_eq!(
            apply_fixes(&create_fleet_with_edit("clusterName: shop", from)),
            super::NODE_GROUP.replace("clusterName: shop", to)
        );
    }
}

#[test]
fn fix_reshapes_nested_blocks_for_api_version_and_preserves_comments() {
    let build_cluster = |version, blocks| {
        format!(
            "apiVersion: eks.aws.upbound.io/{version}\nkind: Cluster\nmetadata: {{name: shop}}\nspec:\n  \
             managementPolicies: [Observe]\n  forProvider:\n    region: eu-west-1\n    encryptionConfig:\n{blocks}"
        )
    };
    let objects = "      resources: [secrets]  # all there is\n      provider:\n        keyArn: a\n";
    let lists = "      - resources: [secrets]  # all there is\n        provider:\n          - keyArn: a\n";
    for (version, input, expected) in [("v1beta1", objects, lists), ("v1beta2", lists, objects)] {
        let fixed = apply_fixes(&TempFleet::with_files(&[("shop/web.yaml", &build_cluster(version, input))]));
        assert_eq!(
            cubfn_yaml::read_value(&fixed).unwrap(),
            cubfn_yaml::read_value(&build_cluster(version, expected)).unwrap()
        );
        assert!(fixed.contains("[secrets]  # all there is"), "{fixed}");
    }
}

#[test]
fn an_unquoted_version_is_listed_once() {
    let findings = create_fleet_with_edit("\"1.35\"", "1.35").run("findings").findings();
    assert_eq!(
        findings.iter().filter(|finding| finding.path == "spec.forProvider.version").count(),
        1,
        "{findings:#?}"
    );
}
