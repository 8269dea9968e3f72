//! Detects resources that claim ownership of the same AWS resource.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use cubfn_eks::{Fleet, Locator, Managed};
use cubfn_sdk::{Field, Resource};

use crate::fields::is_unresolved;

/// A reference's target, normalized so that references that certainly have the same target compare equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Loaded(u32),
    /// Not in the files. A name is unique only within a Space, account, region and namespace.
    Named {
        name: &'static str,
        space: &'static str,
        scope: [Option<&'static str>; 3],
    },
}

impl Target {
    /// The target of the reference at the canonical `path`. `None` if it is unset, or is a Selector without exactly one
    /// match.
    pub fn resolve(fleet: &Fleet, from: Managed, path: &str) -> Option<Self> {
        let link = from.links_at(path).into_iter().next()?;
        if let Some(target) = fleet.resolve(&link).single() {
            return Some(Self::Loaded(target.resource.index));
        }
        let (Locator::Literal(name) | Locator::Name(name)) = link.locator else { return None };
        let scope = [from.provider_config(), from.region(), link.namespace()];
        (!is_unresolved(name)).then_some(Self::Named { name, space: &from.resource.unit.space.slug, scope })
    }
}

/// Ownership claims, where each key can have only one owner.
pub struct Claims<Key> {
    /// The first claim on each key, and whether it is already in `conflicts`.
    first_claims: HashMap<Key, (Field, bool)>,
    conflicts: Vec<(Field, &'static Resource)>,
}

impl<Key: Eq + Hash> Claims<Key> {
    pub fn new() -> Self {
        Self { first_claims: HashMap::new(), conflicts: Vec::new() }
    }

    pub fn claim(&mut self, key: Key, field: Field) {
        match self.first_claims.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert((field, false))),
            Entry::Occupied(mut entry) => {
                let (first, is_recorded) = entry.get_mut();
                if are_duplicates(first.resource(), field.resource()) {
                    return;
                }
                if !std::mem::replace(is_recorded, true) {
                    self.conflicts.push((first.clone(), field.resource()));
                }
                self.conflicts.push((field, first.resource()));
            }
        }
    }

    /// Each conflicting claim, with a description of the other owner. Both claims of a conflict are returned, since
    /// either may be in scope.
    pub fn into_conflicts(self) -> impl Iterator<Item = (Field, String)> {
        self.conflicts.into_iter().map(|(claim, other_owner)| {
            let is_same_resource = claim.resource().index == other_owner.index;
            (
                claim,
                if is_same_resource {
                    "another entry here".into()
                } else {
                    format!("{} {}", other_owner.kind, other_owner.name)
                },
            )
        })
    }
}

/// Two documents with the same identity are one Kubernetes object, which the `identity` check reports.
fn are_duplicates(left: &Resource, right: &Resource) -> bool {
    left.index != right.index
        && (left.group, left.kind, left.namespace, left.name) == (right.group, right.kind, right.namespace, right.name)
}
