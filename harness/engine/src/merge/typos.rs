//! Distinguishes a resource that the base removed from one whose `kind` or `apiVersion` is misspelt there.

use std::collections::HashMap;

use cubfn_model::group_of;

use super::pairing::Item;

const MAX_KIND_DISTANCE: usize = 2;
/// The distance from `upbound.io` to `upbound.com` is within this.
const MAX_GROUP_DISTANCE: usize = 3;

pub(super) fn is_untyped(item: &Item) -> bool {
    item.resource.kind.is_empty() || item.resource.api_version.is_empty()
}

/// The base's documents that have no counterpart in the last merged revision, by name.
pub(super) struct TypoIndex<'a>(HashMap<&'a str, Vec<&'a Item<'a>>>);

impl<'a> TypoIndex<'a> {
    pub fn new(unpaired: impl Iterator<Item = &'a Item<'a>>) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        unpaired.for_each(|item| index.entry(item.resource.name.as_str()).or_default().push(item));
        Self(index)
    }

    /// Finds the document that equals `removed` except for a misspelled or missing type.
    pub fn find_misspelling(&self, removed: &Item) -> Option<&'a Item<'a>> {
        let get_named = |name: &str| self.0.get(name).into_iter().flatten().copied();
        let named = get_named(&removed.resource.name).find(|item| is_untyped(item) || has_similar_type(removed, item));
        named.or_else(|| get_named("").find(|item| is_untyped(item) && item.unit == removed.unit))
    }
}

fn has_similar_type(left: &Item, right: &Item) -> bool {
    let [left_kind, right_kind] = [left, right].map(|item| item.resource.kind.to_ascii_lowercase());
    let [left_group, right_group] = [left, right].map(|item| group_of(item.resource));
    if left_group == right_group {
        return left.resource.kind != right.resource.kind
            && strsim::osa_distance(&left_kind, &right_kind) <= MAX_KIND_DISTANCE;
    }
    // A group that gains or loses a whole label is a migration to another API.
    left_kind == right_kind
        && left_group.split('.').count() == right_group.split('.').count()
        && strsim::osa_distance(left_group, right_group) <= MAX_GROUP_DISTANCE
}
