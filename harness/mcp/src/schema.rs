//! A tool's input schema, and the validation of a call's arguments against it.

use anyhow::{Context, Result, bail, ensure};
use cubfn_model::format_suggestion;
use schemars::JsonSchema;
use serde_json::{Map, Value, json};

pub type JsonObject = Map<String, Value>;

/// A flat set of named arguments. Each is a string, an integer, a boolean or a list of strings.
#[derive(Default)]
pub struct InputSchema {
    properties: JsonObject,
    required: Vec<String>,
}

impl InputSchema {
    /// Adds the fields of the struct `T`.
    pub fn with_fields_of<T: JsonSchema>(self) -> Self {
        self.with_fields(&schemars::schema_for!(T).to_value())
    }

    fn with_fields(mut self, schema: &Value) -> Self {
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            self.add_property(name, property.clone(), required.iter().any(|required| required == name));
        }
        self
    }

    /// An optional argument is omitted rather than null, and a list may be given as one string.
    pub fn add_property(&mut self, name: &str, mut property: Value, is_required: bool) {
        property["type"] = match get_type(&property) {
            "array" => json!(["array", "string"]),
            other => other.into(),
        };
        if let Value::Object(keywords) = &mut property {
            keywords.retain(|keyword, _| !["default", "format"].contains(&keyword.as_str()));
        }
        self.properties.insert(name.into(), property);
        self.required.extend(is_required.then(|| name.into()));
    }

    pub fn has_property(&self, name: &str) -> bool {
        self.properties.contains_key(name)
    }

    pub fn to_json(&self) -> JsonObject {
        let entries = [
            ("type", json!("object")),
            ("properties", self.properties.clone().into()),
            ("required", self.required.clone().into()),
            ("additionalProperties", false.into()),
        ];
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// Returns `arguments` with nulls removed and each value converted to its declared type. An error names the
    /// argument.
    pub fn normalize(&self, arguments: JsonObject) -> Result<JsonObject> {
        let mut normalized = JsonObject::new();
        for (name, value) in arguments {
            let property = self.properties.get(&name).with_context(|| {
                let suggestion = format_suggestion(&name, self.properties.keys().map(String::as_str));
                format!("no argument is named `{name}`{suggestion}")
            })?;
            if !value.is_null() {
                let value = convert_value(property, value).with_context(|| format!("argument `{name}`"))?;
                normalized.insert(name, value);
            }
        }
        match self.required.iter().find(|name| !normalized.contains_key(*name)) {
            Some(name) => bail!("argument `{name}` is required"),
            None => Ok(normalized),
        }
    }
}

/// Returns the first of the property's types.
fn get_type(property: &Value) -> &str {
    property["type"].as_str().or(property["type"][0].as_str()).unwrap_or("string")
}

fn convert_value(property: &Value, value: Value) -> Result<Value> {
    let mut items = match value {
        Value::Array(items) => items,
        scalar => vec![scalar],
    };
    let expected_type = get_type(property);
    if expected_type == "array" {
        return items.into_iter().map(convert_to_text).collect();
    }
    ensure!(items.len() == 1, "expected one value, found a list of {}", items.len());
    let text = convert_to_text(items.remove(0))?;
    match expected_type {
        "boolean" => {
            Ok(text.parse::<bool>().ok().with_context(|| format!("expected true or false, found {text:?}"))?.into())
        }
        "integer" => {
            let number: i64 = text.parse().ok().with_context(|| format!("expected an integer, found {text:?}"))?;
            let minimum = property["minimum"].as_i64().unwrap_or(i64::MIN);
            ensure!(number >= minimum, "expected at least {minimum}, found {number}");
            Ok(number.into())
        }
        _ => Ok(text.into()),
    }
}

fn convert_to_text(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        // As a JSON number, 1.30 has already been parsed as 1.3.
        Value::Number(number) if number.is_f64() => bail!("a number with a fraction must be given as a string"),
        other => Ok(other.to_string()),
    }
}
