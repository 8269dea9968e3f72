//! Helpers that read resolved field values and format them for messages.

use cubfn_eks::kinds::Kinds;
use cubfn_eks::{
    Fleet, Managed, Typed, aws, has_placeholder, has_placeholder_text, has_variable, is_encrypted, schema,
};
use cubfn_sdk::{Field, Json, Severity};

/// Values with more characters are truncated in messages.
const MAX_DISPLAY_LENGTH: usize = 80;

/// The resources of `kind` that are not observe-only, so that a controller sends their settings to AWS.
pub fn list_reconciled(fleet: &Fleet, kind: Kinds) -> impl Iterator<Item = Managed> {
    fleet.of_kind(kind).iter().copied().filter(|resource| !resource.is_observe_only())
}

/// Whether `text` contains a placeholder or a variable, or is encrypted.
pub fn is_unresolved(text: &str) -> bool {
    has_placeholder_text(text) || has_variable(text) || is_encrypted(text)
}

/// The string value of `field`, or `None` if it is unresolved.
pub fn read_string(field: &Field) -> Option<&'static str> {
    field.str().filter(|text| !is_unresolved(text))
}

/// The integer value of `field`, or `None` if it is a placeholder.
pub fn read_integer(field: &Field) -> Option<i64> {
    field.int().filter(|_| !has_placeholder(field.json()))
}

/// Whether `field` is non-empty and non-zero. Controllers send neither an empty value nor a zero.
pub fn is_specified(field: &Field) -> bool {
    match field.json() {
        Json::Null => false,
        Json::Bool(value) => *value,
        Json::Number(_) => field.int() != Some(0),
        Json::Str(text) => !text.is_empty(),
        Json::Array(items) => !items.is_empty(),
        Json::Object(map) => !map.is_empty(),
    }
}

/// The field at the canonical `path` if it [`is_specified`], or else the Ref or Selector that resolves it.
pub fn find_specified(resource: Managed, path: &str) -> Option<Field> {
    if !resource.may_have_field(path) {
        return None;
    }
    let literal = Some(resource.get(path).into_field()).filter(is_specified);
    literal.or_else(|| resource.links_at(path).into_iter().next().map(|link| link.field))
}

/// Whether the field at the canonical `path` is known to be unspecified. An adopted resource may omit any field.
pub fn is_unspecified(resource: Managed, path: &str) -> bool {
    find_specified(resource, path).is_none() && (!resource.may_be_adopted() || resource.get(path).is_set())
}

/// Whether a field is absent from an adopted resource, and so may hold any value in AWS.
pub fn is_omitted_by_adopted(field: &Field) -> bool {
    !field.is_set() && Managed::from_resource(field.resource()).is_some_and(Managed::may_be_adopted)
}

/// Every field that is set at the canonical `path`, in which `*` matches each list item.
pub fn find_fields(resource: Managed, path: &str) -> Vec<Field> {
    if !resource.may_have_field(path) {
        return Vec::new();
    }
    match path.split_once('*').map(|(list, rest)| (list.trim_end_matches('.'), rest)) {
        None => Some(resource.get(path).into_field()).filter(Field::is_set).into_iter().collect(),
        Some((list, "")) => resource.get(list).items().collect(),
        Some((list, rest)) => {
            let items = 0..resource.get(list).json().as_array().map_or(0, <[_]>::len);
            items.flat_map(|index| find_fields(resource, &format!("{list}.{index}{rest}"))).collect()
        }
    }
}

/// The entries of `tags`, which is a map except in ACK's EC2, IAM and KMS kinds, where it is a key-value list.
pub fn list_tags(tags: &Field) -> impl Iterator<Item = (&'static str, Field)> + use<> {
    tags.entries().chain(tags.items().filter_map(|tag| Some((tag.get("key").str()?, tag.get("value")))))
}

/// Whether the access entry has a node type.
pub fn is_node_entry(entry: Managed) -> bool {
    entry.get("type").str().is_some_and(aws::is_node_entry_type)
}

/// The last segment of `field`'s path that is not a list index, such as `diskSize`.
pub fn get_leaf_key(field: &Field) -> &str {
    field.path().rsplit('.').find(|segment| segment.parse::<usize>().is_err()).unwrap_or_default()
}

/// Quotes `text` and truncates it to [`MAX_DISPLAY_LENGTH`] characters.
pub fn quote_value(text: &str) -> String {
    match text.char_indices().nth(MAX_DISPLAY_LENGTH) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Whether `value`, which is not in `choices`, is a misspelling of one of them rather than a newer value.
pub fn is_misspelt(value: &str, choices: &[&str]) -> bool {
    schema::find_near_miss(value, choices.iter().copied()).is_some()
}

/// The severity of a value that is missing from a built-in table. Tables become outdated, so it is high only if the
/// value is certainly invalid.
pub fn grade_unlisted(is_certain: bool) -> Severity {
    if is_certain { Severity::High } else { Severity::Medium }
}

/// The advice for a `value` that is not in `choices`.
pub fn suggest_choice(value: &str, choices: &[&str]) -> String {
    match schema::find_nearest(value, choices.iter().copied()) {
        Some(suggestion) => format!("Did you mean {suggestion}?"),
        None => format!("Use one of {}.", choices.join(", ")),
    }
}
