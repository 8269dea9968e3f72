use crate::policy::{create_fleet, list_flagged_names};

#[test]
fn a_finding_fails_the_run_by_its_severity_or_its_level() {
    let fleet = create_fleet();
    fleet.run("findings --only control-plane-logging").assert_exit_code(0);
    fleet.run("findings --only control-plane-logging --fail-on medium").assert_exit_code(1);
    fleet.run("findings --only private-endpoint").assert_exit_code(1);
    fleet.run("findings --only private-endpoint --fail-on critical").assert_exit_code(0);

    fleet.write("cubfn.yaml", "functions: {vet-eks-control-plane-logging: mandatory, private-endpoint: off}");
    let hidden_by_severity = fleet.run("findings --only control-plane-logging --severity high").assert_exit_code(1);
    assert_eq!(list_flagged_names(&hidden_by_severity, "logging"), ["dev", "prod"]);
    assert_eq!(fleet.run("findings --only private-endpoint").assert_exit_code(0).findings(), []);
}

#[test]
fn a_space_label_makes_a_level_stricter() {
    let fleet = create_fleet();
    let strict = "overrides: [{spaceLabels: {Environment: prod}, functions: {control-plane-logging: mandatory}}]";
    fleet.write("cubfn.yaml", strict);
    fleet.run("findings --only control-plane-logging --space dev").assert_exit_code(0);
    fleet.run("findings --only control-plane-logging --space prod").assert_exit_code(1);

    fleet.write("cubfn.yaml", format!("functions: {{control-plane-logging: off}}\n{strict}"));
    assert_eq!(list_flagged_names(&fleet.run("findings --only control-plane-logging"), "logging"), ["prod"]);
}

#[test]
fn shared_check_is_listed_once_at_the_stricter_level() {
    let fleet = create_fleet();
    fleet.write("cubfn.yaml", "functions: {control-plane-logging: mandatory}");
    let report = fleet.run("findings --space dev").json();
    let logging: Vec<_> =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["check"] == "logging").collect();
    assert_eq!(logging.len(), 1);
    assert_eq!((&logging[0]["analyzer"], &logging[0]["mandatory"]), (&"exposure".into(), &true.into()));
}

#[test]
fn arguments_differ_by_space_label() {
    let fleet = create_fleet();
    fleet.write(
        "cubfn.yaml",
        "overrides: [{spaceLabels: {Environment: prod}, functions: {disruption: {arguments: {threshold: in-place}}}}]",
    );
    fleet.run("scale nodegroup dev/workers --nodes 3 --nodes-min 3 --nodes-max 3").assert_exit_code(0);
    fleet
        .run("scale nodegroup prod/workers --nodes 3 --nodes-min 3 --nodes-max 3")
        .assert_exit_code(1)
        .assert_output_contains("disruption");
}

#[test]
fn a_cel_rule_is_a_check_with_its_own_name_and_level() {
    let fleet = create_fleet();
    let rule = "{name: big-disks, whereResource: kind = 'NodeGroup', expression: r.spec.forProvider.diskSize >= 100, \
                severity: low, message: the disk is small}";
    fleet.write(
        "cubfn.yaml",
        format!(
            "rules: [{rule}]\noverrides: [{{spaceLabels: {{Environment: prod}}, functions: {{big-disks: mandatory}}}}]"
        ),
    );
    let findings = fleet.run("findings --only big-disks --space dev").assert_exit_code(0).findings();
    let actual: Vec<_> = findings
        .iter()
        .map(|finding| (&*finding.check, &*finding.analyzer, &*finding.severity, &*finding.name, &*finding.message))
        .collect();
    assert_eq!(actual, [("big-disks", "big-disks", "low", "dev-workers", "the disk is small")]);
    fleet.run("findings --only big-disks --space prod").assert_exit_code(1);
}

#[test]
fn a_cel_rule_that_cannot_be_evaluated_never_passes() {
    for expression in ["r.kind ==", "r.no.such.field == 1"] {
        let fleet = create_fleet();
        fleet.write(
            "cubfn.yaml",
            format!("rules: [{{name: broken, severity: low, message: mine, expression: '{expression}'}}]"),
        );
        let run = fleet.run("findings --only broken");
        assert_ne!(run.status, Some(0), "{expression}: {}", run.stdout);
    }
}
