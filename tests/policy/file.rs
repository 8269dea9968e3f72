use crate::policy::create_fleet;

#[test]
fn invalid_policy_is_rejected_with_the_cause() {
    let invalid_policies = [
        ("version: 1\nfunctons: {}\n", "unknown field `functons`"),
        ("version: 1\nfunctons: {}\n", "line 2"),
        ("functions:\n  exposure:\n    levle: off\n", "unknown field `levle`"),
        ("functions: {exposure: strict}", "unknown variant `strict`"),
        ("functions: {exposur: off}", "did you mean exposure?"),
        ("functions:\n  exposure: off\n  exposure: mandatory\n", "duplicate"),
        ("functions: {disruption: {arguments: {treshold: rolling}}}", "did you mean threshold?"),
        ("functions: {disruption: {arguments: {threshold: big}}}", "must be one of"),
        ("overrides: [{spaceLabels: {a: b}, functions: {nonesuch: off}}]", "nonesuch"),
        ("rules: [{name: exposure, expression: 'true'}]", "another rule or function is named exposure"),
        ("exceptions: [{check: logging, kind: Cluster, name: dev}]", "missing field `reason`"),
        ("components: [{}]", "either a `path` or a `reference`"),
        ("version: 2", "unsupported version 2"),
        ("functions:\n\texposure: off\n", "cubfn.yaml"),
    ];
    let fleet = create_fleet();
    for (policy, expected_error) in invalid_policies {
        fleet.write("cubfn.yaml", policy);
        fleet
            .run("findings")
            .assert_exit_code(2)
            .assert_output_contains("cubfn.yaml")
            .assert_output_contains(expected_error);
    }
}

#[test]
fn encoding_and_whitespace_do_not_affect_the_policy() {
    let policy = "# Политика\nfunctions:\n  private-endpoint: off\n";
    let crlf = policy.replace('\n', "\r\n");
    let utf16 = [0xff, 0xfe].into_iter().chain(crlf.encode_utf16().flat_map(u16::to_le_bytes));
    let encodings = [
        policy.into(),
        crlf.clone().into_bytes(),
        format!("\u{feff}---\n{policy}").into_bytes(),
        policy.replace('\n', "  \n\n").into_bytes(),
        policy.replace(": off", ":\t'off'").into_bytes(),
        format!("{policy}rules:\nexclude:\n").into_bytes(),
        utf16.collect(),
    ];
    let fleet = create_fleet();
    for bytes in encodings {
        fleet.write("cubfn.yaml", &bytes);
        fleet.run("findings --only private-endpoint").assert_exit_code(0);
    }
    fleet.write("cubfn.yaml", "# Nothing yet.\n");
    fleet.run("findings --only private-endpoint").assert_exit_code(1);
}

#[test]
fn excluded_paths_are_not_read() {
    let fleet = create_fleet();
    fleet.write("dev/vendor/broken.yaml", "apiVersion: karpenter.sh/v1\nkind: NodePool\nkind: NodeClaim\n");
    fleet
        .run("findings --only automode-invariant")
        .assert_exit_code(2)
        .assert_output_contains("dev/vendor/broken.yaml:3");
    for pattern in ["vendor/", "dev/vendor", "'**/broken.yaml'"] {
        fleet.write("cubfn.yaml", format!("exclude: [{pattern}]"));
        fleet.run("findings --only automode-invariant").assert_exit_code(0);
    }
}
