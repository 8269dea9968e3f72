//! A guardrail, analyzer or CEL rule, as configured by the policy.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use cubfn_model::descriptor::Capability;
use cubfn_model::filter::Filter;
use cubfn_model::policy::Rule;
use cubfn_model::{Argument, Arguments, Labels, Level, Policy, Reporter};

use crate::{Catalogue, Engine, Function, Selection};

#[derive(Clone)]
pub struct Validator<'e> {
    pub function: &'e Function,
    /// The CEL rule that `function` evaluates, if this is one.
    pub rule: Option<&'e Rule>,
    /// Set when the caller invokes the function directly. It then runs even where the policy turns it off.
    pub explicit_arguments: Option<Arguments>,
}

impl<'e> Validator<'e> {
    /// A validator that is invoked directly, as by `cubfn do` and the bot.
    pub fn direct(function: &'e Function, arguments: Arguments) -> Self {
        Self { function, rule: None, explicit_arguments: Some(arguments) }
    }

    /// The short name of the function, or the name of the rule.
    pub fn name(&self) -> &'e str {
        self.reporter().short_name
    }

    pub(crate) fn reporter(&self) -> Reporter<'e> {
        match self.rule {
            Some(rule) => Reporter { full_name: &rule.name, short_name: &rule.name },
            None => self.function.descriptor().into(),
        }
    }

    pub fn is_gate(&self) -> bool {
        self.function.descriptor().has_capability(Capability::Gate)
    }

    pub(crate) fn evaluates_rules(&self) -> bool {
        self.function.descriptor().has_capability(Capability::RuleEvaluator)
    }

    /// The check ids that it may report.
    pub fn check_ids(&self) -> impl Iterator<Item = &'e str> + use<'e> {
        let checks = if self.rule.is_some() { &[][..] } else { &self.function.descriptor().checks };
        checks.iter().map(|check| &check.id).chain(self.rule.map(|rule| &rule.name)).map(String::as_str)
    }

    pub(crate) fn parse_filter(&self) -> Result<Option<Filter>> {
        let filter = self.rule.and_then(|rule| rule.where_resource.as_deref());
        filter.map(str::parse).transpose().context("whereResource")
    }
}

impl Engine {
    /// Loads the validators whose short or full names are in `only`, or all of them if it is empty. Includes those that
    /// are off in every Space, which report nothing, and those defined only by the baseline's policy.
    pub fn load_validators(&self, only: &[String]) -> Result<Vec<Validator<'_>>> {
        let is_rule =
            |name: &String| self.policies().any(|(policy, _)| policy.file.rules.iter().any(|rule| rule.name == *name));
        for name in only.iter().filter(|name| !is_rule(name)) {
            let function = self.catalogue.get(name)?;
            ensure!(function.is_validator(), "{} is not a guardrail or an analyzer", function.name());
        }
        let mut validators = Vec::new();
        for (policy, catalogue) in self.policies() {
            add_validators(policy, catalogue, only, &mut validators);
        }
        Ok(validators)
    }

    /// Returns each distinct set of arguments, with a flag per label context that says whether it applies there.
    pub(crate) fn group_by_arguments(
        &self,
        validator: &Validator,
        selection: &Selection,
    ) -> Result<Vec<(Arguments, Vec<bool>)>> {
        let context_count = selection.contexts.len();
        if let Some(arguments) = &validator.explicit_arguments {
            return Ok(vec![(arguments.clone(), vec![true; context_count])]);
        }
        let mut groups = HashMap::new();
        for policy in self.find_policies(validator) {
            let bind = |labels: &Labels| match bind_arguments(policy, validator, labels) {
                // Invalid arguments in the baseline must not fail the change that repairs them.
                Err(_) if !std::ptr::eq(policy, &self.policy) => Ok(None),
                result => result,
            };
            if policy.file.overrides.is_empty() {
                groups.extend(bind(&Labels::new())?.map(|arguments| (arguments, vec![true; context_count])));
                continue;
            }
            for (index, context) in selection.contexts.iter().enumerate() {
                for labels in context.label_sets_in(policy) {
                    if let Some(arguments) = bind(labels)? {
                        groups.entry(arguments).or_insert_with(|| vec![false; context_count])[index] = true;
                    }
                }
            }
        }
        Ok(groups.into_iter().collect())
    }
}

/// Adds the validators of one policy that `validators` does not have yet.
fn add_validators<'e>(
    policy: &'e Policy,
    catalogue: &'e Catalogue,
    only: &[String],
    validators: &mut Vec<Validator<'e>>,
) {
    let functions = catalogue.validators().map(|function| Validator { function, rule: None, explicit_arguments: None });
    let rules = policy.file.rules.iter().map(|rule| Validator {
        function: catalogue.rule_evaluator(),
        rule: Some(rule),
        explicit_arguments: None,
    });
    for validator in functions.chain(rules) {
        let Reporter { full_name, short_name } = validator.reporter();
        let is_selected = match only {
            // The rule evaluator has no expression of its own, so by default it runs only for rules.
            [] => validator.rule.is_some() || !validator.evaluates_rules(),
            names => names.iter().any(|name| name == full_name || name == short_name),
        };
        let is_same =
            |other: &Validator| other.rule == validator.rule && other.function.digest() == validator.function.digest();
        if is_selected && !validators.iter().any(is_same) {
            validators.push(validator);
        }
    }
}

/// Binds the validator's arguments for a Space with `labels`. Returns `None` if its level there is `off`.
fn bind_arguments(policy: &Policy, validator: &Validator, labels: &Labels) -> Result<Option<Arguments>> {
    if policy.resolve_level(validator.name(), labels) == Level::Off {
        return Ok(None);
    }
    let mut arguments = policy.resolve_arguments(validator.name(), labels);
    arguments.extend(validator.rule.map(|rule| Argument { name: None, value: rule.expression.as_str().into() }));
    Arguments::bind(validator.function.descriptor(), &arguments).map(Some).with_context(|| policy.display_path())
}
