//! Client for ConfigHub's Channel API.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use cubfn_commands::channel::COMMAND;
use cubfn_confighub::query::format_equals;
use cubfn_confighub::{Client, Error};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::id::is_valid_id;

/// Added to the long-poll timeout to give the HTTP request timeout.
const POLL_GRACE: Duration = Duration::from_secs(15);

pub struct Channel {
    client: Client,
    id: String,
    path: String,
}

#[derive(Clone, Deserialize)]
pub struct Lease {
    #[serde(rename = "ClaimToken")]
    token: String,
    #[serde(rename = "TTLSeconds", default)]
    pub ttl_seconds: u64,
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

impl Channel {
    /// Searches all Spaces, because an identity with only the Claim permission cannot view the Channel's Space.
    pub fn find(client: Client, name: &str) -> Result<Self> {
        let (space, slug) = name.rsplit_once('/').map_or((None, name), |(space, slug)| (Some(space), slug));
        let filter = format_equals(if is_uuid(slug) { "ChannelID" } else { "Slug" }, slug)?;
        let mut matches: Vec<Value> =
            client.get("/channel").query("where", &filter).query("include", "SpaceID").fetch_all_pages()?;
        let is_single_match_without_space = matches!(&matches[..], [only] if only["Space"].is_null());
        if let Some(space) = space.filter(|_| !is_single_match_without_space) {
            matches.retain(|entry| entry["Channel"]["SpaceID"] == space || entry["Space"]["Slug"] == space);
        }
        let channel = match &matches[..] {
            [only] => &only["Channel"],
            [] => bail!("no Channel {name} is visible to this identity; it must exist and grant it Claim"),
            _ => bail!("{} Channels are named {name}; give SPACE/SLUG or the Channel's ID", matches.len()),
        };
        let get_id = |key: &str| {
            channel[key].as_str().filter(|id| is_valid_id(id)).with_context(|| format!("{name} has no {key}"))
        };
        let (space_id, id) = (get_id("SpaceID")?, get_id("ChannelID")?);
        Ok(Self { path: format!("/space/{space_id}/channel/{id}"), id: id.to_owned(), client })
    }

    pub fn claim(&self) -> Result<Lease, Error> {
        self.client.post(&format!("{}/lease", self.path)).send()?.json()
    }

    pub fn release(&self, lease: &Lease) -> Result<(), Error> {
        self.client.delete(&format!("{}/lease", self.path)).query("claim_token", &lease.token).send().map(drop)
    }

    /// Stores `commands` on the Channel unless they are already stored. If the Channel declares other commands, stores
    /// nothing and returns their names.
    pub fn declare(&self, commands: &Value) -> Result<Vec<String>, Error> {
        let matches = self
            .client
            .get("/channel")
            .query("where", &format_equals("ChannelID", &self.id)?)
            .fetch_all_pages::<Value>()?;
        let Some(Value::Object(mut channel)) =
            matches.into_iter().next().and_then(|mut entry| Some(entry.get_mut("Channel")?.take()))
        else {
            return Err(Error::InvalidRequest("the Channel is no longer visible".into()));
        };
        let stored = channel.get("Commands").unwrap_or(&Value::Null);
        let names = stored.as_object().into_iter().flat_map(|commands| commands.keys());
        let unhandled: Vec<_> = names.filter(|name| *name != COMMAND).cloned().collect();
        // The server may add keys to a stored command.
        let mut expected_entries = commands[COMMAND].as_object().into_iter().flatten();
        if unhandled.is_empty() && !expected_entries.all(|(key, value)| stored[COMMAND][key] == *value) {
            // PUT, because a merge patch would keep functions that are no longer served.
            channel.insert("Commands".into(), commands.clone());
            self.client.put(&self.path).json(&channel).send()?;
            tracing::info!("declared the functions");
        }
        Ok(unhandled)
    }

    /// Long-polls for up to `max_runs` runs. If `max_runs` is 0, only renews the lease.
    pub fn poll(&self, lease: &Lease, max_runs: usize, poll_timeout: Duration) -> Result<Vec<Value>, Error> {
        let mut body = json!({"ClaimToken": lease.token, "TimeoutSeconds": poll_timeout.as_secs()});
        if max_runs > 0 {
            body["MaxRuns"] = max_runs.into();
        }
        let response =
            self.client.post(&format!("{}/poll", self.path)).json(&body).timeout(poll_timeout + POLL_GRACE).send()?;
        if response.status == 204 { Ok(Vec::new()) } else { Ok(response.json::<Option<_>>()?.unwrap_or_default()) }
    }

    /// Posts the result of a run. Returns the run's new status if the response includes it.
    pub fn report_result(&self, run_id: &str, result: &impl Serialize) -> Result<Option<String>, Error> {
        #[derive(Deserialize)]
        struct RunStatusResponse {
            #[serde(rename = "Status")]
            status: String,
        }
        let response = self.client.post(&format!("{}/command_run/{run_id}/result", self.path)).json(result).send()?;
        Ok(response.json::<RunStatusResponse>().ok().map(|run| run.status))
    }
}
