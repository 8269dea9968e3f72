//! Finds the Kubernetes resources in a text.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::Json;
use crate::tree::{Kind, NodeId, Style, Tree};
use crate::{MAX_SPELLING_BYTES, MAX_UNIT_BYTES};

/// A map with an `apiVersion` and a `kind`, or with a `spec` and one of the two. The missing one is then empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    /// Empty if the resource has no name.
    pub name: String,
    pub namespace: Option<String>,
    /// Compact, with keys in file order.
    pub json: String,
    /// The path and source text of each number and boolean whose source text differs from its JSON form, such as
    /// `1.30`.
    pub spellings: Vec<(String, String)>,
    /// The 1-based line on which the resource starts.
    pub line: usize,
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, and strips the mark.
pub fn decode(bytes: impl AsRef<[u8]>) -> Result<String> {
    let bytes = bytes.as_ref();
    if bytes.len() > MAX_UNIT_BYTES {
        return Err(Error::too_large());
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(Error::at_offset(&text, offset, format!("not valid {}; save the file as UTF-8", encoding.name())));
    }
    Ok(text.into_owned())
}

/// Parses every resource, in order. A `List` is flattened to its items; other documents are skipped.
pub fn read(text: &str) -> Result<Vec<Resource>> {
    read_with_metadata_filter(text, &|_, _| false)
}

/// Like [`read`], but a resource whose `apiVersion` and kind satisfy `is_metadata_only` is only validated, and its JSON
/// is left empty.
pub fn read_with_metadata_filter(text: &str, is_metadata_only: &dyn Fn(&str, &str) -> bool) -> Result<Vec<Resource>> {
    let mut resources = Vec::with_capacity(1);
    let mut path_budget = MAX_SPELLING_BYTES;
    Tree::for_each_document(text, |tree| {
        for id in tree.find_resources()? {
            let [api_version, kind] =
                ["apiVersion", "kind"].map(|key| tree.get_scalar_text(id, key).unwrap_or_default());
            let json = if is_metadata_only(api_version, kind) {
                Json::validate_only(path_budget, tree, id)
            } else {
                Json::with_path_budget(path_budget, tree, id)
            }?;
            path_budget = json.path_budget;
            resources.push(build_resource(tree, id, json)?);
        }
        Ok(())
    })?;
    Ok(resources)
}

/// Parses a single document of any type; null if there is none.
pub fn read_value(text: &str) -> Result<Value> {
    let tree = Tree::parse(text)?;
    tree.get_single_root()?.map_or(Ok(Value::Null), |root| tree.to_value(root))
}

/// Parses every non-empty document, of any type.
pub fn read_values(text: &str) -> Result<Vec<Value>> {
    let tree = Tree::parse(text)?;
    tree.roots().map(|root| tree.to_value(root)).collect()
}

fn build_resource(tree: &Tree, id: NodeId, Json { text: json, spellings, .. }: Json) -> Result<Resource> {
    let metadata = |key| tree.get_scalar_text(tree.get(id, "metadata")?, key).map(str::to_owned);
    // A type name with a lookalike character would match no function, and so pass unchecked.
    let type_name = |key| match tree.get_scalar_text(id, key).unwrap_or_default() {
        name if name.is_ascii() && name.trim_ascii() == name => Ok(name.to_owned()),
        _ => {
            let message = format!("{key} has leading or trailing whitespace, or a character that is not ASCII");
            Err(tree.error_at(tree.get(id, key).unwrap_or(id), message))
        }
    };
    Ok(Resource {
        api_version: type_name("apiVersion")?,
        kind: type_name("kind")?,
        name: metadata("name").unwrap_or_default(),
        namespace: metadata("namespace"),
        json,
        spellings,
        line: tree[id].line as usize,
    })
}

/// How Kubernetes classifies a document or a `List` item.
pub(crate) enum Role {
    Resource,
    /// A `List`, with the node of its items.
    List(NodeId),
    Other,
}

impl Tree<'_> {
    fn roots(&self) -> impl Iterator<Item = NodeId> {
        self.documents.iter().map(|document| document.root).filter(|&root| self[root].style != Style::Omitted)
    }

    pub(crate) fn get_single_root(&self) -> Result<Option<NodeId>> {
        match self.roots().nth(1) {
            Some(second) => Err(self.error_at(second, "a second document, where only one is expected")),
            None => Ok(self.roots().next()),
        }
    }

    /// The text of the scalar under `key`, unless it is empty or null.
    fn get_scalar_text(&self, map: NodeId, key: &str) -> Option<&str> {
        let value = Some(self.resolve_alias(self.get(map, key)?)).filter(|&value| self[value].is_scalar())?;
        Some(self.text(value)).filter(|text| !text.is_empty() && self.parse_literal(value) != Ok(Some(Value::Null)))
    }

    pub(crate) fn classify_node(&self, id: NodeId) -> Role {
        let (api_version, kind) = (self.get_scalar_text(id, "apiVersion"), self.get_scalar_text(id, "kind"));
        let items = kind.filter(|kind| kind.ends_with("List")).and_then(|_| self.get(id, "items"));
        let has_spec = || self.get(id, "spec").is_some_and(|spec| self[self.resolve_alias(spec)].kind == Kind::Map);
        match (items, api_version, kind) {
            (Some(items), ..) if self[self.resolve_alias(items)].kind == Kind::List => Role::List(items),
            (_, _, Some("List")) | (_, None, None) => Role::Other,
            (_, Some(_), Some(_)) => Role::Resource,
            _ if has_spec() => Role::Resource,
            _ => Role::Other,
        }
    }

    /// The node of each resource, in order.
    pub(crate) fn find_resources(&self) -> Result<Vec<NodeId>> {
        let mut resources = Vec::new();
        self.documents.iter().try_for_each(|document| self.collect_resources(document.root, &mut resources))?;
        Ok(resources)
    }

    pub(crate) fn collect_resources(&self, id: NodeId, resources: &mut Vec<NodeId>) -> Result<()> {
        let role = self.classify_node(id);
        if !matches!(role, Role::Resource) && self.get(id, "kind").is_some() {
            // A second `kind` or `items` key would otherwise hide resources.
            self.resolve_entries(self.resolve_alias(id))?;
        }
        match role {
            Role::Resource => resources.push(id),
            Role::List(items) => {
                self.children(self.resolve_alias(items))
                    .try_for_each(|item| self.collect_resources(item, resources))?;
            }
            Role::Other => {}
        }
        Ok(())
    }
}
