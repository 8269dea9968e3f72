//! Changes to ConfigHub's configuration. Each is recorded, and executed unless this is a dry run.

use anyhow::{Context, Result};
use cubfn_confighub::entities::{PACK, Space, as_str_or_empty};
use cubfn_confighub::{Client, Request};
use cubfn_model::RunError;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    Wire,
    Unwire,
    Grant,
    Refresh,
    Pause,
    Resume,
    /// Left unchanged, for the reason in the step's `detail`.
    Skip,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub action: Action,
    pub kind: &'static str,
    pub name: String,
    pub detail: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Steps {
    pub committed: bool,
    /// The executed steps, or in a dry run the planned steps.
    pub steps: Vec<Step>,
    #[serde(skip)]
    pub failed: Vec<RunError>,
}

/// An entity in a policy Space, whether or not it exists.
#[derive(Clone, Copy)]
pub(super) struct EntityRef<'a> {
    pub space: &'a Space,
    pub kind: &'static str,
    pub slug: &'a str,
}

impl EntityRef<'_> {
    pub fn create_step(&self, action: Action, detail: impl Into<String>) -> Step {
        Step { action, kind: self.kind, name: format!("{}/{}", self.space.slug, self.slug), detail: detail.into() }
    }

    fn collection_path(&self) -> String {
        format!("/space/{}/{}", self.space.id, self.kind.to_lowercase())
    }

    fn id<'v>(&self, entity: &'v Value) -> &'v str {
        as_str_or_empty(&entity[format!("{}ID", self.kind)])
    }

    pub fn path(&self, entity: &Value) -> String {
        format!("{}/{}", self.collection_path(), self.id(entity))
    }
}

impl Step {
    pub(super) fn for_space(action: Action, space: &Space, detail: impl Into<String>) -> Self {
        Self { action, kind: "Space", name: space.slug.clone(), detail: detail.into() }
    }
}

impl Steps {
    /// Runs `operation` as a dry run, and then again with writes if `commit`. `Err` therefore means that nothing was
    /// written; a partial failure is reported in `failed`, together with the completed steps.
    pub(super) fn run_after_dry_run(commit: bool, operation: impl Fn(&mut Self) -> Result<()>) -> Result<Self> {
        let mut steps = Self::default();
        operation(&mut steps)?;
        if commit {
            steps = Self { committed: true, ..Self::default() };
            if let Err(error) = operation(&mut steps) {
                steps.failed.push(RunError { message: format!("{error:#}"), ..RunError::default() });
            }
        }
        Ok(steps)
    }

    /// Returns the response body, which is null in a dry run.
    pub(super) fn execute_step(&mut self, step: Step, request: &Request) -> Result<Value> {
        let mut body = Value::Null;
        if self.committed {
            let response = request.send().with_context(|| format!("{} {}", step.kind, step.name))?;
            body = response.json().unwrap_or_default();
        }
        self.steps.push(step);
        Ok(body)
    }

    /// Records a failure in `failed` instead of returning it, so that later steps still run.
    pub(super) fn execute_or_record_failure(&mut self, step: Step, request: &Request) {
        if let Err(error) = self.execute_step(step, request) {
            self.failed.push(RunError { message: format!("{error:#}"), ..RunError::default() });
        }
    }

    /// Creates the entity, or updates the `fields` that differ. Returns its ID, which is empty until it exists.
    pub(super) fn upsert_entity(
        &mut self,
        client: &Client,
        entity_ref: EntityRef,
        stored: Option<&Value>,
        fields: &Value,
    ) -> Result<String> {
        let mut entity = stored.cloned().unwrap_or_else(|| json!({ "Slug": entity_ref.slug }));
        let changed = find_changed_fields(&entity, fields);
        changed.iter().for_each(|field| entity[field] = fields[field].clone());
        let was_managed = std::mem::replace(&mut entity["Labels"]["Pack"], PACK.into()) == PACK;
        if stored.is_none() {
            let step = entity_ref.create_step(Action::Create, describe_trigger(fields));
            entity = self.execute_step(step, &client.post(&entity_ref.collection_path()).json(&entity))?;
        } else if !(changed.is_empty() && was_managed) {
            let describe = |field: &&str| {
                if *field == "Warn" { format!("now {}", describe_trigger(fields)) } else { (*field).into() }
            };
            let step =
                entity_ref.create_step(Action::Update, changed.iter().map(describe).collect::<Vec<_>>().join(", "));
            // PUT, because a merge patch would retain removed map keys. `Version` detects concurrent updates.
            self.execute_step(step, &client.put(&entity_ref.path(&entity)).json(&entity))?;
        }
        Ok(entity_ref.id(&entity).to_owned())
    }

    pub(super) fn delete_entity(&mut self, client: &Client, entity_ref: EntityRef, stored: &Value) -> Result<()> {
        self.execute_step(entity_ref.create_step(Action::Delete, ""), &client.delete(&entity_ref.path(stored)))
            .map(drop)
    }

    pub(super) fn refresh_spaces(&mut self, client: &Client, spaces: &[&Space]) {
        let failed = if self.committed { client.refresh_spaces(spaces) } else { Vec::new() };
        let refreshed =
            spaces.iter().filter(|space| !failed.iter().any(|failure| failure.file.as_ref() == Some(&space.slug)));
        self.steps.extend(refreshed.map(|space| Step::for_space(Action::Refresh, space, "")));
        self.failed.extend(failed);
    }
}

/// Describes whether a Trigger gates or warns, and its `WhereUnit`.
fn describe_trigger(fields: &Value) -> String {
    let effect = fields["Warn"].as_bool().map_or("", |warns| if warns { "warns" } else { "gates" });
    match as_str_or_empty(&fields["WhereUnit"]) {
        "" => effect.to_owned(),
        units => format!("{effect} where {units}"),
    }
}

/// Returns the names of the `fields` whose values differ in `stored`.
pub(super) fn find_changed_fields<'f>(stored: &Value, fields: &'f Value) -> Vec<&'f str> {
    let differing =
        fields.as_object().into_iter().flatten().filter(|(name, value)| !is_equivalent(&stored[name], value));
    differing.map(|(name, _)| name.as_str()).collect()
}

/// ConfigHub omits false, zero and empty values at any depth.
fn is_equivalent(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Object(a), Value::Object(b)) => {
            a.keys().chain(b.keys()).all(|key| is_equivalent(&left[key], &right[key]))
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_equivalent(a, b)),
        (Value::Null, value) | (value, Value::Null) => {
            [json!(null), json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
        }
        _ => left == right,
    }
}
