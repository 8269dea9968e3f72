//! Reports unresolved placeholders, such as those copied from a base Space or an example.

use cubfn_eks::schema::{find_name_violation, is_placeholder};
use cubfn_eks::text::{format_option, format_unit_options, get_editable_unit};
use cubfn_eks::{Managed, Typed, has_placeholder_text};
use cubfn_sdk::{Field, Json, Output, Resource};

use super::checks::PLACEHOLDER;

pub fn check(resource: &'static Resource, shares_unit: bool, output: &mut Output) {
    if resource.unit.space.is_base {
        return;
    }
    for part in ["metadata", "spec"].into_iter().filter(|&part| contains_placeholder(resource.json.get(part))) {
        report_placeholders(&resource.get(part), shares_unit, output);
    }
}

/// A fast pre-check of values and keys that allocates no paths.
fn contains_placeholder(value: &'static Json) -> bool {
    match value {
        Json::Array(items) => items.iter().any(contains_placeholder),
        Json::Object(map) => map.iter().any(|(key, entry)| has_placeholder_text(key) || contains_placeholder(entry)),
        scalar => is_placeholder(scalar),
    }
}

fn report_placeholders(field: &Field, shares_unit: bool, output: &mut Output) {
    if is_placeholder(field.json()) && !is_service_syntax(field) {
        let message = format!("{} is a placeholder", field.path());
        output.report(
            &PLACEHOLDER,
            field,
            message,
            format!("Set the value: {}", format_edit_command(field, shares_unit)),
        );
    }
    for item in field.items() {
        report_placeholders(&item, shares_unit, output);
    }
    for (key, entry) in field.entries() {
        if has_placeholder_text(key) {
            let message = format!("the key of {} is a placeholder", entry.path());
            output.report(&PLACEHOLDER, &entry, message, "Replace the placeholder in the key.");
        } else {
            report_placeholders(&entry, shares_unit, output);
        }
    }
}

/// Unmodelled services have settings in which `<name>` is valid syntax, such as EventBridge's `inputTemplate`.
fn is_service_syntax(field: &Field) -> bool {
    const PATH_KEYWORDS: [&str; 9] =
        ["template", "pattern", "format", "expression", "body", "content", "html", "message", "definition"];
    let path = field.path().to_ascii_lowercase();
    Managed::from_resource(field.resource()).is_none()
        && path.starts_with("spec.")
        && field.str().is_some_and(|text| text.contains('<') && !text.contains("<<"))
        && PATH_KEYWORDS.iter().any(|word| path.contains(word))
}

fn format_edit_command(field: &Field, shares_unit: bool) -> String {
    let resource = field.resource();
    let mut flags = vec![("kind", resource.kind)];
    // A valid name contains no quote, so it needs no escaping in the filter.
    let name_filter = format!("metadata.name = '{}'", resource.name);
    if shares_unit && find_name_violation(resource.name).is_none() {
        flags.push(("where-resource", &name_filter));
    }
    flags.push(("path", field.path()));
    let flags: Vec<_> = flags.iter().map(|(flag, value)| format_option(flag, value)).collect();
    let (space, unit) = get_editable_unit(resource);
    let scope = format_unit_options(space, unit);
    format!("cubfn fleet-edit {scope} {} --value VALUE --commit", flags.join(" "))
}
