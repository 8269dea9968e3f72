//! The functions that the bot exposes, and the inputs that each requires.

use anyhow::{Result, ensure};
use cubfn_engine::{Engine, Function};
use cubfn_model::descriptor::{Capability, Descriptor, Parameter, Reach, Role, ValueType};
use cubfn_model::policy::Rule;

/// Name of the parameter that sets the minimum severity that fails a validator.
pub const THRESHOLD: &str = "score-threshold";
/// Name of the parameter that lists the checks whose refusals a mutation overrides.
pub const ALLOW: &str = "allow";

/// Whether the function reads CRDs. If so, the engine passes it all CRDs in the fleet, regardless of its reach.
pub fn reads_crds(descriptor: &Descriptor) -> bool {
    descriptor.related_kinds.iter().any(|related| related.kind == "CustomResourceDefinition")
}

/// A function, or a CEL rule of the policy exposed under the rule's name.
#[derive(Clone, Copy)]
pub struct ExposedFunction<'e> {
    pub function: &'e Function,
    pub rule: Option<&'e Rule>,
}

impl<'e> ExposedFunction<'e> {
    pub fn list_all(engine: &'e Engine) -> Result<Vec<Self>> {
        engine.catalogue.compile_all()?;
        let functions = engine.catalogue.functions();
        let single_unit_functions = functions.filter(|function| !function.descriptor().creates_units);
        let mut exposed: Vec<_> = single_unit_functions.map(|function| Self { function, rule: None }).collect();
        for rule in &engine.policy.file.rules {
            ensure!(
                exposed.iter().all(|existing| existing.name() != rule.name),
                "a rule and a function are both named {}",
                rule.name
            );
            exposed.push(Self::find(engine, &rule.name)?);
        }
        Ok(exposed)
    }

    pub fn find(engine: &'e Engine, name: &str) -> Result<Self> {
        let rule = engine.policy.file.rules.iter().find(|rule| rule.name == name);
        let function = if rule.is_some() { engine.catalogue.rule_evaluator() } else { engine.catalogue.get(name)? };
        let creates_units = function.descriptor().creates_units;
        ensure!(!creates_units, "{name} creates Units, which a Channel cannot; run it with `cubfn --hub`");
        Ok(Self { function, rule })
    }

    pub fn name(&self) -> &'e str {
        self.rule.map_or(self.function.name(), |rule| &rule.name)
    }

    pub fn descriptor(&self) -> &'e Descriptor {
        self.function.descriptor()
    }

    pub fn validates(&self) -> bool {
        self.function.is_validator()
    }

    pub fn mutates(&self) -> bool {
        self.descriptor().role == Role::Mutation
    }

    pub fn evaluates_cel(&self) -> bool {
        self.descriptor().has_capability(Capability::RuleEvaluator)
    }

    /// Whether this is the replacement for ConfigHub's `vet-cel`, with the same parameters and result.
    pub fn is_vet_cel(&self) -> bool {
        self.evaluates_cel() && self.rule.is_none()
    }

    /// A mutation is graded and re-checked, so it needs every input that a check may need.
    pub fn reads_baseline(&self) -> bool {
        self.descriptor().reads_previous || self.mutates()
    }

    pub fn needs_other_units(&self) -> bool {
        self.descriptor().reach != Reach::Unit || self.mutates()
    }

    pub fn reads_other_units(&self) -> bool {
        self.needs_other_units() || reads_crds(self.descriptor())
    }

    /// The function's parameters that a caller may set. Empty for a rule, whose expression comes from the policy.
    pub fn own_parameters(&self) -> &'e [Parameter] {
        if self.rule.is_some() { &[] } else { &self.descriptor().parameters }
    }

    /// The name of the parameter that the bot injects, or `None` if the function already has a parameter of that name.
    pub fn injected_parameter_name(&self) -> Option<&'static str> {
        let name = if self.mutates() { ALLOW } else { THRESHOLD };
        let is_unused = self.own_parameters().iter().all(|parameter| parameter.name != name);
        (is_unused && (self.mutates() || self.validates()) && !self.is_vet_cel()).then_some(name)
    }

    /// A repeated parameter must be last, so in that case the injected parameter is accepted by name but not declared.
    pub fn declares_injected_parameter(&self) -> bool {
        self.injected_parameter_name().is_some() && !self.own_parameters().iter().any(|parameter| parameter.repeated)
    }

    pub fn declared_parameters(&self) -> Vec<Parameter> {
        let (description, value_type, default) = if self.mutates() {
            ("The checks whose refusal of this change is overridden", ValueType::TextList, None)
        } else {
            let scores = ["Critical", "High", "Medium", "Low"].map(String::from).into();
            ("The lowest score of a finding that fails the check", ValueType::Choice(scores), Some("Low".into()))
        };
        let injected =
            self.injected_parameter_name().filter(|_| self.declares_injected_parameter()).map(|name| Parameter {
                name: name.into(),
                description: description.into(),
                value_type,
                required: false,
                repeated: false,
                default,
            });
        self.own_parameters().iter().cloned().chain(injected).collect()
    }
}
