use cubfn_yaml::{Change, MAX_DEPTH, MAX_DOCUMENTS, MAX_NODES, MAX_UNIT_BYTES, Positions, decode, edit, read};

use crate::{RESOURCE_HEADER, build_field_edit, parse_resources};

#[track_caller]
fn assert_exceeds_limit(text: &str, cause: &str) {
    let message = read(text).unwrap_err().message;
    assert!(message.contains("limit") && message.contains(cause), "{message}");
}

#[test]
fn rejects_oversized_unit() {
    let text = "#".repeat(MAX_UNIT_BYTES + 1);
    assert_exceeds_limit(&text, "64 MiB");
    assert!(decode(text).unwrap_err().message.contains("64 MiB"));
}

#[test]
fn rejects_too_many_nodes_documents_or_path_bytes() {
    assert_exceeds_limit(&format!("a: [{}]", "1,".repeat(MAX_NODES)), "keys and values");
    assert_exceeds_limit(&"---\na: 1\n".repeat(MAX_DOCUMENTS + 1), "documents");
    let long_keys = format!("{{{}: ", "k".repeat(900)).repeat(90);
    assert_exceeds_limit(
        &format!("{RESOURCE_HEADER}a: {long_keys}[{}]{}", "1.0,".repeat(1000), "}".repeat(90)),
        "paths",
    );
}

#[test]
fn rejects_excessive_nesting() {
    let nested = |depth: usize, inside: &str| format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(parse_resources(&format!("{RESOURCE_HEADER}a: {}", nested(MAX_DEPTH - 1, ""))).len(), 1);
    assert_exceeds_limit(&format!("{RESOURCE_HEADER}a: {}", nested(MAX_DEPTH, "")), "nest");
    assert_exceeds_limit(&"[".repeat(1_000_000), "nest");
    assert_exceeds_limit(&"{\"a\":".repeat(1_000_000), "nest");
    assert_exceeds_limit(&"- ".repeat(1_000_000), "nest");
    assert_exceeds_limit(&format!("a: &a {}\nb: {}", nested(60, ""), nested(60, "*a")), "nest");
    let path = vec!["a"; 100_000].join(".");
    assert!(
        edit(RESOURCE_HEADER, &[build_field_edit(0, &path, Change::Set(1.into()))])
            .unwrap_err()
            .message
            .contains("limit")
    );
}

#[test]
fn rejects_excessive_alias_expansion() {
    let build_alias_bomb = |levels: usize, wrap: fn(String) -> String| {
        let level = |index: usize| {
            format!("a{index}: &a{index} {}\n", wrap(format!("[{}]", vec![format!("*a{}", index - 1); 10].join(","))))
        };
        format!("{RESOURCE_HEADER}a0: &a0 {{}}\n{}", (1..=levels).map(level).collect::<String>())
    };
    assert_eq!(parse_resources(&build_alias_bomb(3, |list| list))[0]["a3"][9][9].as_array().unwrap().len(), 10);
    assert_exceeds_limit(&build_alias_bomb(30, |list| list), "aliases");
    assert_exceeds_limit(&build_alias_bomb(30, |list| format!("{{<<: {list}}}")), "aliases");
}

/// At this size, a quadratic algorithm would time out.
#[test]
fn handles_thousands_of_edits_and_lookups_in_one_document() {
    const COUNT: usize = 8000;
    let text = format!("kind: List\nitems:\n{}", "- {apiVersion: v1, kind: A, size: 1}\n".repeat(COUNT));
    let edits: Vec<_> = (0..COUNT).map(|index| build_field_edit(index, "size", Change::Set(2.into()))).collect();
    assert!(edit(&text, &edits).unwrap() == text.replace("size: 1", "size: 2"));

    let text = RESOURCE_HEADER.to_owned() + &(0..COUNT).map(|key| format!("k{key}: 1.10\n")).collect::<String>();
    let edits: Vec<_> = (0..COUNT).map(|key| build_field_edit(0, &format!("k{key}"), Change::Quote)).collect();
    assert!(edit(&text, &edits).unwrap() == text.replace("1.10", "\"1.10\""));
    let positions = Positions::new(&text).unwrap();
    assert!((0..COUNT).all(|key| positions.locate(0, &format!("k{key}")).line == key + 3));
}
