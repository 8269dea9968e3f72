//! Removing, adding and extracting whole resources.

use cubfn_yaml::{Change, Edit, edit, extract};

use crate::build_field_edit;

const A: &str = "# a\napiVersion: v1\nkind: A\n";
const B: &str = "# b\napiVersion: v1\nkind: B\n";
const LIST: &str = "kind: List\nitems:\n  - apiVersion: v1\n    kind: A\n    labels: &labels\n      team: web\n  # second\n  - apiVersion: v1\n    kind: B # b\n    labels: *labels\n";

fn remove_resources(text: &str, resources: &[usize]) -> String {
    edit(text, &resources.iter().map(|&resource| Edit::Remove { resource }).collect::<Vec<_>>()).unwrap()
}

fn add_documents(text: &str, yaml: &str) -> String {
    edit(text, &[Edit::Add { yaml: yaml.into() }]).unwrap()
}

#[test]
fn removing_document_removes_its_marker_and_comments() {
    assert_eq!(remove_resources(&format!("{A}---\n{B}"), &[0]), B);
    assert_eq!(remove_resources(&format!("{A}---\n{B}"), &[1]), A);
    assert_eq!(remove_resources(&format!("{A}---\n{B}"), &[1, 0]), "");
    assert_eq!(remove_resources(&format!("---\n{A}--- # next\n{B}"), &[0]), format!("--- # next\n{B}"));
    assert_eq!(remove_resources(&format!("# Licence\n\n{A}---\n{B}"), &[0]), format!("# Licence\n\n{B}"));
    assert_eq!(remove_resources(&format!("other: 1\n---\n{A}---\n{B}"), &[0]), format!("other: 1\n---\n{B}"));
}

#[test]
fn resource_indexes_refer_to_original_text() {
    let edits = [Edit::Remove { resource: 0 }, build_field_edit(1, "kind", Change::Set("C".into()))];
    assert_eq!(edit(&format!("{A}---\n{B}"), &edits).unwrap(), B.replace('B', "C"));
}

#[test]
fn removing_list_item_expands_aliases_to_its_anchors() {
    let rest = "kind: List\nitems:\n  # second\n  - apiVersion: v1\n    kind: B # b\n    labels:\n      team: web\n";
    assert_eq!(remove_resources(LIST, &[0]), rest);
    assert_eq!(remove_resources(LIST, &[0, 1]), "kind: List\nitems: []\n");
}

#[test]
fn added_document_matches_file_format() {
    assert_eq!(add_documents("", B), B);
    assert_eq!(add_documents(A.trim_end(), &format!("---\n{B}")), format!("{A}---\n{B}"));
    assert_eq!(add_documents(&format!("{A}---\n"), B), format!("{A}---\n{B}"));
    assert_eq!(add_documents(&A.replace('\n', "\r\n"), B), format!("{A}---\n{B}").replace('\n', "\r\n"));
    let (a, b) = (r#"{"apiVersion":"v1","kind":"A"}"#, r#"{"apiVersion":"v1","kind":"B"}"#);
    assert_eq!(add_documents(a, B), format!("{a}\n{b}\n"));
    assert_eq!(
        add_documents(&format!(r#"{{"kind":"List","items":[{a}]}}"#), B),
        format!(r#"{{"kind":"List","items":[{a},{b}]}}"#)
    );
}

#[test]
fn extract_returns_standalone_document_with_comments() {
    let text = format!("{A}---\n{}", B.trim_end());
    assert_eq!([0, 1].map(|resource| extract(&text, resource).unwrap()), [A, B]);
    assert_eq!(extract(LIST, 1).unwrap(), "# second\napiVersion: v1\nkind: B # b\nlabels:\n  team: web\n");
    assert_eq!(extract("{kind: List, items: [{apiVersion: v1, kind: A}]}", 0).unwrap(), "apiVersion: v1\nkind: A\n");
}
