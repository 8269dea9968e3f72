//! Edits of fields, byte for byte. Each case is also run with CRLF, and without its last line break.

use cubfn_yaml::Change::{self, Append, Quote, Set, Unset};
use cubfn_yaml::{edit, edit_value};
use serde_json::json;

use crate::{RESOURCE_HEADER, build_field_edit};

#[track_caller]
fn assert_edit(before: &str, changes: &[(&str, Change)], after: &str) {
    let edits: Vec<_> = changes.iter().map(|(path, change)| build_field_edit(0, path, change.clone())).collect();
    let variants: [fn(&str) -> String; 3] =
        [str::to_owned, |text| text.replace('\n', "\r\n"), |text| text.trim_end().into()];
    for variant in variants {
        let build_document =
            |body: &str| variant(&if body.starts_with('{') { body.into() } else { format!("{RESOURCE_HEADER}{body}") });
        assert_eq!(edit(&build_document(before), &edits), Ok(build_document(after)));
    }
}

macro_rules! set {
    ($path:literal, $($value:tt)+) => {
        ($path, Set(json!($($value)+)))
    };
}

#[test]
fn set_preserves_quote_style_and_surrounding_text() {
    assert_edit("a:    old   # note\n\nb: 1\n", &[set!("a", "new")], "a:    new   # note\n\nb: 1\n");
    assert_edit("a: 'x'\nb: \"x\"\n", &[set!("a", "it's"), set!("b", "z")], "a: 'it''s'\nb: \"z\"\n");
    assert_edit("a: '1'\n", &[set!("a", 2)], "a: 2\n");
    assert_edit("a: { b: 1,  c: 2 } # note\n", &[set!("a.c", "x,y")], "a: { b: 1,  c: \"x,y\" } # note\n");
    assert_edit("a:   # note\nb:\n", &[set!("a", 1), set!("b", 2)], "a: 1   # note\nb: 2\n");
    assert_edit(
        "a: !!str 1\nb: &b x\nc:\n-\n",
        &[set!("a", 2), set!("b", "z"), set!("c.0", 1)],
        "a: 2\nb: &b z\nc:\n- 1\n",
    );
    assert_edit("a: {b, c: }\n", &[set!("a.b", 1), set!("a.c", 2)], "a: {b: 1, c: 2 }\n");
}

#[test]
fn quotes_ambiguous_strings() {
    for text in ["off", "1.35", "0012", "null", "", "1e3", "y", "12:30", "a: b", "a #b", "*", " x", "2027-01-02"] {
        assert_edit("a: x\n", &[("a", Set(text.into()))], &format!("a: \"{text}\"\n"));
    }
    assert_edit(
        "a: 1.30\nb: [off]\nc: x\n",
        &[("a", Quote), ("b.0", Quote), ("c", Quote)],
        "a: \"1.30\"\nb: [\"off\"]\nc: x\n",
    );
}

#[test]
fn setting_equal_value_is_noop() {
    let text = "a: 1.30\nb: yes\nc: {p: 0x3, q: [ 'x' ]}\n";
    assert_edit(text, &[set!("a", 1.3), set!("b", true), set!("c", {"q": ["x"], "p": 3.0}), ("d.e", Unset)], text);
    assert_edit(text, &[set!("a", 2), set!("a", 1.3)], text);
}

#[test]
fn new_keys_match_file_layout() {
    assert_edit(
        "a:\n    b:\n    - 1\n",
        &[set!("a.c.d.0", {"e": 1, "f": 2})],
        "a:\n    b:\n    - 1\n    c:\n        d:\n        - e: 1\n          f: 2\n",
    );
    assert_edit(
        "a:\n  b: 1 # b\n    # more on b\n\n# c\nc: 1\n",
        &[set!("a.z", 1)],
        "a:\n  b: 1 # b\n    # more on b\n  z: 1\n\n# c\nc: 1\n",
    );
    assert_edit("a: # note\nb: null\n", &[set!("a.c", 1), ("b", Append(json!(1)))], "a: # note\n  c: 1\nb:\n  - 1\n");
    assert_edit("a: { b: 1 }\nc: {}\n", &[set!("a.z", [1]), set!("c.d", 1)], "a: { b: 1, z: [1] }\nc: {d: 1}\n");
}

#[test]
fn list_edits_keep_comments_with_their_items() {
    let list = "a:\n- p # 1\n- p # 2\n- q # 3\n";
    assert_edit(list, &[("a.0", Unset)], "a:\n- p # 2\n- q # 3\n");
    assert_edit(list, &[("a.0", Unset), set!("a.1", "r"), ("a", Append(json!("s")))], "a:\n- p # 2\n- r # 3\n- s\n");
    assert_edit("a:\n- p # 1\n- q # 2\n", &[set!("a", ["o", "p", "r", "q"])], "a:\n- o\n- p # 1\n- r\n- q # 2\n");
    assert_edit("a: # note\n- p\nb: 1\n", &[("a.0", Unset)], "a: [] # note\nb: 1\n");
    assert_edit("a:\n- b: 1\n  c: 2\n  d: 3\n", &[("a.0.b", Unset), ("a.0.c", Unset)], "a:\n- d: 3\n");
    assert_edit("a:\n  # b\n  b: 1\n", &[("a.b", Unset), set!("a.c", 1)], "a:\n  # b\n  c: 1\n");
    assert_edit("a:\n  b: 1\nc:\n  d: 1\n", &[("a.b", Unset), ("c", Unset)], "a: {}\n");
}

#[test]
fn flow_collection_edits_update_commas() {
    assert_edit("a: [ p, q, r ]\n", &[("a.0", Unset), ("a.1", Unset)], "a: [ q ]\n");
    assert_edit(
        "a: [p, q]\n",
        &[("a.1", Unset), ("a", Append(json!("r"))), ("a", Append(json!("s")))],
        "a: [p, r, s]\n",
    );
    assert_edit("a: [\n  p, # 1\n  q # 2\n]\n", &[("a", Append(json!("r")))], "a: [\n  p, # 1\n  q, # 2\n  r\n]\n");
    assert_edit("a: [\n  p, # 1\n  q, # 2\n]\n", &[("a.1", Unset)], "a: [\n  p, # 1\n]\n");
}

#[test]
fn preserves_block_scalar_style() {
    assert_edit("a: | # note\n    old\n\nb: 1\n", &[set!("a", "p\n\nq\n")], "a: | # note\n    p\n\n    q\n\nb: 1\n");
    assert_edit("a: >-\n  old\n", &[set!("a", "new")], "a: >-\n  new\n");
    assert_edit("a: |\n  old\n", &[set!("b", "p\nq")], "a: |\n  old\nb: |-\n  p\n  q\n");
    assert_edit("a:\n  b: |+\n    old\n\nc: 1\n", &[set!("a.z", 1)], "a:\n  b: |+\n    old\n\n  z: 1\nc: 1\n");
    assert_edit("a: x\n    # note\nb: 1\n", &[set!("a", "p\nq")], "a: \"p\\nq\"\n    # note\nb: 1\n");
}

#[test]
fn preserves_json_format() {
    let head = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"A\"";
    assert_edit(&format!("{head},\n\t\"a\": 1\n}}\n"), &[("a", Unset)], &format!("{head}\n}}\n"));
    assert_edit(&format!("{head}\n}}\n"), &[set!("b.0", "x")], &format!("{head},\n\t\"b\": [\n\t\t\"x\"\n\t]\n}}\n"));
    let head = r#"{"apiVersion":"v1","kind":"A","a":"#;
    assert_edit(
        &format!("{head}null}}"),
        &[set!("a", "x"), set!("b", {"c": 1})],
        &format!(r#"{head}"x","b":{{"c":1}}}}"#),
    );
}

#[test]
fn editing_aliased_value_changes_only_target_path() {
    let merged = "a: &a\n  p: 1\n  q: 2\nb:\n  <<: *a\n";
    assert_edit(merged, &[set!("b.p", 3)], &format!("{merged}  p: 3\n"));
    assert_edit(merged, &[set!("a.p", 3)], "a: &a\n  p: 3\n  q: 2\nb:\n  <<: *a\n  p: 1\n");
    assert_edit(merged, &[set!("a.p", 3), set!("b.p", 3)], &merged.replace('1', "3"));
    assert_edit(merged, &[("b.p", Unset)], "a: &a\n  p: 1\n  q: 2\nb:\n  q: 2\n");
    assert_edit(merged, &[("a", Unset)], "b:\n  p: 1\n  q: 2\n");
    assert_edit("a: &a [p]\nb: *a # note\n", &[("b", Append(json!("q")))], "a: &a [p]\nb: [p, q] # note\n");
    assert_edit("a: &a '1'\nb: *a\nc: *a\n", &[set!("a", "2"), set!("c", "2")], "a: &a '2'\nb: '1'\nc: *a\n");
    assert_edit("a: &a 1.30\nb: *a\n", &[set!("a", 2)], "a: &a 2\nb: 1.30\n");
}

#[test]
fn expanded_merge_key_keeps_its_comment() {
    let (before, after) = ("a: &a {p: 1}\nb:\n", "a: &a {p: 1, q: 2}\nb:\n");
    for (old, new) in [
        ("  <<: *a # note\n  c: 3\n", "  # note\n  c: 3\n  p: 1\n"),
        ("  c: 3\n  <<: *a # note\n", "  c: 3\n  # note\n  p: 1\n"),
        ("  <<: *a # note\n", "  # note\n  p: 1\n"),
        ("  <<: # note\n  - *a # item\n  c: 3\n", "  # note\n  # item\n  c: 3\n  p: 1\n"),
    ] {
        assert_edit(&format!("{before}{old}"), &[set!("a.q", 2)], &format!("{after}{new}"));
    }
}

#[test]
fn moved_item_keeps_its_comment() {
    let list = "a:\n- p # 1\n- q # 2\n- r # 3\n";
    assert_edit(list, &[set!("a", ["q", "r", "p"])], "a:\n- q # 2\n- r # 3\n- p # 1\n");
    assert_edit(list, &[set!("a", ["r", "p", "q"])], "a:\n- r # 3\n- p # 1\n- q # 2\n");
}

#[test]
fn rewritten_collection_keeps_comments_of_remaining_members() {
    assert_edit("a:\n  # note\n  - p # p\nb: 1\n", &[("a.0", Unset)], "# note\na: []\nb: 1\n");
    assert_edit("a: [ # note\n  p\n]\n", &[("a.0", Unset)], "# note\na: []\n");
    assert_edit("a: &a\n  p: '# 1' # p\n", &[set!("a", [{"p": "# 1"}])], "# p\na:\n  - p: \"# 1\"\n");
    assert_edit("a: [ # note\n  {p: 1}\n]\n", &[set!("a", {"p": 1})], "# note\na: {p: 1}\n");
}

#[test]
fn wrapping_and_unwrapping_map_preserves_comments() {
    let map = "a: # a\n  p: 1 # p\n\n  # q\n  q:\n    r: '1' # r\n";
    let list = "a: # a\n  - p: 1 # p\n\n    # q\n    q:\n      - r: '1' # r\n";
    assert_edit(map, &[set!("a.q", [{"r": "1"}]), set!("a", [{"q": [{"r": "1"}], "p": 1}])], list);
    assert_edit(list, &[set!("a", {"q": {"r": "1"}, "p": 1})], map);
    assert_edit(
        "a: { p: 1 }\nb: [{ p: 1 }]\n",
        &[set!("a", [{"p": 1}]), set!("b", {"p": 1})],
        "a: [{ p: 1 }]\nb: { p: 1 }\n",
    );
}

#[test]
fn rejects_invalid_edit_with_cause() {
    for (path, change, line, cause) in [
        ("a.b", Set(json!(1)), 3, "neither a map nor a list"),
        ("l.2", Set(json!(1)), 4, "past the end"),
        ("l.x", Set(json!(1)), 4, "not an index"),
        ("a", Append(json!(1)), 3, "not a list"),
        ("l", Quote, 4, "only a scalar"),
        ("kind", Unset, 1, "without its apiVersion or kind"),
    ] {
        let error =
            edit(&format!("{RESOURCE_HEADER}a: hunter2\nl: [1]\n"), &[build_field_edit(0, path, change)]).unwrap_err();
        assert!(error.line == line && error.message.contains(cause) && !error.message.contains("hunter2"), "{error}");
    }
    assert!(edit(RESOURCE_HEADER, &[build_field_edit(1, "a", Unset)]).is_err());
}

#[test]
fn edit_value_accepts_non_resource_map() {
    assert_eq!(edit_value("a:\n- p # p\n", &[("a", Append(json!("q")))]).unwrap(), "a:\n- p # p\n- q\n");
}
