//! The resources that `create cluster` generates.

use std::net::Ipv4Addr;

use serde_json::json;

use crate::clusters::*;

#[test]
fn every_mode_dialect_and_nat_combination_has_no_findings() {
    let fleet = TempFleet::new();
    let existing = format!("--subnet-ids {SUBNETS}");
    let networks =
        ["--nat single", "--nat per-az --zone-count 4", "--nat none --zones us-east-1a,us-east-1b", &existing];
    let crossplane =
        ["crossplane", "crossplane-namespaced"].into_iter().flat_map(|api| networks.map(|network| (api, network)));
    let mut count = 0;
    for (api, network) in crossplane.chain([("ack", &*existing)]) {
        for mode in ["", "--auto-mode=false", "--node-group extra --nodes-max 9 --orphan"] {
            count += 1;
            let report = run_create(
                &fleet,
                &format!("cluster c{count} {} --api {api} {network} {mode}", format_required_flags("us-east-1")),
            );
            assert_eq!(report["toFill"], json!([]), "{api} {network} {mode}");
        }
    }
    assert_eq!(fleet.run("findings").findings(), []);
    assert_eq!(fleet.run("snapshot").assert_exit_code(0).json()["clusters"].as_array().unwrap().len(), count);
}

#[test]
fn dry_run_writes_nothing_and_output_is_deterministic() {
    let fleet = TempFleet::new();
    let report = fleet.run("create cluster demo --region us-east-1").assert_exit_code(0).json();
    assert_eq!((&report["dryRun"], &report["created"]), (&json!(true), &json!(0)));
    assert!(fleet.read_files().is_empty());

    let (first, second) = (create_demo_fleet("--auto-mode=false"), create_demo_fleet("--auto-mode=false"));
    assert_eq!(first.read_files(), second.read_files());
    assert_eq!(
        read_resources(&first).len(),
        first.read_files().len() - 1,
        "expected one resource per Unit, plus space.yaml"
    );
}

#[test]
fn report_and_space_labels_match_cub_eks() {
    let fleet = TempFleet::new();
    let report = run_create(&fleet, "cluster demo --region eu-west-1 --environment dev --version 1.36 --zone-count 2");
    let expected = json!({"command": "create cluster", "cluster": "demo", "space": "eks-demo", "region": "eu-west-1",
        "version": "1.36", "autoMode": true, "zones": ["euw1-az1", "euw1-az2"], "nat": "single", "dryRun": false,
        "placeholders": ["cluster", "access-admin"], "created": read_resources(&fleet).len()});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&report[key], value, "{key}");
    }
    let vpc = report["units"].as_array().unwrap().iter().find(|unit| unit["slug"] == "vpc").unwrap();
    assert_eq!((&vpc["kind"], &vpc["group"]), (&json!("VPC"), &json!("ec2")));
    for label in ["Cluster: demo", "Region: eu-west-1", "Provider: aws", "Environment: dev"] {
        assert!(fleet.read("eks-demo/space.yaml").contains(label), "{label}");
    }
}

#[test]
fn reported_commands_resolve_every_placeholder() {
    let ack = format!("--api ack --subnet-ids {SUBNETS} --node-group extra");
    for (flags, placeholder_count) in [("", 3), ("--api crossplane-namespaced --auto-mode=false", 2), (&ack, 5)] {
        let fleet = TempFleet::new();
        let report = run_create(&fleet, &format!("cluster demo --region us-east-1 {flags}"));
        let commands = get_column(&report["toFill"], "command");
        assert_eq!(commands.len(), placeholder_count, "{commands:?}");
        let findings = fleet.run("findings --severity medium").findings();
        assert_eq!(
            findings.iter().map(|finding| &*finding.check).collect::<Vec<_>>(),
            vec!["placeholder"; placeholder_count]
        );

        for command in commands {
            let command = command.replace("ACCOUNT_ID", ACCOUNT).replace("ADMIN_ROLE", "platform");
            let command = command.replace("KEY_ID", "1234abcd-12ab-34cd-56ef-1234567890ab");
            fleet.run(command.strip_prefix("cubfn ").unwrap()).assert_exit_code(0);
        }
        assert_eq!(fleet.read_files(), create_demo_fleet(flags).read_files(), "{flags}");
    }
}

#[test]
fn suggested_command_targets_the_same_directory() {
    let fleet = TempFleet::new();
    fleet.write("my clusters/README", "");
    let report =
        run_create(&fleet, "cluster demo --region us-east-1 --dir 'my clusters' --auto-mode=false --kms-key-arn none");
    let [command] = get_column(&report["toFill"], "command")[..] else { panic!("{report}") };
    fleet.run(&command["cubfn ".len()..].replace("ACCOUNT_ID", ACCOUNT)).assert_exit_code(0);
    assert!(!fleet.read("my clusters/eks-demo/access-admin.yaml").contains("confighubplaceholder"));
    assert!(read_for_provider(&fleet, "my clusters/eks-demo/cluster")["encryptionConfig"].is_null());
}

#[test]
fn new_space_is_created_in_the_input_directory() {
    let fleet = TempFleet::with_files(&[("cubfn.yaml", "version: 1\n"), ("clusters/README", "")]);
    for (name, space) in [("a", ""), ("b", "--space eks-a"), ("c", "--space clusters/eks-c")] {
        run_create(&fleet, &format!("cluster {name} --dir clusters --region us-east-1 {space}"));
    }
    let snapshot = fleet.run("snapshot --dir clusters").assert_exit_code(0).json();
    assert_eq!(get_column(&snapshot["clusters"], "space"), ["clusters/eks-a", "clusters/eks-a", "clusters/eks-c"]);
}

#[test]
fn flags_set_their_fields() {
    let fleet = create_demo_fleet(
        "--auto-mode=false --node-group main --instance-types m7g.large --instance-types c7g.large \
         --capacity-type SPOT --node-disk-size 40 --nodes 10 --nodes-max 20 \
         --addons coredns=v1.12.1-eksbuild.2,metrics-server \
         --provider-config prod --public-access-cidrs 203.0.113.0/24 --orphan",
    );
    let group = read_unit(&fleet, "eks-demo/nodegroup-main")["spec"].take();
    assert_eq!(group["forProvider"]["instanceTypes"], json!(["m7g.large", "c7g.large"]));
    assert_eq!(group["forProvider"]["amiType"], "AL2023_ARM_64_STANDARD");
    assert_eq!(
        (&group["forProvider"]["capacityType"], &group["forProvider"]["diskSize"]),
        (&json!("SPOT"), &json!(40))
    );
    assert_eq!(group["forProvider"]["scalingConfig"], json!(null));
    assert_eq!(group["initProvider"]["scalingConfig"], json!({"minSize": 2, "desiredSize": 10, "maxSize": 20}));
    assert_eq!(group["managementPolicies"], json!(["Observe", "Create", "Update"]));
    assert_eq!(read_for_provider(&fleet, "eks-demo/addon-coredns")["addonVersion"], "v1.12.1-eksbuild.2");
    assert_eq!(find_by_kind(&fleet, "Addon").len(), 4);
    let endpoint = read_for_provider(&fleet, "eks-demo/cluster")["vpcConfig"].take();
    assert_eq!(
        (&endpoint["endpointPublicAccess"], &endpoint["publicAccessCidrs"]),
        (&json!(true), &json!(["203.0.113.0/24"]))
    );
    for resource in read_resources(&fleet) {
        assert_eq!(
            (&resource["spec"]["providerConfigRef"]["name"], &resource["spec"]["deletionPolicy"]),
            (&json!("prod"), &json!("Orphan"))
        );
    }
    assert_no_significant_findings(&fleet);
}

#[test]
fn a_generated_node_group_has_no_finding_after_it_is_scaled() {
    let fleet = create_demo_fleet("--auto-mode=false --node-group main");
    fleet.commit();
    fleet.run("scale nodegroup eks-demo/nodegroup-main --nodes 5 --commit").assert_exit_code(0);
    let expected = json!({"minSize": 5, "desiredSize": 5, "maxSize": 5});
    assert_eq!(read_for_provider(&fleet, "eks-demo/nodegroup-main")["scalingConfig"], expected);
    assert_eq!(fleet.run("findings").findings(), []);
}

#[test]
fn values_newer_than_builtin_tables_do_not_block_writes() {
    let fleet = create_demo_fleet("");
    run_create(&fleet, "nodegroup demo a --instance-types p7-verarubin.88xlarge --ami-type AL2023_ARM_64_NVIDIA");
    run_create(&fleet, "nodegroup demo b --ami-type AL2027_x86_64_STANDARD");
    run_create(&fleet, "nodegroup demo c --instance-types m7g.large,q9z.ultra");
    assert_eq!(read_for_provider(&fleet, "eks-demo/nodegroup-c")["amiType"], "AL2023_ARM_64_STANDARD");
    fleet
        .run("create nodegroup demo d --instance-types q9z.large")
        .assert_exit_code(0)
        .assert_output_contains("--ami-type");
    fleet
        .run("create nodegroup demo e --ami-type AL2023_x86_64_STANDRAD")
        .assert_exit_code(1)
        .assert_output_contains("api-value");
}

#[test]
fn two_clusters_can_share_a_space() {
    let fleet = create_demo_fleet("");
    let before = fleet.read_files();
    run_create(&fleet, &format!("cluster second --space eks-demo {}", format_required_flags("us-east-1")));
    assert!(before.iter().all(|(file, bytes)| fleet.read_files()[file] == *bytes));
    assert_eq!(read_unit(&fleet, "eks-demo/second-vpc")["metadata"]["name"], "second-vpc");
    assert_no_significant_findings(&fleet);
}

#[test]
fn every_parameter_is_a_flag_with_its_description() {
    let fleet = TempFleet::new();
    let functions = fleet.run("function list").assert_exit_code(0).json();
    for subcommand in ["cluster", "nodegroup", "addon", "pod-identity"] {
        let is_create_function = |function: &&Value| function["name"] == format!("create-{subcommand}");
        let parameters =
            &functions["functions"].as_array().unwrap().iter().find(is_create_function).unwrap()["parameters"];
        let help = fleet.run(&format!("create {subcommand} --help")).assert_exit_code(0).stdout;
        let descriptions = get_column(parameters, "name").into_iter().zip(get_column(parameters, "description"));
        for (_, description) in descriptions.filter(|(name, _)| *name != "within") {
            assert!(help.contains(description), "{description} is not in\n{help}");
        }
    }
}

#[test]
fn subnets_are_disjoint_and_within_any_vpc_cidr() {
    let parse_cidr = |resource: &Value| {
        let (address, length) = resource["spec"]["forProvider"]["cidrBlock"].as_str().unwrap().split_once('/').unwrap();
        let start = address.parse::<Ipv4Addr>().unwrap().to_bits();
        (start, start + (1 << (32 - length.parse::<u32>().unwrap())))
    };
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..6 {
        let (length, zones) = (rng.u32(16..=24), rng.usize(2..=4));
        let start = Ipv4Addr::from_bits((10 << 24 | rng.u32(..1 << 24)) >> (32 - length) << (32 - length));
        let fleet = create_demo_fleet(&format!("--vpc-cidr {start}/{length} --zone-count {zones}"));
        let vpc = parse_cidr(&read_unit(&fleet, "eks-demo/vpc"));
        let mut subnets: Vec<_> = find_by_kind(&fleet, "Subnet").iter().map(parse_cidr).collect();
        subnets.sort_unstable();
        assert_eq!(subnets.len(), 2 * zones);
        let boundaries: Vec<_> =
            [vpc.0].into_iter().chain(subnets.iter().flat_map(|subnet| [subnet.0, subnet.1])).chain([vpc.1]).collect();
        assert!(boundaries.is_sorted(), "{start}/{length}");
    }
}
