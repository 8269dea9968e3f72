//! The rules that `changes.txt` names, for fields whose grade depends on their values or context.

mod access;
mod addons;
mod cluster;
mod karpenter;
mod nodes;

use std::ops::Deref;

use cubfn_managed::grading::{self, Grade, as_items};

pub(super) use self::nodes::find_enforced_desired_size;
use super::Grader;
use crate::cidr::IpNet;

/// A changed field, with the fleet that a rule may read.
struct FieldChange<'a> {
    grader: &'a Grader,
    change: &'a grading::FieldChange<'a>,
}

impl<'a> Deref for FieldChange<'a> {
    type Target = grading::FieldChange<'a>;

    fn deref(&self) -> &Self::Target {
        self.change
    }
}

#[derive(Clone, Copy)]
enum Rule {
    /// The row's grade applies if the predicate is true. Otherwise the change is in-place.
    If(fn(&FieldChange) -> bool),
    Custom(fn(&FieldChange) -> Grade),
}

impl Rule {
    fn from_name(name: &str) -> Option<Self> {
        use Rule::{Custom, If};
        Some(match name {
            "if-range-narrowed" => If(is_range_narrowed),
            "if-not-to-default" => If(|change| change.from != "dedicated" || change.to != "default"),
            "if-assigning-ipv6" => If(is_assigning_ipv6),
            "if-principal-dropped" => If(access::is_principal_removed),
            "if-access-removed" => If(access::is_access_removed),
            "if-no-execute-added" => If(nodes::is_no_execute_added),
            "if-autoscaler-dismissed" => If(nodes::is_autoscaler_removed),
            "if-requirements-narrowed" => If(karpenter::are_requirements_narrowed),
            "if-terms-narrowed" => If(karpenter::are_terms_narrowed),
            "replicas" => Custom(karpenter::grade_replicas),
            "node-class-type" => Custom(karpenter::grade_node_class_type),
            "node-class-api-version" => Custom(karpenter::grade_node_class_api_version),
            "expire-after" => Custom(karpenter::grade_expire_after),
            "addon-version" => Custom(addons::grade_version),
            "protocol" => Custom(access::grade_protocol),
            "control-plane-version" => Custom(cluster::grade_version),
            "control-plane-subnets" => Custom(cluster::grade_subnets),
            "authentication-mode" => Custom(cluster::grade_authentication_mode),
            "auto-mode-switch" => Custom(cluster::grade_auto_mode_switch),
            "auto-mode-role" => Custom(cluster::grade_auto_mode_role),
            "encryption" => Custom(cluster::grade_encryption),
            "egress-mode" => Custom(cluster::grade_egress_mode),
            "support-type" => Custom(cluster::grade_support_type),
            "log-types" => Custom(cluster::grade_log_types),
            "node-version" => Custom(nodes::grade_version),
            "node-release" => Custom(nodes::grade_release),
            "launch-template" => Custom(nodes::grade_launch_template),
            "template-version" => Custom(nodes::grade_template_version),
            "desired-size" => Custom(nodes::grade_desired_size),
            "max-size" => Custom(nodes::grade_max_size),
            "min-size" => Custom(nodes::grade_min_size),
            _ => return None,
        })
    }
}

/// Evaluates the rule that the row of `change` names. None if it is one of `cubfn_managed`'s common rules.
pub(super) fn evaluate_rule(grader: &Grader, change: &grading::FieldChange) -> Option<Grade> {
    let change = FieldChange { grader, change };
    Some(match Rule::from_name(change.row.rule)? {
        Rule::If(predicate) => change.row_grade_if(predicate(&change)),
        Rule::Custom(grade_change) => grade_change(&change),
    })
}

/// Compares the unions of the ranges, so splitting a range does not narrow it.
fn is_range_narrowed(change: &FieldChange) -> bool {
    let parse_ranges =
        |list| -> Vec<IpNet> { as_items(list).iter().filter_map(|item| item.as_str()?.parse().ok()).collect() };
    let (from, to) = (parse_ranges(&change.from), parse_ranges(&change.to));
    IpNet::aggregate(&[from, to.clone()].concat()) != IpNet::aggregate(&to)
}

fn is_assigning_ipv6(change: &FieldChange) -> bool {
    !change.from.is_null() && change.after.get("assignIpv6AddressOnCreation").bool() == Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grading::tables::TABLES;

    #[test]
    fn every_rule_in_the_change_table_has_one_definition() {
        let rows = TABLES.change_table.lines().filter(|line| !line.starts_with('#'));
        let names: Vec<_> =
            rows.filter_map(|row| row.split('|').nth(5)).map(str::trim).filter(|name| !name.is_empty()).collect();
        assert!(names.len() > 50, "{names:?}");
        for name in names {
            assert_ne!(Rule::from_name(name).is_some(), grading::find_common_rule(name).is_some(), "{name}");
        }
    }
}
