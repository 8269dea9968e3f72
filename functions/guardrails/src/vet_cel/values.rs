//! Conversions between JSON and CEL values.

use std::collections::HashMap;

use cel::ExecutionError;
use cel::common::types::{CelBool, CelDouble, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use cubfn_sdk::{Json, Value};

pub type BoxedValue = Box<dyn Val>;

/// Converts every number to a double, as ConfigHub does, so that an expression has the same result in both.
pub fn from_resource(json: &'static Json) -> BoxedValue {
    match json {
        Json::Null => Box::new(CelNull),
        Json::Bool(flag) => Box::new(CelBool::from(*flag)),
        Json::Number(number) => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        Json::Str(text) => Box::new(CelString::from(&**text)),
        Json::Array(items) => build_list(items.iter().map(from_resource)),
        Json::Object(entries) => build_map(entries.iter().map(|(key, value)| (key.into(), from_resource(value)))),
    }
}

pub fn from_json(json: &Value) -> BoxedValue {
    match json {
        Value::Null => Box::new(CelNull),
        Value::Bool(flag) => Box::new(CelBool::from(*flag)),
        Value::Number(number) => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Array(items) => build_list(items.iter().map(from_json)),
        Value::Object(entries) => from_entries(entries),
    }
}

pub fn from_entries<'a>(entries: impl IntoIterator<Item = (&'a String, &'a Value)>) -> BoxedValue {
    build_map(entries.into_iter().map(|(key, value)| (key.clone().into(), from_json(value))))
}

pub fn build_list(items: impl Iterator<Item = BoxedValue>) -> BoxedValue {
    Box::new(CelList::from(items.collect::<Vec<_>>()))
}

fn build_map(entries: impl Iterator<Item = (CelMapKey<'static>, BoxedValue)>) -> BoxedValue {
    Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
}

pub fn argument_to_json(value: &dyn Val) -> Result<Value, ExecutionError> {
    Ok(to_json(&value.try_into()?))
}

pub fn to_json(value: &cel::Value) -> Value {
    match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(flag) => (*flag).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) if *number == (*number as i64) as f64 => (*number as i64).into(),
        cel::Value::Float(number) => (*number).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::List(items) => items.iter().map(to_json).collect(),
        cel::Value::Map(entries) => entries.map.iter().map(|(key, value)| (key.to_string(), to_json(value))).collect(),
        // Wrapped in a list so that it is not interpreted as a verdict or a string.
        other => vec![other.type_of().to_string()].into(),
    }
}

/// Returns a string unquoted, and any other value serialized as JSON.
pub fn format_value(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
