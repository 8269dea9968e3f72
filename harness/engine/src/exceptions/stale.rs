//! Finds the exceptions that have no effect.

use std::collections::HashSet;

use cubfn_model::{Level, ResourceId, group_of, kind_matches};
use serde::Serialize;

use super::Exceptions;
use crate::Validator;
use crate::policy::find_strictest_level;

/// An exception that has no effect, and should be renewed, moved or deleted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StaleException {
    pub check: String,
    pub kind: String,
    pub name: String,
    /// The file that declares it.
    pub file: String,
    pub why: String,
}

impl Exceptions<'_> {
    /// Finds the exceptions that have no effect on the findings of `validators`. Must be called after `apply`.
    pub fn find_stale(&self, validators: &[Validator], has_errors: bool) -> Vec<StaleException> {
        if self.suppressions.is_empty() && self.unmatched.is_empty() {
            return Vec::new();
        }
        let (engine, fleet) = (self.engine, self.selection.fleet);
        let ran_all = validators.len() + 1 >= engine.catalogue.validators().count() + engine.policy.file.rules.len();
        let known_checks: HashSet<_> = validators.iter().flat_map(Validator::check_ids).collect();
        let is_conclusive = fleet.complete && fleet.external_kinds.is_empty() && !has_errors;
        // An exception on a base is in use if any overlay has the finding.
        let get_source = |id: ResourceId| fleet.source_id(id).unwrap_or(id);
        let used: HashSet<_> = self
            .suppressions
            .iter()
            .filter(|(_, suppressions)| suppressions.has_finding)
            .map(|((id, check), _)| (get_source(*id), check))
            .collect();
        let mut stale = Vec::new();
        for ((id, check), suppressions) in &self.suppressions {
            for (suppression, is_annotation) in [(&suppressions.policy, false), (&suppressions.annotation, true)] {
                let Some(suppression) = suppression else { continue };
                let why = match suppression.expires {
                    Some(expiry) if expiry < engine.today() => format!("it expired on {expiry}"),
                    _ if ran_all && !known_checks.contains(check.as_str()) => "no check has that id".into(),
                    _ if suppressions.has_mandatory_finding && is_annotation => {
                        "an annotation cannot suppress a mandatory check; move it to `exceptions` in cubfn.yaml".into()
                    }
                    _ if suppressions.has_mandatory_finding
                        && self.filter_unexpired(&suppressions.baseline_policy).is_none() =>
                    {
                        "it suppresses a mandatory check only once it is in the baseline; merge it first".into()
                    }
                    _ if is_conclusive
                        && !used.contains(&(get_source(*id), check))
                        && self.was_checked(*id, check, validators) =>
                    {
                        "the check passes".into()
                    }
                    _ => continue,
                };
                let resource = fleet.source_resource(*id).unwrap_or(fleet.resource(*id));
                let file = if is_annotation {
                    fleet.display_path(&fleet.units[id.unit])
                } else {
                    engine.policy.display_path()
                };
                let (kind, name) = (resource.kind.clone(), resource.name.clone());
                stale.push(StaleException { check: check.clone(), kind, name, file, why });
            }
        }
        stale.extend(self.unmatched.iter().filter(|_| fleet.complete).map(|exception| StaleException {
            check: exception.check.clone(),
            kind: exception.kind.clone(),
            name: exception.name.clone(),
            file: engine.policy.display_path(),
            why: "there is no such resource".into(),
        }));
        stale.sort_by(|a, b| (&a.file, &a.name, &a.check, &a.why).cmp(&(&b.file, &b.name, &b.check, &b.why)));
        stale.dedup();
        stale
    }

    fn was_checked(&self, id: ResourceId, check: &str, validators: &[Validator]) -> bool {
        let (resource, context) = (self.selection.fleet.resource(id), self.selection.context_of(id));
        validators.iter().any(|validator| {
            validator.check_ids().any(|id| id == check)
                && find_strictest_level(&self.engine.find_policies(validator), validator.name(), context) != Level::Off
                && kind_matches(&validator.function.descriptor().kinds, group_of(resource), &resource.kind)
        })
    }
}
