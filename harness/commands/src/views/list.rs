//! Lists the fleet's resources, each with its cluster and Unit.

use anyhow::Result;
use cubfn_reports::Text;
use cubfn_reports::inventory::{Inventory, Row};
use serde::Serialize;

use super::call::call_view;
use crate::options::Options;
use crate::result::{CommandResult, Report};
use crate::session::Session;

/// An empty list matches everything.
pub struct ListRequest {
    /// Compared case-insensitively.
    pub kinds: Vec<String>,
    /// Prefixes of API groups.
    pub groups: Vec<String>,
}

#[derive(Serialize)]
pub struct ResourceListing {
    pub resources: Vec<ListedResource>,
}

/// Field order determines the sort order.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListedResource {
    /// Empty if the resource belongs to no cluster or to several.
    pub cluster: Text,
    pub group: Text,
    pub kind: Text,
    pub name: Text,
    pub space: Text,
    #[serde(rename = "unitSlug")]
    pub unit: Text,
    pub clusters: Vec<Text>,
    /// Whether the resource is in a base Space.
    #[serde(rename = "canonical", skip_serializing_if = "std::ops::Not::not")]
    pub base: bool,
}

impl ListRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<ResourceListing>> {
        Session::run(options, |session| {
            let fleet = session.load(false)?;
            let (inventory, _) =
                call_view::<Inventory>(&session.engine, "get-eks-inventory", &[], &session.select(&fleet)?)?;
            let rows = inventory.resources.into_iter().filter(|row| self.matches(row));
            let mut resources: Vec<_> = rows.map(ListedResource::from).collect();
            resources.sort_unstable();
            session.build_result(&fleet, ResourceListing { resources })
        })
    }

    fn matches(&self, row: &Row) -> bool {
        (self.kinds.is_empty() || self.kinds.iter().any(|kind| kind.eq_ignore_ascii_case(&row.kind)))
            && (self.groups.is_empty() || self.groups.iter().any(|group| row.group.starts_with(group)))
    }
}

impl From<Row> for ListedResource {
    fn from(Row { cluster, group, kind, name, space, unit, clusters, base, .. }: Row) -> Self {
        Self { cluster, group, kind, name, space, unit, clusters, base }
    }
}

impl Report for ResourceListing {}
