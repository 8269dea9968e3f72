//! One Kubernetes resource and its previous revision.

use crate::bindings::wit;
use crate::json::get_member;
use crate::{Json, Kind, Result, Unit, invalid};

pub struct Resource {
    /// Unique within a call, and the same for a resource and its previous revision.
    pub index: u32,
    pub unit: &'static Unit,
    /// Whether findings and edits may target it.
    pub under_test: bool,
    pub api_version: &'static str,
    /// Empty for the core group.
    pub group: &'static str,
    pub kind: &'static str,
    /// Empty if it has none.
    pub name: &'static str,
    pub namespace: Option<&'static str>,
    pub json: &'static Json,
    history: History,
    source_texts: Vec<(String, String)>,
}

enum History {
    Unchanged,
    Other(Previous),
}

/// A resource's state in the baseline.
#[derive(Clone, Copy)]
pub enum Previous {
    /// There is no baseline, or the function did not ask for it.
    Unknown,
    /// The resource is new.
    Absent,
    Present(&'static Resource),
}

impl Kind {
    pub fn matches(&self, resource: &Resource) -> bool {
        (self.kind == "*" || self.kind == resource.kind)
            && self
                .group
                .strip_prefix('*')
                .map_or(self.group == resource.group, |suffix| resource.group.ends_with(suffix))
    }
}

impl Resource {
    pub fn is(&self, kinds: &[Kind]) -> bool {
        kinds.iter().any(|kind| kind.matches(self))
    }

    pub fn label(&self, key: &str) -> Option<&'static str> {
        get_member(self.json.get("metadata").get("labels"), key).as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&'static str> {
        get_member(self.json.get("metadata").get("annotations"), key).as_str()
    }

    pub fn previous(&'static self) -> Previous {
        match self.history {
            History::Unchanged => Previous::Present(self),
            History::Other(previous) => previous,
        }
    }

    /// Whether it is known to equal its previous revision.
    pub fn is_unchanged(&self) -> bool {
        matches!(self.history, History::Unchanged)
    }

    pub(crate) fn source_text(&self, path: &str) -> Option<&str> {
        self.source_texts.iter().find(|(field_path, _)| field_path == path).map(|(_, text)| text.as_str())
    }

    pub(crate) fn from_wit(index: u32, unit: &'static Unit, resource: wit::Resource) -> Result<&'static Resource> {
        let parse = |document, history| Self::parse(index, unit, resource.under_test, document, history);
        match (resource.current, resource.previous) {
            (Some(current), wit::Previous::Unknown) => parse(current, History::Other(Previous::Unknown)),
            (Some(current), wit::Previous::Absent) => parse(current, History::Other(Previous::Absent)),
            (Some(current), wit::Previous::Unchanged) => parse(current, History::Unchanged),
            (Some(current), wit::Previous::Changed(previous)) => {
                parse(current, History::Other(Previous::Present(parse(previous, History::Unchanged)?)))
            }
            (None, wit::Previous::Changed(previous)) => parse(previous, History::Unchanged),
            (None, _) => Err(invalid("a removed resource has no previous revision")),
        }
    }

    fn parse(
        index: u32,
        unit: &'static Unit,
        under_test: bool,
        document: wit::Document,
        history: History,
    ) -> Result<&'static Resource> {
        let json: Json = serde_json::from_str(document.json.leak())
            .map_err(|error| invalid(format!("a resource in {} is not JSON: {error}", unit.slug)))?;
        let json: &'static Json = Box::leak(Box::new(json));
        let api_version = json.get("apiVersion").as_str().unwrap_or_default();
        let metadata = json.get("metadata");
        Ok(Box::leak(Box::new(Resource {
            index,
            unit,
            under_test,
            api_version,
            group: api_version.split_once('/').map_or("", |(group, _version)| group),
            kind: json.get("kind").as_str().unwrap_or_default(),
            name: metadata.get("name").as_str().unwrap_or_default(),
            namespace: metadata.get("namespace").as_str(),
            json,
            history,
            source_texts: document.spellings.unwrap_or_default(),
        })))
    }
}
