//! Sets one field, in whichever dialect each resource is written.

use cubfn_eks::schema::{CRDS, GROUPS};
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result};

use crate::setter::{self, CHECKS, Change, KIND, PATH, Request};

pub static FUNCTION: Function = Function::mutation("set-field", run)
    .summary("Sets one field, in whichever dialect each resource is written")
    .documentation(
        "The value takes the type that the CRD gives the field. A list is `a,b` or JSON, and a mapping is \
         `key=value,key=value` or JSON. A misspelt path, or a value that the CRD does not allow, is rejected with a \
         suggestion. The order of ConfigHub's `set-string-path`, `KIND PATH VALUE`, works too.",
    )
    .parameters(&[PATH, Parameter::text("value", "The new value").required(), KIND])
    .checks(CHECKS)
    .kinds(GROUPS)
    .related(Reach::Unit, &[CRDS])
    .reads_previous();

fn run(input: &'static Input, output: &mut Output) -> Result {
    let request = Request::parse(input)?;
    setter::apply(input, output, &request, Change::Set(request.value()))
}
