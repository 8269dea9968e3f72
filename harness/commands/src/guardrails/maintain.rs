//! Refreshes, pauses, resumes and removes installations. A `policy_space` of `None` selects all of them.

use anyhow::{Result, ensure};
use cubfn_confighub::Client;
use cubfn_confighub::entities::{PACK, Space, as_str_or_empty};
use cubfn_confighub::query::format_equals;
use serde_json::json;

use super::installation::{Installation, SLUG, is_managed};
use super::steps::{Action, EntityRef, Step, Steps};

/// Refreshes the Trigger and related-Unit selections of the guarded Spaces that `is_in_scope` accepts.
pub fn refresh_guardrails(
    client: &Client,
    policy_space: Option<&str>,
    is_in_scope: &dyn Fn(&str) -> bool,
    commit: bool,
) -> Result<Steps> {
    for_each_installation(client, policy_space, commit, |steps, _, mut guarded| {
        guarded.retain(|space| is_in_scope(&space.slug));
        steps.refresh_spaces(client, &guarded);
        Ok(())
    })
}

/// Disables or enables every Trigger. The subsequent refresh clears or restores the gates.
pub fn set_paused(client: &Client, policy_space: Option<&str>, paused: bool, commit: bool) -> Result<Steps> {
    for_each_installation(client, policy_space, commit, |steps, installation, guarded| {
        for (slug, trigger) in
            installation.triggers.iter().filter(|(_, trigger)| (trigger["Disabled"] == true) != paused)
        {
            let entity_ref = EntityRef { space: &installation.space, kind: "Trigger", slug };
            let request = client.patch(&entity_ref.path(trigger)).json(&json!({ "Disabled": paused }));
            steps.execute_or_record_failure(
                entity_ref.create_step(if paused { Action::Pause } else { Action::Resume }, ""),
                &request,
            );
        }
        steps.refresh_spaces(client, &guarded);
        Ok(())
    })
}

pub fn uninstall_guardrails(client: &Client, policy_space: Option<&str>, commit: bool) -> Result<Steps> {
    for_each_installation(client, policy_space, commit, |steps, installation, guarded| {
        let (attached, custom_configured): (Vec<_>, Vec<_>) =
            guarded.into_iter().partition(|space| installation.is_attached_to(space));
        for space in attached {
            let request = client.patch(&format!("/space/{}", space.id)).query("refresh_triggers", "true");
            let patch = json!({ "Version": space.version, "TriggerFilterID": null });
            steps.execute_or_record_failure(Step::for_space(Action::Unwire, space, ""), &request.json(&patch));
        }
        ensure!(steps.failed.is_empty(), "nothing was deleted, as some Spaces are still wired");
        let space = &installation.space;
        for (slug, trigger) in &installation.triggers {
            steps.delete_entity(client, EntityRef { space, kind: "Trigger", slug }, trigger)?;
        }
        steps.refresh_spaces(client, &custom_configured);
        if let Some(filter) = installation.filter.as_ref().filter(|filter| is_managed(filter)) {
            steps.delete_entity(client, EntityRef { space, kind: "Filter", slug: SLUG }, filter)?;
        }
        remove_channel_and_space(client, steps, installation)
    })
}

fn for_each_installation(
    client: &Client,
    policy_space: Option<&str>,
    commit: bool,
    operation: impl Fn(&mut Steps, &Installation, Vec<&Space>) -> Result<()>,
) -> Result<Steps> {
    let mut spaces = client.list_spaces("")?;
    spaces.sort_by(|a, b| a.slug.cmp(&b.slug));
    let installations = Installation::list_selected(client, &spaces, policy_space)?;
    Steps::run_after_dry_run(commit, |steps| {
        let list_guarded =
            |installation: &Installation| spaces.iter().filter(|space| installation.guards(space)).collect();
        installations.iter().try_for_each(|installation| operation(steps, installation, list_guarded(installation)))
    })
}

/// Each is retained if an entity that cubfn does not manage depends on it.
fn remove_channel_and_space(client: &Client, steps: &mut Steps, installation: &Installation) -> Result<()> {
    let space = &installation.space;
    if let Some(channel) = installation.channel.as_ref().filter(|channel| is_managed(channel)) {
        let entity_ref = EntityRef { space, kind: "Channel", slug: SLUG };
        let dependents =
            client.list_entities("/trigger", "Trigger", &format_equals("ChannelID", installation.channel_id())?)?;
        if let Some(dependent) = dependents.iter().find(|trigger| !is_managed(trigger)) {
            steps.steps.push(
                entity_ref
                    .create_step(Action::Skip, format!("the Trigger {} uses it", as_str_or_empty(&dependent["Slug"]))),
            );
            return Ok(());
        }
        steps.delete_entity(client, entity_ref, channel)?;
    }
    if space.labels.get("Pack").is_some_and(|pack| pack == PACK) {
        let path = format!("/space/{}", space.id);
        for kind in ["Unit", "Trigger", "Filter", "Channel"] {
            if !client.list_entities(&format!("{path}/{}", kind.to_lowercase()), kind, "")?.iter().all(is_managed) {
                steps.steps.push(Step::for_space(
                    Action::Skip,
                    space,
                    format!("it contains a {kind} that is not managed by cubfn"),
                ));
                return Ok(());
            }
        }
        steps.execute_step(Step::for_space(Action::Delete, space, ""), &client.delete(&path))?;
    }
    Ok(())
}
