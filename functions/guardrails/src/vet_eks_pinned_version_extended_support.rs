use cubfn_eks::calendar::{self, Date, Support, days_until};
use cubfn_eks::text::{format_count, format_upgrade_advice};
use cubfn_eks::{Action, Cluster, KubeVersion, cluster_yaml, judge_each, kinds};
use cubfn_sdk::{Check, Function, Input, Output, Result, Severity};

pub static FUNCTION: Function = Function::guardrail("vet-eks-pinned-version-extended-support", run)
    .short_name("pinned-version-extended-support")
    .summary("AWS will not upgrade a control plane away from its pinned version")
    .documentation(
        "Fails a pinned version whose support has ended, or whose support type is STANDARD. \
         `vet-eks-support-policy` also reports versions in or near extended support.",
    )
    .kinds(&[kinds::CLUSTER])
    .checks(&[&VERSION_SUPPORT, &VERSION_POLICY]);

pub static VERSION_SUPPORT: Check = Check {
    id: "version-support",
    severity: Severity::High,
    finds: "A control plane on a version whose support has ended (high), or that is in extended support or within 90 \
            days of it (medium). A version newer than cubfn's calendar is not a finding.",
    why: "Extended support costs more. When it ends, AWS upgrades the control plane itself and the manifest then \
          specifies a downgrade. A cluster cannot be created on such a version.",
    bad: cluster_yaml!("version: '1.30'"),
    good: cluster_yaml!("version: '1.36'"),
    before: None,
    source: "Amazon EKS User Guide, on the Kubernetes version lifecycle; dates from endoflife.date",
};

pub static VERSION_POLICY: Check = Check {
    id: "version-policy",
    severity: Severity::Medium,
    finds: "A pinned version with support type STANDARD: medium from 90 days before standard support ends, else low. \
            The default type is EXTENDED.",
    why: "AWS upgrades such a cluster when standard support ends, and the manifest then specifies a downgrade. \
          There is no automatic fix, since extended support costs more.",
    bad: cluster_yaml!("version: '1.35'", "upgradePolicy: {supportType: STANDARD}"),
    good: cluster_yaml!("version: '1.35'", "upgradePolicy: {supportType: EXTENDED}"),
    before: None,
    source: "Amazon EKS User Guide, on the cluster upgrade policy",
};

const WARNING_DAYS: i64 = 90;

fn run(input: &'static Input, output: &mut Output) -> Result {
    let today = calendar::parse_today(input)?;
    judge_each(input, output, |cluster: Cluster, output| {
        if cluster
            .version()
            .is_some_and(|version| matches!(calendar::get_support(version, today), Support::Ended { .. }))
        {
            check_version_support(cluster, today, output);
        }
        check_version_policy(cluster, today, output);
    })
}

/// Whether standard support for `version` has ended or ends within `WARNING_DAYS`.
pub fn is_expiring(version: KubeVersion, today: Date) -> bool {
    match calendar::get_support(version, today) {
        Support::Standard { ends } => days_until(ends, today) <= WARNING_DAYS,
        Support::Extended { .. } | Support::Ended { .. } => true,
        Support::Unknown => false,
    }
}

pub fn check_version_support(cluster: Cluster, today: Date, output: &mut Output) {
    let Some(version) = cluster.version().filter(|&version| is_expiring(version, today)) else { return };
    let format_end_date = |day| format!("on {day}, in {}", format_count(days_until(day, today), "day"));
    let (severity, message) = match calendar::get_support(version, today) {
        Support::Standard { ends } => {
            (Severity::Medium, format!("standard support for {version} ends {}", format_end_date(ends)))
        }
        Support::Extended { ends } => (
            Severity::Medium,
            format!("{version} is in extended support, which costs more and ends {}", format_end_date(ends)),
        ),
        Support::Ended { on: Some(day) } => (Severity::High, format!("support for {version} ended on {day}")),
        _ => (Severity::High, format!("support for {version} has ended")),
    };
    let mut target = version;
    while is_expiring(target, today) {
        target = target.next();
    }
    let advice = format_upgrade_advice(cluster, version, target);
    output.report(&VERSION_SUPPORT, &cluster.get("version"), message, advice).severity(severity);
}

pub fn check_version_policy(cluster: Cluster, today: Date, output: &mut Output) {
    let policy = cluster.get("upgradePolicy.supportType");
    let is_standard = policy.str() == Some("STANDARD") && cluster.allows(Action::Update);
    let Some(version) = cluster.version().filter(|_| is_standard) else { return };
    let (upgrade_clause, advice) = match calendar::get_support(version, today) {
        Support::Standard { ends } => (format!("will upgrade it after {ends}"), "Set supportType to EXTENDED."),
        Support::Unknown => ("will upgrade it when standard support ends".into(), "Set supportType to EXTENDED."),
        _ => (
            "upgrades it now that standard support is over".into(),
            "Set the version to the one that the cluster now runs, and supportType to EXTENDED.",
        ),
    };
    let message = format!("the version is pinned to {version} with support type STANDARD, so AWS {upgrade_clause}");
    let severity = if is_expiring(version, today) { Severity::Medium } else { Severity::Low };
    output.report(&VERSION_POLICY, &policy, message, advice).severity(severity);
}
