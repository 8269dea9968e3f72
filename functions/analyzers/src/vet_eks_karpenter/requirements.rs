//! Requirements that no instance can meet.

use std::collections::HashSet;

use cubfn_eks::aws::{Family, is_instance_type, may_be_newer_size};
use cubfn_eks::{Cluster, Managed};
use cubfn_sdk::{Check, Field, Output, Severity};

use crate::fields::{grade_unlisted, is_misspelt, is_unresolved, quote_value, read_string, suggest_choice};

macro_rules! pool_requiring {
    ($architecture:literal) => {
        karpenter!(
            NodePool,
            "general",
            "template:",
            "  spec:",
            "    requirements:",
            concat!("      - {key: kubernetes.io/arch, operator: In, values: [", $architecture, "]}"),
            "      - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m7g, c7g]}"
        )
    };
}

pub static KARPENTER_REQUIREMENTS: Check = Check {
    id: "karpenter-requirements",
    severity: Severity::High,
    finds: "Requirements that no instance meets: they contradict each other or the pool's labels, or list only values \
            that no node has, such as x86_64, ON_DEMAND or a zone of another region. Medium: one such value among \
            valid ones, or in NotIn, or one that may be newer than cubfn, or a minimum memory specified in GiB.",
    why: "The pool is accepted and never launches a node, or it launches the nodes that it seems to exclude.",
    bad: pool_requiring!("amd64"),
    good: pool_requiring!("arm64"),
    before: None,
    source: "Karpenter, pkg/apis/v1/labels.go and nodeclaim_validation.go",
};

/// The CRD's own limit. It bounds the work of comparing each requirement with the others.
const MAX_REQUIREMENTS: usize = 100;

const CAPACITY_TYPES: [&str; 3] = ["on-demand", "spot", "reserved"];

/// The memory of the smallest instance type.
const MIN_MEMORY_MIB: u32 = 512;

struct Requirement {
    field: Field,
    /// The label without its domain, which differs between Karpenter and Auto Mode.
    label: &'static str,
    operator: &'static str,
    values: HashSet<&'static str>,
}

impl Requirement {
    /// `None` unless `key` is a label that describes the instance and every value is resolved.
    fn new(field: Field, key: &'static str, operator: &'static str, values: HashSet<&'static str>) -> Option<Self> {
        let label = match key.trim_start_matches("beta.").split_once('/')? {
            ("kubernetes.io", label @ ("arch" | "os" | "instance-type"))
            | ("node.kubernetes.io", label @ "instance-type")
            | ("topology.kubernetes.io", label @ "zone")
            | ("karpenter.sh", label @ "capacity-type") => label,
            ("karpenter.k8s.aws" | "eks.amazonaws.com", label) if label.starts_with("instance-") => label,
            _ => return None,
        };
        (!values.iter().any(|value| is_unresolved(value))).then_some(Self { field, label, operator, values })
    }

    fn parse_bound(&self) -> Option<i64> {
        self.values.iter().next()?.parse().ok()
    }

    fn allows(&self, value: &str) -> bool {
        let compare = |comparison: fn(&i64, &i64) -> bool| {
            value.parse().ok().zip(self.parse_bound()).is_none_or(|(actual, bound)| comparison(&actual, &bound))
        };
        match self.operator {
            "In" => self.values.contains(value),
            "NotIn" => !self.values.contains(value),
            "DoesNotExist" => false,
            "Gt" => compare(i64::gt),
            "Gte" => compare(i64::ge),
            "Lt" => compare(i64::lt),
            "Lte" => compare(i64::le),
            _ => true,
        }
    }
}

pub fn check(pool: Managed, cluster: Option<Cluster>, output: &mut Output) {
    let declared = pool.get("template.spec.requirements").items().filter_map(|item| {
        let values = Some(item.get("values")).filter(|values| !values.json().is_string())?;
        Requirement::new(
            values.clone(),
            read_string(&item.get("key"))?,
            read_string(&item.get("operator"))?,
            values.strings().collect(),
        )
    });
    let labels = pool.get("template.metadata.labels").entries();
    let labels = labels.filter_map(|(key, value)| Requirement::new(value.clone(), key, "In", [value.str()?].into()));
    let requirements: Vec<Requirement> = declared.chain(labels).take(MAX_REQUIREMENTS).collect();

    let region = cluster.and_then(|cluster| cluster.region());
    let mut is_satisfiable = true;
    for requirement in &requirements {
        is_satisfiable &= check_values(requirement, region, output);
        check_memory_unit(requirement, output);
    }
    if let Some((requirement, conflicting)) = is_satisfiable.then(|| find_contradiction(&requirements)).flatten() {
        let message =
            format!("no {} allowed here also meets the pool's requirement on {}", requirement.label, conflicting.label);
        output.report(
            &KARPENTER_REQUIREMENTS,
            &requirement.field,
            message,
            "Relax one of the two requirements: a node must meet all of them.",
        );
    }
}

/// Reports the values that no node has. Returns `false` if no instance can satisfy `requirement`.
fn check_values(requirement: &Requirement, region: Option<&str>, output: &mut Output) -> bool {
    let label = requirement.label;
    let mut unknown: Vec<_> = requirement
        .values
        .iter()
        .filter_map(|&value| Some((value, check_label_value(label, value, region)?)))
        .collect();
    unknown.sort_unstable();
    let Some((value, advice)) = unknown.first().filter(|_| requirement.operator.ends_with("In")) else { return true };
    let is_fatal = requirement.operator == "In" && unknown.len() == requirement.values.len();
    let severity = grade_unlisted(is_fatal && unknown.iter().all(|(value, _)| !may_be_newer(label, value)));
    let message = format!("no node has the {label} {}", quote_value(value));
    output.report(&KARPENTER_REQUIREMENTS, &requirement.field, message, advice).severity(severity);
    !is_fatal
}

fn check_memory_unit(requirement: &Requirement, output: &mut Output) {
    let is_below_minimum = |value: &&str| value.parse().is_ok_and(|size: u32| (1..MIN_MEMORY_MIB).contains(&size));
    if requirement.label == "instance-memory"
        && !requirement.values.is_empty()
        && requirement.values.iter().all(is_below_minimum)
    {
        let matches_none = matches!(requirement.operator, "In" | "Lt" | "Lte");
        let message = format!(
            "instance-memory counts MiB, so this {}",
            if matches_none { "matches no instance" } else { "excludes no instance" }
        );
        output
            .report(&KARPENTER_REQUIREMENTS, &requirement.field, message, "Multiply GiB by 1024.")
            .severity(if matches_none { Severity::High } else { Severity::Medium });
    }
}

/// Returns the advice if no node can have `value` for `label`.
fn check_label_value(label: &str, value: &str, region: Option<&str>) -> Option<String> {
    let one_of = |choices: &[&str]| (!choices.contains(&value)).then(|| suggest_choice(value, choices));
    let suggest_unless = |is_known: bool, example: &str| (!is_known).then(|| format!("Use a value such as {example}."));
    let is_lower =
        !value.contains(|character: char| character.is_ascii_uppercase() || matches!(character, '.' | '*' | ',' | ' '));
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    match label {
        "arch" => one_of(&["amd64", "arm64"]),
        "os" => one_of(&["linux", "windows"]),
        "capacity-type" => one_of(&CAPACITY_TYPES),
        "instance-type" => suggest_unless(is_instance_type(value), "m6i.large"),
        "instance-category" => suggest_unless(is_lower && !has_digit, "m"),
        "instance-family" => suggest_unless(is_lower && has_digit, "m6i"),
        "instance-size" => suggest_unless(is_instance_type(&format!("m6i.{value}")), "2xlarge"),
        "instance-generation" | "instance-cpu" | "instance-memory" => {
            suggest_unless(value.parse::<u64>().is_ok(), "\"8\"")
        }
        "instance-cpu-manufacturer" | "instance-gpu-manufacturer" | "instance-gpu-name" | "instance-hypervisor" => {
            suggest_unless(
                !value.contains(|character: char| character.is_ascii_uppercase()),
                &value.to_ascii_lowercase(),
            )
        }
        "zone" => region
            .and_then(|region| suggest_unless(value.starts_with(region) && value != region, &format!("{region}a"))),
        _ => None,
    }
}

/// Whether an unknown `value` of `label` may be newer than the tables.
fn may_be_newer(label: &str, value: &str) -> bool {
    match label {
        "capacity-type" => !is_misspelt(value, &CAPACITY_TYPES),
        "instance-size" => may_be_newer_size(value),
        _ => false,
    }
}

/// Finds a requirement and another that excludes all its values, or its last remaining ones.
fn find_contradiction(requirements: &[Requirement]) -> Option<(&Requirement, &Requirement)> {
    requirements.iter().find_map(|requirement| {
        let mut remaining: Vec<&str> = requirement.values.iter().copied().collect();
        let on_same_label = |other: &&Requirement| other.label == requirement.label;
        let conflicting = match (requirement.operator, requirement.parse_bound()) {
            ("In", _) if !remaining.is_empty() => requirements.iter().find(|other| {
                remaining.retain(|value| {
                    derive_label_value(requirement.label, value, other.label)
                        .is_none_or(|implied_value| other.allows(implied_value))
                });
                remaining.is_empty()
            }),
            ("Gt" | "Gte", Some(bound)) => {
                let min_value = bound.saturating_add(i64::from(requirement.operator == "Gt")).to_string();
                requirements
                    .iter()
                    .filter(on_same_label)
                    .find(|other| other.operator.starts_with("Lt") && !other.allows(&min_value))
            }
            _ => None,
        };
        Some((requirement, conflicting?))
    })
}

/// The value of `other_label` that is implied when `label` has `value`.
fn derive_label_value<'a>(label: &str, value: &'a str, other_label: &str) -> Option<&'a str> {
    if label == other_label {
        return Some(value);
    }
    let family = Family::parse(value).filter(|_| matches!(label, "instance-type" | "instance-family"))?;
    match other_label {
        "arch" => family.architecture(),
        "instance-category" => Some(family.series),
        "instance-family" => Some(family.name),
        "instance-generation" => Some(family.generation),
        "instance-size" => Some(value.split_once('.')?.1),
        _ => None,
    }
}
