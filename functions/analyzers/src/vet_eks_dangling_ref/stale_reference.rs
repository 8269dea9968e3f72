//! Edits to a Ref or Selector that Crossplane does not resolve again.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use cubfn_eks::text::format_list;
use cubfn_eks::{Fleet, Link, Locator, Managed, Resolved};
use cubfn_sdk::Output;

use super::REFERENCE;

/// Reports a Ref or Selector that was already resolved and now has another target.
pub fn check<F: FnOnce() -> Fleet>(
    current: (&Fleet, &[Link]),
    previous: (&LazyCell<Fleet, F>, &[Link]),
    output: &mut Output,
) {
    let are_references = |links: &[Link]| links.iter().all(|link| !matches!(link.locator, Locator::Literal(_)));
    let is_same = current.1.iter().map(|link| link.field.json()).eq(previous.1.iter().map(|link| link.field.json()));
    let Some(first) = current.1.first() else { return };
    if is_same
        || !are_references(current.1)
        || !are_references(previous.1)
        || current.1.iter().any(Link::always_resolves)
    {
        return;
    }
    let (Some(requested), Some(resolved)) =
        (resolve_target_names(current.0, current.1), resolve_target_names(previous.0, previous.1))
    else {
        return;
    };
    if requested != resolved && !resolved.is_empty() {
        let message =
            format!("Crossplane has resolved this to {} and will not resolve it again", format_list(resolved));
        let advice =
            "Revert the edit, or add `policy: {resolve: Always}` to it and review the change with `cubfn plan`.";
        output.report(&REFERENCE, &first.field, message, advice);
    }
}

/// `None` unless every link resolves. A renamed object that keeps its external name is the same target.
fn resolve_target_names(fleet: &Fleet, links: &[Link]) -> Option<BTreeSet<&'static str>> {
    let mut names = BTreeSet::new();
    for link in links {
        let Resolved::Found(targets) = fleet.resolve(link) else { return None };
        names.extend(
            targets.iter().map(|target| target.resource.annotation(Managed::EXTERNAL_NAME).unwrap_or(target.name())),
        );
    }
    Some(names)
}
