//! Distinguishes base Spaces, which are never deployed, from deployed Spaces that are upstreams of others.

use std::collections::HashSet;

use crate::{Fleet, Labels, Space};

/// ConfigHub's marker for a value that a variant must set.
pub const PLACEHOLDER: &str = "confighubplaceholder";

const BASE_KEYWORDS: [&str; 4] = ["base", "bases", "template", "templates"];

/// Returns the slugs of the Spaces that are labeled as bases, and of those in `upstreams` that look like one.
///
/// Views and some checks skip base Spaces, so an upstream is treated as deployed unless there is evidence otherwise.
pub fn find_base_spaces<'f, 'u>(fleet: &'f Fleet, upstreams: impl IntoIterator<Item = &'u str>) -> HashSet<&'f str> {
    let upstreams: HashSet<_> = upstreams.into_iter().collect();
    let is_upstream = |space: &Space| upstreams.contains(space.slug.as_str());
    let upstream_spaces: Vec<_> = fleet.spaces.iter().map(is_upstream).collect();
    let unresolved =
        fleet.units.iter().filter(|unit| upstream_spaces[unit.space] && unit.current.text.contains(PLACEHOLDER));
    let unresolved: HashSet<_> = unresolved.map(|unit| unit.space).collect();

    // A change cannot exempt a deployed Space from checks by labelling it as a base.
    let was_deployed = |unit: &&std::sync::Arc<crate::Unit>| {
        unit.baseline_space_labels.as_deref().is_some_and(|labels| !is_labelled_base(labels))
    };
    let relabelled: HashSet<_> = fleet.units.iter().filter(was_deployed).map(|unit| unit.space).collect();

    let is_base = |&(index, space): &(usize, &Space)| {
        (is_labelled_base(&space.labels) && !relabelled.contains(&index))
            || (upstream_spaces[index] && looks_like_base(space, unresolved.contains(&index)))
    };
    fleet.spaces.iter().enumerate().filter(is_base).map(|(_, space)| space.slug.as_str()).collect()
}

/// ConfigHub's labeling convention, which applies even before a Space has a variant.
fn is_labelled_base(labels: &Labels) -> bool {
    ["Variant", "role"].iter().any(|&key| labels.get(key).is_some_and(|value| value == "base"))
}

fn looks_like_base(space: &Space, has_placeholder: bool) -> bool {
    let label = |key| space.labels.get(key).filter(|value| !value.is_empty() && !value.contains(PLACEHOLDER));
    let has_base_keyword = |name: &str| name.split(['/', '-', '_', '.']).any(|word| BASE_KEYWORDS.contains(&word));
    match label("Environment").or(label("Variant")) {
        Some(purpose) => has_base_keyword(purpose),
        None => has_base_keyword(&space.slug) || (has_placeholder && label("Cluster").is_none()),
    }
}
