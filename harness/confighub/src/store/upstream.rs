//! Clones and their upstream Units.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cubfn_model::{Fleet, Revision, RunError};
use serde_json::{Value, json};

use super::write::{CONFLICT_MESSAGE, write_data};
use crate::entities::{Unit, UnitEnvelope, as_str_or_empty};
use crate::query::{format_equals, join_with_and};
use crate::{Client, UnitSelection};

/// A Unit of a variant, and the Unit of its base that it was cloned from.
pub(super) struct ClonePair {
    pub clone: Unit,
    pub upstream: Unit,
}

pub(super) fn list_clone_pairs(client: &Client, fleet: &Fleet, variant: usize) -> Result<Vec<ClonePair>> {
    let variant = &fleet.spaces[variant];
    let base = fleet.spaces.iter().find(|space| Some(&space.slug) == variant.upstream.as_ref());
    let base = base.with_context(|| format!("the Space {} has no upstream", variant.slug))?;
    let list_units_in = |id| client.list_units(UnitSelection { space_id: Some(id), ..UnitSelection::default() });
    let upstreams: HashMap<_, _> = list_units_in(&base.id)?.into_iter().map(|unit| (unit.id.clone(), unit)).collect();
    let mut pairs = Vec::new();
    for clone in list_units_in(&variant.id)? {
        let Some(upstream) = clone.upstream_unit_id.as_ref().and_then(|id| upstreams.get(id)) else { continue };
        // Units are paired by slug, so this clone would appear deleted and silently miss its base's changes.
        ensure!(
            clone.slug == upstream.slug,
            "{}/{} is a clone of {}/{} under another slug; promote this Space with `cub`",
            variant.slug,
            clone.slug,
            base.slug,
            upstream.slug
        );
        pairs.push(ClonePair { upstream: upstream.clone(), clone });
    }
    Ok(pairs)
}

pub(super) fn read_last_merged(
    client: &Client,
    fleet: &Fleet,
    variant: usize,
) -> Result<BTreeMap<String, Arc<Revision>>> {
    let pairs = list_clone_pairs(client, fleet, variant)?;
    let merged = pairs.iter().filter(|pair| pair.clone.upstream_revision_num > 0);
    let mut data =
        client.fetch_revision_data_batch(merged.map(|pair| (&pair.upstream, pair.clone.upstream_revision_num)))?;
    let parse_revision = |ClonePair { upstream, clone }| {
        let revision_name = format!("{} at revision {}", upstream.slug, clone.upstream_revision_num);
        let revision = Revision::parse(data.remove(&upstream.id).unwrap_or_default());
        Ok((upstream.slug, revision.map_err(|error| RunError::from_yaml_error(revision_name, error))?))
    };
    pairs.into_iter().map(parse_revision).collect()
}

impl ClonePair {
    pub fn is_behind(&self) -> bool {
        self.clone.upstream_revision_num < self.upstream.head_revision_num
    }

    /// Writes `merged`, the graded merge result, to the clone and records the merge.
    ///
    /// ConfigHub's own upgrade tracks which values came from upstream, so it is used when it produces the same
    /// resources. Otherwise it would store data that was never checked.
    pub fn promote(&self, client: &Client, merged: &Revision, description: &str) -> Result<()> {
        let upgrade = client.patch(&self.clone.path()).query("upgrade", "true");
        let preview = upgrade.clone().query("dry_run", "true").query("include", "ConfigData").json(&json!({}));
        let preview: Value = preview.send_with_retries()?.json()?;
        let proposed = cubfn_yaml::read(as_str_or_empty(&preview["ConfigData"])).unwrap_or_default();
        if preview["ConfigData"].is_string() && parse_documents(&proposed) == parse_documents(&merged.resources) {
            let body = json!({ "Version": self.clone.version, "LastChangeDescription": description });
            match upgrade.json(&body).send() {
                Ok(response) => {
                    let merged_up_to = response.json::<UnitEnvelope>()?.unit.upstream_revision_num;
                    let message = "its base changed concurrently, and that change was merged too; run `cubfn plan`";
                    ensure!(merged_up_to <= self.upstream.head_revision_num, message);
                    return Ok(());
                }
                // A completed Trigger also changes `Version`. `If-Match` below distinguishes that from an edit.
                Err(error) if error.status() == Some(409) => {}
                Err(error) => return Err(error.into()),
            }
        }
        if crate::compute_data_hash(&merged.text) == self.clone.data_hash {
            ensure!(
                client.fetch_unit(&self.clone.space_id, &self.clone.id)?.data_hash == self.clone.data_hash,
                CONFLICT_MESSAGE
            );
        } else {
            write_data(client, &self.clone, &merged.text, description)?;
        }
        self.record_merge(client).context("it has its base's changes, but the merge was not recorded")
    }

    fn record_merge(&self, client: &Client) -> Result<()> {
        let path = format!("/space/{}/link", self.clone.space_id);
        let filter =
            join_with_and([format_equals("FromUnitID", &self.clone.id)?, format_equals("UpdateType", "UpgradeUnit")?]);
        let link = client.list_entities(&path, "Link", &filter)?.pop().context("it has no UpgradeUnit Link")?;
        let body = json!({ "UpstreamLastMergedRevisionNum": self.upstream.head_revision_num });
        client.patch(&format!("{path}/{}", as_str_or_empty(&link["LinkID"]))).json(&body).send_with_retries()?;
        Ok(())
    }
}

/// Parses `resources` for a comparison that ignores formatting and key order.
fn parse_documents(resources: &[cubfn_yaml::Resource]) -> Vec<Option<Value>> {
    resources.iter().map(|resource| serde_json::from_str(&resource.json).ok()).collect()
}
