//! Parses an expression and rejects unknown variables, functions and types before evaluation.

use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr};
use cel::{Context, Env, ExecutionError, IdedExpr, ParseError, ParseErrors};
use cubfn_sdk::Value;

use super::variables::{VARIABLE_NAMES, Variables};
use super::{library, values};

/// In bytes; the same as cel-go's limit in characters.
const MAX_LENGTH: usize = 100_000;
/// Maximum nesting depth or operator chain length. Bounds recursion in the parser and the evaluator.
const MAX_DEPTH: u16 = 96;

pub struct Rule {
    environment: Arc<Env>,
    expression: IdedExpr,
}

impl Rule {
    pub fn compile(source: &str) -> Result<Self, String> {
        let format_error = |reason: String| format!("failed to compile expression: {reason}");
        if source.len() > MAX_LENGTH {
            return Err(format_error(format!("the expression is longer than {MAX_LENGTH} bytes")));
        }
        let environment = library::build_environment().map_err(|error| format_error(error.to_string()))?;
        // Only the first error is reported, and error recovery can recurse deeper than `MAX_DEPTH`.
        let parser = environment.parser().max_recursion_depth(MAX_DEPTH).error_recovery_limit(1);
        let expression = parser.parse(source).map_err(|errors| format_error(format_parse_errors(&errors)))?;
        NameChecker { environment: &environment, locals: Vec::new() }.check(&expression).map_err(format_error)?;
        Ok(Self { environment: Arc::new(environment), expression })
    }

    pub fn evaluate(&self, variables: &Variables) -> Result<Value, ExecutionError> {
        let mut context = Context::with_env(Arc::clone(&self.environment));
        context.set_variable_resolver(variables);
        Ok(values::to_json(&context.resolve(&self.expression)?))
    }
}

fn format_parse_errors(errors: &ParseErrors) -> String {
    let is_cause = |error: &&ParseError| error.pos != (0, 0) && !error.msg.contains("error recovery");
    match errors.errors.iter().find(is_cause) {
        Some(error) if error.msg.contains("Recursion limit") => {
            format!("nesting or operator chaining exceeds the limit of {MAX_DEPTH} levels")
        }
        Some(ParseError { pos: (line, column), msg, .. }) => format!("line {line}, column {column}: {msg}"),
        None => errors.to_string(),
    }
}

struct NameChecker<'a> {
    environment: &'a Env,
    /// The variables bound by the macros that enclose the current expression.
    locals: Vec<&'a str>,
}

impl<'a> NameChecker<'a> {
    fn check(&mut self, expression: &'a IdedExpr) -> Result<(), String> {
        let is_type =
            || to_dotted_name(expression).is_some_and(|name| self.environment.types().find_type(&name).is_some());
        match &expression.expr {
            Expr::Ident(name) if VARIABLE_NAMES.contains(&name.as_str()) || self.locals.contains(&name.as_str()) => {
                Ok(())
            }
            Expr::Ident(_) | Expr::Select(_) if is_type() => Ok(()),
            Expr::Ident(name) => {
                Err(format!("unknown variable `{name}`; the variables are {}", VARIABLE_NAMES.join(", ")))
            }
            Expr::Select(select) => self.check(&select.operand),
            Expr::Call(call) => self.check_call(call),
            Expr::List(list) => list.elements.iter().try_for_each(|item| self.check(item)),
            Expr::Map(map) => map.entries.iter().try_for_each(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => self.check(&entry.key).and_then(|()| self.check(&entry.value)),
                EntryExpr::StructField(field) => self.check(&field.value),
            }),
            Expr::Struct(message) => Err(format!("unknown type `{}`", message.type_name)),
            Expr::Comprehension(comprehension) => {
                self.check(&comprehension.iter_range)?;
                self.check(&comprehension.accu_init)?;
                let outer_local_count = self.locals.len();
                self.locals.extend([comprehension.iter_var.as_str(), comprehension.accu_var.as_str()]);
                [&comprehension.loop_cond, &comprehension.loop_step, &comprehension.result]
                    .into_iter()
                    .try_for_each(|part| self.check(part))?;
                self.locals.truncate(outer_local_count);
                Ok(())
            }
            Expr::Literal(_) | Expr::Unspecified => Ok(()),
        }
    }

    fn check_call(&mut self, call: &'a CallExpr) -> Result<(), String> {
        let qualified =
            call.target.as_deref().and_then(to_dotted_name).map(|namespace| format!("{namespace}.{}", call.func_name));
        let (name, receiver) = match &qualified {
            Some(name) if self.environment.function(name).is_some() => (name, None),
            _ => (&call.func_name, call.target.as_deref()),
        };
        let is_operator = !name.starts_with(|first: char| first.is_ascii_alphabetic());
        if !is_operator {
            let function = self.environment.function(name).ok_or_else(|| format!("unsupported function `{name}`"))?;
            let signature = (receiver.is_some(), call.args.len() + usize::from(receiver.is_some()));
            if !function
                .overloads()
                .any(|overload| (overload.is_member_function(), overload.arg_types().len()) == signature)
            {
                let call_style = if receiver.is_some() { "a method" } else { "a function" };
                return Err(format!("`{name}` is not {call_style} of {} arguments", call.args.len()));
            }
        }
        receiver.into_iter().chain(&call.args).try_for_each(|argument| self.check(argument))
    }
}

/// Returns `a.b.c` if the expression is only an identifier followed by field selections.
fn to_dotted_name(expression: &IdedExpr) -> Option<String> {
    match &expression.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) if !select.test => Some(format!("{}.{}", to_dotted_name(&select.operand)?, select.field)),
        _ => None,
    }
}
