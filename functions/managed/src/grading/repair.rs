//! Detects the correction of a value that the API server rejected, and that therefore never reached AWS.

use std::cell::LazyCell;

use super::{Change, Disruption, Outcome, Pair};
use crate::Managed;
use crate::schema::{Cause, Schemas};

/// Regrades as `unknown` each blocking change to an immutable field that fails the schema only in the baseline.
pub(super) fn unblock_repairs(
    get_schemas: impl FnOnce() -> &'static Schemas,
    revisions: Pair<Managed>,
    changes: &mut [Change],
) {
    let invalid_paths = LazyCell::new(|| {
        let schemas = get_schemas();
        revisions.map(|revision| {
            let errors =
                schemas.for_resource(revision.resource).map(|schema| schema.root.validate(revision.resource.json, ""));
            let errors = errors.into_iter().flatten().filter(|error| !matches!(error.cause, Cause::UnknownField));
            errors.map(|error| error.path).collect::<Vec<_>>()
        })
    });
    for change in
        changes.iter_mut().filter(|change| change.grade.blocks && change.grade.disruption >= Disruption::Replace)
    {
        let is_in_field = |path: &String| {
            path.strip_prefix(change.field.path()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_invalid = invalid_paths.map(|paths| paths.iter().any(is_in_field));
        if is_invalid.before && !is_invalid.after && change.field.is_set() {
            let reason = format!(
                "The baseline's value fails the schema, so the files do not show the live value. If the resource \
                 exists with another value, the change is {}.",
                change.grade.outcome
            );
            change.grade = change.grade.clone().with_outcome(Outcome::Unknown, reason);
        }
    }
}
