//! Creates and reads entities. A Space is named by its slug, and an entity in a Space by `SPACE/SLUG`.

use serde_json::{Value, json};

use crate::model::{AWAITING_TRIGGERS, KUBERNETES_YAML, merge_patch};
use crate::{FakeServer, Kind};

/// The slugs of the Triggers that a Unit fails, in order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Gates {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl FakeServer {
    /// Creates the entity and its Space if they do not exist, merges `fields` into it, and returns its ID.
    #[track_caller]
    pub fn upsert(&self, kind: Kind, name: &str, fields: &Value) -> String {
        let (space_id, slug) = match name.split_once('/') {
            Some((space, slug)) => {
                (self.find_id(Kind::Space, space).unwrap_or_else(|| self.upsert(Kind::Space, space, &json!({}))), slug)
            }
            None => (String::new(), name),
        };
        let result = self.backend.update(|state| match state.find_id(kind, &space_id, slug) {
            Some(id) => state.patch(kind, &id, fields).map(|()| id),
            None => {
                let mut body = json!({ "Slug": slug });
                merge_patch(&mut body, fields);
                state.create(kind, &space_id, &body)
            }
        });
        result.unwrap()
    }

    /// Creates or overwrites a Kubernetes Unit, which runs its Space's Triggers. Returns its ID.
    #[track_caller]
    pub fn write_unit(&self, name: &str, data: &str) -> String {
        let id = self.upsert(Kind::Unit, name, &json!({ "ToolchainType": KUBERNETES_YAML }));
        self.backend.update(|state| state.write_data(&id, data, "seeded"));
        id
    }

    /// Makes `name` a clone of the Unit `upstream`.
    #[track_caller]
    pub fn clone_unit(&self, name: &str, upstream: &str) {
        let (id, upstream_id) = (self.write_unit(name, ""), self.get_id(Kind::Unit, upstream));
        self.backend.update(|state| state.init_clone(&id, &upstream_id)).unwrap();
    }

    /// Releases every Unit of a Space. The error names the gate that blocks the release.
    pub fn release(&self, space: &str) -> Result<(), String> {
        let id = self.get_id(Kind::Space, space);
        self.backend.update(|state| state.release(&id)).map_err(|error| error.message)
    }

    pub fn find_id(&self, kind: Kind, name: &str) -> Option<String> {
        let state = self.backend.lock_state();
        match name.split_once('/') {
            Some((space, slug)) => state.find_id(kind, &state.find_id(Kind::Space, "", space)?, slug),
            None => state.find_id(kind, "", name),
        }
    }

    #[track_caller]
    pub fn get_id(&self, kind: Kind, name: &str) -> String {
        let Some(id) = self.find_id(kind, name) else { panic!("there is no {kind:?} {name}") };
        id
    }

    #[track_caller]
    pub fn get_entity(&self, kind: Kind, name: &str) -> Value {
        let id = self.get_id(kind, name);
        self.backend.lock_state().get(kind, &id).unwrap().clone()
    }

    pub fn list_entities(&self, kind: Kind) -> Vec<Value> {
        self.backend.lock_state().list(kind).cloned().collect()
    }

    /// Returns the data of a Unit's head revision.
    #[track_caller]
    pub fn get_unit_data(&self, unit: &str) -> String {
        let id = self.get_id(Kind::Unit, unit);
        self.backend.lock_state().head(&id).data.clone()
    }

    #[track_caller]
    pub fn is_awaiting_triggers(&self, unit: &str) -> bool {
        self.get_entity(Kind::Unit, unit)["ValidationErrors"][AWAITING_TRIGGERS] == true
    }

    /// Waits for the Unit's Triggers to finish.
    #[track_caller]
    pub fn wait_for_gates(&self, unit: &str) -> Gates {
        self.wait_until(&format!("the Triggers of {unit} have run"), || !self.is_awaiting_triggers(unit));
        let unit = self.get_entity(Kind::Unit, unit);
        let list_slugs = |gates: &Value| {
            let names = gates.as_object().into_iter().flat_map(|gates| gates.keys());
            names.filter_map(|name| name.split('/').nth(1)).map(str::to_owned).collect()
        };
        Gates { errors: list_slugs(&unit["ValidationErrors"]), warnings: list_slugs(&unit["ValidationWarnings"]) }
    }
}
