//! A Space stores which Triggers it runs and which Units they read. New ones are selected only after a refresh.

use std::collections::HashSet;

use cubfn_model::RunError;
use serde_json::{Value, json};

use crate::entities::{Space, as_str_or_empty};
use crate::query::{IDS_PER_REQUEST, format_in};
use crate::{Client, Error};

impl Client {
    /// Returns an error, keyed by slug, for each Space that was not refreshed.
    pub fn refresh_spaces(&self, spaces: &[&Space]) -> Vec<RunError> {
        let mut problems = Vec::new();
        for batch in spaces.chunks(IDS_PER_REQUEST) {
            let items = self.refresh_batch(batch).unwrap_or_default();
            let succeeded = items.iter().filter(|item| item["Error"].is_null());
            let refreshed: HashSet<_> = succeeded.map(|item| as_str_or_empty(&item["Space"]["SpaceID"])).collect();
            // A failed item of a 207 response may omit its Space, so retry each individually to get its error.
            for space in batch.iter().filter(|space| !refreshed.contains(space.id.as_str())) {
                let request = self.patch(&format!("/space/{}", space.id)).query("refresh_triggers", "true");
                if let Err(error) = request.json(&json!({})).send() {
                    let message = format!("its Triggers were not refreshed; run `cubfn guardrails refresh`: {error}");
                    problems.push(RunError::in_file(&space.slug, message));
                }
            }
        }
        problems
    }

    fn refresh_batch(&self, spaces: &[&Space]) -> Result<Vec<Value>, Error> {
        let filter = format_in("SpaceID", spaces.iter().map(|space| &space.id))?;
        self.patch("/space")
            .query("where", &filter)
            .query("refresh_triggers", "true")
            .json(&json!({}))
            .fetch_all_pages()
    }
}
