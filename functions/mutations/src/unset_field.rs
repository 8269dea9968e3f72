//! Removes one field, in whichever dialect each resource is written.

use cubfn_eks::schema::{CRDS, GROUPS};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

use crate::setter::{self, CHECKS, Change, KIND, PATH, Request};

pub static FUNCTION: Function = Function::mutation("unset-field", run)
    .summary("Removes one field, in whichever dialect each resource is written")
    .documentation(
        "AWS keeps the last value of many fields that are removed; the grade of the change reports this. To remove an \
         item of a list, use `remove-item`.",
    )
    .parameters(&[PATH, KIND])
    .checks(CHECKS)
    .kinds(GROUPS)
    .related(Reach::Unit, &[CRDS]);

fn run(input: &'static Input, output: &mut Output) -> Result {
    let request = Request::parse(input)?;
    setter::apply(input, output, &request, Change::Unset)
}
