//! Rules for add-ons.

use cubfn_managed::grading::{Grade, Outcome};

use super::FieldChange;
use crate::{AddonVersion, KubeVersion, filter_resolved};

pub(super) fn grade_version(change: &FieldChange) -> Grade {
    let grade = change.row.grade();
    let Some(text) = change.to.as_str().and_then(filter_resolved).filter(|text| !text.is_empty()) else { return grade };
    let from = change.from.as_str().and_then(AddonVersion::parse);
    let reject = |reason: String| {
        let advice = "Set a version that `aws eks describe-addon-versions` lists for the cluster's version.";
        change.row.grade().with_outcome(Outcome::Rejected, reason).with_advice(advice)
    };
    let Some(to) = AddonVersion::parse(text) else {
        return reject("addonVersion must have the form v1.2.3-eksbuild.1.".into());
    };
    match change.after.aws_name() {
        Some(name @ ("vpc-cni" | "coredns" | "kube-proxy")) if to.0.pre.is_empty() => {
            reject(format!("EKS offers {name} only as numbered builds, such as {to}-eksbuild.1."))
        }
        Some("kube-proxy") => {
            let control_plane = change.grader.fleet().cluster_of(change.after).and_then(|cluster| cluster.version());
            match control_plane.zip(to.to_kube_version()) {
                Some((control_plane, proxy))
                    if !(0..=KubeVersion::MAX_SKEW).contains(&control_plane.minors_ahead_of(proxy)) =>
                {
                    reject(format!("EKS does not offer kube-proxy {to} for a control plane on {control_plane}."))
                }
                _ => grade,
            }
        }
        // The EKS User Guide states this limit. Public reports show the API enforcing it in 2023, and not in 2024.
        Some("vpc-cni")
            if from.is_some_and(|from| from.0.major == to.0.major && from.0.minor.abs_diff(to.0.minor) > 1) =>
        {
            grade
                .with_outcome(
                    Outcome::Unknown,
                    "AWS documents that vpc-cni moves one minor version at a time, and EKS may reject a larger step.",
                )
                .with_advice("Change addonVersion by one minor version, and apply that before the next step.")
        }
        _ => grade,
    }
}
