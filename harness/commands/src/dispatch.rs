//! Runs one function as its role requires. `do`, `function test`, KRM and the bot all call functions through this.

use anyhow::Result;
use cubfn_engine::{CheckResult, Engine, Function, InvocationResult, Proposal, Selection, Validator};
use cubfn_model::Arguments;
use cubfn_model::descriptor::Role;
use cubfn_model::policy::Rule;

/// A call of one function, or of one CEL rule.
pub struct Call<'a> {
    pub function: &'a Function,
    /// The rule that `function` evaluates, if any.
    pub rule: Option<&'a Rule>,
    /// `None` gives a validator the policy's arguments, and any other function none.
    pub arguments: Option<Arguments>,
    /// The checks or functions whose findings and refusals are overridden.
    pub allow: &'a [String],
    pub mode: Mode,
}

/// How much the engine does after the function returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Findings are located and sorted, and edits are graded and re-checked.
    Full,
    /// Like `Full`, but findings are not located or sorted. For a caller that reports paths and no lines.
    WithoutLines,
    /// Like `Full`, but edits are returned as the mutation made them. For testing a function in isolation.
    WithoutReview,
}

pub enum CallResult {
    /// From a guardrail, an analyzer or a rule.
    Checked(CheckResult),
    /// From a mutation. Nothing has been written.
    Proposed(Box<Proposal>),
    /// From a view, or from a mutation in [`Mode::WithoutReview`].
    Returned(InvocationResult),
}

impl<'a> Call<'a> {
    pub fn new(function: &'a Function, arguments: Arguments, allow: &'a [String]) -> Self {
        Self { function, rule: None, arguments: Some(arguments), allow, mode: Mode::Full }
    }

    /// A validator's `selection` is normally of the deployed fleet, and any other function's of the fleet as written.
    ///
    /// A validator's failure is listed in its result. Any other function's is a [`cubfn_model::Failure`].
    pub fn run(self, engine: &Engine, selection: &Selection) -> Result<CallResult> {
        let Self { function, rule, arguments, allow, mode } = self;
        Ok(match function.descriptor().role {
            Role::Guardrail | Role::Analyzer => {
                let validators = [Validator { function, rule, explicit_arguments: arguments }];
                CallResult::Checked(run_validators(engine, &validators, selection, allow, mode))
            }
            Role::Mutation if mode != Mode::WithoutReview => {
                let proposal = engine.mutate(function, &arguments.unwrap_or_default(), selection, allow)?;
                CallResult::Proposed(Box::new(proposal))
            }
            Role::Mutation | Role::View => {
                CallResult::Returned(engine.call(function, &arguments.unwrap_or_default(), selection)?)
            }
        })
    }
}

/// Runs every guardrail, analyzer and rule of the policy. `selection` must be of a deployed fleet.
pub fn run_all_validators(engine: &Engine, selection: &Selection, allow: &[String]) -> Result<CheckResult> {
    Ok(run_validators(engine, &engine.load_validators(&[])?, selection, allow, Mode::Full))
}

fn run_validators(
    engine: &Engine,
    validators: &[Validator],
    selection: &Selection,
    allow: &[String],
    mode: Mode,
) -> CheckResult {
    let mut result = match mode {
        Mode::WithoutLines => engine.check_without_lines(validators, selection),
        Mode::Full | Mode::WithoutReview => engine.check(validators, selection),
    };
    result.apply_allow_list(allow);
    result
}
