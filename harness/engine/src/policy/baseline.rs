//! A change is checked against both the baseline's policy and its own, so that it cannot weaken its own gate.

use anyhow::Result;
use cubfn_model::{Exclusions, Level, Policy};

use crate::label_context::LabelContext;
use crate::{Catalogue, Engine, Validator};

pub struct BaselinePolicy {
    pub policy: Policy,
    /// Includes the baseline version of each component that the baseline's policy lists.
    pub catalogue: Catalogue,
    /// The path from the directory of the baseline's policy to the fleet's root.
    pub root_prefix: String,
    /// Errors from loading the baseline's policy.
    pub errors: Vec<String>,
}

impl Engine {
    /// Must be called before any validators are selected. Later calls have no effect.
    pub fn set_baseline_policy(&self, mut baseline: BaselinePolicy) {
        baseline.policy.bind_functions(&baseline.catalogue.list_validator_descriptors());
        self.baseline_policy.get_or_init(|| baseline);
    }

    pub fn compile_exclusions(&self) -> Result<Exclusions> {
        let mut sets = vec![(String::new(), self.policy.compile_exclusions()?)];
        if let Some(baseline) = self.baseline_policy.get() {
            sets.push((baseline.root_prefix.clone(), baseline.policy.compile_exclusions().unwrap_or_default()));
        }
        Ok(Exclusions(sets))
    }

    /// The current policy, then the baseline's if that differs.
    pub(crate) fn policies(&self) -> impl Iterator<Item = (&Policy, &Catalogue)> {
        let baseline = self.baseline_policy.get().map(|baseline| (&baseline.policy, &baseline.catalogue));
        std::iter::once((&self.policy, &self.catalogue)).chain(baseline)
    }

    /// The policies that define `validator`. A function loaded from a file uses the current policy.
    pub(crate) fn find_policies(&self, validator: &Validator) -> Vec<&Policy> {
        let function = validator.function;
        let defines = |(policy, catalogue): &(&Policy, &Catalogue)| {
            catalogue.contains(function) && validator.rule.is_none_or(|rule| policy.file.rules.contains(rule))
        };
        let policies: Vec<_> = self.policies().filter(defines).map(|(policy, _)| policy).collect();
        if policies.is_empty() { vec![&self.policy] } else { policies }
    }
}

/// The strictest level that any of `policies` gives a function or rule in `context`.
pub(crate) fn find_strictest_level(policies: &[&Policy], name: &str, context: &LabelContext) -> Level {
    let levels = policies
        .iter()
        .flat_map(|policy| context.label_sets_in(policy).map(|labels| policy.resolve_level(name, labels)));
    levels.max_by_key(|level| level.strictness()).unwrap_or_default()
}
