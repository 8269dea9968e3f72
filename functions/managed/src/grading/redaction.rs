//! Removes credentials from the values that a plan shows.

use cubfn_sdk::{Value, path_steps};

use super::Change;

const REDACTED: &str = "(redacted)";

/// A key names a credential if it contains one of these, in lower case and without punctuation.
const CREDENTIAL_WORDS: [&str; 16] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "credential",
    "privatekey",
    "presharedkey",
    "apikey",
    "accesskey",
    "authkey",
    "licensekey",
    "keymaterial",
    "plaintext",
    "authorization",
    "connectionstring",
    "lastappliedconfiguration",
];
const CREDENTIAL_SUFFIXES: [&str; 4] = ["token", "pwd", "pass", "externalid"];

/// A key with one of these suffixes identifies a credential, and does not contain it.
const IDENTIFIER_SUFFIXES: [&str; 5] = ["arn", "arns", "keyid", "secretid", "secretname"];

/// Keys of free-form data in kinds that the change table does not cover: environments, scripts, object contents.
const FREE_FORM_SUFFIXES: [&str; 16] = [
    "value",
    "variables",
    "environment",
    "env",
    "content",
    "contentbase64",
    "data",
    "database64",
    "item",
    "headers",
    "parameters",
    "arguments",
    "properties",
    "command",
    "commands",
    "containerdefinitions",
];

/// Redacts `change.from` and `change.to`. Free-form data is redacted too, unless `has_table_rows` is true.
pub(super) fn redact_change(change: &mut Change, has_table_rows: bool) {
    let path_context =
        path_steps(change.field.path()).fold(RedactionContext::new(has_table_rows), |context, key| context.enter(&key));
    redact_value(&mut change.from, path_context);
    redact_value(&mut change.to, path_context);
}

/// The redaction state derived from a value's ancestor keys.
#[derive(Clone, Copy)]
struct RedactionContext {
    is_sensitive: bool,
    /// Below a Ref or Selector, which names a Secret and its key.
    is_reference: bool,
    is_user_data: bool,
    hides_free_form_data: bool,
}

impl RedactionContext {
    fn new(has_table_rows: bool) -> Self {
        Self { is_sensitive: false, is_reference: false, is_user_data: false, hides_free_form_data: !has_table_rows }
    }

    fn enter(mut self, key: &str) -> Self {
        self.is_reference |= ["Ref", "Refs", "Selector"].iter().any(|suffix| key.ends_with(suffix));
        let key = normalize_key(key);
        self.hides_free_form_data &= !matches!(&*key, "metadata" | "tags" | "tag" | "tagging");
        let is_free_form = self.hides_free_form_data && FREE_FORM_SUFFIXES.iter().any(|suffix| key.ends_with(suffix));
        self.is_sensitive |= !self.is_reference && (is_free_form || is_credential_key(&key));
        self.is_user_data = key == "userdata";
        self
    }
}

fn redact_value(value: &mut Value, context: RedactionContext) {
    let is_redacted = match value {
        Value::Array(items) => return items.iter_mut().for_each(|item| redact_value(item, context)),
        Value::Object(map) => return map.iter_mut().for_each(|(key, child)| redact_value(child, context.enter(key))),
        Value::Null | Value::Bool(_) => false,
        Value::Number(_) => context.is_sensitive,
        Value::String(text) => {
            let is_base64 = || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte));
            context.is_sensitive || (context.is_user_data && is_base64()) || contains_credential(text)
        }
    };
    if is_redacted {
        *value = REDACTED.into();
    }
}

fn normalize_key(key: &str) -> String {
    key.chars().filter(char::is_ascii_alphanumeric).map(|character| character.to_ascii_lowercase()).collect()
}

fn is_credential_key(key: &str) -> bool {
    let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| key.ends_with(suffix));
    (CREDENTIAL_WORDS.iter().any(|word| key.contains(word)) || has_suffix(&CREDENTIAL_SUFFIXES))
        && !has_suffix(&IDENTIFIER_SUFFIXES)
}

/// Whether text, such as a script or a JSON document, holds a private key, a URL with a password, or an assignment or
/// command-line option whose name is that of a credential.
fn contains_credential(text: &str) -> bool {
    let has_user_info = |url: &str| {
        let authority = url.split(['/', ' ', '\n', '"']).next().unwrap_or_default();
        authority.contains('@')
    };
    let is_identifier = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    let assigns_credential = |left_side: &str| {
        let left_side = left_side.trim_end_matches([' ', '"', '\'', '\\']);
        is_credential_key(&normalize_key(&left_side[left_side.trim_end_matches(is_identifier).len()..]))
    };
    let is_credential_word = |word: &str| {
        // ARNs and IAM actions separate their parts with colons, and hold no credential.
        let is_aws_name =
            word.trim_start_matches(['"', '\'', '[']).starts_with("arn:") || word.contains("secretsmanager:");
        let is_assignment =
            word.split_inclusive([':', '=']).filter_map(|part| part.strip_suffix([':', '='])).any(assigns_credential);
        !is_aws_name && (is_assignment || (word.starts_with("--") && assigns_credential(word)))
    };
    // An environment variable as a list item: `{"name": "DB_PASSWORD", "value": "..."}`.
    let is_credential_variable = |name: &str| {
        !name.contains(|character: char| character.is_ascii_lowercase()) && is_credential_key(&normalize_key(name))
    };
    text.contains("PRIVATE KEY")
        || (text.contains("value") && text.split(|character| !is_identifier(character)).any(is_credential_variable))
        || text.contains("Bearer ")
        || text.split("://").skip(1).any(has_user_info)
        || text.replace(" =", "=").replace(" :", ":").split([' ', '\n', '\t', ',', '{']).any(is_credential_word)
}
