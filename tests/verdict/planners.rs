//! A user's planner for another API group grades beside the built-in one.

use cubfn_testkit::{RunOutput, TempFleet, build_example_planner};

use crate::verdict::{commit_fleet, remove_path};

const POLICY: &str = "components: [{path: planner.wasm}]\n";

const STATEFUL_SET: &str = "\
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  serviceName: db
  replicas: 3
  template: {spec: {containers: [{name: db, image: 'db:1'}]}}
";

fn commit_with_planner(policy: &str) -> TempFleet {
    let fleet = commit_fleet(&[("prod/db.yaml", STATEFUL_SET)]);
    fleet.write("planner.wasm", build_example_planner());
    fleet.write("cubfn.yaml", format!("{POLICY}{policy}"));
    fleet.commit();
    fleet
}

/// Returns `KIND PATH DISRUPTION OUTCOME` for each change of a plan.
fn list_grades(run: &RunOutput) -> Vec<String> {
    let (plan, mut grades) = (run.json(), Vec::new());
    for resource in plan["units"].as_array().unwrap().iter().flat_map(|unit| unit["resources"].as_array().unwrap()) {
        for change in resource["changes"].as_array().unwrap() {
            let fields = [&resource["kind"], &change["path"], &change["disruption"], &change["outcome"]];
            grades.push(fields.map(|field| field.as_str().unwrap()).join(" "));
        }
    }
    grades
}

fn list_gate_paths(run: &RunOutput) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|finding| finding.check == "disruption");
    findings.map(|finding| finding.path).collect()
}

#[test]
fn plan_merges_the_grades_of_both_planners() {
    let fleet = commit_with_planner("");
    assert_eq!(fleet.run("plan").assert_exit_code(0).json()["verdict"], "safe");

    fleet.replace("prod/db.yaml", "serviceName: db", "serviceName: store");
    fleet.replace("prod/web.yaml", "maxSize: 3", "maxSize: 4");
    let run = fleet.run("plan").assert_exit_code(1);
    assert_eq!(
        list_grades(&run),
        [
            "StatefulSet spec.serviceName replace rejected",
            "NodeGroup spec.forProvider.scalingConfig.maxSize in-place applies"
        ]
    );
    assert_eq!(run.json()["verdict"], "blocked");
    assert_eq!([&run.json()["totals"]["blocking"], &run.json()["totals"]["inPlace"]], [1, 1]);
    assert_eq!(fleet.run("plan --allow disruption").assert_exit_code(0).json()["verdict"], "needs-review");
    assert_eq!(list_grades(&fleet.run("do plan-statefulsets")), ["StatefulSet spec.serviceName replace rejected"]);
}

#[test]
fn one_unit_holds_the_resources_of_both_planners() {
    let fleet = commit_with_planner("");
    remove_path(&fleet, "prod/db.yaml");
    fleet.write("prod/web.yaml", format!("{STATEFUL_SET}---\n{}", fleet.read("prod/web.yaml")));
    fleet.commit();
    fleet.replace("prod/web.yaml", "replicas: 3", "replicas: 4");
    fleet.replace("prod/web.yaml", "maxSize: 3", "maxSize: 4");
    let run = fleet.run("plan").assert_exit_code(0);
    assert_eq!(list_grades(&run).len(), 2);
    assert_eq!(run.json()["totals"]["unitsWithChanges"], 1);
}

#[test]
fn gate_and_threshold_cover_the_added_planner() {
    let fleet = commit_with_planner("functions: {disruption: {arguments: {threshold: rolling}}}");
    fleet.replace("prod/db.yaml", "db:1", "db:2");
    assert_eq!(fleet.run("plan").assert_exit_code(1).json()["verdict"], "blocked");
    assert_eq!(list_gate_paths(&fleet.run("findings").assert_exit_code(1)), ["spec.template"]);
    assert_eq!(list_gate_paths(&fleet.run("do disruption --threshold=rolling").assert_exit_code(1)), ["spec.template"]);
    fleet.run("do disruption --threshold=replace").assert_exit_code(0);
}

#[test]
fn write_is_refused_when_the_added_planner_blocks_it() {
    let fleet = commit_with_planner("");
    fleet.write("base/db.yaml", STATEFUL_SET);
    fleet.write("copy/db.yaml", STATEFUL_SET);
    fleet.write("copy/space.yaml", "upstream: base\n");
    fleet.commit();

    fleet.replace("base/db.yaml", "serviceName: db", "serviceName: store");
    fleet.run("promote --space copy --commit").assert_exit_code(1).assert_output_contains("The field is immutable");
    assert_eq!(fleet.read("copy/db.yaml"), STATEFUL_SET);

    fleet.write("base/db.yaml", STATEFUL_SET.replace("replicas: 3", "replicas: 5"));
    fleet.run("promote --space copy --commit").assert_exit_code(0);
    assert!(fleet.read("copy/db.yaml").contains("replicas: 5"));
}

#[test]
fn change_cannot_remove_the_planner_that_blocks_it() {
    let fleet = commit_with_planner("");
    fleet.replace("prod/db.yaml", "serviceName: db", "serviceName: store");
    fleet.write("cubfn.yaml", "");
    remove_path(&fleet, "planner.wasm");
    let run =
        fleet.run("plan").assert_exit_code(1).assert_output_contains("the component plan-statefulsets is removed");
    assert_eq!(list_grades(&run), ["StatefulSet spec.serviceName replace rejected"]);
    assert_eq!(list_gate_paths(&fleet.run("findings --against HEAD").assert_exit_code(1)), ["spec.serviceName"]);
}

#[test]
fn resources_of_the_added_planner_are_ungraded_without_a_baseline() {
    let fleet = TempFleet::with_files(&[("cubfn.yaml", POLICY), ("prod/db.yaml", STATEFUL_SET)]);
    fleet.write("planner.wasm", build_example_planner());
    assert_eq!(fleet.run("plan").assert_exit_code(2).json()["totals"]["ungraded"], 1);
}

#[test]
fn replacing_the_built_in_planner_leaves_unsupported_kinds_unchecked() {
    let config = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: old, region: us-east-1}\n";
    let fleet = commit_fleet(&[("old/eksctl.yaml", config)]);
    fleet.run("function export out").assert_exit_code(0);
    std::fs::rename(fleet.path("out/get-eks-plan.wasm"), fleet.path("planner.wasm")).unwrap();
    remove_path(&fleet, "out");
    fleet.write("cubfn.yaml", "components: [{path: planner.wasm, replacesBuiltIn: true}]");
    fleet.commit();

    assert_eq!(fleet.run("findings").assert_exit_code(2).json()["coverage"]["unchecked"][0]["file"], "old/eksctl.yaml");
    fleet.replace("old/eksctl.yaml", "us-east-1", "us-west-2");
    assert_eq!(fleet.run("plan").assert_exit_code(2).json()["verdict"], "incomplete");
}
