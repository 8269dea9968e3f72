//! Shared code of `set-field`, `unset-field`, `add-item` and `remove-item`: applies one path to every dialect.

mod ack_logs;
mod change;
mod edits;
mod scope;
mod target_field;
mod value;

use std::collections::BTreeSet;

pub use change::Change;
use cubfn_eks::schema::{Schemas, load_schemas};
use cubfn_eks::{Managed, text};
use cubfn_sdk::{Check, Edit, Input, Output, Parameter, Result, Severity, invalid};
pub use scope::Request;
use target_field::TargetField;

use crate::ineffective_edits::{self, NEVER_SENT};

pub const PATH: Parameter =
    Parameter::text("path", "The field, dotted, in any dialect; `spec.forProvider.` and `.0` may be omitted")
        .required();
pub const KIND: Parameter = Parameter::text(
    "kind",
    "Only this kind (`NodeGroup`), or this resource type (`eks.aws.upbound.io/v1beta2/NodeGroup`)",
);

pub const CHECKS: &[&Check] = &[&CANNOT_EDIT, &NEVER_SENT];

static CANNOT_EDIT: Check = Check {
    id: "cannot-edit",
    severity: Severity::High,
    finds: "A resource in scope to which the edit cannot be applied, such as one whose dialect lacks the field.",
    why: "An edit that skips some resources appears complete but leaves the fleet inconsistent. Allowing this check \
          edits the others.",
    bad: "\
# set-field updateConfig.updateStrategy MINIMAL
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Nodegroup
metadata: {name: web}
spec: {name: web}
",
    good: "\
# set-field updateConfig.updateStrategy MINIMAL
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata: {name: web}
spec: {forProvider: {region: eu-west-1}}
",
    before: None,
    source: "The CRDs of each dialect.",
};

/// Why a resource was not edited.
enum EditError {
    /// The kind has no such field in this dialect.
    NoSuchField(String),
    /// The schema has the field, but this resource's current value prevents the edit.
    Unreachable(String),
    /// The request is invalid for any resource.
    Invalid(String),
}

type EditResult<T> = std::result::Result<T, EditError>;

/// Applies `change` to every resource in scope, and reports each resource that cannot be edited.
pub fn apply(input: &'static Input, output: &mut Output, request: &Request, change: Change) -> Result {
    let schemas = load_schemas(input);
    let mut kinds_with_field = BTreeSet::new();
    let mut skipped = Vec::new();
    for resource in request.select_resources(input, &schemas)? {
        match build_edits(resource, &schemas, &request.path, change) {
            Ok(edits) => {
                kinds_with_field.insert(resource.kind());
                if !edits.is_empty() {
                    check_edit_is_effective(resource, &schemas, &request.path, change, output);
                }
                edits.into_iter().for_each(|edit| output.edit(edit));
            }
            Err(EditError::Invalid(reason)) => return Err(invalid(reason)),
            Err(EditError::Unreachable(reason)) => {
                kinds_with_field.insert(resource.kind());
                skipped.push((resource, reason));
            }
            Err(EditError::NoSuchField(reason)) => skipped.push((resource, reason)),
        }
    }
    if kinds_with_field.is_empty() && !skipped.is_empty() {
        return Err(invalid(format_missing_field_error(&skipped, &request.path)));
    }

    let (refused, others): (Vec<_>, Vec<_>) =
        skipped.into_iter().partition(|(resource, _)| kinds_with_field.contains(resource.kind()));
    for (resource, reason) in refused {
        let advice = "Exclude it from the scope, or edit the others with --allow cannot-edit.";
        output.report(&CANNOT_EDIT, &resource.resource.root(), reason, advice);
    }
    if let Some((first, _)) = others.first() {
        let kinds = text::format_list(others.iter().map(|(resource, _)| resource.kind()).collect::<BTreeSet<_>>());
        let message = format!("{kinds} skipped: no field {}", request.path);
        let advice = "Select the kind to edit with --kind.";
        output.report(&CANNOT_EDIT, &first.resource.root(), message, advice).severity(Severity::Low);
    }
    Ok(())
}

/// Rejects an edit under `initProvider`, unless it restores the baseline value or equals the `forProvider` value.
fn check_edit_is_effective(resource: Managed, schemas: &Schemas, path: &str, change: Change, output: &mut Output) {
    if change == Change::Unset || !(change.is_list_operation() || path.contains("initProvider")) {
        return;
    }
    let Ok(TargetField { field, canonical: Some(canonical), .. }) =
        TargetField::resolve(resource, schemas, path, change)
    else {
        return;
    };
    let is_no_op = |resource, path| build_edits(resource, schemas, path, change).is_ok_and(|edits| edits.is_empty());
    if !is_no_op(resource, &canonical) && !resource.previous().is_some_and(|previous| is_no_op(previous, path)) {
        ineffective_edits::check_init_provider_edit(resource, &canonical, &field, output);
    }
}

/// Prefers a reason that ends in `?`: it has a suggestion, so it concerns the kind that the user intended.
fn format_missing_field_error(skipped: &[(Managed, String)], path: &str) -> String {
    let is_one_kind = skipped.windows(2).all(|pair| pair[0].0.kind() == pair[1].0.kind());
    let most_relevant =
        skipped.iter().find(|(_, reason)| reason.ends_with('?')).or(skipped.first().filter(|_| is_one_kind));
    most_relevant.map_or_else(|| format!("no resource in scope has a field {path}"), |(_, reason)| reason.clone())
}

fn build_edits(resource: Managed, schemas: &Schemas, path: &str, change: Change) -> EditResult<Vec<Edit>> {
    if let Some(edits) = ack_logs::build_edits(resource, schemas, path, change) {
        return edits;
    }
    match TargetField::resolve(resource, schemas, path, change) {
        Ok(target) => edits::build_edits(change, &target),
        // A field that the schema lacks can still be unset, so that a misspelt field can be removed.
        Err(EditError::NoSuchField(_))
            if change == Change::Unset && target_field::get_literal_field(resource, path).is_set() =>
        {
            Ok(vec![target_field::get_literal_field(resource, path).unset()])
        }
        Err(error) => Err(error),
    }
}
