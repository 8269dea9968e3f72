//! One resource during a kustomize build.

use std::borrow::Cow;
use std::sync::Arc;

use cubfn_model::{Resource, Revision};
use serde_json::Value;

#[derive(Clone)]
pub(crate) struct Item<'t> {
    pub path: &'t str,
    pub revision: &'t Arc<Revision>,
    /// The index in `revision.resources`.
    pub index: usize,
    /// Whether it is in scope or produces resources that are.
    pub is_relevant: bool,
    /// The outermost kustomization that includes it from outside its own directory.
    pub overlay: Option<&'t str>,
    /// The names that it had before a prefix or a suffix was added. A patch may use any of them.
    pub previous_names: Vec<String>,
    /// `None` until it is transformed.
    value: Option<Arc<Value>>,
}

impl<'t> Item<'t> {
    pub fn new(path: &'t str, revision: &'t Arc<Revision>, index: usize, is_relevant: bool) -> Self {
        Self { path, revision, index, is_relevant, overlay: None, previous_names: Vec::new(), value: None }
    }

    pub fn source(&self) -> &'t Resource {
        &self.revision.resources[self.index]
    }

    pub fn value(&self) -> Cow<'_, Value> {
        self.value.as_deref().map_or_else(|| Cow::Owned(parse_json(self.source())), Cow::Borrowed)
    }

    pub fn value_mut(&mut self) -> &mut Value {
        let source = self.source();
        Arc::make_mut(self.value.get_or_insert_with(|| Arc::new(parse_json(source))))
    }

    pub fn is_transformed(&self) -> bool {
        self.value.is_some()
    }

    pub fn name(&self) -> &str {
        self.value
            .as_ref()
            .map_or(Some(&*self.source().name), |value| value["metadata"]["name"].as_str())
            .unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.value.as_ref().map_or(self.source().namespace.as_deref(), |value| value["metadata"]["namespace"].as_str())
    }

    /// Returns the resource as deployed, or `None` if it equals its source.
    pub fn render(&self) -> Option<Resource> {
        let (source, value) = (self.source(), self.value.as_deref()?);
        let original = parse_json(source);
        if *value == original {
            return None;
        }
        let is_retained =
            |(path, _): &&(String, String)| cubfn_yaml::lookup(value, path) == cubfn_yaml::lookup(&original, path);
        let read_string = |key: &str| value[key].as_str().unwrap_or_default().to_owned();
        Some(Resource {
            api_version: read_string("apiVersion"),
            kind: read_string("kind"),
            name: self.name().into(),
            namespace: self.namespace().map(String::from),
            json: value.to_string(),
            spellings: source.spellings.iter().filter(is_retained).cloned().collect(),
            line: source.line,
        })
    }
}

fn parse_json(resource: &Resource) -> Value {
    serde_json::from_str(&resource.json).unwrap_or_default()
}
