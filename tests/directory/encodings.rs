//! Encodings, line endings and trailing whitespace do not affect results, and are preserved on write.

use cubfn_testkit::TempFleet;

use crate::directory::{build_cluster, build_node_group};

type Encoder = fn(&str) -> Vec<u8>;

fn encode_utf_16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(to_bytes).collect()
}

const ENCODERS: [Encoder; 7] = [
    |text| text.into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| format!("\u{feff}{text}").into(),
    |text| encode_utf_16(text, u16::to_le_bytes),
    |text| encode_utf_16(text, u16::to_be_bytes),
    |text| text.replace('\n', " \t\n").into(),
    |text| text.trim_end().into(),
];

#[test]
fn every_encoding_is_read_and_preserved() {
    let web = build_node_group("web", "prod").replace("1.36", "1.35");
    for encode in ENCODERS {
        let fleet = TempFleet::new();
        fleet.write("prod/space.yaml", encode("labels:\n  Environment: prod\n"));
        fleet.write("prod/cluster.yaml", encode(&build_cluster("prod", "1.36")));
        fleet.write("prod/web.yaml", encode(&web));
        fleet.commit();
        let findings = fleet.run("findings --environment prod").findings();
        assert_eq!(
            findings.iter().map(|finding| (&*finding.check, finding.line)).collect::<Vec<_>>(),
            [("node-skew", 10)]
        );
        fleet.run("do set-field labels.team shop --unit web --commit").assert_exit_code(0);
        assert_eq!(fleet.read_files()["prod/web.yaml"], encode(&web.replace("team: web", "team: shop")));
    }
}

#[test]
fn unreadable_file_error_states_the_cause() {
    let web = build_node_group("web", "prod");
    let cases: [(Vec<u8>, &str); 4] = [
        (web.replace("\n  name", "\n\tname").into(), "web.yaml:4: a tab is used for indentation"),
        (web.replace("\n  name", "\n\u{a0}\u{a0}name").into(), "web.yaml:4: a no-break or invisible space"),
        (web.chars().map(|character| character as u8).collect(), "web.yaml:17: not valid UTF-8"),
        (encode_utf_16(&web.replace('é', "e"), u16::to_le_bytes).split_off(2), "UTF-16 without a byte-order mark"),
    ];
    for (bytes, expected_error) in cases {
        let fleet = TempFleet::new();
        fleet.write("web.yaml", bytes);
        fleet.run("findings -o table").assert_exit_code(2).assert_output_contains(expected_error);
    }
}

#[test]
fn failure_caused_by_unreadable_file_names_that_file() {
    let cases = [
        ("prod/space.yaml", "findings --environment prod"),
        ("prod/cluster.yaml", "get prod"),
        ("prod/cluster.yaml", "upgrade cluster prod --to 1.37"),
        ("prod/cluster.yaml", "create nodegroup prod batch"),
        ("prod/web.yaml", "scale nodegroup prod/web --nodes-max 9"),
    ];
    for (invalid_file, command) in cases {
        let fleet = TempFleet::new();
        fleet.write("prod/space.yaml", "labels:\n  Environment: prod\n");
        fleet.write("prod/cluster.yaml", build_cluster("prod", "1.36"));
        fleet.write("prod/web.yaml", build_node_group("web", "prod"));
        fleet.write(invalid_file, fleet.read(invalid_file).replacen("\n  ", "\n\t", 1));
        fleet
            .run(command)
            .assert_exit_code(2)
            .assert_output_contains(invalid_file)
            .assert_output_contains("a tab is used for indentation");
    }
}

#[test]
fn byte_order_marks_in_concatenated_files_are_ignored() {
    let concatenated =
        format!("\u{feff}{}---\n\u{feff}{}", build_cluster("prod", "1.36"), build_node_group("web", "prod"));
    let fleet = TempFleet::with_files(&[("all.yaml", &concatenated)]);
    assert_eq!(
        crate::directory::parse_inventory(fleet.run(crate::directory::INVENTORY)),
        ["fleet all prod", "fleet all web"]
    );
}
