//! Binds arguments as ConfigHub does: parameter matching, evaluators and number conversion. The engine does the type
//! casts.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cubfn_commands::channel::{ALLOW, ExposedFunction};
use cubfn_engine::Selection;
use cubfn_model::{Argument, Arguments, Fleet, Revision, Severity, Space, Unit};
use serde_json::{Value, json};

use super::target_unit::TargetUnit;
use super::template;
use super::wire::{Invocation, RawArgument};

pub struct BoundArguments {
    pub arguments: Arguments,
    pub threshold: Severity,
    pub allow: Vec<String>,
}

/// Omitted arguments default to the policy's values for the Unit's Space, then to the function's defaults.
pub fn bind(exposed: &ExposedFunction, invocation: &Invocation, target_unit: &TargetUnit) -> Result<BoundArguments> {
    let mut arguments = Vec::with_capacity(invocation.arguments.len());
    let (mut threshold, mut allow) = (Severity::Low, Vec::new());
    let mut parse_arguments = || {
        for (name, argument) in
            resolve_parameter_names(exposed, &invocation.arguments)?.into_iter().zip(&invocation.arguments)
        {
            let value =
                evaluate_argument(argument, invocation, target_unit).with_context(|| format!("argument {name}"))?;
            if exposed.injected_parameter_name() != Some(name) {
                arguments.push(Argument::named(name, value));
                continue;
            }
            let text = value.as_str().with_context(|| format!("argument {name} must be a string"))?;
            if name == ALLOW {
                allow.extend(text.split(',').map(str::trim).filter(|check| !check.is_empty()).map(String::from));
            } else {
                threshold =
                    text.parse().map_err(|_| anyhow!("argument {name} must be Critical, High, Medium or Low"))?;
            }
        }
        anyhow::Ok(())
    };
    parse_arguments().with_context(|| exposed.name().to_owned())?;

    let mut from_policy =
        target_unit.executor.engine.policy.resolve_arguments(exposed.name(), &target_unit.request.context.space_labels);
    from_policy.retain(|default| arguments.iter().all(|argument| argument.name != default.name));
    arguments.extend(from_policy);
    arguments.extend(exposed.rule.map(|rule| Argument { name: None, value: rule.expression.as_str().into() }));
    Ok(BoundArguments { arguments: Arguments::bind(exposed.descriptor(), &arguments)?, threshold, allow })
}

/// Returns the parameter name of each argument. Unnamed arguments bind by position, so they cannot be mixed with
/// out-of-order named ones.
fn resolve_parameter_names<'a>(exposed: &ExposedFunction<'a>, arguments: &'a [RawArgument]) -> Result<Vec<&'a str>> {
    let parameters = exposed.own_parameters();
    let name_at = |position: usize| match parameters.get(position).or(parameters.last().filter(|last| last.repeated)) {
        Some(parameter) => Some(parameter.name.as_str()),
        None => exposed.injected_parameter_name().filter(|_| position == parameters.len()),
    };
    let explicit_name =
        |argument: &'a RawArgument| argument.parameter_name.split('#').next().filter(|name| !name.is_empty());
    let is_undeclared =
        |name| exposed.injected_parameter_name() == Some(name) && !exposed.declares_injected_parameter();
    let has_unnamed = arguments.iter().any(|argument| explicit_name(argument).is_none());
    let (mut names, mut position) = (Vec::with_capacity(arguments.len()), 0);
    for argument in arguments {
        let name = match (explicit_name(argument), name_at(position)) {
            (Some(name), _) if is_undeclared(name) => name,
            (Some(name), expected) if has_unnamed && Some(name) != expected => {
                bail!("argument {name} is out of order; name every argument, or give them all in order")
            }
            (Some(name), _) | (None, Some(name)) => name,
            (None, None) => bail!("too many arguments; it takes {}", exposed.declared_parameters().len()),
        };
        let is_injected = exposed.injected_parameter_name() == Some(name);
        ensure!(is_injected || exposed.rule.is_none(), "a rule has no parameter named {name}");
        ensure!(!(is_injected && names.contains(&name)), "argument {name} is given twice");
        position += usize::from(!is_undeclared(name));
        names.push(name);
    }
    Ok(names)
}

fn evaluate_argument(argument: &RawArgument, invocation: &Invocation, target_unit: &TargetUnit) -> Result<Value> {
    Ok(match (&argument.value, argument.evaluator.as_str()) {
        (Value::String(text), "template") => {
            template::render(text, &template::build_scope(&target_unit.request.context, &invocation.params))?.into()
        }
        (Value::String(text), "cel") => evaluate_cel(text, invocation, target_unit)?,
        (Value::String(_), "") | (Value::Bool(_), _) => argument.value.clone(),
        (Value::String(_), other) => bail!("the evaluator {other:?} is neither template nor cel"),
        (Value::Number(number), _) => number.as_i64().unwrap_or(number.as_f64().unwrap_or_default() as i64).into(),
        _ => bail!("must be a string, a number or a bool"),
    })
}

fn evaluate_cel(expression: &str, invocation: &Invocation, target_unit: &TargetUnit) -> Result<Value> {
    let engine = &target_unit.executor.engine;
    let function = engine.catalogue.rule_evaluator();
    let arguments = Arguments::bind(function.descriptor(), &[Argument { name: None, value: expression.into() }])?;
    // The expression reads no resource, but the engine calls a function only if there is at least one.
    let current = Revision::parse("{apiVersion: v1, kind: Argument}".into())?;
    let fleet = Fleet {
        spaces: vec![Space::default()],
        units: vec![Arc::new(Unit { current, ..Unit::default() })],
        context: Some(
            json!({"functionContext": target_unit.request.context, "evaluateWith": invocation.params}).to_string(),
        ),
        ..Fleet::default()
    };
    let value = engine
        .call(function, &arguments, &Selection::all(&fleet))
        .map_err(|failure| anyhow!(failure.message))?
        .parse_output()?;
    ensure!(value.is_string(), "the CEL expression must evaluate to a string");
    Ok(value)
}
