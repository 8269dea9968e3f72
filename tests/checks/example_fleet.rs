//! `examples/fleet` produces exactly the findings for its intentional misconfigurations.

use cubfn_testkit::{TempFleet, get_repository_path};

/// File, check id, severity, and a substring of the reported line.
const EXPECTED_FINDINGS: &[(&str, &str, &str, &str)] = &[
    ("demo-use1/cluster.yaml", "version-support", "medium", "version: \"1.35\""),
    ("demo-use1/nodegroup-batch.yaml", "desired-size-owner", "medium", "desiredSize: 1"),
    ("demo-use1/nodegroup-batch.yaml", "node-skew", "low", "version: \"1.34\""),
    ("demo-use1/nodegroup-system.yaml", "node-skew", "low", "version: \"1.34\""),
    ("demo-use1/nodegroup-web.yaml", "desired-size-owner", "medium", "desiredSize: 3"),
    ("demo-use1/nodegroup-web.yaml", "node-skew", "low", "version: \"1.34\""),
    ("prod-usw2/cluster.yaml", "customer-key", "low", "forProvider:"),
    ("prod-usw2/cluster.yaml", "endpoint-open", "high", "publicAccessCidrs:"),
    ("prod-usw2/cluster.yaml", "logging", "medium", "enabledClusterLogTypes:"),
    ("prod-usw2/cluster.yaml", "version-support", "medium", "version: \"1.33\""),
    ("prod-usw2/nodegroup-apps.yaml", "desired-size-owner", "medium", "desiredSize: 6"),
    ("staging-use1/cluster.yaml", "customer-key", "low", "forProvider:"),
    ("staging-use1/cluster.yaml", "version-support", "medium", "version: \"1.34\""),
];

#[track_caller]
fn assert_expected_findings(fleet: &TempFleet) {
    let mut findings = fleet.run("findings").assert_exit_code(1).findings();
    findings.sort_by(|left, right| (&left.file, &left.check).cmp(&(&right.file, &right.check)));
    assert_eq!(findings.len(), EXPECTED_FINDINGS.len(), "{findings:#?}");
    for (finding, &(file, check, severity, text)) in findings.iter().zip(EXPECTED_FINDINGS) {
        assert_eq!((&*finding.file, &*finding.check, &*finding.severity), (file, check, severity));
        assert!(file.starts_with(&format!("{}/", finding.cluster)), "{finding:?}");
        let source = fleet.read(file);
        assert!(source.lines().nth(finding.line as usize - 1).unwrap().contains(text), "{finding:?}");
    }
}

#[test]
fn reports_each_misconfiguration_at_its_line() {
    let fleet = TempFleet::copy_from(&get_repository_path("examples/fleet"));
    assert_expected_findings(&fleet);
    fleet.commit();
    assert_expected_findings(&fleet);
}
