//! Crossplane's validation rules beyond field types.

use cubfn_eks::schema::{ACTIONS, Node, Requirement};
use cubfn_eks::{Action, Managed, Typed, has_placeholder};
use cubfn_sdk::{Output, Resource};

use super::checks::SCHEMA;

pub fn check(resource: &'static Resource, root: &Node, output: &mut Output) {
    let Some(managed) = Managed::from_resource(resource).filter(|managed| managed.dialect().is_crossplane()) else {
        return;
    };
    let spec = resource.json.get("spec");
    if !spec.get("managementPolicies").is_null() {
        check_policies(managed, output);
    }
    let Some(parameters) = root.child("spec").and_then(|spec| spec.child("forProvider")) else { return };
    for member in parameters.members().iter().filter(|member| member.requirement == Requirement::RequiredToManage) {
        let is_absent = ["forProvider", "initProvider"].iter().all(|&block| spec.get(block).get(member.name).is_null());
        if is_absent
            && !spec.get("initProvider").is_string()
            && spec.get("forProvider").is_object()
            && (managed.allows(Action::Create) || managed.allows(Action::Update))
        {
            let field = resource.get("spec.forProvider").key(member.name);
            let message = format!("{} is required, since Crossplane may create or update this resource", field.path());
            output.report(&SCHEMA, &field, message, format!("Set it to {}.", member.node.type_name()));
        }
    }
}

/// The API server accepts any combination of policies, but the controller fails on unsupported ones.
fn check_policies(managed: Managed, output: &mut Output) {
    let policies = managed.management_policies();
    let has_policy = |policy: &str| policies.strings().any(|listed| listed == policy);
    // Any other name is reported as outside the CRD's enum.
    let is_known = |policy| policy == "*" || ACTIONS.iter().any(|action| action.name() == policy);
    if policies.strings().next().is_none() || !policies.strings().all(is_known) || has_placeholder(policies.json()) {
        return;
    }
    let advice = if has_policy("*") {
        policies.strings().any(|listed| listed != "*").then_some("Write `*` alone, or list the policies without it.")
    } else if !has_policy("Observe") {
        Some("Add Observe, and Create too if Delete goes with Update or LateInitialize.")
    } else {
        let deletes_and_updates = has_policy("Delete") && (has_policy("Update") || has_policy("LateInitialize"));
        (deletes_and_updates && !has_policy("Create")).then_some("Add Create, or remove Delete.")
    };
    if let Some(advice) = advice {
        let listed = policies.strings().collect::<Vec<_>>().join(", ");
        output.report(&SCHEMA, &policies, format!("Crossplane does not support the policies [{listed}]"), advice);
    }
}
