use crate::policy::create_fleet;

const INCREASE_DISK_SIZE: &str =
    "fleet-edit --space dev --kind NodeGroup --path spec.forProvider.diskSize --value 80 --commit";
const OPEN_ENDPOINT: &str = "fleet-edit --space dev --kind Cluster --path spec.forProvider.vpcConfig.endpointPublicAccess --value true --commit";

#[test]
fn a_blocking_write_is_refused_unless_allowed_by_name() {
    let fleet = create_fleet();
    let before = fleet.read_files();
    let report = fleet.run(INCREASE_DISK_SIZE).assert_exit_code(1).json();
    assert_eq!(report["refusals"].as_array().unwrap().len(), 1);
    assert_eq!((&report["refusals"][0]["check"], &report["refusals"][0]["line"]), (&"disruption".into(), &12.into()));
    assert_eq!(report["plan"]["units"][0]["maxDisruption"], "replace");
    fleet.run(&format!("{INCREASE_DISK_SIZE} --allow schema")).assert_exit_code(1);
    fleet.write("cubfn.yaml", "functions: {disruption: off}");
    fleet.run(INCREASE_DISK_SIZE).assert_exit_code(1);
    assert_eq!(fleet.read_files()["dev/workers.yaml"], before["dev/workers.yaml"]);

    fleet.run(&format!("{INCREASE_DISK_SIZE} --allow disruption")).assert_exit_code(0);
    assert!(fleet.read("dev/workers.yaml").contains("diskSize: 80"));
}

#[test]
fn existing_findings_do_not_block_a_write() {
    let fleet = create_fleet();
    fleet.commit();
    fleet.replace("dev/workers.yaml", "diskSize: 50", "diskSize: 80\n    noSuchField: 1");
    fleet
        .run("fleet-edit --space dev --kind NodeGroup --path spec.forProvider.tags.team --value web --commit")
        .assert_exit_code(0);
    fleet
        .run("fleet-edit --space dev --kind Cluster --path spec.forProvider.tags.team --value web --commit")
        .assert_exit_code(0);
}

#[test]
fn reverting_to_the_baseline_is_always_allowed() {
    let fleet = create_fleet();
    fleet.commit();
    fleet.replace("dev/workers.yaml", "diskSize: 50", "diskSize: 80");
    fleet.replace("dev/cluster.yaml", "endpointPublicAccess: true", "endpointPublicAccess: false");
    fleet.run(&INCREASE_DISK_SIZE.replace("80", "50")).assert_exit_code(0);
    fleet.run(OPEN_ENDPOINT).assert_exit_code(0);
    assert_eq!(fleet.run_git(&["status", "--porcelain"]), "");
}

#[test]
fn a_write_that_adds_a_high_finding_is_refused_wherever_the_finding_is() {
    let fleet = create_fleet();
    let report = fleet
        .run("fleet-edit --space dev --kind Cluster --path spec.forProvider.version --value 1.34 --commit")
        .assert_exit_code(1)
        .json();
    let refusals = report["refusals"].as_array().unwrap();
    assert!(
        refusals.iter().any(|refusal| refusal["check"] == "node-skew" && refusal["file"] == "dev/workers.yaml"),
        "{report}"
    );
}

#[test]
fn fleet_with_an_unparsable_file_is_not_written() {
    let fleet = create_fleet();
    fleet.write("dev/broken.yaml", "apiVersion: karpenter.sh/v1\nkind: NodePool\nkind: NodeClaim\n");
    let before = fleet.read_files();
    fleet
        .run("scale nodegroup dev/workers --nodes-max 2 --nodes-min 1 --commit")
        .assert_exit_code(2)
        .assert_output_contains("dev/broken.yaml:3");
    assert!(fleet.read_files() == before);
}

#[test]
fn fix_defaults_to_dry_run_and_converges_in_one_commit() {
    let fleet = create_fleet();
    fleet.replace("dev/workers.yaml", "\"1.35\"", "1.35");
    let before = fleet.read_files();
    let dry_run = fleet.run("findings --fix --space dev").json();
    assert!(fleet.read_files() == before);

    let written = fleet.run("findings --fix --space dev --commit").json();
    assert_eq!(written["fixed"], dry_run["fixed"]);
    assert!(
        fleet.read("dev/workers.yaml").contains("version: \"1.35\"")
            && fleet.read("dev/cluster.yaml").contains("authenticator")
    );
    assert_eq!(fleet.read_files()["prod/cluster.yaml"], before["prod/cluster.yaml"]);
    assert_eq!(fleet.run("findings --space dev").json()["totals"]["fixable"], 0);
}

#[test]
fn findings_inherited_from_the_original_do_not_block_a_copy() {
    let fleet = create_fleet();
    fleet.replace("dev/workers.yaml", "diskSize: 50", "diskSize: 50\n    remoteAccess: {ec2SshKey: admin}");
    assert_eq!(crate::policy::list_flagged_names(&fleet.run("findings --space dev"), "ssh-open"), ["dev-workers"]);
    fleet.run("replace-nodegroup dev/workers --instance-types m7i.large").assert_exit_code(0);
}
