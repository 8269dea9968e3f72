//! Validates each field against its rule in the [table](super::table).

use cubfn_eks::{Action, Managed};
use cubfn_sdk::Output;

use super::rule::Rule;
use super::{labels, table};
use crate::fields::find_fields;

pub fn check(resource: Managed, output: &mut Output) {
    let rules = table::get_rules(resource);
    for (path, rule) in rules {
        for field in find_fields(resource, path) {
            rule.check(resource, &field, output);
        }
    }
    if !rules.is_empty() {
        find_fields(resource, "tags").iter().for_each(|tags| labels::check_tags(resource, tags, output));
    }
    // An adopted resource already has a valid name in AWS.
    if let Some(string_format) = table::get_name_format(resource.kind()).filter(|_| resource.allows(Action::Create))
        && let Some(name) = resource.aws_name_field()
    {
        Rule::Format(string_format).check(resource, &name, output);
    }
}
