//! The `template` evaluator: Go's `text/template` over the Unit's context, without loops or variables.
//!
//! The `gotmpl` crate is not used, because it does not bound `else if` chains, intermediate values or template calls.

mod functions;
mod parse;
#[cfg(test)]
mod tests;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Map, Value, json};

use self::functions::{NAMES, is_truthy};
use self::parse::{FieldBase, Node, Operand, Pipeline};
use super::wire::Context;

/// Maximum size of a template and of any value that it produces.
const MAX_BYTES: usize = 1 << 20;

/// Builds the template's root value. In Go the context is a struct, so fields missing from the request have zero
/// values.
pub fn build_scope(context: &Context, params: &Map<String, Value>) -> Value {
    const NIL: &str = "00000000-0000-0000-0000-000000000000";
    let mut scope = json!({
        "OrganizationID": NIL, "SpaceID": NIL, "UnitID": NIL, "RevisionID": NIL, "TargetID": NIL,
        "TargetFacts": {}, "PreviousDataHash": "", "Params": params,
    });
    if let (Value::Object(scope), Value::Object(fields)) = (&mut scope, json!(context)) {
        scope.extend(fields);
    }
    scope
}

pub fn render(template: &str, scope: &Value) -> Result<String> {
    ensure!(template.len() <= MAX_BYTES, "the template is larger than {MAX_BYTES} bytes");
    let mut rendered = String::new();
    let nodes = parse::parse_template(template).context("template")?;
    Scope { root: scope, dot: scope }.render(&nodes, &mut rendered).context("template")?;
    Ok(rendered)
}

#[derive(Clone, Copy)]
struct Scope<'v> {
    root: &'v Value,
    dot: &'v Value,
}

impl Scope<'_> {
    fn render(self, nodes: &[Node], rendered: &mut String) -> Result<()> {
        for node in nodes {
            match node {
                Node::Text(text) => rendered.push_str(text),
                Node::Print(pipeline) => {
                    rendered.push_str(&functions::format_scalar(&self.evaluate_pipeline(pipeline)?)?)
                }
                Node::Branch { condition, sets_dot, then, otherwise } => match self.evaluate_pipeline(condition)? {
                    value if !is_truthy(&value) => self.render(otherwise, rendered)?,
                    value if *sets_dot => Scope { dot: &value, ..self }.render(then, rendered)?,
                    _ => self.render(then, rendered)?,
                },
            }
            ensure!(rendered.len() <= MAX_BYTES, "the output has more than {MAX_BYTES} bytes");
        }
        Ok(())
    }

    fn evaluate_pipeline(self, pipeline: &Pipeline) -> Result<Value> {
        let mut piped = None;
        for command in pipeline {
            piped = Some(match &command[..] {
                [Operand::Function(name), arguments @ ..] => self.call(name, arguments, piped)?,
                [only] if piped.is_none() => self.evaluate_operand(only)?,
                _ => bail!("only a function takes arguments"),
            });
        }
        Ok(piped.unwrap_or_default())
    }

    fn call(self, name: &str, arguments: &[Operand], piped: Option<Value>) -> Result<Value> {
        ensure!(
            NAMES.contains(&name),
            "the function {name} is not supported; supported functions: {}",
            NAMES.join(", ")
        );
        let mut values = Vec::new();
        let mut bytes = 0;
        for value in arguments.iter().map(|argument| self.evaluate_operand(argument)).chain(piped.map(Ok)) {
            let value = value?;
            if matches!((name, is_truthy(&value)), ("and", false) | ("or", true)) {
                return Ok(value);
            }
            bytes += value.as_str().map_or_else(|| value.to_string().len(), str::len);
            ensure!(bytes <= MAX_BYTES, "the arguments of {name} have more than {MAX_BYTES} bytes");
            values.push(value);
        }
        match name {
            "and" | "or" => values.pop().with_context(|| format!("{name} needs an argument")),
            _ => functions::call(name, &values),
        }
    }

    fn evaluate_operand(self, operand: &Operand) -> Result<Value> {
        let select = |start: &Value, fields: &[String]| {
            let get_field = |value, field| Value::get(value, field).with_context(|| format!("there is no key {field}"));
            fields.iter().try_fold(start, get_field).cloned()
        };
        match operand {
            Operand::Literal(value) => Ok(value.clone()),
            Operand::Function(name) => self.call(name, &[], None),
            Operand::Fields(FieldBase::Dot, fields) => select(self.dot, fields),
            Operand::Fields(FieldBase::Root, fields) => select(self.root, fields),
            Operand::Fields(FieldBase::Result(pipeline), fields) => select(&self.evaluate_pipeline(pipeline)?, fields),
        }
    }
}
