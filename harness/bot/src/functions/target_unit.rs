//! The target Unit of a request, converted to the engine's types. Each text in the request is parsed at most once.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use cubfn_commands::channel::{BASELINE, ExposedFunction, reads_crds};
use cubfn_confighub::{FLEET, SIBLINGS, compute_data_hash};
use cubfn_model::filter::Filter;
use cubfn_model::{Fleet, PreviousRevision, Revision, Space, Unit, group_of, kind_matches};
use serde_json::{Value, json};

use super::related::{RelatedUnits, RequiredContext};
use super::wire::{Request, Response};
use super::{Executor, mutations, selections};

pub struct TargetUnit<'r> {
    pub executor: &'r Executor,
    pub request: &'r Request,
    original: Arc<Revision>,
    /// The index of each invocation that changed the data, and the resulting revision.
    changes: Vec<(usize, Arc<Revision>)>,
    baseline: Option<Option<Arc<Revision>>>,
    related: Option<RelatedUnits>,
}

impl<'r> TargetUnit<'r> {
    pub fn new(executor: &'r Executor, request: &'r Request, data: String) -> Result<Self> {
        let engine = &executor.engine;
        let is_built_in_check = |name: &str| {
            ExposedFunction::find(engine, name)
                .is_ok_and(|exposed| exposed.validates() && exposed.function.built_in && !exposed.evaluates_cel())
        };
        let resources = match cubfn_yaml::read(&data) {
            Ok(resources) => resources,
            // A Unit that is out of scope does not fail a built-in check, even if it cannot be parsed.
            Err(_)
                if !request.function_invocations.is_empty()
                    && request
                        .function_invocations
                        .iter()
                        .all(|invocation| is_built_in_check(&invocation.function_name))
                    && engine.input_scope()?.is_unrelated(data.as_bytes()) =>
            {
                Vec::new()
            }
            Err(error) => bail!("the Unit's data: {error}"),
        };
        let original = Arc::new(Revision { text: data, resources });
        Ok(Self { executor, request, original, changes: Vec::new(), baseline: None, related: None })
    }

    fn current_revision(&self) -> &Arc<Revision> {
        self.changes.last().map_or(&self.original, |(_, revision)| revision)
    }

    pub fn record_change(&mut self, invocation: usize, revision: Arc<Revision>) {
        self.changes.push((invocation, revision));
    }

    /// Builds a fleet of the target Unit, followed by its related Units if the function reads them.
    pub fn build_fleet(&mut self, exposed: &ExposedFunction, filters: &[&Filter]) -> Result<Fleet> {
        let context = &self.request.context;
        let baseline = if exposed.reads_baseline() { self.load_baseline()? } else { None };
        let current = Arc::clone(self.current_revision());
        let mut resources = current.resources.iter().chain(baseline.iter().flat_map(|revision| &revision.resources));
        let has_matching_resource = resources.any(|resource| {
            kind_matches(&exposed.descriptor().kinds, group_of(resource), &resource.kind)
                && filters.iter().all(|filter| filter.matches_resource(resource))
        });
        let previous = match baseline {
            None => PreviousRevision::Unknown,
            Some(revision) if revision.text == current.text => PreviousRevision::Unchanged,
            Some(revision) => PreviousRevision::Changed(revision),
        };
        let unit = Unit {
            slug: context.unit_slug.clone(),
            id: context.ids.unit.clone(),
            labels: context.unit_labels.clone(),
            current,
            previous,
            ..Unit::default()
        };
        let space = Space {
            slug: context.space_slug.clone(),
            id: context.ids.space.clone().unwrap_or_default(),
            labels: context.space_labels.clone(),
            annotations: context.space_annotations.clone(),
            ..Space::default()
        };
        let mut fleet = Fleet { spaces: vec![space], units: vec![Arc::new(unit)], ..Fleet::default() };
        fleet.context = self.build_guest_context(exposed)?;
        if has_matching_resource && exposed.reads_other_units() {
            if self.related.is_none() {
                self.related = self.load_related(exposed).with_context(|| exposed.name().to_owned())?;
            }
            self.related.iter().for_each(|related| related.add_to(&mut fleet));
        }
        fleet.lacks_crds = !exposed.mutates() && !reads_crds(exposed.descriptor());
        self.executor.engine.prepare(&mut fleet)?;
        Ok(fleet)
    }

    /// Returns `None` if the Unit was never released. A revision specified by the caller takes precedence over the
    /// released one.
    fn load_baseline(&mut self) -> Result<Option<Arc<Revision>>> {
        if self.baseline.is_none() {
            let other_data = &self.request.other_data;
            let is_revision_key =
                |key: &str| key.contains(':') || key.ends_with("RevisionNum") || key.parse::<i64>().is_ok();
            let requested = other_data.iter().find(|(key, _)| *key != BASELINE && is_revision_key(key));
            let entry = requested.or(other_data.get_key_value(BASELINE)).filter(|(_, text)| !text.is_empty());
            self.baseline = Some(match entry {
                None => None,
                Some((_, text)) if *text == self.original.text => Some(Arc::clone(&self.original)),
                Some((key, text)) => Some(Revision::parse(text.clone()).map_err(|error| anyhow!("{key}: {error}"))?),
            });
        }
        Ok(self.baseline.clone().flatten())
    }

    /// Returns `None` if the function reads other Units only for their CRDs and the bot lacks permission to list them.
    fn load_related(&self, exposed: &ExposedFunction) -> Result<Option<RelatedUnits>> {
        let (request, reader) = (self.request, self.executor.reader.as_ref());
        if let Some(mut related) = selections::parse_related_units(request, &self.original)? {
            reader.map(|reader| reader.add_space_metadata(&mut related)).transpose()?;
            return Ok(Some(related));
        }
        let reader = reader.context("there is no connection to ConfigHub");
        match reader.and_then(|reader| reader.check_view_permission(&request.context).map(|()| reader)) {
            Ok(reader) => {
                reader.read(&request.context, &RequiredContext::from_request(&self.executor.engine, request)?).map(Some)
            }
            Err(error) if error.downcast_ref().is_some_and(cubfn_confighub::Error::is_transient) => Err(error),
            Err(_) if !exposed.needs_other_units() => Ok(None),
            Err(error) => Err(error.context(format!(
                "it needs other Units, and the request includes none. Grant the bot View and ViewChildren on the Space \
                 {}, or give the Trigger a selection named {SIBLINGS} or {FLEET}. Reading them failed",
                request.context.space_slug
            ))),
        }
    }

    /// Serializes ConfigHub's context for the functions that may read it: CEL (which also re-checks mutations) and
    /// user-defined functions.
    fn build_guest_context(&self, exposed: &ExposedFunction) -> Result<Option<String>> {
        if exposed.function.built_in && !exposed.evaluates_cel() && !exposed.mutates() {
            return Ok(None);
        }
        let mut function_context = json!(self.request.context);
        if self.request.context.previous_data_hash.is_empty() {
            function_context["PreviousDataHash"] = compute_data_hash(&self.original.text).into();
        }
        let mut context = json!({"functionContext": function_context, "validationResult": exposed.is_vet_cel()});
        if exposed.evaluates_cel() {
            let (other, origins): (Value, Value) = selections::build_cel_variables(self.request)?;
            (context["other"], context["otherOrigins"]) = (other, origins);
        }
        Ok(Some(context.to_string()))
    }

    pub fn write_to(self, response: &mut Response) {
        let text = &self.current_revision().text;
        response.data_hash = compute_data_hash(text);
        response.mutators = self.changes.iter().map(|(invocation, _)| *invocation).collect();
        if !self.changes.is_empty() && *text != self.original.text {
            response.config_data = Some(text.clone());
            response.mutations = mutations::compute_mutations(&self.original, &self.changes);
            response.has_new_mutations = !response.mutations.is_empty();
        }
    }
}
