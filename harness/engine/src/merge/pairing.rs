//! Matches resources between two versions of a Space.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;
use cubfn_model::{Resource, Revision, group_of};
use serde_json::Value;

/// The annotation that records a renamed copy's name in the base.
pub const UPSTREAM_NAME: &str = "cubfn.dev/upstream-name";

#[derive(Clone)]
pub struct Item<'a> {
    pub unit: &'a str,
    pub position: usize,
    pub resource: &'a Resource,
    /// Its name in the base.
    name: Cow<'a, str>,
}

impl<'a> Item<'a> {
    pub fn from_units(units: impl Iterator<Item = (&'a str, &'a Revision)>) -> Vec<Self> {
        let list_items = |(unit, revision): (&'a str, &'a Revision)| {
            let item = move |(position, resource): (_, &'a Resource)| Self {
                unit,
                position,
                resource,
                name: (&resource.name).into(),
            };
            revision.resources.iter().enumerate().map(item)
        };
        units.flat_map(list_items).collect()
    }

    /// Uses the name in the `UPSTREAM_NAME` annotation, if a variant's resource has one.
    pub fn with_upstream_name(self) -> Self {
        let value = self.resource.json.contains(UPSTREAM_NAME).then(|| self.parse_value().ok()).flatten();
        let name = value.and_then(|value| Some(value["metadata"]["annotations"][UPSTREAM_NAME].as_str()?.to_owned()));
        Self { name: name.map_or(self.name, Cow::Owned), ..self }
    }

    pub fn is_renamed_copy(&self) -> bool {
        self.name != self.resource.name
    }

    pub fn parse_value(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.resource.json)?)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Similarity {
    Name,
    /// Also matches a resource that is the only one of its kind in the Unit.
    NameOrUnit,
}

/// Returns the match for each of `left`, and the unmatched items of `right`.
///
/// A resource may have moved to another Unit, or have another namespace or name. Stricter keys are tried first, and a
/// key counts only if it matches exactly one resource on each side.
pub fn match_items<'r>(
    left: &[Item],
    right: &[Item<'r>],
    similarity: Similarity,
) -> (Vec<Option<Item<'r>>>, Vec<Item<'r>>) {
    // Whether the key includes the Unit, the namespace and the name.
    const KEY_MASKS: [[bool; 3]; 5] =
        [[true, true, true], [false, true, true], [true, false, true], [false, false, true], [true, false, false]];
    fn build_key<'i>(item: &'i Item, mask: [bool; 3]) -> (&'i str, &'i str, [&'i str; 3]) {
        let parts = [item.unit, item.resource.namespace.as_deref().unwrap_or_default(), &item.name];
        (
            group_of(item.resource),
            &item.resource.kind,
            std::array::from_fn(|index| if mask[index] { parts[index] } else { "" }),
        )
    }

    let (mut counterparts, mut is_matched) = (vec![None; left.len()], vec![false; right.len()]);
    for mask in KEY_MASKS.into_iter().filter(|&[_, _, by_name]| by_name || similarity == Similarity::NameOrUnit) {
        let mut candidates = HashMap::<_, (Vec<_>, Vec<_>)>::new();
        for index in (0..left.len()).filter(|&index| counterparts[index].is_none()) {
            candidates.entry(build_key(&left[index], mask)).or_default().0.push(index);
        }
        for index in (0..right.len()).filter(|&index| !is_matched[index]) {
            candidates.entry(build_key(&right[index], mask)).or_default().1.push(index);
        }
        for (left_indexes, right_indexes) in candidates.into_values() {
            if let ([left_index], [right_index]) = (&left_indexes[..], &right_indexes[..]) {
                (counterparts[*left_index], is_matched[*right_index]) = (Some(right[*right_index].clone()), true);
            }
        }
    }
    let unmatched = right.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched).map(|(item, _)| item.clone());
    (counterparts, unmatched.collect())
}
