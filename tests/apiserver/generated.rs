//! The server accepts all generator output, with all clusters stored at the same time.

use cubfn_testkit::TempFleet;

use crate::apiserver::load_resources;
use crate::apiserver::server::Server;

const ACCOUNT_FLAGS: &str = "--account-id 111122223333 --admin-arn arn:aws:iam::111122223333:role/platform \
    --kms-key-arn arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab";
const EXISTING_VPC: &str = "--subnet-ids subnet-0a1b2c3d4e5f60001,subnet-0a1b2c3d4e5f60002";
const MODES: [&str; 2] = ["--auto-mode=true", "--auto-mode=false"];

/// The flags of each combination of dialect, network and mode.
fn list_flag_combinations() -> Vec<String> {
    let zones = ["--zone-count 2", "--zone-count 4", "--zones us-east-1a,us-east-1b,us-east-1c"];
    let new_vpcs = ["single", "per-az", "none"]
        .into_iter()
        .flat_map(|nat| zones.map(|zone_flags| format!("--nat {nat} {zone_flags}")));
    let networks: Vec<_> = new_vpcs.chain([EXISTING_VPC.into()]).collect();
    let combine_with_api = |api| networks.iter().map(move |network| format!("--api {api} {network}"));
    let network_flags = combine_with_api("crossplane")
        .chain(combine_with_api("crossplane-namespaced"))
        .chain([format!("--api ack {EXISTING_VPC}")]);
    network_flags.flat_map(|flags| MODES.map(|mode| format!("{flags} {mode}"))).collect()
}

#[track_caller]
fn run_create(fleet: &TempFleet, line: &str) {
    fleet.run(&format!("create {line} --commit")).assert_exit_code(0);
}

/// Stores the resources without dry run, so that a duplicate name is rejected.
#[track_caller]
fn store_resources(server: &Server, fleet: &TempFleet, flags: &str) {
    let resources = load_resources(&fleet.path(""));
    assert!(resources.len() >= 2, "{flags}");
    // The reference CRDs are those of ACK's EKS controller, and not of its IAM controller.
    for (file, resource) in
        resources.iter().filter(|(_, resource)| resource["apiVersion"] != "iam.services.k8s.aws/v1alpha1")
    {
        assert_eq!(server.create(resource), Ok(()), "{file} of {flags}");
    }
}

#[test]
#[ignore = "needs kube-apiserver and ../shared; run make test-apiserver"]
fn all_combinations_coexist_in_one_management_cluster() {
    let server = Server::shared();
    for (index, flags) in list_flag_combinations().iter().enumerate() {
        let fleet = TempFleet::new();
        run_create(&fleet, &format!("cluster generated{index} --region us-east-1 {ACCOUNT_FLAGS} {flags}"));
        store_resources(&server, &fleet, flags);
    }
}

#[test]
#[ignore = "needs kube-apiserver and ../shared; run make test-apiserver"]
fn additions_variants_and_placeholders_are_accepted() {
    let server = Server::shared();
    let identity = "app --namespace app --policy-arn arn:aws:iam::aws:policy/ReadOnlyAccess";
    for (api, network) in [("crossplane", ""), ("crossplane-namespaced", ""), ("ack", EXISTING_VPC)] {
        let (fleet, name) = (TempFleet::new(), format!("grown-{api}"));
        let flags = format!("--api {api} {network} --orphan --environment dev --public-access-cidrs 203.0.113.0/24");
        run_create(&fleet, &format!("cluster {name} --region us-east-1 {flags}"));
        run_create(&fleet, &format!("nodegroup {name} gpu --instance-types g6.xlarge --capacity-type SPOT --nodes 0"));
        run_create(&fleet, &format!("addon {name} metrics-server --version v0.8.0-eksbuild.1"));
        run_create(&fleet, &format!("pod-identity {name} {identity}"));
        fleet.commit();
        run_create(&fleet, &format!("cluster varied-{api} --from eks-{name} --region eu-west-1"));
        store_resources(&server, &fleet, &flags);
    }
}
