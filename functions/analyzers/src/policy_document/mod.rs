//! IAM policy documents, which manifests embed as JSON strings.

use cubfn_sdk::Value;

pub struct PolicyDocument(pub Value);

#[derive(Clone, Copy)]
pub struct Statement<'a>(pub &'a Value);

impl PolicyDocument {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(Self)
    }

    pub fn statements(&self) -> impl Iterator<Item = Statement<'_>> {
        as_slice(&self.0["Statement"]).iter().map(Statement)
    }
}

impl<'a> Statement<'a> {
    pub fn has_element(self, element: &str) -> bool {
        !self.0[element].is_null()
    }

    /// Whether the statement allows `action`: by name, by a trailing `*` or by omitting it from `NotAction`.
    pub fn allows(self, action: &str) -> bool {
        let matches = |pattern: &str| match pattern.strip_suffix('*') {
            Some(prefix) => action.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)),
            None => pattern.eq_ignore_ascii_case(action),
        };
        let is_listed_in = |element| list_strings(&self.0[element]).any(matches);
        self.0["Effect"] == "Allow"
            && (is_listed_in("Action") || (self.has_element("NotAction") && !is_listed_in("NotAction")))
    }

    /// Each principal with its type, such as `Service`. The bare `*` has the type `AWS`.
    pub fn list_principals(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let principal = &self.0["Principal"];
        let typed = principal.as_object().into_iter().flatten();
        let typed = typed.flat_map(|(kind, names)| list_strings(names).map(move |name| (kind.as_str(), name)));
        typed.chain(principal.as_str().map(|name| ("AWS", name)))
    }

    /// Each condition's operator, key and values.
    pub fn list_conditions(self) -> impl Iterator<Item = (&'a str, &'a str, &'a Value)> {
        self.0["Condition"].as_object().into_iter().flatten().flat_map(|(operator, entries)| {
            entries
                .as_object()
                .into_iter()
                .flatten()
                .map(move |(key, values)| (operator.as_str(), key.as_str(), values))
        })
    }
}

/// The strings of `element`, which is a single string or a list.
pub fn list_strings(element: &Value) -> impl Iterator<Item = &str> {
    as_slice(element).iter().filter_map(Value::as_str)
}

fn as_slice(element: &Value) -> &[Value] {
    match element {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cubfn_sdk::json;

    #[test]
    fn statement_element_is_a_list_an_object_or_absent() {
        for (text, expected) in [(r#"{"Statement": [{}, {}]}"#, 2), (r#"{"Statement": {}}"#, 1), ("{}", 0), ("[]", 0)] {
            assert_eq!(PolicyDocument::parse(text).unwrap().statements().count(), expected, "{text}");
        }
    }

    #[test]
    fn action_is_allowed_by_name_wildcard_or_not_action() {
        for (effect, element, patterns, expected) in [
            ("Allow", "Action", json!("STS:assumerole"), true),
            ("Allow", "Action", json!(["s3:*", "sts:Assume*"]), true),
            ("Allow", "Action", json!("*"), true),
            ("Allow", "Action", json!("sts:Assume"), false),
            ("Allow", "Action", json!("sts:AssumeRoleWith*"), false),
            ("Allow", "NotAction", json!("s3:*"), true),
            ("Allow", "NotAction", json!("sts:*"), false),
            ("Allow", "Resource", json!("*"), false),
            ("Deny", "Action", json!("*"), false),
        ] {
            let statement = json!({"Effect": effect, element: patterns});
            assert_eq!(Statement(&statement).allows("sts:AssumeRole"), expected, "{statement}");
        }
    }

    #[test]
    fn principals_and_conditions_are_flattened() {
        let statement = json!({
            "Principal": {"AWS": ["a", "b"], "Service": "c"},
            "Condition": {"StringEquals": {"aud": "d", "sub": ["e"]}},
        });
        let statement = Statement(&statement);
        assert_eq!(statement.list_principals().collect::<Vec<_>>(), [("AWS", "a"), ("AWS", "b"), ("Service", "c")]);
        assert_eq!(
            statement.list_conditions().collect::<Vec<_>>(),
            [("StringEquals", "aud", &json!("d")), ("StringEquals", "sub", &json!(["e"]))]
        );
        assert_eq!(Statement(&json!({"Principal": "*"})).list_principals().collect::<Vec<_>>(), [("AWS", "*")]);
    }
}
