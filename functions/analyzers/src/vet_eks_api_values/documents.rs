//! Documents embedded in a string field. They may contain secrets, so messages never quote them.

use std::collections::HashSet;

use cubfn_eks::Managed;
use cubfn_sdk::{Field, Output};

use super::checks::API_VALUE;
use super::perpetual_diff::NEVER_SETTLES;
use crate::fields::{get_leaf_key, is_unresolved, read_string};
use crate::policy_document::{PolicyDocument, Statement, list_strings};
use crate::user_data::decode_user_data;

const MAX_USER_DATA_BYTES: usize = 16 * 1024;
/// Whitespace is not counted.
const MAX_MANAGED_POLICY_LENGTH: usize = 6144;

/// Whether each statement of a policy type requires (`true`) or forbids (`false`) a principal and a resource.
struct RequiredElements {
    principal: bool,
    resource: bool,
}

pub fn check_trust_policy(_role: Managed, field: &Field, output: &mut Output) {
    check_policy(field, &RequiredElements { principal: true, resource: false }, output);
}

pub fn check_resource_policy(_key: Managed, field: &Field, output: &mut Output) {
    check_policy(field, &RequiredElements { principal: true, resource: true }, output);
}

pub fn check_identity_policy(resource: Managed, field: &Field, output: &mut Output) {
    check_policy(field, &RequiredElements { principal: false, resource: true }, output);
    let length =
        field.str().map_or(0, |document| document.chars().filter(|character| !character.is_whitespace()).count());
    if resource.kind() == "Policy" && length > MAX_MANAGED_POLICY_LENGTH {
        let message = format!("the policy has {length} characters, and IAM takes at most {MAX_MANAGED_POLICY_LENGTH}");
        output.report(&API_VALUE, field, message, "Split it into several policies.");
    }
}

/// ACK's inline policies, by name.
pub fn check_inline_policies(role: Managed, policies: &Field, output: &mut Output) {
    policies.entries().for_each(|(_, document)| check_identity_policy(role, &document, output));
}

fn check_policy(field: &Field, elements: &RequiredElements, output: &mut Output) {
    let Some(source_text) = field.str().filter(|source_text| !source_text.is_empty()) else { return };
    let mut report = |violation: &str, advice: &str| {
        output.report(&API_VALUE, field, format!("{} {violation}", get_leaf_key(field)), advice);
    };
    let document = match PolicyDocument::parse(source_text) {
        Ok(document) => document,
        Err(_) if is_unresolved(source_text) => return,
        Err(error) => return report(&format!("is not JSON: {error}"), "Correct the JSON."),
    };
    let version = &document.0["Version"];
    if document.statements().next().is_none() {
        report("has no Statement", "Add a Statement.");
    } else if let Some((violation, advice)) =
        document.statements().find_map(|statement| find_statement_violation(statement, elements))
    {
        report(&format!("has a statement {violation}"), &advice);
    } else if !(elements.principal && elements.resource) && has_invalid_sid(&document) {
        // A KMS key policy accepts any Sid.
        report(
            "has a Sid that is repeated or is not only letters and digits",
            "Give each statement a unique Sid, such as ReadLogs.",
        );
    } else if version.is_null() {
        let message =
            format!("{} has no Version, so AWS adds one and the two never compare equal", get_leaf_key(field));
        output.report(&NEVER_SETTLES, field, message, "Add \"Version\": \"2012-10-17\".");
    } else if version != "2012-10-17" && version != "2008-10-17" && !version.as_str().is_some_and(is_unresolved) {
        report("has an unknown Version; it identifies the policy language, not the document's date", "Use 2012-10-17.");
    }
}

fn has_invalid_sid(document: &PolicyDocument) -> bool {
    let mut seen = HashSet::new();
    let mut ids = document
        .statements()
        .filter_map(|statement| statement.0["Sid"].as_str())
        .filter(|id| !id.is_empty() && !is_unresolved(id));
    ids.any(|id| !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) || !seen.insert(id))
}

const ELEMENTS: [&str; 9] =
    ["Sid", "Effect", "Principal", "NotPrincipal", "Action", "NotAction", "Resource", "NotResource", "Condition"];

fn find_statement_violation(statement: Statement, elements: &RequiredElements) -> Option<(String, String)> {
    if statement.0.as_object().is_some_and(|object| object.keys().any(|key| !ELEMENTS.contains(&key.as_str()))) {
        return Some(("with an unknown element".into(), format!("Use only {}.", ELEMENTS.join(", "))));
    }
    let has_invalid_value = |element, is_valid: fn(&str) -> bool| {
        list_strings(&statement.0[element]).any(|value| value != "*" && !is_valid(value) && !is_unresolved(value))
    };
    if has_invalid_value("Action", |action| action.contains(':')) {
        return Some(("with an Action that names no service".into(), "Write each as SERVICE:ACTION.".into()));
    }
    if has_invalid_value("Resource", |resource| resource.starts_with("arn:")) {
        return Some(("with a Resource that is not an ARN".into(), "Write each as an ARN, or as \"*\".".into()));
    }
    if !statement.0["Effect"].as_str().is_some_and(|effect| matches!(effect, "Allow" | "Deny") || is_unresolved(effect))
    {
        return Some(("whose Effect is not Allow or Deny".into(), "Write Allow or Deny, capitalized.".into()));
    }
    let requirements = [
        ("Action", "NotAction", true),
        ("Principal", "NotPrincipal", elements.principal),
        ("Resource", "NotResource", elements.resource),
    ];
    requirements.into_iter().find_map(|(name, negated, is_required)| {
        match (statement.has_element(name) || statement.has_element(negated), is_required) {
            (false, true) => Some((format!("with no {name}"), format!("Add {name} to each statement."))),
            (true, false) => {
                Some((format!("with a {name}, which this kind of policy may not have"), format!("Remove {name}.")))
            }
            _ => None,
        }
    })
}

pub fn check_user_data(_template: Managed, field: &Field, output: &mut Output) {
    // An unencoded script often contains `$NAME`, so only a single-line value counts as unresolved.
    let Some(source_text) = field.str().filter(|script| !is_unresolved(script) || script.trim().contains('\n')) else {
        return;
    };
    match decode_user_data(source_text) {
        None => output.report(&API_VALUE, field, "userData is not base64", "Encode it, as `base64 -w0` does."),
        Some(bytes) if bytes.len() > MAX_USER_DATA_BYTES => {
            output.report(&API_VALUE, field, "userData is over 16 KB", "Shorten it, or have it download the rest.")
        }
        Some(_) => return,
    };
}

/// EKS accepts JSON or YAML, and validates it against the add-on's schema.
pub fn check_addon_configuration(addon: Managed, field: &Field, output: &mut Output) {
    let Some(source_text) = read_string(field) else { return };
    // Text with an unbalanced opening brace is neither valid JSON nor valid YAML.
    if source_text.trim_start().starts_with('{')
        && let Err(error) = serde_json::from_str::<cubfn_sdk::Json>(source_text)
        && (error.is_eof() || source_text.matches('{').count() != source_text.matches('}').count())
    {
        output.report(&API_VALUE, field, format!("configurationValues is not JSON: {error}"), "Correct the JSON.");
    } else if addon.aws_name() == Some("vpc-cni")
        && let Some(key) = find_unquoted_cni_setting(source_text)
    {
        output.report(&API_VALUE, field, format!("vpc-cni accepts {key} only as a string"), "Put its value in quotes.");
    }
}

/// The VPC CNI's environment variables and `enableNetworkPolicy` must be strings, even for boolean or numeric values.
fn find_unquoted_cni_setting(configuration: &str) -> Option<&str> {
    configuration.split(['\n', ',', '{', '}']).find_map(|entry| {
        let (key, value) = entry.split_once(':')?;
        let (key, value) = (key.trim().trim_matches('"'), value.trim());
        let is_variable =
            key.contains('_') && key.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'v'));
        let is_unquoted = matches!(value, "true" | "false") || value.parse::<u32>().is_ok();
        (is_unquoted && (is_variable || key == "enableNetworkPolicy")).then_some(key)
    })
}
