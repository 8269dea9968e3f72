//! Generates fleets from the example cluster that includes its VPC and IAM resources.

use cubfn_testkit::{TempFleet, get_repository_path};

pub const UNITS_PER_CLUSTER: usize = 36;
const TEMPLATE: &str = "staging-use1";

/// A Unit slug and a text replacement. Each is injected into one cluster in ten.
const VIOLATIONS: [(&str, &str, &str); 6] = [
    ("cluster", "endpointPublicAccess: false", "endpointPublicAccess: true"),
    ("cluster", "[api, audit, authenticator]", "[api]"),
    ("cluster", ENCRYPTION_CONFIG, ""),
    (
        "cluster",
        "    kubernetesNetworkConfig:",
        "    computeConfig:\n      enabled: true\n    kubernetesNetworkConfig:",
    ),
    ("cluster", "    vpcConfig:", "    upgradePolicy:\n      supportType: STANDARD\n    vpcConfig:"),
    ("nodegroup-batch", "  managementPolicies: [Observe, Create, Update, Delete]\n", ""),
];
const ENCRYPTION_CONFIG: &str = "    encryptionConfig:
      resources: [secrets]
      provider:
        keyArn: arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab
";

pub struct Unit {
    pub space: String,
    pub slug: String,
    pub text: String,
}

pub fn generate_units(clusters: usize) -> impl Iterator<Item = Unit> {
    let template = load_template();
    let mut rng = fastrand::Rng::with_seed(1);
    (0..clusters).flat_map(move |index| {
        let space = format_cluster_name(index);
        let violations: Vec<_> = VIOLATIONS.iter().filter(|_| rng.u8(..10) == 0).collect();
        let unit = |(slug, text): &(String, String)| {
            let injected = violations.iter().filter(|(unit, ..)| unit == slug);
            let text = injected.fold(text.clone(), |text, (_, from, to)| replace_first(&text, from, to));
            Unit { space: space.clone(), slug: slug.clone(), text: text.replace(TEMPLATE, &space) }
        };
        template.iter().map(unit).collect::<Vec<_>>()
    })
}

/// Only the node groups, with AWS names and ids replacing the Refs that would otherwise dangle.
pub fn generate_node_groups(clusters: usize) -> impl Iterator<Item = Unit> {
    generate_units(clusters).filter(|unit| unit.slug.starts_with("nodegroup")).map(|Unit { space, slug, text }| {
        let text = replace_first(&text, "clusterNameRef:\n      name: ", "clusterName: ");
        let text =
            replace_first(&text, "nodeRoleArnRef:\n      name: ", "nodeRoleArn: arn:aws:iam::111122223333:role/");
        let text = replace_first(&text, "subnetIdRefs:", "subnetIds:");
        Unit { text: text.replace(&format!("name: {space}-private-"), "subnet-0a41c6e2f7b3d590"), space, slug }
    })
}

pub fn format_cluster_name(index: usize) -> String {
    format!("cluster-{index:05}")
}

/// Writes each Unit to the file that `get_path` returns, in a new temporary directory.
pub fn write_units(units: impl Iterator<Item = Unit>, get_path: impl Fn(&Unit) -> String) -> TempFleet {
    let directory = TempFleet::new();
    units.for_each(|unit| drop(directory.write(&get_path(&unit), &unit.text)));
    directory
}

pub fn format_unit_path(unit: &Unit) -> String {
    format!("{}/{}.yaml", unit.space, unit.slug)
}

pub fn join_documents(units: impl Iterator<Item = Unit>) -> String {
    units.map(|unit| format!("---\n{}", unit.text)).collect()
}

/// Changes one Unit in a hundred: a tag, a node group's instance types, or a control plane's logs.
pub fn change_one_percent(directory: &TempFleet, clusters: usize) {
    let changes = [
        ("vpc", "    tags:\n", "    tags:\n      team: platform\n"),
        ("nodegroup-general", "[m6i.large]", "[m7i.large]"),
        ("cluster", "enabledClusterLogTypes: [", "enabledClusterLogTypes: [scheduler, "),
    ];
    for index in 0..(clusters * UNITS_PER_CLUSTER).div_ceil(100) {
        let (slug, from, to) = changes[index % changes.len()];
        directory.replace(&format!("{}/{slug}.yaml", format_cluster_name(index)), from, to);
    }
}

/// A valid cluster of 36 Units, with two node groups and typical labels.
fn load_template() -> Vec<(String, String)> {
    let files = TempFleet::copy_from(&get_repository_path("examples/fleet").join(TEMPLATE)).read_files();
    let is_kept = |file: &str| file != "space.yaml" && !file.contains("ebs-csi");
    let unit = |(file, bytes): (String, Vec<u8>)| (file.replace(".yaml", ""), String::from_utf8(bytes).unwrap());
    let mut units: Vec<_> = files.into_iter().filter(|(file, _)| is_kept(file)).map(unit).collect();
    let copy = |units: &[(String, String)], slug: &str| units.iter().find(|unit| unit.0 == slug).unwrap().1.clone();

    let general = copy(&units, "nodegroup-general");
    let sizes = &general[general.find("  # Sizes").unwrap()..general.find("  forProvider:").unwrap()];
    let fixed_size = "    scalingConfig:\n      minSize: 3\n      desiredSize: 3\n      maxSize: 3\n    updateConfig:";
    let batch =
        replace_first(&replace_first(&general, sizes, ""), "    updateConfig:", fixed_size).replace("general", "batch");
    units.push(("nodegroup-batch".into(), batch));
    units.push(("addon-metrics-server".into(), copy(&units, "addon-coredns").replace("coredns", "metrics-server")));
    for (slug, text) in &mut units {
        let labels = format!(
            "metadata:\n  labels:\n    app.kubernetes.io/part-of: {TEMPLATE}\n    team: platform-engineering\n"
        );
        *text = replace_first(text, "metadata:\n", &labels).replace("\"1.34\"", "\"1.36\"");
        if slug == "cluster" {
            *text =
                replace_first(text, "    deletionProtection:", &format!("{ENCRYPTION_CONFIG}    deletionProtection:"));
        }
    }
    assert_eq!(units.len(), UNITS_PER_CLUSTER);
    units
}

#[track_caller]
fn replace_first(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "the example cluster no longer has {from:?}");
    text.replacen(from, to, 1)
}
