//! Checks an EC2NodeClass's AMI selection.

use cubfn_eks::{Cluster, Managed, checks};
use cubfn_sdk::{Check, Field, Output};

use super::safety::KARPENTER_SAFETY;
use super::values::KARPENTER_VALUE;
use crate::fields::{grade_unlisted, is_misspelt, quote_value, read_string, suggest_choice};

pub static AMI_AL2: Check = Check {
    bad: karpenter!(EC2NodeClass, "general", "amiSelectorTerms: [{alias: al2@v20251120}]"),
    good: karpenter!(EC2NodeClass, "general", "amiSelectorTerms: [{alias: al2023@v20261120}]"),
    ..checks::AMI_AL2
};

const FAMILIES: [&str; 6] = ["al2", "al2023", "bottlerocket", "windows2019", "windows2022", "windows2025"];

pub fn check(class: Managed, cluster: Option<Cluster>, output: &mut Output) {
    if class.kind() != "EC2NodeClass" {
        return;
    }
    let (terms, declared_family) = (class.get("amiSelectorTerms"), class.get("amiFamily"));
    let alias = terms.items().map(|term| term.get("alias")).find(Field::is_set);
    let al2 = match &alias {
        Some(alias) => alias.str().is_some_and(|alias| alias.starts_with("al2@")).then_some(alias),
        // Before Karpenter 1.0 the family alone chose the image.
        None => (declared_family.str() == Some("AL2") && !terms.is_set()).then_some(&*declared_family),
    };
    if let Some(field) = al2 {
        let advice = "Use an al2023 or bottlerocket alias. Karpenter then replaces the nodes.";
        checks::report_al2(field, cluster.and_then(Cluster::version), advice, output);
    }
    // A variable in place of a term may expand to an alias.
    let has_only_mappings = terms.items().all(|term| term.json().is_object());
    match alias {
        Some(alias) => check_alias(class, &alias, output),
        None if has_only_mappings && terms.items().next().is_some() && !declared_family.is_set() => {
            let message = "without an alias, Karpenter cannot determine how to bootstrap the image";
            output.report(&KARPENTER_VALUE, &declared_family, message, "Set spec.amiFamily.");
        }
        None => {}
    }
}

fn check_alias(class: Managed, field: &Field, output: &mut Output) {
    let Some(alias) = read_string(field) else { return };
    let (family, version) = alias.split_once('@').unwrap_or((alias, ""));
    let terms = class.get("amiSelectorTerms");
    let is_windows = family.starts_with("windows");
    let is_other_family = |declared: &str| declared != "Custom" && !declared.eq_ignore_ascii_case(family);
    if !FAMILIES.contains(&family) {
        // Karpenter 1.0 removed Ubuntu.
        let is_certain = version.is_empty() || family == "ubuntu" || is_misspelt(family, &FAMILIES);
        let message = format!("{} is not a known AMI family", quote_value(family));
        output
            .report(&KARPENTER_VALUE, field, message, suggest_choice(family, &FAMILIES))
            .severity(grade_unlisted(is_certain));
        return;
    }
    let (message, advice) = if version.is_empty() || (is_windows && version != "latest") {
        let expected_version = if is_windows { "latest" } else { "VERSION" };
        (
            format!("Karpenter does not accept the alias {}", quote_value(alias)),
            format!("Write {family}@{expected_version}."),
        )
    } else if terms.items().flat_map(|term| term.entries()).count() > 1 {
        ("an alias cannot be combined with other terms or fields".into(), "Keep only the alias, or remove it.".into())
    } else if read_string(&class.get("amiFamily")).is_some_and(is_other_family) {
        (format!("the alias is for {family}, and amiFamily specifies another family"), "Remove amiFamily.".into())
    } else {
        if version == "latest" && !is_windows {
            let message = "every new AMI replaces these nodes as soon as AWS publishes it";
            output.report(&KARPENTER_SAFETY, field, message, format!("Pin a release: {family}@vVERSION."));
        }
        return;
    };
    output.report(&KARPENTER_VALUE, field, message, advice);
}
