//! Reconciles an installation with a policy and attaches its Filter to Spaces.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use cubfn_confighub::entities::{PACK, Space, as_str_or_empty};
use cubfn_confighub::query::{format_equals, format_pack_filter, join_with_and};
use cubfn_confighub::{Client, UnitSelection, check_slug};
use serde_json::{Value, json};

use super::installation::{Installation, SLUG, is_managed};
use super::steps::{Action, EntityRef, Step, Steps};
use super::triggers::{ALL_UNITS_FILTER, Trigger};

/// Each selected Unit is sent to the check of every other, and an edit to one reruns all checks.
const MAX_DEFAULT_SELECTED_UNITS: usize = 1000;

pub struct InstallOptions<'a> {
    pub policy_space: &'a str,
    pub triggers: &'a [Trigger<'a>],
    /// What the bot declares, as `Channel.Commands`.
    pub commands: &'a Value,
    /// The slugs of the Spaces to attach the Filter to.
    pub spaces: HashSet<&'a str>,
    /// The bot's service account, which is granted permission to claim the Channel and read `spaces`.
    pub service_account: Option<&'a str>,
    /// Selects the Units outside its own Space that a check may read. Empty selects all; `None` keeps the installed
    /// filter.
    pub fleet_where: Option<&'a str>,
    /// The number of Units in the organisation's cluster Spaces.
    pub cluster_unit_count: usize,
}

impl<'a> InstallOptions<'a> {
    fn resolve_fleet_where(&self, stored: &'a Installation) -> Result<&'a str> {
        match self.fleet_where.map(str::trim) {
            Some("") => Ok(ALL_UNITS_FILTER),
            Some(specified) => Ok(specified),
            None if stored.fleet_where() == ALL_UNITS_FILTER
                && self.cluster_unit_count > MAX_DEFAULT_SELECTED_UNITS =>
            {
                bail!(
                    "the cluster Spaces contain {} Units; above {MAX_DEFAULT_SELECTED_UNITS} it is too expensive to check \
                 them all again on every edit. Select the Units that other Spaces reference, as in --fleet-where \
                 \"Space.Labels.Shared = 'true'\", or select all with --fleet-where ''",
                    self.cluster_unit_count
                )
            }
            None => Ok(stored.fleet_where()),
        }
    }
}

pub fn install_guardrails(client: &Client, options: &InstallOptions, commit: bool) -> Result<Steps> {
    check_slug("Space", options.policy_space)?;
    if let Some(filter) = options.fleet_where {
        client.list_units(UnitSelection { filter, ..UnitSelection::default() }).context("--fleet-where")?;
    }
    let user_id = options.service_account.map(|slug| find_user_id(client, slug)).transpose()?;
    Steps::run_after_dry_run(commit, |steps| {
        let mut installer = Installer { client, options, user_id: user_id.as_deref(), steps };
        let installation = installer.ensure_policy_space()?;
        let first_step_index = installer.steps.steps.len();
        let filter_id = installer.reconcile_entities(&installation)?;
        let changes_triggers = installer.steps.steps[first_step_index..].iter().any(|step| step.kind != "Channel");
        installer.reconcile_spaces(&installation, &filter_id, changes_triggers)
    })
}

fn find_user_id(client: &Client, slug: &str) -> Result<String> {
    let account = client.list_entities("/service_account", "ServiceAccount", &format_equals("Slug", slug)?)?.pop();
    let account =
        account.with_context(|| format!("no service account is named {slug}; see `cub serviceaccount create`"))?;
    Ok(as_str_or_empty(&account["UserID"]).to_owned())
}

struct Installer<'a> {
    client: &'a Client,
    options: &'a InstallOptions<'a>,
    user_id: Option<&'a str>,
    steps: &'a mut Steps,
}

impl Installer<'_> {
    fn ensure_policy_space(&mut self) -> Result<Installation> {
        let slug = self.options.policy_space;
        if let Some(space) = self.client.list_spaces(&format_equals("Slug", slug)?)?.pop() {
            return Installation::read(self.client, &space);
        }
        let mut space = Space { slug: slug.to_owned(), ..Space::default() };
        let request = self.client.post("/space").json(&json!({ "Slug": slug, "Labels": { "Pack": PACK } }));
        let created = self.steps.execute_step(Step::for_space(Action::Create, &space, ""), &request)?;
        space.id = as_str_or_empty(&created["SpaceID"]).to_owned();
        Ok(Installation { space, ..Installation::default() })
    }

    /// Reconciles the Channel, the Triggers and the Filter. Returns the Filter's ID.
    fn reconcile_entities(&mut self, stored: &Installation) -> Result<String> {
        let (client, space) = (self.client, &stored.space);
        let describe_conflict = |kind: &str, slug: &str| {
            format!("the {kind} {}/{slug} is not managed by cubfn; choose another --policy-space", space.slug)
        };
        ensure!(stored.filter.as_ref().is_none_or(is_managed), describe_conflict("Filter", SLUG));
        if !space.id.is_empty() {
            let expected_slugs: HashSet<_> =
                self.options.triggers.iter().map(|trigger| trigger.slug.as_str()).collect();
            for trigger in client.list_entities(&format!("/space/{}/trigger", space.id), "Trigger", "")? {
                let slug = as_str_or_empty(&trigger["Slug"]);
                ensure!(is_managed(&trigger) || !expected_slugs.contains(slug), describe_conflict("Trigger", slug));
            }
        }

        let channel_id = self.reconcile_channel(stored)?;
        let fleet_where = self.options.resolve_fleet_where(stored)?;
        let mut obsolete = stored.triggers.clone();
        for trigger in self.options.triggers {
            let (mut fields, existing) =
                (trigger.build_fields(&channel_id, fleet_where)?, obsolete.remove(&trigger.slug));
            if stored.is_paused() {
                fields["Disabled"] = json!(true);
            }
            self.steps.upsert_entity(
                client,
                EntityRef { space, kind: "Trigger", slug: &trigger.slug },
                existing.as_ref(),
                &fields,
            )?;
        }
        for (slug, trigger) in &obsolete {
            self.steps.delete_entity(client, EntityRef { space, kind: "Trigger", slug }, trigger)?;
        }
        // Anyone can add the label to any Trigger, so the Filter also matches the Space ID.
        let fields = json!({ "From": "Trigger", "Where": join_with_and([format_equals("SpaceID", &space.id)?, format_pack_filter()]) });
        self.steps.upsert_entity(
            client,
            EntityRef { space, kind: "Filter", slug: SLUG },
            stored.filter.as_ref(),
            &fields,
        )
    }

    /// Preserves commands and grants that others added to the Channel.
    fn reconcile_channel(&mut self, stored: &Installation) -> Result<String> {
        let channel = stored.channel.as_ref().unwrap_or(&Value::Null);
        let mut fields = json!({ "Commands": channel["Commands"], "Permissions": channel["Permissions"] });
        for (name, command) in self.options.commands.as_object().into_iter().flatten() {
            fields["Commands"][name] = command.clone();
        }
        if let Some(user_id) = self.user_id {
            fields["Permissions"]["Claim"]["UserIDs"][user_id] = json!(true);
        }
        let entity_ref = EntityRef { space: &stored.space, kind: "Channel", slug: SLUG };
        self.steps.upsert_entity(self.client, entity_ref, stored.channel.as_ref(), &fields)
    }

    fn reconcile_spaces(&mut self, installation: &Installation, filter_id: &str, changes_triggers: bool) -> Result<()> {
        let triggers = self.client.list_entities("/trigger", "Trigger", "")?;
        let spaces_with_triggers: HashSet<_> = triggers
            .iter()
            .filter(|trigger| !is_managed(trigger))
            .map(|trigger| as_str_or_empty(&trigger["SpaceID"]))
            .collect();
        let mut spaces = self.client.list_spaces("")?;
        spaces.sort_by(|a, b| a.slug.cmp(&b.slug));
        let mut stale = Vec::new();
        for space in &spaces {
            let is_requested = self.options.spaces.contains(space.slug.as_str());
            if installation.guards(space) {
                stale.extend((changes_triggers || installation.is_missing_from(space)).then_some(space));
            } else if is_requested {
                self.attach_filter(space, filter_id, spaces_with_triggers.contains(space.id.as_str()));
            }
            if is_requested {
                self.grant_read_access(space);
            }
        }
        self.steps.refresh_spaces(self.client, &stale);
        Ok(())
    }

    fn attach_filter(&mut self, space: &Space, filter_id: &str, has_triggers: bool) {
        if space.selects_triggers() || has_triggers {
            let (policy_slug, space_slug) = (self.options.policy_space, &space.slug);
            let detail = match space.selects_triggers() {
                true => format!("it selects other Triggers; widen its selection to those of {policy_slug}"),
                false => format!(
                    "it has its own Triggers; to run both, set its WhereTrigger to Space.Slug IN ('{policy_slug}', '{space_slug}')"
                ),
            };
            return self.steps.steps.push(Step::for_space(Action::Skip, space, detail));
        }
        let patch = json!({ "Version": space.version, "TriggerFilterID": filter_id, "WhereTrigger": "" });
        let request = self.client.patch(&format!("/space/{}", space.id)).query("refresh_triggers", "true");
        self.steps.execute_or_record_failure(Step::for_space(Action::Wire, space, ""), &request.json(&patch));
    }

    fn grant_read_access(&mut self, space: &Space) {
        let (Some(user_id), Some(account)) = (self.user_id, self.options.service_account) else { return };
        if ["View", "ViewChildren"].iter().any(|action| space.permissions[action]["UserIDs"][user_id] != true) {
            let subjects = json!({ "UserIDs": { user_id: true } });
            let patch = json!({ "Permissions": { "View": subjects, "ViewChildren": subjects } });
            let step = Step::for_space(Action::Grant, space, format!("View and ViewChildren to {account}"));
            self.steps
                .execute_or_record_failure(step, &self.client.patch(&format!("/space/{}", space.id)).json(&patch));
        }
    }
}
