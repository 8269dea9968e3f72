//! cubfn against OPA, conftest and yq.

use std::collections::BTreeSet;

use cubfn_testkit::{TempFleet, get_repository_path};
use serde_json::Value;

use crate::fleet::{self, Unit, format_unit_path};
use crate::timing::{Job, Timing, measure_interleaved};

const CLUSTER_COUNT: usize = 1000;
pub const SIX_GUARDRAILS: &str = "findings --only private-endpoint,control-plane-logging,secrets-encryption,\
                                  automode-invariant,no-latinit,pinned-version-extended-support";

pub fn run() {
    println!("| Job | cubfn | Peer | Peer's time | Ratio | Target |\n|---|---|---|---|---|---|");
    benchmark_fleet();
    benchmark_single_file();
    benchmark_edit();
}

fn print_row(job: &str, cubfn: &Timing, peer: &str, peer_timing: &Timing, target: Option<f64>) {
    let (cubfn, peer_cost) = (&cubfn.cost, &peer_timing.cost);
    let ratio = peer_cost.time.as_secs_f64() / cubfn.time.as_secs_f64();
    let target = target.map(|target| format!("{target}x{}", if ratio < target { ", missed" } else { "" }));
    println!("| {job} | {cubfn} | {peer} | {peer_cost} | {ratio:.1}x | {} |", target.unwrap_or_default());
}

fn get_rego_path(name: &str) -> String {
    get_repository_path("tests/bench/rego").join(name).display().to_string()
}

/// OPA is fastest when it loads the fleet as data, which it reads only from files named `data.yaml`.
fn format_opa_data_path(unit: &Unit) -> String {
    format!("fleet/{}/{}/data.yaml", unit.space, unit.slug)
}

fn create_conftest_job<'a>(directory: &TempFleet, path: &str) -> Job<'a> {
    let policies = ["--policy", &get_rego_path("guardrails.rego"), "--policy", &get_rego_path("conftest.rego")];
    Job::peer(
        directory,
        "conftest",
        &[&["test", "--combine", "--output=json", "--ignore=\\.git/", path], &policies[..]].concat(),
    )
}

fn create_opa_job<'a>(directory: &TempFleet, arguments: &[&str]) -> Job<'a> {
    Job::peer(directory, "opa", &[&["eval", "--data", &get_rego_path("guardrails.rego")], arguments].concat())
}

/// Panics unless all three report the same checks on the same resources.
fn assert_agreement(cubfn: &Timing, opa: &Timing, conftest: &Timing) {
    let list = |json: &Value| json.as_array().unwrap().clone();
    let cubfn: BTreeSet<_> =
        cubfn.run.findings().iter().map(|finding| format!("{} {}", finding.check, finding.name)).collect();
    let opa = list(&opa.run.json()["result"][0]["expressions"][0]["value"]);
    let conftest = list(&conftest.run.json()[0]["failures"]);
    assert!(!cubfn.is_empty());
    assert_eq!(cubfn, opa.iter().map(|violation| violation.as_str().unwrap().to_owned()).collect(), "OPA disagrees");
    assert_eq!(
        cubfn,
        conftest.iter().map(|failure| failure["msg"].as_str().unwrap().to_owned()).collect(),
        "conftest disagrees"
    );
}

fn benchmark_fleet() {
    let (directory, data) = (
        fleet::write_units(fleet::generate_units(CLUSTER_COUNT), format_unit_path),
        fleet::write_units(fleet::generate_units(CLUSTER_COUNT), format_opa_data_path),
    );
    directory.commit();
    fleet::change_one_percent(&directory, CLUSTER_COUNT);
    let opa = create_opa_job(&data, &["--data", ".", "{v | some v in data.guardrails.violations(data.fleet[_][_])}"]);
    let create_cubfn_job = |line| Job::cubfn(&directory, line);
    let jobs = [
        create_cubfn_job(SIX_GUARDRAILS),
        create_cubfn_job("findings"),
        create_cubfn_job("plan"),
        opa,
        create_conftest_job(&directory, "."),
    ];
    let [six_guardrails, all_checks, plan, opa, conftest] = measure_interleaved(5, jobs);

    assert_agreement(&six_guardrails, &opa, &conftest);
    assert_eq!(plan.run.json()["units"].as_array().unwrap().len(), CLUSTER_COUNT * fleet::UNITS_PER_CLUSTER / 100);
    print_row("Six guardrails, 36,000 Units", &six_guardrails, "OPA", &opa, Some(10.0));
    print_row("Six guardrails, 36,000 Units", &six_guardrails, "conftest", &conftest, None);
    print_row("Every check, 36,000 Units", &all_checks, "OPA, six rules", &opa, Some(2.0));
    print_row("`plan`, 36,000 Units, 1% changed", &plan, "OPA, six rules", &opa, Some(4.0));
}

fn benchmark_single_file() {
    let invalid_unit =
        fleet::generate_units(CLUSTER_COUNT).find(|unit| unit.text.contains("endpointPublicAccess: true")).unwrap();
    let directory = TempFleet::with_files(&[("cluster.yaml", &invalid_unit.text)]);
    let cubfn = Job::cubfn(&directory, &format!("--dir cluster.yaml {SIX_GUARDRAILS}"));
    let opa = create_opa_job(&directory, &["--input", "cluster.yaml", "data.guardrails.violations(input)"]);
    let [cubfn, opa, conftest] =
        measure_interleaved(101, [cubfn, opa, create_conftest_job(&directory, "cluster.yaml")]);

    assert_agreement(&cubfn, &opa, &conftest);
    print_row("Six guardrails, one file", &cubfn, "OPA", &opa, Some(2.0));
    print_row("Six guardrails, one file", &cubfn, "conftest", &conftest, None);
}

fn benchmark_edit() {
    let node_groups: Vec<_> = fleet::generate_node_groups(CLUSTER_COUNT).collect();
    let files: Vec<_> = node_groups.iter().map(format_unit_path).collect();
    let (cubfn_directory, yq_directory) = (TempFleet::new(), TempFleet::new());
    let restore = |directory: &TempFleet| {
        node_groups.iter().for_each(|unit| drop(directory.write(&format_unit_path(unit), &unit.text)));
        rustix::fs::sync();
    };
    let cubfn = Job::cubfn(
        &cubfn_directory,
        "fleet-edit --kind NodeGroup --path spec.forProvider.labels.tier --value gold --commit",
    );
    let expression = ["-N", "-s", "filename", ".spec.forProvider.labels.tier = \"gold\""];
    let yq = Job::peer(
        &yq_directory,
        "yq",
        &expression.into_iter().chain(files.iter().map(String::as_str)).collect::<Vec<_>>(),
    );
    let [cubfn, yq] = measure_interleaved(
        7,
        [cubfn.with_setup(|| restore(&cubfn_directory)), yq.with_setup(|| restore(&yq_directory))],
    );

    for file in &files {
        let [cubfn, yq] =
            [&cubfn_directory, &yq_directory].map(|directory| cubfn_yaml::read_value(&directory.read(file)).unwrap());
        assert!(cubfn == yq && cubfn["spec"]["forProvider"]["labels"]["tier"] == "gold", "yq disagrees on {file}");
    }
    print_row("`fleet-edit`, 2,000 files, graded and committed", &cubfn, "yq", &yq, Some(2.0));
}
