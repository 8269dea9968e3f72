//! The stored state of an installation in ConfigHub.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use cubfn_confighub::entities::{PACK, Space, as_str_or_empty};
use cubfn_confighub::query::{format_equals, format_pack_filter};
use cubfn_confighub::{Client, FLEET};
use serde_json::Value;

use super::triggers::ALL_UNITS_FILTER;

/// The slug of both the Channel and the Filter.
pub(super) const SLUG: &str = "cubfn";

#[derive(Default)]
pub(super) struct Installation {
    /// Its ID is empty until it exists.
    pub space: Space,
    pub channel: Option<Value>,
    pub filter: Option<Value>,
    /// The Triggers that cubfn manages, by slug.
    pub triggers: BTreeMap<String, Value>,
}

pub(super) fn is_managed(entity: &Value) -> bool {
    entity["Labels"]["Pack"] == PACK
}

impl Installation {
    pub fn read(client: &Client, space: &Space) -> Result<Self> {
        let list =
            |path: &str, kind, filter: &str| client.list_entities(&format!("/space/{}/{path}", space.id), kind, filter);
        let slug_filter = format_equals("Slug", SLUG)?;
        let triggers = list("trigger", "Trigger", &format_pack_filter())?;
        Ok(Self {
            space: space.clone(),
            channel: list("channel", "Channel", &slug_filter)?.pop(),
            filter: list("filter", "Filter", &slug_filter)?.pop(),
            triggers: triggers
                .into_iter()
                .map(|trigger| (as_str_or_empty(&trigger["Slug"]).to_owned(), trigger))
                .collect(),
        })
    }

    /// Lists every installation, including partially created or partially removed ones.
    pub fn list_all(client: &Client, spaces: &[Space]) -> Result<Vec<Self>> {
        let mut policy_space_ids = HashSet::new();
        for (path, kind) in [("/channel", "Channel"), ("/trigger", "Trigger"), ("/filter", "Filter")] {
            policy_space_ids.extend(
                client
                    .list_entities(path, kind, &format_pack_filter())?
                    .iter()
                    .map(|entity| as_str_or_empty(&entity["SpaceID"]).to_owned()),
            );
        }
        spaces
            .iter()
            .filter(|space| policy_space_ids.contains(&space.id))
            .map(|space| Self::read(client, space))
            .collect()
    }

    /// Lists the installation in `policy_space`, or all installations if it is `None`. Fails if there is none.
    pub fn list_selected(client: &Client, spaces: &[Space], policy_space: Option<&str>) -> Result<Vec<Self>> {
        let mut installations = Self::list_all(client, spaces)?;
        installations.retain(|installation| policy_space.is_none_or(|slug| installation.space.slug == slug));
        match (installations.is_empty(), policy_space) {
            (false, _) => Ok(installations),
            (true, Some(slug)) => bail!("no guardrails are installed in the Space {slug}"),
            (true, None) => bail!("no guardrails are installed; see `cubfn guardrails install`"),
        }
    }

    pub fn channel_id(&self) -> &str {
        self.channel.as_ref().map_or("", |channel| as_str_or_empty(&channel["ChannelID"]))
    }

    pub fn is_attached_to(&self, space: &Space) -> bool {
        let filter = self.filter.as_ref().filter(|filter| is_managed(filter));
        filter.is_some_and(|filter| space.trigger_filter_id.as_deref() == Some(as_str_or_empty(&filter["FilterID"])))
    }

    /// A Space may also select the Triggers through its own configuration.
    pub fn guards(&self, space: &Space) -> bool {
        self.is_attached_to(space) || self.triggers.values().any(|trigger| runs_trigger(space, trigger))
    }

    /// Whether a Space with the Filter attached lacks one of the Triggers. With a `WhereTrigger`, that may be
    /// intentional.
    pub fn is_missing_from(&self, space: &Space) -> bool {
        self.is_attached_to(space)
            && space.where_trigger.is_empty()
            && !self.triggers.values().all(|trigger| runs_trigger(space, trigger))
    }

    pub fn is_paused(&self) -> bool {
        !self.triggers.is_empty() && self.triggers.values().all(|trigger| trigger["Disabled"] == true)
    }

    pub fn fleet_where(&self) -> &str {
        let stored = self.triggers.values().find_map(|trigger| trigger["OtherUnitSelections"][FLEET]["Where"].as_str());
        stored.unwrap_or(ALL_UNITS_FILTER)
    }
}

pub(super) fn runs_trigger(space: &Space, trigger: &Value) -> bool {
    space.trigger_ids.iter().any(|id| trigger["TriggerID"] == *id)
}
