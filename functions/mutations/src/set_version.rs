//! Sets the Kubernetes version of control planes and node groups.

use cubfn_eks::checks::{NODE_SKEW, VERSION_STEP};
use cubfn_eks::{Cluster, Dialect, Fleet, KubeVersion, Managed, NodeGroup, kinds};
use cubfn_sdk::{Check, Function, Input, Output, Parameter, Reach, Result, Severity, invalid};
use serde::Deserialize;

use crate::ineffective_edits::{self, NEVER_SENT};

pub static FUNCTION: Function = Function::mutation("set-version", run)
    .summary("Sets the Kubernetes version of a control plane or a node group")
    .documentation(
        "A control plane is upgraded one minor version at a time. A node group is upgraded directly to its control \
         plane's version, and never beyond it. If there is a baseline, both limits use the control plane's version in \
         the baseline, so repeating the command cannot get ahead of AWS. A `releaseVersion` of another minor version \
         is removed, and EKS then uses the newest release.",
    )
    .parameters(&[Parameter::text("version", "The Kubernetes version, such as 1.35").required()])
    .checks(&[&VERSION_STEP, &NODE_SKEW, &CUSTOM_AMI, &NEVER_SENT])
    .kinds(&[kinds::CLUSTER, kinds::NODE_GROUP])
    .related(Reach::Fleet, &[kinds::LAUNCH_TEMPLATE])
    .reads_previous();

static CUSTOM_AMI: Check = Check {
    id: "custom-ami",
    severity: Severity::High,
    finds: "A node group whose Kubernetes version is determined by its custom AMI. Allowing this check edits the others.",
    why: "EKS accepts no version for a node group whose launch template sets an image: Crossplane's update fails, and \
          ACK ignores the field.",
    bad: "\
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Nodegroup
metadata: {name: web}
spec: {name: web, amiType: CUSTOM, launchTemplate: {name: web}}
",
    good: "\
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Nodegroup
metadata: {name: web}
spec: {name: web, amiType: AL2023_x86_64_STANDARD}
",
    before: None,
    source: "The EKS API reference for UpdateNodegroupVersion.",
};

#[derive(Deserialize)]
struct Arguments {
    version: String,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { version } = input.arguments()?;
    let target = KubeVersion::parse(&version)
        .ok_or_else(|| invalid(format!("{version:?} is not a valid EKS version; expected a version such as 1.35")))?;
    cubfn_eks::analyze(input, output, |fleet, output| {
        for cluster in fleet.under_test::<Cluster>() {
            check_control_plane(cluster, target, output);
            write_version(*cluster, target, output);
        }
        for group in fleet.under_test::<NodeGroup>() {
            if fleet.has_custom_ami(group) {
                let message = "its AMI is custom, so EKS does not accept a version for it";
                let advice = format!("Put an image built for {target} in its launch template.");
                output.report(&CUSTOM_AMI, &group.get("launchTemplate"), message, advice);
                continue;
            }
            check_node_group(fleet, group, target, output);
            write_version(*group, target, output);
            remove_stale_release_version(group, target, output);
        }
    })
}

/// Always edits the enforced field, because a version in `initProvider` has no effect on an existing resource.
fn write_version(resource: Managed, target: KubeVersion, output: &mut Output) {
    let field = resource.enforced("version");
    if field.str() != Some(&target.to_string()) {
        if resource.previous().is_none_or(|previous| KubeVersion::from_field(&previous.get("version")) != Some(target))
        {
            ineffective_edits::check_updatable(resource, &field, output);
        }
        output.edit(field.set(target.to_string()));
    }
}

/// Returns the version in the baseline, which was last sent to AWS, or else the declared version.
fn get_released_version(cluster: Cluster) -> Option<KubeVersion> {
    cluster.previous().and_then(Cluster::version).or_else(|| cluster.version())
}

fn check_control_plane(cluster: Cluster, target: KubeVersion, output: &mut Output) {
    let field = cluster.get("version");
    let mut report = |severity, message: String, advice: String| {
        output.report(&VERSION_STEP, &field, message, advice).severity(severity);
    };
    let Some(current) = get_released_version(cluster) else {
        let message =
            "the files do not declare which version the control plane runs, so the step is not checked".into();
        return report(Severity::Medium, message, format!("Make sure that {target} is at most one minor above it."));
    };
    match target.minors_ahead_of(current) {
        _ if cluster.version() == Some(target) => {}
        0 | 1 => {}
        2.. => report(
            Severity::High,
            format!("{current} to {target} skips a minor version"),
            format!("Upgrade to {} first, and release that.", current.next()),
        ),
        -1 if cluster.dialect() != Dialect::Ack => report(
            Severity::Medium,
            format!("{current} to {target} is a rollback, which EKS allows only within 7 days of the upgrade"),
            "Make sure that the upgrade was that recent.".into(),
        ),
        -1 => report(
            Severity::High,
            format!("{current} to {target} is a rollback, which ACK does not support"),
            format_keep_version_advice(current),
        ),
        _ => report(
            Severity::High,
            format!("{current} to {target} is a downgrade by more than one minor version"),
            format_keep_version_advice(current),
        ),
    }
}

fn check_node_group(fleet: &Fleet, group: NodeGroup, target: KubeVersion, output: &mut Output) {
    if group.version() == Some(target) {
        return;
    }
    let field = group.version_field();
    let control_plane_versions =
        fleet.cluster_of(*group).and_then(|cluster| Some((cluster.version()?, get_released_version(cluster)?)));
    let current = group.previous().and_then(NodeGroup::version).or_else(|| group.version());
    let (check, severity, message, advice) = match (current, control_plane_versions) {
        (Some(current), _) if target == current => return,
        (_, Some((declared, _))) if target > declared => (
            &NODE_SKEW,
            Severity::High,
            format!("{target} is ahead of the control plane, which is on {declared}"),
            format!("Upgrade the control plane and release that first, or stop at {declared}."),
        ),
        (_, Some((declared, baseline))) if target > baseline => (
            &NODE_SKEW,
            Severity::High,
            format!("the control plane's upgrade from {baseline} to {declared} is not in the baseline yet"),
            "Commit or release that upgrade first, and let it finish.".into(),
        ),
        // A downgrade to the control plane's version is allowed for nodes that are ahead of it.
        (Some(current), _)
            if target < current && control_plane_versions.is_none_or(|(declared, _)| target < declared) =>
        {
            (
                &VERSION_STEP,
                Severity::High,
                format!("{current} to {target} downgrades a node group"),
                format_keep_version_advice(current),
            )
        }
        (_, Some((declared, _))) if target < declared => (
            &NODE_SKEW,
            Severity::Low,
            format!("{target} is behind the control plane, and EKS documents updates only to its version"),
            format!("Upgrade directly to {declared}."),
        ),
        (_, Some(_)) => return,
        (_, None) => (
            &NODE_SKEW,
            Severity::Medium,
            "the files do not declare which version its control plane runs, so the skew is not checked".into(),
            format!("Make sure that the control plane is on {target}."),
        ),
    };
    output.report(check, &field, message, advice).severity(severity);
}

fn format_keep_version_advice(version: KubeVersion) -> String {
    format!("Stay on {version}.")
}

/// Amazon Linux and Windows release versions start with the Kubernetes version; Bottlerocket's is the OS version.
fn remove_stale_release_version(group: NodeGroup, target: KubeVersion, output: &mut Output) {
    if group.get("amiType").str().is_some_and(|ami| ami.starts_with("BOTTLEROCKET")) {
        return;
    }
    let has_different_minor =
        |release: &str| release.strip_prefix(&target.to_string()).is_none_or(|rest| !rest.starts_with(['.', '-']));
    let initial = group.dialect().is_crossplane().then(|| group.initial("releaseVersion"));
    for release in [Some(group.enforced("releaseVersion")), initial].into_iter().flatten() {
        if release.str().is_some_and(has_different_minor) {
            output.edit(release.unset());
        }
    }
}
