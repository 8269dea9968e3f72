use cubfn_yaml::{decode, escape_key, lookup, read, read_value, to_yaml};
use serde_json::json;

use crate::{RESOURCE_HEADER, parse_resources};

#[test]
fn resolves_scalars_as_yaml_1_1() {
    let cases = json!({
        "yes": true, "Off": false, "y": true, "N": false, "tRue": "tRue", "~": null, "": null, "Null": null,
        "0012": 10, "0o17": 15, "0x1F": 31, "0b11": 3, "0089": 89, "1_000": 1000, "-7": -7, "+7": 7,
        "1.30": 1.3, "3.0": 3, "1e3": 1000, ".5": 0.5, "1.": 1, "1e999": "1e999", "-inf": "-inf", "0x": "0x",
        "18446744073709551615": 18446744073709551615_u64, "1.2.3": "1.2.3", "12:30": "12:30", "10.0.0.0/16": "10.0.0.0/16",
        "2027-01-02": "2027-01-02", "2027-01-02T03:04:05Z": "2027-01-02T03:04:05Z", "'1.30'": "1.30", "\"off\"": "off",
        "!!str 1.30": "1.30", "!!int '3'": 3, "!Ref yes": "yes", "!!binary aGk=": "hi", "|\n  a\n  b": "a\nb\n",
        ">-\n  a\n  b": "a b", "\"\\t\\u00e9\"": "\té",
    });
    for (source_text, expected) in cases.as_object().unwrap() {
        assert_eq!(
            parse_resources(&format!("{RESOURCE_HEADER}a: {source_text}\n"))[0]["a"],
            *expected,
            "{source_text}"
        );
    }
}

#[test]
fn converts_keys_to_strings() {
    assert_eq!(
        read_value("{on: a, 0x10: b, 1.50: c, 'no': d}"),
        Ok(json!({"true": "a", "16": "b", "1.5": "c", "no": "d"}))
    );
}

#[test]
fn resource_records_names_line_and_scalar_source_text() {
    let text = format!(
        "# top\n\n{RESOURCE_HEADER}metadata: {{namespace: ns, name: 007}}\nspec:\n  a.b: [1.30, 2, off, true]\n"
    );
    let [resource] = &read(&text).unwrap()[..] else { panic!("one resource") };
    assert_eq!((&*resource.api_version, &*resource.kind, &*resource.name), ("v1", "Thing", "007"));
    assert_eq!((resource.namespace.as_deref(), resource.line), (Some("ns"), 3));
    assert!(resource.json.ends_with(r#""metadata":{"namespace":"ns","name":7},"spec":{"a.b":[1.3,2,false,true]}}"#));
    let spellings: Vec<_> = resource.spellings.iter().map(|(path, text)| format!("{path}={text}")).collect();
    assert_eq!(spellings, ["metadata.name=007", "spec.a~1b.0=1.30", "spec.a~1b.2=off"]);
}

#[test]
fn all_multi_resource_formats_parse_identically() {
    let (a, b) = (r#"{"apiVersion":"v1","kind":"A"}"#, r#"{"apiVersion":"v1","kind":"B"}"#);
    for text in [
        "apiVersion: v1\nkind: A\n---\napiVersion: v1\nkind: B".into(),
        "\u{feff}---\r\napiVersion: v1\r\nkind: A\r\n--- # next\r\napiVersion: v1  \r\nkind: B\t\r\n---\r\n".into(),
        "---\n---\nother: 1\n---\n- x\n---\napiVersion: v1\nkind: A\n...\n---\nkind: C\n---\napiVersion: v1\nkind: B\n"
            .into(),
        "apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: A}\n- 3\n- <<: *a\n  kind: B\n".into(),
        format!("kind: ThingList\nitems: [{a}, {{kind: List, items: [{b}]}}]"),
        "\u{feff}apiVersion: v1\nkind: A\n---\n\u{feff}apiVersion: v1\nkind: B\n".into(),
        "\u{feff}---\napiVersion: v1\nkind: A\n\u{feff}---\napiVersion: v1\nkind: B\n".into(),
        format!("{a}{b}"),
        format!("{a}\n\n{b}\n"),
        format!("{a}\n---\n{b}\n"),
        format!("{{\n\t\"kind\":\t\"List\",\n\t\"items\": [\n\t\t{a},\n\t\t{b}\n\t]\n}}\n"),
    ] {
        let actual: Vec<_> = read(&text).unwrap().into_iter().map(|resource| resource.json).collect();
        assert_eq!(actual, [a, b], "{text}");
    }
}

#[test]
fn own_keys_and_earlier_merge_sources_take_precedence() {
    let value =
        read_value("a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc:\n  s: 3\n  <<: [*a, *b]\n  p: 3\n  '<<': 4").unwrap();
    assert_eq!(value["c"], json!({"p": 3, "q": 1, "r": 2, "s": 3, "<<": 4}));
}

#[test]
fn errors_report_line_and_cause_without_values() {
    let many_keys: String = (0..40).map(|key| format!("k{key}: 1\n")).collect();
    for (body, line, cause) in [
        ("a: hunter2\nb: 1\na: hunter2\n", 5, "duplicate key \"a\", first set on line 3"),
        (&*format!("{many_keys}k30: 2\n"), 43, "duplicate key \"k30\""),
        ("a:\n  b:\u{a0}1\n  c: hunter2\n", 5, "no-break"),
        ("a:\n  b:\u{a0}1\n\n  c: hunter2\n", 6, "no-break"),
        ("a:\n  b:\u{a0}1\n  # Why.\n  c: hunter2\n", 6, "no-break"),
        ("```\n", 3, "Markdown"),
        ("---\napiVersion: v1\nkind: 'Cluster '\n", 5, "kind has leading or trailing whitespace"),
        ("---\napiVersion: ｖ1\nkind: Cluster\n", 4, "not ASCII"),
        (RESOURCE_HEADER, 3, "is a `---` missing"),
        ("%{ for hunter2 in list }\n", 3, "template"),
        ("a:\n\tb: hunter2\n", 4, "a tab"),
        ("a: \"hunter2\n", 3, "quote"),
        ("a: @hunter2\n", 3, "cannot start with"),
        ("a: *hunter2\n", 3, "unknown anchor"),
        ("a: &a [*a]\n", 3, "inside the value"),
        ("a: {{ hunter2 }}\n", 3, "template"),
        ("a: .inf\n", 3, "infinity"),
        ("~: hunter2\n", 3, "null"),
        ("<<: hunter2\n", 3, "takes a map"),
        ("a: &a {b: 1}\nc:\n  b: 2\n  <<: *a\n", 6, "kubectl takes the merged value"),
        ("<<<<<<< ours\na: 1\n=======\na: 2\n>>>>>>> theirs\n", 3, "merge conflict"),
        ("a: 1\0\n", 3, "NUL"),
        ("a:\n\u{a0}\u{a0}b: hunter2\n", 4, "no-break"),
    ] {
        let error = read(&format!("{RESOURCE_HEADER}{body}")).expect_err(body);
        assert!(error.message.contains(cause) && !error.message.contains("hunter2"), "{body}: {error}");
        assert_eq!(error.line, line, "{body}: {error}");
    }
}

#[test]
fn error_in_later_json_object_reports_absolute_line() {
    let object = "{\"apiVersion\": \"v1\",\n\"kind\": \"A\"";
    assert_eq!(read(&format!("{object}}}\n{object},\n\"kind\": 1}}")).unwrap_err().line, 5);
    assert_eq!(read(&format!("{object}}}\n{object} 1}}")).unwrap_err().line, 4);
}

#[test]
fn rejects_duplicate_kind_when_first_is_null() {
    assert!(read("apiVersion: v1\nkind:\nkind: A\n").unwrap_err().message.contains("duplicate"));
}

#[test]
fn decodes_utf_8_and_utf_16_with_bom() {
    let code_units = || "\u{feff}a: é\n".encode_utf16();
    for bytes in [
        "a: é\n".into(),
        "\u{feff}a: é\n".into(),
        code_units().flat_map(u16::to_le_bytes).collect(),
        code_units().flat_map(u16::to_be_bytes).collect::<Vec<_>>(),
    ] {
        assert_eq!(decode(bytes).unwrap(), "a: é\n");
    }
    assert_eq!(
        decode(b"a: 1\nb: \xe9\n").unwrap_err().to_string(),
        "line 2, column 4: not valid UTF-8; save the file as UTF-8"
    );
}

#[test]
fn read_value_requires_single_document() {
    assert_eq!(read_value("# nothing\n"), Ok(json!(null)));
    assert_eq!(read_value("---\n[1]\n---\n"), Ok(json!([1])));
    assert_eq!(read_value("a: 1\n---\nb: 2\n").unwrap_err().line, 3);
}

#[test]
fn to_yaml_emits_block_style_with_safe_quoting() {
    let value =
        json!({"b": {"on": "1.30", "l": [{"x": 1, "z": []}, ["no"], "2027-01-02", "a:b"]}, "a": "two\nlines\n"});
    let expected = "b:\n  \"on\": \"1.30\"\n  l:\n    - x: 1\n      z: []\n    - - \"no\"\n    - \"2027-01-02\"\n    - a:b\na: |\n  two\n  lines\n";
    assert_eq!(to_yaml(&value), expected);
}

#[test]
fn paths_escape_dots_and_tildes() {
    let value = json!({"a.b~1": [{"0": true}]});
    assert_eq!(lookup(&value, &format!("{}.0.0", escape_key("a.b~1"))), Some(&json!(true)));
    assert_eq!((lookup(&value, ""), lookup(&value, "a.b")), (Some(&value), None));
}
