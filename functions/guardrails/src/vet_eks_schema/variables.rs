//! Variables that a deployer substitutes, where the API server would reject their literal text.

use cubfn_eks::{Managed, Typed, has_variable};
use cubfn_sdk::{Field, Output};

use super::checks::UNRENDERED;

/// The host sets this label on a Unit whose variables a deployer substitutes.
const VARIABLES_LABEL: &str = "cubfn/variables";

/// Handles an invalid value. Returns true if it contains a variable, in which case the caller skips the violation.
pub fn report_if_unrendered(field: &Field, output: &mut Output) -> bool {
    report_if_key_unrendered(field, field.str().unwrap_or_default(), output)
}

/// Like [`report_if_unrendered`], but tests `text`, the key of `field`.
pub fn report_if_key_unrendered(field: &Field, text: &str, output: &mut Output) -> bool {
    let is_template = has_variable(text);
    let resource = field.resource();
    // No check depends on the metadata of a resource outside the model, such as a ProviderConfig.
    let is_read = || Managed::from_resource(resource).is_some() || !field.path().starts_with("metadata.");
    if is_template && resource.unit.labels.get(VARIABLES_LABEL).is_none() && is_read() {
        let message = format!("{} contains a variable, and no source for its value was found", field.path());
        let advice = "Write the value, add the Flux Kustomization whose postBuild substitutes it, or check the \
                      rendered output with --dir -.";
        output.report(&UNRENDERED, field, message, advice);
    }
    is_template
}
