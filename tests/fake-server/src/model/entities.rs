//! Creating, changing and deleting entities of any kind.

use std::ops::Bound;

use serde_json::{Value, json};

use super::{Kind, State, as_text};
use crate::message::{ApiResult, reject};

impl State {
    pub fn get(&self, kind: Kind, id: &str) -> ApiResult<&Value> {
        let entity = self.entities.get(&kind).and_then(|entities| entities.get(id));
        entity.map_or_else(|| reject(404, format!("{kind:?} {id} not found")), Ok)
    }

    /// For server-side changes. Increments `Version`, like any other write.
    pub fn edit(&mut self, kind: Kind, id: &str) -> &mut Value {
        let entity = self.entities.entry(kind).or_default().get_mut(id).expect("an entity that was just found");
        entity["Version"] = json!(entity["Version"].as_u64().unwrap_or(0) + 1);
        entity
    }

    /// Lists entities in creation order, starting after the ID `after`.
    pub fn list_after<'s>(&'s self, kind: Kind, after: &'s str) -> impl Iterator<Item = &'s Value> {
        let range = (Bound::Excluded(after), Bound::Unbounded);
        self.entities
            .get(&kind)
            .into_iter()
            .flat_map(move |entities| entities.range::<str, _>(range))
            .map(|(_, entity)| entity)
    }

    pub fn list(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        self.list_after(kind, "")
    }

    /// `space_id` is empty for kinds that are not Space-scoped.
    pub fn find_id(&self, kind: Kind, space_id: &str, slug: &str) -> Option<String> {
        self.slugs.get(&(kind, space_id.to_owned()))?.get(slug).cloned()
    }

    pub fn list_ids(&self, kind: Kind, space_id: &str) -> Vec<String> {
        self.slugs.get(&(kind, space_id.to_owned())).into_iter().flat_map(|ids| ids.values().cloned()).collect()
    }

    pub fn create(&mut self, kind: Kind, space_id: &str, body: &Value) -> ApiResult<String> {
        let (id, slug) = (self.new_id(), as_text(&body["Slug"]));
        let is_slug = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
        if slug.is_empty() || slug.len() > 128 || !slug.chars().all(is_slug) {
            return reject(400, format!("{slug:?} is not a valid slug"));
        }
        if self.find_id(kind, space_id, slug).is_some() {
            return reject(409, format!("{kind:?} {slug} already exists"));
        }
        let mut entity = json!({ kind.id_field(): id, "Version": 1 });
        if kind.is_space_scoped() {
            entity["SpaceID"] = json!(space_id);
        }
        let entity = self.replace_writable_fields(kind, &entity, body)?;
        self.entities.entry(kind).or_default().insert(id.clone(), entity);
        self.slugs.entry((kind, space_id.to_owned())).or_default().insert(slug.to_owned(), id.clone());
        match kind {
            Kind::Space => self.refresh_triggers(&id)?,
            Kind::Unit => self.write_data(&id, "", ""),
            Kind::Channel => drop(self.run_queues.insert(id.clone(), Default::default())),
            _ => {}
        }
        Ok(id)
    }

    /// Replaces every writable field with `body`'s.
    pub fn replace(&mut self, kind: Kind, id: &str, body: &Value) -> ApiResult<()> {
        let old = self.get(kind, id)?;
        if body["Version"] != old["Version"] {
            return reject(
                409,
                format!("{kind:?} {} was changed by someone else (stale Version)", as_text(&old["Slug"])),
            );
        }
        if body["Slug"] != old["Slug"] {
            return reject(400, "the fake server does not support changing Slug");
        }
        let mut new = self.replace_writable_fields(kind, old, body)?;
        let is_trigger_selection_changed =
            ["WhereTrigger", "TriggerFilterID"].iter().any(|field| new[field] != old[field]);
        let stored = self.edit(kind, id);
        new["Version"] = stored["Version"].take();
        *stored = new;
        match kind {
            Kind::Space if is_trigger_selection_changed => self.refresh_triggers(id)?,
            Kind::Link => self.sync_upstream_fields(id)?,
            _ => {}
        }
        Ok(())
    }

    pub fn patch(&mut self, kind: Kind, id: &str, patch: &Value) -> ApiResult<()> {
        let mut entity = self.get(kind, id)?.clone();
        merge_patch(&mut entity, patch);
        self.replace(kind, id, &entity)
    }

    fn replace_writable_fields(&self, kind: Kind, old: &Value, body: &Value) -> ApiResult<Value> {
        let mut new = old.as_object().cloned().unwrap_or_default();
        new.retain(|field, _| !kind.is_writable(field));
        for (field, value) in body.as_object().into_iter().flatten() {
            if !kind.has_field(field) {
                return reject(400, format!("{kind:?} has no field {field}"));
            }
            // Matches Go's `omitempty`.
            let is_empty = [json!(null), json!(false), json!(""), json!([]), json!({})].contains(value);
            if kind.is_writable(field) && !is_empty {
                new.insert(field.clone(), value.clone());
            }
        }
        let mut new = Value::Object(new);
        if kind == Kind::Trigger {
            new["Validating"] = self.check_trigger(&new)?.into();
        }
        Ok(new)
    }

    pub fn delete(&mut self, kind: Kind, id: &str) -> ApiResult<()> {
        let entity = self.get(kind, id)?;
        let space_id = if kind.is_space_scoped() { as_text(&entity["SpaceID"]) } else { "" };
        let (slug_key, slug) = ((kind, space_id.to_owned()), as_text(&entity["Slug"]).to_owned());
        let is_referenced_by =
            |referrer_kind: Kind, field: &str| self.list(referrer_kind).any(|referrer| referrer[field] == id);
        let is_in_use = match kind {
            Kind::Space => Kind::SPACE_SCOPED.into_iter().any(|child| is_referenced_by(child, "SpaceID")),
            Kind::Filter => is_referenced_by(Kind::Space, "TriggerFilterID"),
            Kind::Channel => is_referenced_by(Kind::Trigger, "ChannelID"),
            _ => false,
        };
        if is_in_use {
            return reject(409, format!("{kind:?} {slug} is still in use"));
        }
        self.entities.entry(kind).or_default().remove(id);
        self.slugs.entry(slug_key).or_default().remove(&slug);
        self.run_queues.remove(id);
        if kind == Kind::Unit {
            self.evaluations.remove(id);
            self.evaluate_dependents(id);
        }
        Ok(())
    }
}

/// RFC 7396.
pub fn merge_patch(target: &mut Value, patch: &Value) {
    let Value::Object(patch) = patch else { return *target = patch.clone() };
    let mut merged = if let Value::Object(map) = target.take() { map } else { Default::default() };
    for (key, value) in patch {
        match value {
            Value::Null => drop(merged.remove(key)),
            _ => merge_patch(merged.entry(key).or_insert(Value::Null), value),
        }
    }
    *target = Value::Object(merged);
}
