use cubfn_testkit::TempFleet;

use crate::policy::{create_fleet, list_flagged_names};

#[test]
fn each_flag_narrows_what_is_reported() {
    let fleet = create_fleet();
    fleet.replace("prod/cluster.yaml", "us-east-1", "eu-west-1");
    fleet.write("prod/space.yaml", "labels: {Environment: prod, Owner: payments, Cluster: live}");
    let scopes = [
        "--owner payments",
        "--cluster live",
        "--space prod",
        "--space 'pr*'",
        "--unit prod/cluster",
        "--cluster prod",
        "--environment prod",
        "--region eu-west-1",
        "--where \"Space.Labels.Environment = 'prod'\"",
        "--where-resource \"metadata.name = 'prod'\"",
    ];
    for scope in scopes {
        assert_eq!(list_flagged_names(&fleet.run(&format!("findings {scope}")), "endpoint-open"), ["prod"], "{scope}");
    }
}

#[test]
fn references_resolve_outside_the_scope() {
    let fleet = create_fleet();
    fleet.replace("dev/workers.yaml", "1.35", "1.36");
    let run = fleet.run("findings --unit dev/workers");
    assert_eq!(
        (list_flagged_names(&run, "node-skew"), list_flagged_names(&run, "reference")),
        (vec!["dev-workers".into()], vec![])
    );
}

#[test]
fn empty_or_invalid_selection_is_an_error() {
    let fleet = create_fleet();
    fleet.run("findings --space prd").assert_exit_code(2).assert_output_contains("did you mean prod?");
    fleet.run("findings --cluster prd").assert_exit_code(2).assert_output_contains("did you mean prod?");
    fleet
        .run("findings --region ap-south-1")
        .assert_exit_code(2)
        .assert_output_contains("no resource is in the given scope");
    fleet.run("findings --only exposur").assert_exit_code(2).assert_output_contains("did you mean exposure?");
    fleet.run("findings --only scale").assert_exit_code(2).assert_output_contains("not a guardrail or an analyzer");
    fleet.run("scale nodegroup workers --nodes 2").assert_exit_code(2).assert_output_contains("more than one Unit");
    TempFleet::new().run("findings").assert_exit_code(2).assert_output_contains("no Units");
}

#[test]
fn do_accepts_global_and_function_flags_in_any_order() {
    let fleet = create_fleet();
    let lines = [
        "do scale --nodes-max=5 --unit dev/workers -o json",
        "--unit=dev/workers do scale -ojson --nodes-max 5",
        "do --unit dev/workers scale -- --nodes-max=5",
    ];
    for line in lines {
        let report = fleet.run(line).assert_exit_code(0).json();
        assert!(report["units"][0]["diff"].as_str().unwrap().contains("maxSize: 5"), "{line}");
        assert_eq!(report["units"].as_array().unwrap().len(), 1);
    }
    fleet.run("do scale --node-max=5").assert_exit_code(2).assert_output_contains("did you mean nodes-max?");
    fleet.run("do scale --nodes-max=many").assert_exit_code(2).assert_output_contains("must be an integer");
}

#[test]
fn parse_errors_are_reported_in_files_that_no_selected_function_reads() {
    let fleet = create_fleet();
    fleet.write("dev/other.yaml", "apiVersion: karpenter.sh/v1\nkind: NodePool\nspec:\n  a: b\n  a: c\n");
    fleet
        .run("findings --only private-endpoint")
        .assert_exit_code(2)
        .assert_output_contains("dev/other.yaml:5")
        .assert_output_contains("duplicate key");
}
