//! Creates Spaces and Units.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use cubfn_model::{ChangeSet, Fleet, RunError, UnitWrite, WriteTarget};
use serde_json::json;

use super::write::write_data;
use crate::entities::{KUBERNETES_YAML, Space, UPSTREAM_ANNOTATION, Unit, UnitEnvelope, as_str_or_empty};
use crate::query::{format_equals, format_pack_filter};
use crate::{Client, FLEET, compute_data_hash};

const MAX_SLUG_LENGTH: usize = 128;

pub(super) fn check_names(fleet: &Fleet, changes: &ChangeSet) -> Result<()> {
    let mut spaces: HashSet<_> = fleet.spaces.iter().map(|space| &space.slug).collect();
    for space in &changes.spaces {
        check_slug("Space", &space.slug)?;
        ensure!(spaces.insert(&space.slug), "the Space {} already exists", space.slug);
    }
    let mut units: HashSet<_> = fleet.units.iter().map(|unit| (&fleet.space_of(unit).slug, &unit.slug)).collect();
    for UnitWrite { space, unit, .. } in
        changes.writes.iter().filter(|write| matches!(write.target, WriteTarget::New { .. }))
    {
        check_slug("Unit", unit)?;
        ensure!(spaces.contains(space), "there is no Space {space}");
        ensure!(units.insert((space, unit)), "the Unit {space}/{unit} already exists");
    }
    Ok(())
}

pub fn check_slug(entity_kind: &str, slug: &str) -> Result<()> {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    ensure!(
        (1..=MAX_SLUG_LENGTH).contains(&slug.len()) && slug.chars().all(is_allowed),
        "{slug:?} is not a valid {entity_kind} slug in ConfigHub: a slug is up to {MAX_SLUG_LENGTH} letters, digits, -, _ and ."
    );
    Ok(())
}

/// Returns the new Space's ID. As with `cub variant create`, a variant inherits its upstream's permissions and
/// Triggers.
pub(super) fn create_space(client: &Client, space: &cubfn_model::Space, upstream_id: Option<&str>) -> Result<String> {
    let mut body = json!({ "Slug": space.slug, "Labels": space.labels, "Annotations": space.annotations });
    if let Some(id) = upstream_id {
        let upstream = client.fetch_space(id)?;
        body["UpstreamSpaceID"] = json!(id);
        body["Annotations"][UPSTREAM_ANNOTATION] = json!(id);
        if upstream.selects_triggers() {
            body["WhereTrigger"] = json!(upstream.where_trigger);
            body["TriggerFilterID"] = json!(upstream.trigger_filter_id);
        } else if !upstream.trigger_ids.is_empty() {
            body["WhereTrigger"] = json!(format_equals("SpaceID", id)?);
        }
        body["Permissions"] = upstream.permissions;
    }
    Ok(client.post("/space").json(&body).send()?.json::<Space>()?.id)
}

/// Creates the Unit as a clone of `upstream`, if set, so that later upstream changes can be merged.
pub(super) fn create_unit(
    client: &Client,
    space_id: &str,
    write: &UnitWrite,
    upstream: Option<&Unit>,
    description: &str,
) -> Result<()> {
    let mut body =
        json!({ "Slug": write.unit, "ToolchainType": KUBERNETES_YAML, "LastChangeDescription": description });
    let mut request = client.post(&format!("/space/{space_id}/unit"));
    if let Some(upstream) = upstream {
        body["Labels"] = json!(upstream.labels);
        request = request.query("upstream_space_id", &upstream.space_id).query("upstream_unit_id", &upstream.id);
    }
    let id = request.json(&body).send()?.json::<UnitEnvelope>()?.unit.id;
    let unit = client.fetch_unit(space_id, &id)?;
    if unit.data_hash == compute_data_hash(&write.revision.text) {
        return Ok(());
    }
    write_data(client, &unit, &write.revision.text, description).inspect_err(|_| delete_incomplete_unit(client, &unit))
}

/// A Unit left without its data would make a retry of the command fail.
fn delete_incomplete_unit(client: &Client, unit: &Unit) {
    if client.fetch_unit(&unit.space_id, &unit.id).is_ok_and(|current| current.data_hash == unit.data_hash) {
        let _ = client.delete(&unit.path()).send();
    }
}

/// Refreshes the Spaces that have new Units, and those whose guardrails read the whole organisation.
pub(super) fn refresh_selections(client: &Client, spaces_with_new_units: &HashSet<&str>) -> Result<Vec<RunError>> {
    let triggers = client.list_entities("/trigger", "Trigger", &format_pack_filter())?;
    let fleet_triggers = triggers.iter().filter(|trigger| trigger["OtherUnitSelections"][FLEET].is_object());
    let fleet_triggers: HashSet<_> = fleet_triggers.map(|trigger| as_str_or_empty(&trigger["TriggerID"])).collect();
    let is_stale = |space: &&Space| {
        space
            .trigger_ids
            .iter()
            .any(|id| spaces_with_new_units.contains(space.slug.as_str()) || fleet_triggers.contains(id.as_str()))
    };
    Ok(client.refresh_spaces(&client.list_spaces("")?.iter().filter(is_stale).collect::<Vec<_>>()))
}
