//! Extracts one resource from a text as a standalone document.

use super::writer::{Slot, Writer};
use super::{documents, missing_resource_error, verify_resources};
use crate::emit::to_yaml;
use crate::error::Result;
use crate::lines::Lines;
use crate::tree::{Kind, NodeId, Style, Tree};

/// Returns one resource as a standalone document with its comments. `resource` is an index into the result of
/// [`crate::read`].
pub fn extract(text: &str, resource: usize) -> Result<String> {
    let tree = Tree::parse(text)?;
    let id = *tree.find_resources()?.get(resource).ok_or_else(|| missing_resource_error(resource))?;
    let value = tree.to_value(id)?;
    let source = match tree.documents.iter().position(|document| document.root == id) {
        Some(index) => {
            let range = documents::find_range(&tree, index);
            Some(text[documents::skip_marker(text, range.start)..range.end].to_owned())
        }
        None => extract_list_item(&tree, id)?,
    };
    let terminated =
        source.map(|source| if source.ends_with('\n') { source } else { source + text.detect_line_break(0) });
    // A flow-style item, or a document that depends on its directives, is re-serialized.
    Ok(terminated
        .filter(|source| verify_resources(source, &[value.to_string()]).is_ok())
        .unwrap_or_else(|| to_yaml(&value)))
}

/// Returns a block-style `List` item dedented to column 0, with aliases to other items expanded.
fn extract_list_item(tree: &Tree, id: NodeId) -> Result<Option<String>> {
    let (text, node) = (&*tree.source, &tree[id]);
    if node.kind != Kind::Map || node.style != Style::Block {
        return Ok(None);
    }
    let mut writer = Writer::new(tree);
    writer.start_resource(id);
    writer.anchors.extend(
        tree.subtree(id)
            .map(|inner| tree.resolve_alias(inner))
            .filter(|&target| target < id)
            .map(|target| (target, None)),
    );
    writer.reconcile(id, Slot::ROOT, &tree.to_value(id)?, false)?;

    // The first key may share its line with the dash, which then counts as indentation.
    let first_key = tree[id + 1].outer_start();
    let (start, column) = (text.line_start(first_key), text.column(first_key));
    let body = writer.finish(start..text.line_end(node.end()))?;
    let dedent =
        |line: &str| line[line.bytes().take(column).take_while(|byte| b" -".contains(byte)).count()..].to_owned();
    let preceding_lines = text[..start].split_inclusive('\n').rev().map(str::trim_ascii_start);
    let mut lines: Vec<_> = preceding_lines.take_while(|line| line.starts_with('#')).map(str::to_owned).collect();
    lines.reverse();
    lines.extend(body.split_inclusive('\n').map(dedent));
    Ok(Some(lines.concat()))
}
