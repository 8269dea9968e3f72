//! Removes every matching item from a list.

use cubfn_eks::schema::{CRDS, GROUPS};
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result};

use crate::setter::{self, CHECKS, Change, KIND, PATH, Request};

pub static FUNCTION: Function = Function::mutation("remove-item", run)
    .summary("Removes every matching item from a list")
    .documentation(
        "An item that is a mapping matches if it has the specified entries: `key=dedicated` removes that taint, \
         whatever its effect. Removing a policy from `managementPolicies: [\"*\"]` lists the other four.",
    )
    .parameters(&[PATH, Parameter::text("value", "The item to remove").required(), KIND])
    .checks(CHECKS)
    .kinds(GROUPS)
    .related(Reach::Unit, &[CRDS])
    .reads_previous();

fn run(input: &'static Input, output: &mut Output) -> Result {
    let request = Request::parse(input)?;
    setter::apply(input, output, &request, Change::Remove(request.value()))
}
