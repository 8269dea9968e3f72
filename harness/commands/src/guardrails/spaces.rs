//! Finds the Spaces that the guardrails should be attached to.

use std::collections::HashSet;

use anyhow::Result;
use cubfn_engine::{Engine, Selection};
use cubfn_model::descriptor::Capability;
use cubfn_model::{Fleet, group_of, kind_matches};

use crate::session::Session;

/// Finds the indexes of the Spaces with a resource under test whose API group a validator declares.
pub fn find_cluster_spaces(engine: &Engine, selection: &Selection) -> Result<Vec<usize>> {
    let mut validators = engine.load_validators(&[])?;
    // The gate and the schema check read every AWS service, so their kinds do not indicate a cluster.
    validators.retain(|validator| {
        !validator.is_gate() && !validator.function.descriptor().has_capability(Capability::Schema)
    });
    let kinds = validators.iter().flat_map(|validator| &validator.function.descriptor().kinds);
    let declared_kinds: Vec<_> = kinds.filter(|kind| kind.group != "*").cloned().collect();
    let (fleet, mut spaces) = (selection.fleet, Vec::new());
    for id in selection.under_test() {
        let (space, resource) = (fleet.units[id.unit].space, fleet.resource(id));
        if spaces.last() != Some(&space) && kind_matches(&declared_kinds, group_of(resource), &resource.kind) {
            spaces.push(space);
        }
    }
    Ok(spaces)
}

/// Returns the slugs of the cluster Spaces in scope, and of any other Space that `--space` matches exactly.
pub fn find_spaces_in_scope<'f>(session: &Session, fleet: &'f Fleet) -> Result<HashSet<&'f str>> {
    let clusters = find_cluster_spaces(&session.engine, &session.select(fleet)?)?;
    let named = fleet.spaces.iter().filter(|space| session.options.scope.spaces.contains(&space.slug));
    Ok(clusters.into_iter().map(|index| &fleet.spaces[index]).chain(named).map(|space| space.slug.as_str()).collect())
}
