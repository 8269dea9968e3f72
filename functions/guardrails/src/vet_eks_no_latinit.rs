use cubfn_eks::{Action, NodeGroup, judge_each, kinds, node_group_yaml};
use cubfn_sdk::{Check, Function, Output, Severity};

pub static FUNCTION: Function =
    Function::guardrail("vet-eks-no-latinit", |input, output| judge_each(input, output, check_late_initialize))
        .short_name("no-latinit")
        .summary("Crossplane does not copy a node group's live values into its spec")
        .kinds(&[kinds::NODE_GROUP])
        .checks(&[&LATE_INITIALIZE]);

pub static LATE_INITIALIZE: Check = Check {
    id: "late-initialize",
    severity: Severity::Low,
    finds: "A Crossplane node group whose managementPolicies include LateInitialize, as the default and `*` do, unless \
            its desired size is in initProvider.",
    why: "Crossplane copies AWS's values into the fields that you omit and then enforces them, so the \
          live object specifies more than the file does. A scalingConfig set in initProvider is exempt.",
    bad: node_group_yaml!(),
    good: concat!(node_group_yaml!(), "  managementPolicies: [Observe, Create, Update, Delete]\n"),
    before: None,
    source: "Crossplane documentation, on management policies and late initialization",
};

fn check_late_initialize(group: NodeGroup, output: &mut Output) {
    let is_exempt = || group.initial("scalingConfig.desiredSize").is_set();
    if !group.allows(Action::LateInitialize) || !group.allows(Action::Update) || is_exempt() {
        return;
    }
    // Listing Delete would override `deletionPolicy: Orphan`.
    let create = if group.allows(Action::Create) { ", Create" } else { "" };
    let delete = if group.is_deleted_with_object() { ", Delete" } else { "" };
    output.report(
        &LATE_INITIALIZE,
        &group.management_policies(),
        "LateInitialize is on, so Crossplane copies live values into the spec and then enforces them",
        format!("Set spec.managementPolicies to [Observe{create}, Update{delete}]."),
    );
}
