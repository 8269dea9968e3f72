//! Reads Spaces, Units and their data in pages or batches.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use crate::entities::{KUBERNETES_YAML, Space, SpaceEnvelope, Unit, UnitEnvelope};
use crate::query::{IDS_PER_REQUEST, format_equals, format_in, join_with_and};
use crate::{Client, Error};

const UNIT_FIELDS: &str = "UnitID,SpaceID,Slug,Labels,Version,DataHash,HeadRevisionNum,LastReleasedRevisionNum,\
                           UpstreamUnitID,UpstreamRevisionNum,ValidationErrors,ValidationWarnings";

/// Which Kubernetes Units to read. The default is all that the caller may view.
#[derive(Clone, Copy, Default)]
pub struct UnitSelection<'a> {
    pub space_id: Option<&'a str>,
    /// A `where` expression over Units.
    pub filter: &'a str,
    /// An expression over resources, such as `kind IN ('VPC')`. A matching Unit is returned in full.
    pub where_data: &'a str,
}

#[derive(Clone, Debug)]
pub struct UnitWithData {
    pub unit: Unit,
    pub data: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DataItem {
    #[serde(rename = "UnitID")]
    unit_id: String,
    #[serde(default)]
    data: String,
    #[serde(default)]
    data_hash: String,
}

impl UnitSelection<'_> {
    fn build_request<'c>(&self, client: &'c Client, path: &str) -> Result<crate::Request<'c>, Error> {
        let space = self.space_id.map(|id| format_equals("SpaceID", id)).transpose()?.unwrap_or_default();
        let filter = join_with_and([format_equals("ToolchainType", KUBERNETES_YAML)?, space, self.filter.to_owned()]);
        Ok(client.get(path).query("where", &filter).query("where_data", self.where_data))
    }
}

impl Client {
    /// The Spaces that match a `where` expression, which may be empty.
    pub fn list_spaces(&self, filter: &str) -> Result<Vec<Space>, Error> {
        let spaces = self.get("/space").query("where", filter).fetch_all_pages::<SpaceEnvelope>()?;
        Ok(spaces.into_iter().map(|envelope| envelope.space).collect())
    }

    /// Fails with 403 or 404 if the caller may not view the Space, whereas a list would be empty.
    pub fn fetch_space(&self, space_id: &str) -> Result<Space, Error> {
        Ok(self.get(&format!("/space/{space_id}")).send()?.json::<SpaceEnvelope>()?.space)
    }

    pub fn fetch_unit(&self, space_id: &str, unit_id: &str) -> Result<Unit, Error> {
        Ok(self.get(&format!("/space/{space_id}/unit/{unit_id}")).send()?.json::<UnitEnvelope>()?.unit)
    }

    /// Units that the caller may not view are omitted without an error.
    pub fn list_units(&self, selection: UnitSelection) -> Result<Vec<Unit>, Error> {
        let units =
            selection.build_request(self, "/unit")?.query("select", UNIT_FIELDS).fetch_all_pages::<UnitEnvelope>()?;
        Ok(units.into_iter().map(|envelope| envelope.unit).collect())
    }

    pub(crate) fn fetch_units_by_id(&self, ids: &[&str]) -> Result<HashMap<String, Unit>, Error> {
        let mut units = HashMap::new();
        for batch in ids.chunks(IDS_PER_REQUEST) {
            let selection = UnitSelection { filter: &format_in("UnitID", batch)?, ..UnitSelection::default() };
            units.extend(self.list_units(selection)?.into_iter().map(|unit| (unit.id.clone(), unit)));
        }
        Ok(units)
    }

    /// The entities of one kind, such as `Trigger`, with every field as ConfigHub sent it.
    pub fn list_entities(&self, path: &str, kind: &str, filter: &str) -> Result<Vec<Value>, Error> {
        let envelopes = self.get(path).query("where", filter).fetch_all_pages::<Value>()?;
        Ok(envelopes.into_iter().filter_map(|mut envelope| envelope.get_mut(kind).map(Value::take)).collect())
    }

    /// Each Unit's `data_hash` is that of the data returned, even if the Unit is edited during the read.
    pub fn list_units_with_data(&self, selection: UnitSelection) -> Result<Vec<UnitWithData>, Error> {
        let (units, data) = std::thread::scope(|scope| {
            let data = scope.spawn(|| selection.build_request(self, "/unit_data")?.fetch_all_pages::<DataItem>());
            (self.list_units(selection), data.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let units = units?;
        let mut data: HashMap<_, _> = data?.into_iter().map(|item| (item.unit_id.clone(), item)).collect();
        let paired = units.into_iter().map(|unit| match data.remove(&unit.id) {
            Some(item) if item.data_hash == unit.data_hash => Ok(UnitWithData { unit, data: item.data }),
            _ => self.refetch_unit(&unit),
        });
        paired.collect()
    }

    fn refetch_unit(&self, unit: &Unit) -> Result<UnitWithData, Error> {
        let mut unit = self.fetch_unit(&unit.space_id, &unit.id)?;
        let response = self.get(&format!("{}/data", unit.path())).send()?;
        if let Some(tag) = response.header("ETag") {
            tag.trim_start_matches("W/").trim_matches('"').clone_into(&mut unit.data_hash);
        }
        Ok(UnitWithData { unit, data: response.text()?.to_owned() })
    }

    /// The data of a Unit's last released revision, or `None` if it was never released.
    pub fn fetch_released_data(&self, space_id: &str, unit_id: &str) -> Result<Option<String>, Error> {
        let unit = self.fetch_unit(space_id, unit_id)?;
        match unit.last_released_revision_num {
            0 => Ok(None),
            number => self.fetch_revision_data(&unit, number).map(Some),
        }
    }

    fn fetch_revision_data(&self, unit: &Unit, number: u64) -> Result<String, Error> {
        let path = format!("{}/revision", unit.path());
        let revisions = self.list_entities(&path, "Revision", &format!("RevisionNum = {number}"))?;
        let id = revisions.first().and_then(|revision| revision["RevisionID"].as_str());
        let id = id.ok_or_else(|| Error::Malformed {
            request: format!("GET /api{path}"),
            cause: format!("revision {number} is missing"),
        })?;
        Ok(self.get(&format!("{path}/{id}/data")).send()?.text()?.to_owned())
    }

    /// The data of one numbered revision of each Unit, by Unit ID.
    pub(crate) fn fetch_revision_data_batch<'u>(
        &self,
        requested: impl IntoIterator<Item = (&'u Unit, u64)>,
    ) -> Result<HashMap<String, String>, Error> {
        let mut by_number = BTreeMap::<u64, Vec<&Unit>>::new();
        for (unit, number) in requested {
            by_number.entry(number).or_default().push(unit);
        }
        let mut data = HashMap::new();
        for (number, units) in by_number {
            for batch in units.chunks(IDS_PER_REQUEST) {
                let ids = format_in("UnitID", batch.iter().map(|unit| &unit.id))?;
                let request = self.get("/revision_data").query("where", &format!("RevisionNum = {number} AND {ids}"));
                data.extend(request.fetch_all_pages::<DataItem>()?.into_iter().map(|item| (item.unit_id, item.data)));
                // A list omits what the caller may not view; fetching the revision individually returns the error.
                for unit in batch {
                    if !data.contains_key(&unit.id) {
                        data.insert(unit.id.clone(), self.fetch_revision_data(unit, number)?);
                    }
                }
            }
        }
        Ok(data)
    }
}
