//! Lookups by AWS-assigned id, which appears in files only as an external name.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::Grader;
use crate::{Fleet, Link, Locator, Managed, kinds};

/// A fleet with its subnets indexed by id, and its node groups by launch template id.
pub(super) struct IndexedFleet {
    pub fleet: Fleet,
    by_id: OnceCell<HashMap<&'static str, Vec<Managed>>>,
}

impl IndexedFleet {
    pub fn new(fleet: Fleet) -> Self {
        Self { fleet, by_id: OnceCell::new() }
    }

    fn find_by_id(&self, id: &str) -> &[Managed] {
        let index = self.by_id.get_or_init(|| {
            let subnets = self
                .fleet
                .of_kind(kinds::SUBNET)
                .iter()
                .map(|subnet| (subnet.resource.annotation(Managed::EXTERNAL_NAME), subnet));
            let groups =
                self.fleet.of_kind(kinds::NODE_GROUP).iter().map(|group| (group.get("launchTemplate.id").str(), group));
            let mut index = HashMap::<_, Vec<_>>::new();
            for (id, &resource) in subnets.chain(groups) {
                if let Some(id) = id {
                    index.entry(id).or_default().push(resource);
                }
            }
            index
        });
        index.get(id).map_or(&[], Vec::as_slice)
    }

    /// Returns None unless the files define every subnet of `cluster`.
    pub fn find_subnets(&self, cluster: Managed) -> Option<Vec<Managed>> {
        const PATH: &str = "vpcConfig.subnetIds";
        let by_id = |link: &Link| {
            if let Locator::Literal(id) = link.locator { self.find_by_id(id).first().copied() } else { None }
        };
        let subnets =
            self.fleet.resolve_targets(cluster, PATH).or_else(|| cluster.links_at(PATH).iter().map(by_id).collect());
        subnets.filter(|subnets| !subnets.is_empty())
    }
}

impl Grader {
    pub(super) fn find_node_groups_using(&self, template: Managed) -> Vec<Managed> {
        let by_name = self.fleet().referrers(template, kinds::NODE_GROUP, "launchTemplate.name");
        let by_id =
            template.resource.annotation(Managed::EXTERNAL_NAME).map_or(&[][..], |id| self.current().find_by_id(id));
        by_name.iter().chain(by_id).copied().collect()
    }
}
