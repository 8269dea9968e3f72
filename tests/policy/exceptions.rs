use cubfn_testkit::TempFleet;
use serde_json::Value;

use crate::policy::{build_cluster, create_fleet, list_flagged_names};

const PROD_EXCEPTION: &str =
    "exceptions: [{check: endpoint-open, kind: Cluster, name: prod, reason: The VPN is late, expires: 2027-03-01}]";

fn annotate(fleet: &TempFleet, annotations: &str) {
    fleet.replace("prod/cluster.yaml", "  name: prod\n", &format!("  name: prod\n  annotations: {{{annotations}}}\n"));
}

fn list_stale_reasons(report: &Value) -> Vec<&str> {
    report["staleExceptions"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|exception| exception["why"].as_str().unwrap())
        .collect()
}

#[test]
fn exception_applies_to_one_check_on_one_resource_until_expiry() {
    let (in_policy, annotated) = (create_fleet(), create_fleet());
    in_policy.write("cubfn.yaml", PROD_EXCEPTION);
    annotate(&annotated, "cubfn/except.endpoint-open: The VPN is late, cubfn/expires.endpoint-open: 2027-03-01");
    for fleet in [in_policy, annotated] {
        let last_day = fleet.run("findings --today 2027-03-01");
        assert_eq!(list_flagged_names(&last_day, "endpoint-open"), ["dev"]);
        assert_eq!(list_flagged_names(&last_day, "logging"), ["dev", "prod"]);
        let report = last_day.json();
        assert_eq!(
            (&report["totals"]["excepted"], &report["excepted"][0]["reason"]),
            (&1.into(), &"The VPN is late".into())
        );
        assert_eq!(list_stale_reasons(&report), [""; 0]);

        let expired = fleet.run("findings --today 2027-03-02");
        assert_eq!(list_flagged_names(&expired, "endpoint-open"), ["dev", "prod"]);
        assert_eq!(list_stale_reasons(&expired.json()), ["it expired on 2027-03-01"]);
    }
}

#[test]
fn unused_exception_is_stale_only_if_its_check_and_resource_are_in_scope() {
    let fleet = create_fleet();
    fleet.write("cubfn.yaml", PROD_EXCEPTION);
    fleet.replace("prod/cluster.yaml", "endpointPublicAccess: true", "endpointPublicAccess: false");
    assert_eq!(list_stale_reasons(&fleet.run("findings").json()), ["the check passes"]);
    for scope_flags in ["--space dev", "--only version-skew", "--dir dev/cluster.yaml"] {
        assert_eq!(list_stale_reasons(&fleet.run(&format!("findings {scope_flags}")).json()), [""; 0], "{scope_flags}");
    }
    fleet.write("cubfn.yaml", PROD_EXCEPTION.replace("name: prod", "name: gone"));
    assert_eq!(list_stale_reasons(&fleet.run("findings").json()), ["there is no such resource"]);
    fleet.write("cubfn.yaml", PROD_EXCEPTION.replace("endpoint-open", "endpoint-opne"));
    assert_eq!(list_stale_reasons(&fleet.run("findings").json()), ["no check has that id"]);
}

#[test]
fn an_exception_that_is_ambiguous_or_malformed_is_an_error() {
    let same_name_fleet = create_fleet();
    same_name_fleet.write("dev/cluster.yaml", build_cluster("prod"));
    same_name_fleet.write("cubfn.yaml", PROD_EXCEPTION);
    same_name_fleet.run("findings --only private-endpoint").assert_exit_code(2).assert_output_contains("set `space`");
    same_name_fleet.write("cubfn.yaml", PROD_EXCEPTION.replace("name: prod", "name: prod, space: prod"));
    assert_eq!(same_name_fleet.run("findings --only private-endpoint").findings()[0].file, "dev/cluster.yaml");

    let malformed = [
        ("cubfn/except.logging: ''", "needs a reason"),
        ("cubfn/except.logging: Later, cubfn/expires.logging: soon", "must be a date"),
    ];
    for (annotations, expected_error) in malformed {
        let fleet = create_fleet();
        annotate(&fleet, annotations);
        fleet
            .run("findings")
            .assert_exit_code(2)
            .assert_output_contains("prod/cluster.yaml:1")
            .assert_output_contains(expected_error);
    }
}

#[test]
fn exception_applies_to_writes() {
    let fleet = create_fleet();
    fleet.replace("prod/cluster.yaml", "endpointPublicAccess: true", "endpointPublicAccess: false");
    let open_endpoint_command =
        "fleet-edit --space prod --kind Cluster --path spec.forProvider.vpcConfig.endpointPublicAccess --value true";
    fleet.run(open_endpoint_command).assert_exit_code(1).assert_output_contains("endpoint-open");
    fleet.write("cubfn.yaml", PROD_EXCEPTION);
    fleet.run(open_endpoint_command).assert_exit_code(0);
}
