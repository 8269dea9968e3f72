//! Checks that a node class's selector matches a subnet.

use std::cell::OnceCell;
use std::collections::HashSet;

use cubfn_eks::kinds::{self, Kinds};
use cubfn_eks::{Cluster, Fleet, Managed};
use cubfn_sdk::{Field, Kind, Output, Severity};

use super::class_reference::KARPENTER_WIRING;
use crate::fields::{is_unresolved, list_tags, read_string};

/// The standalone resources that can tag a subnet.
pub const TAG: Kinds = &[Kind::new("ec2.aws.upbound.io", "Tag"), Kind::new("ec2.aws.m.upbound.io", "Tag")];

/// Every tag on any subnet, collected on first use.
pub struct SubnetTags<'a> {
    fleet: &'a Fleet,
    /// `None` if the files do not determine all tags.
    tags: OnceCell<Option<HashSet<(&'static str, &'static str)>>>,
}

impl<'a> SubnetTags<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self { fleet, tags: OnceCell::new() }
    }

    pub fn check(&self, class: Managed, cluster: Option<Cluster>, output: &mut Output) {
        // The network is known to be defined in the files only if the cluster's own subnets are created there.
        let is_complete = self.fleet.is_complete_for(kinds::SUBNET) && self.fleet.is_complete_for(TAG);
        let subnets = cluster
            .filter(|_| is_complete)
            .and_then(|cluster| self.fleet.resolve_targets(*cluster, "vpcConfig.subnetIds"));
        if subnets.is_none_or(|subnets| subnets.iter().any(|subnet| subnet.may_be_adopted() || subnet.is_in_base())) {
            return;
        }
        let Some(tags) = self.tags.get_or_init(|| self.collect_tags()) else { return };
        let may_match = |term: Field| {
            let is_pattern =
                |pattern: &str| pattern.is_empty() || pattern.contains(['*', '?']) || is_unresolved(pattern);
            let is_found = |(key, value): (_, Field)| {
                value.str().is_none_or(|value| is_pattern(value) || is_pattern(key) || tags.contains(&(key, value)))
            };
            term.get("tags").entries().all(is_found)
        };
        let terms = class.get("subnetSelectorTerms");
        if terms.items().next().is_some() && !terms.items().any(may_match) {
            let advice = "Put these tags on the subnets that the nodes should use.";
            output
                .report(&KARPENTER_WIRING, &terms, "no subnet has the tags that this selects", advice)
                .severity(Severity::Medium);
        }
    }

    fn collect_tags(&self) -> Option<HashSet<(&'static str, &'static str)>> {
        let mut tags = HashSet::new();
        for subnet in self.fleet.of_kind(kinds::SUBNET).iter().filter(|subnet| !subnet.is_in_base()) {
            if subnet.may_be_adopted() || cubfn_eks::is_unresolved(subnet.get("tags").json()) {
                return None;
            }
            for (key, value) in list_tags(&subnet.get("tags")) {
                tags.insert((key, read_string(&value)?));
            }
        }
        self.fleet.of_kind(TAG).is_empty().then_some(tags)
    }
}
