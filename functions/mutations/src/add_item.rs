//! Adds an item to a list, unless it is already present.

use cubfn_eks::schema::{CRDS, GROUPS};
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result};

use crate::setter::{self, CHECKS, Change, KIND, PATH, Request};

pub static FUNCTION: Function = Function::mutation("add-item", run)
    .summary("Adds an item to a list, unless it is already present")
    .documentation(
        "The list is created if it is absent. An item that is a mapping is written `key=value,key=value` or as JSON.",
    )
    .parameters(&[PATH, Parameter::text("value", "The item to add").required(), KIND])
    .checks(CHECKS)
    .kinds(GROUPS)
    .related(Reach::Unit, &[CRDS])
    .reads_previous();

fn run(input: &'static Input, output: &mut Output) -> Result {
    let request = Request::parse(input)?;
    setter::apply(input, output, &request, Change::Add(request.value()))
}
