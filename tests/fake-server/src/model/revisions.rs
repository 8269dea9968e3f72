//! A Unit's data: its revisions, releases, clones and upgrades.

use std::sync::OnceLock;

use cubfn_model::filter::Filter;
use cubfn_yaml::Resource;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Kind, State, as_text, merge};
use crate::message::{ApiResult, reject};

pub struct Revision {
    pub id: String,
    pub data: String,
    pub description: String,
    documents: OnceLock<Vec<(String, Resource)>>,
}

pub fn hash_data(data: &str) -> String {
    hex::encode(Sha256::digest(data))
}

impl Revision {
    /// Returns the text of each document whose resource matches `filter`.
    pub fn filter_documents<'r>(&'r self, filter: &'r Filter) -> impl Iterator<Item = &'r str> {
        let documents = self.documents.get_or_init(|| {
            let mut texts = vec![String::new()];
            for line in self.data.lines() {
                match texts.last_mut() {
                    Some(text) if !line.starts_with("---") => text.extend([line, "\n"]),
                    _ => texts.push(String::new()),
                }
            }
            let read = |text: String| cubfn_yaml::read(&text).ok()?.pop().map(|resource| (text, resource));
            texts.into_iter().filter_map(read).collect()
        });
        documents.iter().filter(|(_, resource)| filter.matches_resource(resource)).map(|(text, _)| text.as_str())
    }

    /// The empty filter matches even a Unit without resources.
    pub fn matches_filter(&self, filter: &Filter) -> bool {
        filter.fields().next().is_none() || self.filter_documents(filter).next().is_some()
    }
}

impl State {
    pub fn revisions(&self, unit_id: &str) -> &[Revision] {
        &self.revisions[unit_id]
    }

    pub fn head(&self, unit_id: &str) -> &Revision {
        self.revisions(unit_id).last().expect("a Unit is made with a revision")
    }

    /// Returns the revision with the 1-based `number`. `None` if `number` is not a valid revision number.
    pub fn find_revision(&self, unit_id: &str, number: &Value) -> Option<&Revision> {
        self.revisions(unit_id).get(usize::try_from(number.as_u64()?).ok()?.checked_sub(1)?)
    }

    /// Writing identical data creates no revision.
    pub fn write_data(&mut self, unit_id: &str, data: &str, description: &str) {
        let (id, documents) = (self.new_id(), OnceLock::new());
        let revisions = self.revisions.entry(unit_id.to_owned()).or_default();
        if revisions.last().is_some_and(|head| head.data == data) {
            return;
        }
        revisions.push(Revision { id, data: data.to_owned(), description: description.to_owned(), documents });
        let number = revisions.len();
        let unit = self.edit(Kind::Unit, unit_id);
        unit["HeadRevisionNum"] = json!(number);
        unit["DataHash"] = json!(hash_data(data));
        unit["LastChangeDescription"] = json!(description);
        self.evaluate(unit_id);
        self.evaluate_dependents(unit_id);
    }

    /// Fails if any Unit in the Space has a gate.
    pub fn release(&mut self, space_id: &str) -> ApiResult<()> {
        let unit_ids = self.list_ids(Kind::Unit, space_id);
        for id in &unit_ids {
            let unit = self.get(Kind::Unit, id)?;
            if let Some(gate) = unit["ValidationErrors"].as_object().and_then(|gates| gates.keys().next()) {
                return reject(422, format!("{} has the gate {gate}", as_text(&unit["Slug"])));
            }
        }
        for id in &unit_ids {
            let unit = self.edit(Kind::Unit, id);
            unit["LastReleasedRevisionNum"] = unit["HeadRevisionNum"].clone();
        }
        Ok(())
    }

    pub fn init_clone(&mut self, unit_id: &str, upstream_id: &str) -> ApiResult<()> {
        let (unit, upstream) = (self.get(Kind::Unit, unit_id)?.clone(), self.get(Kind::Unit, upstream_id)?);
        let link = json!({
            "Slug": format!("upgrade-{}", as_text(&unit["Slug"])),
            "FromUnitID": unit_id,
            "ToUnitID": upstream_id,
            "UpdateType": "UpgradeUnit",
            "UpstreamLastMergedRevisionNum": upstream["HeadRevisionNum"],
        });
        let link_id = self.create(Kind::Link, as_text(&unit["SpaceID"]), &link)?;
        self.sync_upstream_fields(&link_id)?;
        let data = self.head(upstream_id).data.clone();
        self.write_data(unit_id, &data, as_text(&unit["LastChangeDescription"]));
        Ok(())
    }

    /// A Unit's upstream fields mirror its `UpgradeUnit` Link.
    pub(super) fn sync_upstream_fields(&mut self, link_id: &str) -> ApiResult<()> {
        let link = self.get(Kind::Link, link_id)?.clone();
        let upstream_space_id = self.get(Kind::Unit, as_text(&link["ToUnitID"]))?["SpaceID"].clone();
        let unit = self.edit(Kind::Unit, as_text(&link["FromUnitID"]));
        unit["UpstreamUnitID"] = link["ToUnitID"].clone();
        unit["UpstreamSpaceID"] = upstream_space_id;
        unit["UpstreamRevisionNum"] = link["UpstreamLastMergedRevisionNum"].clone();
        Ok(())
    }

    /// Returns a clone's data with its upstream's later changes merged in.
    pub fn merge_upstream(&self, unit_id: &str) -> ApiResult<String> {
        let unit = self.get(Kind::Unit, unit_id)?;
        let Some(upstream_id) = unit["UpstreamUnitID"].as_str() else { return reject(400, "the Unit has no upstream") };
        let base = self.find_revision(upstream_id, &unit["UpstreamRevisionNum"]).map_or("", |revision| &revision.data);
        Ok(merge::merge_three_way(base, &self.head(upstream_id).data, &self.head(unit_id).data))
    }

    pub fn upgrade(&mut self, unit_id: &str, description: &str) -> ApiResult<()> {
        let data = self.merge_upstream(unit_id)?;
        self.write_data(unit_id, &data, description);
        let link = self.list(Kind::Link).find(|link| link["FromUnitID"] == unit_id).cloned().unwrap_or_default();
        let head = self.revisions(as_text(&link["ToUnitID"])).len();
        self.patch(Kind::Link, as_text(&link["LinkID"]), &json!({ "UpstreamLastMergedRevisionNum": head }))
    }
}
