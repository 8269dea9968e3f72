use cubfn_yaml::Positions;

#[test]
fn locates_key_or_nearest_ancestor() {
    let text = "other: 1\n---\nkind: List\nitems:\n- apiVersion: v1\n  kind: A\n  base: &base {é: 1, size: '2'} # note\n  spec:\n    <<: *base\n    list:\n    - one\n    - key: value\n      next: |\n        text\n    empty:\n";
    let positions = Positions::new(text).unwrap();
    for (path, line, column, expected_text) in [
        ("", 5, 3, "apiVersion: v1"),
        ("absent.deeper", 5, 3, "apiVersion: v1"),
        ("base.size", 7, 22, "size: '2'"),
        ("spec", 8, 3, "spec"),
        ("spec.absent", 8, 3, "spec"),
        ("spec.size", 7, 22, "size: '2'"),
        ("spec.list.0", 11, 7, "one"),
        ("spec.list.1", 12, 7, "key: value"),
        ("spec.list.1.next", 13, 7, "next"),
        ("spec.list.7", 10, 5, "list"),
        ("spec.empty", 15, 5, "empty:"),
    ] {
        let location = positions.locate(0, path);
        assert_eq!((location.line, location.column, &text[location.span]), (line, column, expected_text), "{path}");
    }
}

#[test]
fn locates_concatenated_json_objects_relative_to_whole_text() {
    let object = r#"{"apiVersion": "v1", "kind": "A"}"#;
    let text = format!("{object}\n{object} {object}");
    let location = Positions::new(&text).unwrap().locate(2, "kind");
    assert_eq!((location.line, location.column, &text[location.span]), (2, 56, r#""kind": "A""#));
}
