//! Classifies every input as checked, out of scope or unchecked.

mod audit;
mod embedded;
mod near_miss;
mod probe;

use std::collections::HashSet;
use std::sync::Arc;

pub use self::audit::resembles_composite;
pub use self::embedded::unwrap_objects;
pub use self::near_miss::{NearMiss, is_typo_of};
use crate::descriptor::{Kind, kind_matches};
use crate::filter::Filter;
use crate::{Fleet, Resource, group_of, parse_group};

/// The resource types that must be checked. The functions and the policy's rules declare them.
///
/// It is cloned for each fleet, and so for each request to the bot. The clones share the long lists.
#[derive(Clone, Debug, Default)]
pub struct InputScope {
    /// The kinds declared by the planners and by user-supplied components.
    kinds: Arc<Vec<Kind>>,
    /// The subset of `kinds` that a check reads.
    checked_kinds: Arc<Vec<Kind>>,
    /// The `whereResource` filters of rules that select by type.
    filters: Vec<Filter>,
    /// Whether a rule or a component reads every kind.
    includes_everything: bool,
    /// The kinds that a Composition or a ResourceGraphDefinition expands into in-scope resources.
    composite_kinds: HashSet<String>,
}

impl InputScope {
    pub fn everything() -> Self {
        Self { includes_everything: true, ..Self::default() }
    }

    pub fn contains(&self, resource: &Resource) -> bool {
        self.contains_type(&resource.api_version, &resource.kind) || self.find_near_miss(resource).is_some()
    }

    pub fn contains_type(&self, api_version: &str, kind: &str) -> bool {
        !api_version.is_empty()
            && !kind.is_empty()
            && (self.includes_everything || self.declares_type(api_version, kind))
    }

    /// As `contains_type`, but ignores rules and components that read every kind.
    pub fn declares_type(&self, api_version: &str, kind: &str) -> bool {
        kind_matches(&self.kinds, parse_group(api_version), kind)
            || self.filters.iter().any(|filter| filter.accepts_type(api_version, kind))
    }

    /// Whether every kind of an API group is in scope.
    pub fn declares_group(&self, group: &str) -> bool {
        kind_matches(&self.kinds, group, "*")
    }

    fn includes_everything(&self) -> bool {
        self.includes_everything
    }

    /// Whether a planner declares the resource's kind and no check reads it.
    pub fn is_unsupported(&self, resource: &Resource) -> bool {
        let matches = |kinds| kind_matches(kinds, group_of(resource), &resource.kind);
        !matches(&self.checked_kinds) && matches(&self.kinds)
    }

    /// Adds `kinds` as kinds that a check reads.
    pub fn add_kinds(&mut self, kinds: &[Kind]) {
        for kind in kinds {
            if kind.group == "*" && kind.kind == "*" {
                self.includes_everything = true;
            } else {
                Arc::make_mut(&mut self.kinds).push(kind.clone());
                Arc::make_mut(&mut self.checked_kinds).push(kind.clone());
            }
        }
    }

    /// Adds `kinds` to the scope. Those that are not also marked as checked are reported as unchecked.
    pub fn require_kinds(&mut self, kinds: &[Kind]) {
        Arc::make_mut(&mut self.kinds).extend_from_slice(kinds);
    }

    /// Marks `kinds` as read by a check, without adding them to the scope.
    pub fn mark_checked(&mut self, kinds: &[Kind]) {
        Arc::make_mut(&mut self.checked_kinds).extend_from_slice(kinds);
    }

    /// Adds the types that the `whereResource` filter of a rule selects.
    pub fn add_filter(&mut self, filter: Filter) {
        match filter.selects_by_type() {
            true => self.filters.push(filter),
            false => self.includes_everything = true,
        }
    }
}

impl Fleet {
    pub fn count_checked_resources(&self, scope: &InputScope) -> usize {
        let resources = self.units.iter().filter(|unit| !unit.related_only).flat_map(|unit| &unit.current.resources);
        resources.filter(|resource| scope.contains(resource) && !scope.is_unsupported(resource)).count()
    }
}
