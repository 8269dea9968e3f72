use cubfn_eks::{Addon, AddonVersion, Fleet, KubeVersion, analyze, is_unresolved, kinds};
use cubfn_sdk::{Check, Function, Output, Reach, Severity};

pub static FUNCTION: Function =
    Function::analyzer("vet-eks-addons", |input, output| analyze(input, output, check_addons))
        .short_name("addons")
        .summary("Finds add-on versions that are malformed, downgraded or skewed")
        .kinds(&[kinds::ADDON])
        .related(Reach::Fleet, &[kinds::CLUSTER])
        .reads_previous()
        .checks(&[&ADDON_VERSION]);

static ADDON_VERSION: Check = Check {
    id: "addon-version",
    severity: Severity::Medium,
    finds: "An add-on version that is malformed or downgraded, a kube-proxy ahead of its control plane or more than \
            three minors behind it, or a vpc-cni that skips a minor.",
    why: "AWS rejects a malformed version. kube-proxy has the same skew policy as the kubelet, and AWS requires \
          vpc-cni to move one minor at a time. Which versions AWS offers for a cluster is live data, and is not \
          checked.",
    bad: addon_yaml!("coredns", "addonVersion: 1.12.4-eksbuild.1"),
    good: addon_yaml!("coredns", "addonVersion: v1.12.4-eksbuild.1"),
    before: None,
    source: "Amazon EKS User Guide, on updating the kube-proxy and Amazon VPC CNI add-ons",
};

/// A message and its advice.
type Violation = (String, String);

fn check_addons(fleet: &Fleet, output: &mut Output) {
    for addon in fleet.under_test::<Addon>() {
        let violation = match addon.version() {
            Some(version) => check_kube_proxy_skew(fleet, addon, &version)
                .or_else(|| check_version_change(addon, &version))
                .or_else(|| check_build_suffix(addon, &version)),
            None => check_syntax(addon),
        };
        if let Some((message, advice)) = violation {
            output.report(&ADDON_VERSION, &addon.get("addonVersion"), message, advice);
        }
    }
}

fn check_syntax(addon: Addon) -> Option<Violation> {
    let field = addon.get("addonVersion");
    let source_text = field.as_written().filter(|text| !text.is_empty() && !is_unresolved(field.json()))?;
    let advice = match AddonVersion::parse(&format!("v{source_text}")) {
        Some(suggestion) => format!("Write {suggestion}."),
        None => "Write a version that `aws eks describe-addon-versions` lists, such as v1.2.3-eksbuild.1.".into(),
    };
    Some((format!("{source_text:?} is not an add-on version"), advice))
}

fn check_build_suffix(addon: Addon, version: &AddonVersion) -> Option<Violation> {
    let name = addon.addon_name().filter(|name| ["vpc-cni", "coredns", "kube-proxy"].contains(name))?;
    version.0.pre.is_empty().then(|| {
        (format!("EKS has {name} only as numbered builds"), format!("Specify a build, such as {version}-eksbuild.1."))
    })
}

fn check_kube_proxy_skew(fleet: &Fleet, addon: Addon, version: &AddonVersion) -> Option<Violation> {
    let proxy = version.to_kube_version().filter(|_| addon.addon_name() == Some("kube-proxy"))?;
    let control_plane = fleet.cluster_of(*addon)?.version()?;
    let relation = match control_plane.minors_ahead_of(proxy) {
        ..0 => "ahead of",
        0..=KubeVersion::MAX_SKEW => return None,
        _ => "more than three minors behind",
    };
    let message = format!("kube-proxy {version} is {relation} its control plane on {control_plane}");
    Some((message, format!("Use a v{control_plane} build of kube-proxy.")))
}

fn check_version_change(addon: Addon, to: &AddonVersion) -> Option<Violation> {
    let from = addon.previous().filter(|previous| previous.addon_name() == addon.addon_name())?.version()?;
    let skips_a_minor = to.0.major == from.0.major && to.0.minor > from.0.minor.saturating_add(1);
    if to.is_older_than(&from) {
        Some((
            format!("the add-on is downgraded from {from} to {to}"),
            format!("Keep {from}, unless you intend to roll back."),
        ))
    } else if skips_a_minor && addon.addon_name() == Some("vpc-cni") {
        let next = format!("v{}.{}", from.0.major, from.0.minor + 1);
        Some((format!("vpc-cni skips a minor from {from} to {to}"), format!("Upgrade to a {next} build first.")))
    } else {
        None
    }
}
