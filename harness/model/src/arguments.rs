//! Binds user-supplied arguments to a function's parameters.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::descriptor::{Descriptor, Parameter, ValueType};
use crate::{Disruption, format_suggestion};

/// The parameter of the gate that sets the lowest blocking disruption.
const THRESHOLD: &str = "threshold";

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// `None` for a positional argument, which binds to the first unbound parameter.
    pub name: Option<String>,
    /// A string is cast to the parameter's type.
    pub value: Value,
}

impl Argument {
    pub fn named(name: &str, value: impl Into<Value>) -> Self {
        Self { name: Some(name.into()), value: value.into() }
    }

    /// Parses command-line words: `VALUE`, `--name=VALUE`, `--name VALUE`, or `--name` for a boolean.
    pub fn from_words(descriptor: &Descriptor, words: &[String]) -> Result<Vec<Self>> {
        let is_flag = |name: &str| {
            descriptor
                .parameters
                .iter()
                .any(|parameter| parameter.name == name && parameter.value_type == ValueType::Boolean)
        };
        let mut words = words.iter().filter(|word| *word != "--");
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            arguments.push(match word.strip_prefix("--").map(|named| (named, named.split_once('='))) {
                None => Self { name: None, value: word.as_str().into() },
                Some((_, Some((name, value)))) => Self::named(name, value),
                Some((name, None)) if is_flag(name) => Self::named(name, true),
                Some((name, None)) => {
                    find_parameter(descriptor, name)?;
                    Self::named(name, words.next().with_context(|| format!("--{name} needs a value"))?.as_str())
                }
            });
        }
        Ok(arguments)
    }
}

/// Arguments validated against a function's parameters, with defaults applied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn bind(descriptor: &Descriptor, arguments: &[Argument]) -> Result<Self> {
        Self::bind_all(descriptor, arguments).with_context(|| descriptor.name.clone())
    }

    fn bind_all(descriptor: &Descriptor, arguments: &[Argument]) -> Result<Self> {
        let mut bound = Self::default();
        let is_named = |name: &str| arguments.iter().any(|argument| argument.name.as_deref() == Some(name));
        let mut unbound = descriptor
            .parameters
            .iter()
            .filter(|parameter| parameter.repeated || !is_named(&parameter.name))
            .peekable();
        for argument in arguments {
            let parameter = match &argument.name {
                Some(name) => find_parameter(descriptor, name)?,
                None => (unbound.next_if(|parameter| !parameter.repeated).or_else(|| unbound.peek().copied()))
                    .with_context(|| format!("too many arguments; the maximum is {}", descriptor.parameters.len()))?,
            };
            bound.insert(parameter, &argument.value)?;
        }
        for parameter in &descriptor.parameters {
            match &parameter.default {
                _ if bound.0.contains_key(&parameter.name) => {}
                Some(default) => bound.insert(parameter, &default.as_str().into())?,
                None if parameter.required => bail!("missing argument {}: {}", parameter.name, parameter.description),
                None if parameter.repeated => drop(bound.0.insert(parameter.name.clone(), Value::Array(Vec::new()))),
                None => {}
            }
        }
        Ok(bound)
    }

    fn insert(&mut self, parameter: &Parameter, value: &Value) -> Result<()> {
        let name = &parameter.name;
        if !parameter.repeated {
            ensure!(
                self.0.insert(name.clone(), cast_value(parameter, value)?).is_none(),
                "argument {name} is given twice"
            );
            return Ok(());
        }
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if let Value::Array(bound) = self.0.entry(name).or_insert(Value::Array(Vec::new())) {
            bound.extend(values.iter().map(|value| cast_value(parameter, value)).collect::<Result<Vec<_>>>()?);
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn threshold(&self) -> Option<Disruption> {
        Disruption::deserialize(self.get(THRESHOLD)?).ok()
    }

    pub fn to_json(&self) -> String {
        Value::Object(self.0.clone()).to_string()
    }
}

fn find_parameter<'d>(descriptor: &'d Descriptor, name: &str) -> Result<&'d Parameter> {
    let names = descriptor.parameters.iter().map(|parameter| parameter.name.as_str());
    let found = descriptor.parameters.iter().find(|parameter| parameter.name == name);
    found.with_context(|| format!("no parameter is named {name}{}", format_suggestion(name, names)))
}

fn cast_value(parameter: &Parameter, value: &Value) -> Result<Value> {
    let text = value.as_str();
    let (converted, expected) = match &parameter.value_type {
        ValueType::Text | ValueType::Cel => (text.map(Value::from), "a string; quote the value".into()),
        ValueType::Integer => (value.as_i64().or_else(|| text?.parse().ok()).map(Value::from), "an integer".into()),
        ValueType::Boolean => {
            (value.as_bool().or_else(|| parse_boolean(text?)).map(Value::from), "true or false".into())
        }
        ValueType::TextList => {
            let split = |text: &str| text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
            let list = value.as_array().filter(|items| items.iter().all(Value::is_string));
            (list.cloned().map(Value::Array).or_else(|| text.map(split)), "a list of strings".into())
        }
        ValueType::Choice(choices) => {
            let choice = text.filter(|text| choices.iter().any(|choice| choice == text));
            (choice.map(Value::from), format!("one of {}", choices.join(", ")))
        }
    };
    converted.with_context(|| format!("argument {} is {value}, but must be {expected}", parameter.name))
}

/// Accepts the same boolean literals as ConfigHub.
fn parse_boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// Returns the threshold among the unbound arguments of the gate.
pub fn find_threshold(arguments: &[Argument]) -> Option<Disruption> {
    let threshold = arguments.iter().find(|argument| argument.name.as_deref() == Some(THRESHOLD))?;
    Disruption::deserialize(&threshold.value).ok()
}
