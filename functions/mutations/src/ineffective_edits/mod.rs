//! Detects edits that apply without an error but never reach AWS.

use cubfn_eks::{Action, Managed, has_placeholder, node_group_yaml};
use cubfn_sdk::{Check, Field, Output, Severity};

pub static NEVER_SENT: Check = Check {
    id: "never-sent",
    severity: Severity::High,
    finds: "An edit under `initProvider` of a resource that is not known to be new, or a new size or version for one \
            that its controller may not update.",
    why: "The edit applies without an error and AWS never changes. Allowing this check writes the edit anyway.",
    bad: concat!("# scale --nodes-max 9\n", node_group_yaml!(), "  initProvider:\n    scalingConfig: {maxSize: 6}\n"),
    good: concat!("# scale --nodes-max 9\n", node_group_yaml!("scalingConfig: {maxSize: 6}")),
    before: None,
    source: "Crossplane documentation, on initProvider and management policies",
};

/// A new resource does not exist in AWS yet, and a resource in a base Space is never created.
fn may_exist(resource: Managed) -> bool {
    !resource.is_new() && !resource.is_in_base()
}

/// Rejects an edit of a field that Crossplane reads only at creation. `path` is canonical.
pub fn check_init_provider_edit(resource: Managed, path: &str, field: &Field, output: &mut Output) {
    let is_initial = field.path().starts_with("spec.initProvider.");
    if !is_initial
        || !may_exist(resource)
        || has_placeholder(field.json())
        || is_enforced_by_parent_block(resource, path)
    {
        return;
    }
    let message = format!(
        "{path} is under initProvider, which unlike forProvider is read only at creation, so AWS would not change"
    );
    let advice = match path.starts_with("scalingConfig") {
        true => {
            "Crossplane leaves this group's sizes to AWS and its autoscaler, so resize it with `aws eks \
             update-nodegroup-config --scaling-config`. To change only the sizes that it would be created with, pass \
             --allow never-sent."
        }
        false => "Move it to forProvider and edit it there.",
    };
    output.report(&NEVER_SENT, field, message, advice);
}

/// upjet keeps enforcing a leaf of `initProvider` if `forProvider` has its parent block.
fn is_enforced_by_parent_block(resource: Managed, path: &str) -> bool {
    let is_block = |block: &str| resource.enforced(block).is_set() && !matches!(block, "labels" | "tags");
    !resource.enforced(path).is_set() && path.rsplit_once('.').is_some_and(|(block, _)| is_block(block))
}

/// Rejects an edit of a resource that its controller may not update.
pub fn check_updatable(resource: Managed, field: &Field, output: &mut Output) {
    if may_exist(resource) && !resource.allows(Action::Update) {
        let message = "the controller may not update this resource, so AWS would not change";
        let advice = match resource.dialect().is_crossplane() {
            true => "Add Update to its managementPolicies first.",
            false => "Remove its annotation services.k8s.aws/read-only first.",
        };
        output.report(&NEVER_SENT, field, message, advice);
    }
}
