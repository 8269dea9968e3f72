//! Exceptions, which suppress accepted findings. They are declared in `cubfn.yaml` or in annotations.

mod stale;

use std::collections::{HashMap, HashSet};

use cubfn_model::policy::Exception;
use cubfn_model::{Finding, Policy, ResourceId, RunError};
use jiff::civil::Date;
use serde::Serialize;

pub use self::stale::StaleException;
use crate::annotations::{Suppression, read_annotations};
use crate::history::BaselineState;
use crate::{Engine, Selection};

#[derive(Clone, Debug, Serialize)]
pub struct ExceptedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Date>,
}

/// The exceptions for one check on one resource.
#[derive(Default)]
struct Suppressions {
    policy: Option<Suppression>,
    baseline_policy: Option<Suppression>,
    annotation: Option<Suppression>,
    had_annotation: bool,
    has_finding: bool,
    has_mandatory_finding: bool,
}

pub(crate) struct Exceptions<'a> {
    engine: &'a Engine,
    selection: &'a Selection<'a>,
    suppressions: HashMap<(ResourceId, String), Suppressions>,
    /// Policy exceptions that match no resource.
    unmatched: Vec<&'a Exception>,
}

impl<'a> Exceptions<'a> {
    /// Reads the exceptions on resources under test. An invalid one is added to `errors` and ignored.
    pub fn read(engine: &'a Engine, selection: &'a Selection<'a>, errors: &mut Vec<RunError>) -> Self {
        let mut exceptions = Self { engine, selection, suppressions: HashMap::new(), unmatched: Vec::new() };
        exceptions.unmatched = exceptions.read_policy(&engine.policy, |suppressions| &mut suppressions.policy, errors);
        let baseline = engine.baseline_policy.get().map_or(&engine.policy, |baseline| &baseline.policy);
        exceptions.read_policy(baseline, |suppressions| &mut suppressions.baseline_policy, &mut Vec::new());

        let fleet = selection.fleet;
        for entry in selection.entries.iter().filter(|entry| entry.under_test) {
            let resource = fleet.resource(entry.id);
            for annotation in read_annotations(resource) {
                match annotation {
                    Ok((check, suppression)) => {
                        exceptions.get_suppressions(entry.id, check).annotation = Some(suppression)
                    }
                    Err(message) => {
                        let file = fleet.display_path(&fleet.units[entry.id.unit]);
                        errors.push(RunError { line: Some(resource.line), ..RunError::in_file(file, message) });
                    }
                }
            }
            if let BaselineState::Changed(previous) = entry.previous {
                for (check, _) in read_annotations(previous).into_iter().flatten() {
                    exceptions.get_suppressions(entry.id, check).had_annotation = true;
                }
            }
        }
        exceptions
    }

    fn get_suppressions(&mut self, id: ResourceId, check: String) -> &mut Suppressions {
        self.suppressions.entry((id, check)).or_default()
    }

    /// Returns the exceptions that match no resource. A rendered resource also matches by its source's name and Space.
    fn read_policy(
        &mut self,
        policy: &'a Policy,
        select_field: fn(&mut Suppressions) -> &mut Option<Suppression>,
        errors: &mut Vec<RunError>,
    ) -> Vec<&'a Exception> {
        let (selection, fleet) = (self.selection, self.selection.fleet);
        let mut by_name: HashMap<_, Vec<_>> = policy
            .file
            .exceptions
            .iter()
            .map(|exception| ((exception.kind.as_str(), exception.name.as_str()), Vec::new()))
            .collect();
        for entry in selection.entries.iter().take_while(|_| !policy.file.exceptions.is_empty()) {
            for resource in [Some(fleet.resource(entry.id)), fleet.source_resource(entry.id)].into_iter().flatten() {
                by_name.entry((&resource.kind, &resource.name)).and_modify(|entries| entries.push((entry, resource)));
            }
        }
        let get_space = |unit: usize| &fleet.space_of(&fleet.units[unit]).slug;
        let get_source_space = |id: ResourceId| get_space(fleet.source_unit(id.unit).unwrap_or(id.unit));
        let get_location =
            |id: ResourceId| (get_source_space(id), &fleet.source_resource(id).unwrap_or(fleet.resource(id)).namespace);
        let mut unmatched = Vec::new();
        for exception in &policy.file.exceptions {
            let Exception { check, kind, name, reason, expires, space, namespace } = exception;
            let matches = by_name[&(kind.as_str(), name.as_str())].iter().filter(|(entry, resource)| {
                space.as_ref().is_none_or(|slug| slug == get_space(entry.id.unit) || slug == get_source_space(entry.id))
                    && (namespace.is_none() || *namespace == resource.namespace)
            });
            let matches: Vec<_> = matches.map(|(entry, _)| entry).collect();
            let error = match matches.first() {
                _ if reason.trim().is_empty() => "needs a reason",
                Some(first) if matches.iter().any(|entry| get_location(entry.id) != get_location(first.id)) => {
                    "matches more than one resource; set `space` or `namespace`"
                }
                _ => {
                    unmatched.extend(matches.is_empty().then_some(exception));
                    for entry in matches.iter().filter(|entry| entry.under_test) {
                        let suppression = Suppression { reason: reason.clone(), expires: *expires };
                        *select_field(self.get_suppressions(entry.id, check.clone())) = Some(suppression);
                    }
                    continue;
                }
            };
            errors.push(RunError::in_file(
                policy.display_path(),
                format!("the exception for {check} on {kind} {name} {error}"),
            ));
        }
        unmatched
    }

    fn filter_unexpired<'g>(&self, suppression: &'g Option<Suppression>) -> Option<&'g Suppression> {
        suppression
            .as_ref()
            .filter(|suppression| suppression.expires.is_none_or(|expiry| self.engine.today() <= expiry))
    }

    /// Finds the exception that suppresses `finding`. A mandatory finding needs one in the baseline's policy.
    pub fn find_suppression(&self, finding: &Finding) -> Option<&Suppression> {
        let suppressions = self.suppressions.get(&(finding.resource, finding.check.clone()))?;
        let [policy, baseline_policy, annotation] =
            [&suppressions.policy, &suppressions.baseline_policy, &suppressions.annotation]
                .map(|suppression| self.filter_unexpired(suppression));
        // A change may delete a resource together with the exception that approves the deletion.
        if finding.check == self.engine.catalogue.gate().short_name() && finding.mandatory {
            return baseline_policy;
        }
        if finding.mandatory { baseline_policy.and(policy) } else { policy.or(annotation) }
    }

    /// The resources and checks whose exception has expired or is removed by the change.
    pub fn find_expired_or_removed(&self) -> HashSet<(ResourceId, &str)> {
        let is_expired_or_removed = |suppressions: &Suppressions| {
            self.filter_unexpired(&suppressions.policy).is_none()
                && (suppressions.policy.is_some()
                    || suppressions.baseline_policy.is_some()
                    || self.filter_unexpired(&suppressions.annotation).is_none()
                        && (suppressions.annotation.is_some() || suppressions.had_annotation))
        };
        let inactive = self.suppressions.iter().filter(|(_, suppressions)| is_expired_or_removed(suppressions));
        inactive.map(|((id, check), _)| (*id, check.as_str())).collect()
    }

    /// Moves suppressed findings from `findings` to `excepted`.
    pub fn apply(&mut self, findings: &mut Vec<Finding>, excepted: &mut Vec<ExceptedFinding>) {
        if self.suppressions.is_empty() {
            return;
        }
        for finding in std::mem::take(findings) {
            if let Some(suppressions) = self.suppressions.get_mut(&(finding.resource, finding.check.clone())) {
                suppressions.has_finding = true;
                suppressions.has_mandatory_finding |= finding.mandatory;
            }
            match self.find_suppression(&finding).cloned() {
                Some(Suppression { reason, expires }) => excepted.push(ExceptedFinding { finding, reason, expires }),
                None => findings.push(finding),
            }
        }
    }
}
