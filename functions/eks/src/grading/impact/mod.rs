//! Finds the deletions and edits that take a cluster out of service.

mod scope;
mod services;

use cubfn_managed::grading::{Change, Deletions, Disruption, Loss, Outcome, Pair};

use self::services::Service;
pub(super) use self::services::Services;
use super::Grader;
use super::tables::get_equivalent_kind;
use crate::Managed;

const CORE_ADDONS: [&str; 3] = ["vpc-cni", "coredns", "kube-proxy"];

pub(super) struct Impact<'a> {
    pub grader: &'a Grader,
    pub deletions: &'a Deletions<'a>,
}

impl Impact<'_> {
    /// Returns the core add-on or the service that deleting `resource` takes from its cluster.
    pub fn find_loss(&self, resource: Managed) -> Option<Loss> {
        if let Some(addon_name) = self.find_required_addon(resource) {
            let description = format!("{addon_name} is a core add-on of a running cluster.");
            return Some(Loss { description, advice: "", blocks: true });
        }
        let service = self.find_lost_service(resource)?;
        Some(if self.is_cluster_fully_loaded(resource) {
            Loss { description: service.describe_loss().into(), advice: service.advice(), blocks: true }
        } else {
            let description = format!("Only part of the fleet is loaded, and it defines no other {}.", service.noun());
            Loss { description, advice: "", blocks: false }
        })
    }

    /// Blocks the edits that have the effect of a blocking deletion, such as scaling the last node group to zero.
    pub fn block_outages(&self, revisions: Pair<Managed>, changes: &mut [Change]) {
        for service in [Service::Nodes, Service::Administrator] {
            let is_service_removed =
                service.is_provided_by(revisions.before) && !service.is_provided_by(revisions.after);
            if !is_service_removed
                || revisions.after.is_in_base()
                || self.services().is_available(self.grader, service, revisions.before)
                || !self.is_cluster_fully_loaded(revisions.before)
            {
                continue;
            }
            for change in changes.iter_mut().filter(|change| service.is_set_by_path(change.field.path())) {
                let grade = &mut change.grade;
                if grade.blocks || (grade.outcome == Outcome::Applies && grade.disruption > Disruption::InPlace) {
                    grade.reason =
                        format!("{} {}", grade.reason, service.describe_loss()).trim_start().to_owned().into();
                    grade.advice = service.advice().into();
                    grade.blocks = true;
                }
            }
        }
    }

    /// Returns the service that no other resource provides to the running cluster of the deleted `resource`.
    fn find_lost_service(&self, resource: Managed) -> Option<Service> {
        let kind = get_equivalent_kind(resource);
        let service = match kind {
            "NodeGroup" | "FargateProfile" | "NodePool" => Service::Nodes,
            _ if Service::Administrator.is_provided_by(resource) => Service::Administrator,
            "AccessEntry" if self.services().has_admin_policy(self.grader, resource) => Service::Administrator,
            _ => return None,
        };
        let is_available = |service| self.services().is_available(self.grader, service, resource);
        // Without built-in pools, Auto Mode launches nodes only for NodePool objects.
        let has_auto_mode = service == Service::Nodes && kind != "NodePool" && is_available(Service::AutoMode);
        (self.is_cluster_running(resource) && !is_available(service) && !has_auto_mode).then_some(service)
    }

    /// Auto Mode nodes have the core add-ons built in, so a cluster with no other nodes does not require them.
    fn find_required_addon(&self, resource: Managed) -> Option<&'static str> {
        let addon = Some(resource).filter(|&resource| get_equivalent_kind(resource) == "Addon")?;
        let name = addon.aws_name().or_else(|| addon.get("name").str()).filter(|name| CORE_ADDONS.contains(name))?;
        let is_available = |service| self.services().is_available(self.grader, service, addon);
        let is_built_in = is_available(Service::AutoMode) && !is_available(Service::StandardNodes);
        (self.is_cluster_running(addon) && !is_built_in).then_some(name)
    }

    /// Deleting the cluster in the same change already blocks, and a deleted cluster needs no service.
    fn is_cluster_running(&self, resource: Managed) -> bool {
        let cluster = self.grader.baseline().fleet.cluster_of(resource);
        cluster.is_none_or(|cluster| !self.deletions.is_deleted(*cluster))
    }

    /// A partial fleet that contains the Cluster is assumed to contain the cluster's other resources too.
    fn is_cluster_fully_loaded(&self, resource: Managed) -> bool {
        self.grader.change_set.input.complete || self.grader.baseline().fleet.cluster_of(resource).is_some()
    }

    fn services(&self) -> &Services {
        let (grader, deletions) = (self.grader, self.deletions);
        grader.services.get_or_init(|| Services::new(grader, deletions.list_retained_resources(), deletions.deleted()))
    }
}
