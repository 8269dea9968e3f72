//! A rule written in CEL, with the variables and result forms of ConfigHub's built-in of the same name.

mod compile;
mod library;
mod values;
mod variables;
mod verdict;

use std::collections::BTreeMap;

use cubfn_sdk::{Capability, Check, Function, Input, Kind, Output, Parameter, Reach, Result, Severity, Value, invalid};
use serde::Deserialize;

use self::compile::Rule;
use self::variables::{SharedVariables, UnitVariables, Variables};
use self::verdict::Verdict;

pub static FUNCTION: Function = Function::guardrail("vet-cel", run)
    .capability(Capability::RuleEvaluator)
    .summary("Fails each resource for which a CEL expression is false")
    .documentation(include_str!("vet_cel/documentation.md"))
    .parameters(&[
        Parameter::cel("expression", "Evaluated once for each resource, which is bound to `r`").required(),
        Parameter::text("param", "`key=value`, available to the expression as `params.key`").repeated(),
    ])
    .checks(&[&CEL, &CEL_ERROR])
    .kinds(&[&[Kind::ANY]])
    .related(Reach::Unit, &[&[Kind::ANY]]);

const CEL: Check = Check {
    id: "cel",
    severity: Severity::High,
    finds: "A resource for which the expression is false. \
            The examples are for `has(r.metadata.labels) && has(r.metadata.labels.team)`.",
    why: "The rule is user-defined.",
    bad: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n",
    good: "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  labels:\n    team: retail\n",
    before: None,
    source: "https://cel.dev",
};

const CEL_ERROR: Check = Check {
    id: "cel-error",
    severity: Severity::High,
    finds: "A resource on which the expression cannot be evaluated, or returns neither a bool nor a map.",
    why: "Evaluation failed, most often because a field is missing. An evaluation error must not count as a pass.",
    bad: "apiVersion: v1\nkind: Namespace\n",
    ..CEL
};

#[derive(Deserialize)]
struct Arguments {
    expression: String,
    param: Vec<String>,
}

/// The JSON that the bot passes in `Input::context`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BotContext {
    function_context: Option<Value>,
    other: BTreeMap<String, Value>,
    other_origins: BTreeMap<String, Value>,
    /// If true, the output is ConfigHub's `ValidationResult`, and a compile error becomes a failed verdict.
    validation_result: bool,
    /// If set, the output is the expression's value, evaluated with this as `params`. Used for `cel` arguments.
    evaluate_with: Option<Value>,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { expression, param } = input.arguments()?;
    let context: BotContext = serde_json::from_str(input.context.as_deref().unwrap_or("{}"))
        .map_err(|error| invalid(format!("context: {error}")))?;
    let params = context.evaluate_with.clone().map_or_else(|| parse_params(param), Ok)?;
    let shared = SharedVariables::new(&params, &context);
    let rule = match Rule::compile(&expression) {
        Ok(rule) => rule,
        Err(reason) if context.validation_result => return output.show(&Verdict::failed(reason)),
        Err(reason) => return Err(invalid(reason)),
    };
    if context.evaluate_with.is_some() {
        let value = rule.evaluate(&Variables::new(&shared, &UnitVariables::new(&[]), None));
        return output.show(&value.map_err(|error| invalid(error.to_string()))?);
    }
    let mut combined_verdict = Verdict::default();
    for resources in input.resources.chunk_by(|left, right| std::ptr::eq(left.unit, right.unit)) {
        let unit = UnitVariables::new(resources);
        for &resource in resources.iter().filter(|resource| resource.under_test) {
            let verdict =
                Verdict::from_result(rule.evaluate(&Variables::new(&shared, &unit, Some(resource))), resource);
            verdict.report(resource, &expression, output);
            if context.validation_result {
                combined_verdict.merge(verdict);
            }
        }
    }
    if context.validation_result { output.show(&combined_verdict) } else { Ok(()) }
}

fn parse_params(pairs: Vec<String>) -> Result<Value> {
    let split_pair = |pair: &String| match pair.split_once('=') {
        Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
        None => Err(invalid(format!("param must have the form key=value, got {pair:?}"))),
    };
    pairs.iter().map(split_pair).collect()
}
