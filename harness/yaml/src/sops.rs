//! Finds the content that a SOPS message authentication code (MAC) covers.

use crate::json::Json;
use crate::tree::{NodeId, Tree};

/// The JSON of each document that a SOPS MAC covers; empty if `text` has no SOPS metadata.
///
/// One MAC covers every value of every document in a file, encrypted or not. The items of a `List` come from separate
/// files, so there it covers only the items that have metadata.
pub fn find_sops_documents(text: &str) -> Vec<String> {
    let Some(tree) = text.contains("sops").then(|| Tree::parse(text).ok()).flatten() else { return Vec::new() };
    let has_metadata = |&id: &NodeId| tree.get(id, "sops").is_some_and(|sops| tree.get(sops, "mac").is_some());
    let mut covered: Vec<_> = tree.documents.iter().map(|document| document.root).collect();
    if !covered.iter().any(has_metadata) {
        covered = tree.find_resources().unwrap_or_default().into_iter().filter(has_metadata).collect();
    }
    let documents = covered.into_iter().filter_map(|id| Json::from_node(&tree, id).ok());
    documents.map(|json| json.text).filter(|json| json != "null").collect()
}
