//! No output shows Secret data, and no copy widens its file's permissions.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use cubfn_testkit::{RunOutput, TempFleet};

use crate::directory::upstream::{CONFIG_MAP, CREATE_VARIANT, create_base, create_variant};
use crate::directory::{build_cluster, build_node_group};

const FORMATS: [&str; 3] = ["table", "json", "markdown"];
const REDACTED_LINE: &str = "(a line of a Secret)";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hunter2}\n";
const WRAPPER: &str = "apiVersion: example.com/v1\nkind: Wrapper\nmetadata: {name: wrapper}\nspec:\n";
const NESTED_SECRETS: [&str; 7] = [
    "  manifest: {apiVersion: v1, kind: Secret, data: {password: hunter2}}\n",
    "  manifests:\n  - data:\n      password: hunter2\n    kind: Secret\n",
    "  template: |\n    kind: Secret\n    data:\n      password: hunter2\n",
    "  applied: '{\"kind\":\"Secret\",\"data\":{\"password\":\"hunter2\"}}'\n",
    "  templates: [{name: a, stringData: {password: hunter2}}]\n",
    "  patches:\n  - target: {kind: Secret}\n    patch: '[{op: add, path: /data/a, value: hunter2}]'\n",
    "  list: {kind: SecretList, items: [{data: {password: hunter2}}]}\n",
];

#[track_caller]
fn assert_redacted(run: RunOutput) {
    assert!(!run.stdout.contains("hunter") && !run.stderr.contains("hunter"), "{}\n{}", run.stdout, run.stderr);
}

fn get_mode(fleet: &TempFleet, path: &str) -> u32 {
    fleet.path(path).metadata().unwrap().permissions().mode() & 0o777
}

fn set_mode(fleet: &TempFleet, path: &str, mode: u32) {
    fs::set_permissions(fleet.path(path), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_diff_of_a_kustomization_redacts_generators_and_patches() {
    for tail in [
        "secretGenerator:\n- name: db\n  literals: [password=hunter2]\n",
        "secretGenerator:\n- literals:\n  - password=hunter2\n  name: db\n",
        "patches:\n- patch: |\n    data: {password: hunter2}\n    kind: Secret\n    metadata: {name: db}\n",
        "patches:\n- patch: '[{op: add, path: /data/a, value: hunter2}]'\n  target: {name: db}\n",
    ] {
        let fleet = TempFleet::with_files(&[("prod/cluster.yaml", &build_cluster("prod", "1.36"))]);
        fleet.write("prod/web.yaml", build_node_group("web", "prod"));
        fleet.write("prod/kustomization.yaml", format!("resources:\n- cluster.yaml\n- web.yaml\n{tail}"));
        for format in FORMATS {
            let run = fleet.run(&format!("replace-nodegroup prod/web --instance-types m7i.large -o {format}"));
            assert_redacted(run.assert_output_contains("+- web-v2.yaml").assert_output_contains(REDACTED_LINE));
        }
    }
}

#[test]
fn a_diff_redacts_nested_secrets_and_shows_other_lines() {
    let fleet = create_variant(&[]);
    let aliased = "  password: &password hunter2\n  manifest: {kind: Secret, data: {password: *password}}\n";
    for spec in NESTED_SECRETS.into_iter().chain([aliased]) {
        fleet.write("base/wrapper.yaml", format!("{WRAPPER}{spec}  source: {{kind: Secret, name: login}}\n"));
        for format in FORMATS {
            assert_redacted(
                fleet
                    .run(&format!("promote -o {format}"))
                    .assert_output_contains(REDACTED_LINE)
                    .assert_output_contains("+  source: {kind"),
            );
        }
    }
}

#[test]
fn a_conflict_redacts_nested_secrets() {
    for spec in NESTED_SECRETS {
        let fleet = create_variant(&[("base/wrapper.yaml", &format!("{WRAPPER}{spec}"))]);
        fleet.replace("base/wrapper.yaml", "hunter2", "hunter3");
        fleet.replace("v/wrapper.yaml", "hunter2", "hunter4");
        for format in FORMATS {
            assert_redacted(
                fleet.run(&format!("promote -o {format}")).assert_exit_code(1).assert_output_contains("(hidden)"),
            );
        }
    }
}

#[test]
fn line_shared_with_a_secret_is_redacted() {
    let node_group = r#"{"apiVersion":"eks.aws.upbound.io/v1beta2","kind":"NodeGroup","metadata":{"name":"g"},"spec":{"forProvider":{"region":"us-east-1","capacityType":"x"}}}"#;
    let secret =
        "{\"apiVersion\":\"v1\",\"kind\":\"Secret\",\"metadata\":{\"name\":\"s\"},\n\"data\":{\"p\":\"hunter2\"}}";
    for text in
        [format!("{{\"kind\":\"List\",\"items\":[{secret},{node_group}]}}\n"), format!("{secret}{node_group}\n")]
    {
        let fleet = TempFleet::with_files(&[("list.json", &text)]);
        assert_redacted(
            fleet.run("fleet-edit --kind NodeGroup --path tags.a --value b").assert_output_contains(REDACTED_LINE),
        );
        assert_redacted(fleet.run("findings -o source").assert_exit_code(1).assert_output_contains("capacityType"));
    }
}

#[test]
fn a_value_stays_redacted_after_its_alias_is_expanded() {
    let node_group = "{apiVersion: eks.aws.upbound.io/v1beta2, kind: NodeGroup, metadata: {name: g}, spec: {forProvider:\n    \
        {region: us-east-1, tags: &tags {password: hunter2}}}}";
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: *tags}";
    let fleet = TempFleet::with_files(&[("list.yaml", &format!("kind: List\nitems:\n- {node_group}\n- {secret}\n"))]);
    assert_redacted(
        fleet.run("fleet-edit --kind NodeGroup --path tags.a --value b").assert_output_contains(REDACTED_LINE),
    );
}

#[test]
fn a_yaml_error_quotes_no_key_of_a_secret() {
    for (data, message) in [
        ("data:\n  hunter2: a\n  hunter2: b\n", "duplicate key"),
        ("data:\n  hunter2: a\n  <<: {hunter2: b}\n", "this merge key sets"),
    ] {
        let text = format!(
            "{}---\napiVersion: v1\nmetadata: {{name: s}}\n{data}kind: Secret\n",
            build_node_group("web", "prod")
        );
        assert_redacted(
            TempFleet::with_files(&[("web.yaml", &text)])
                .run("findings")
                .assert_exit_code(2)
                .assert_output_contains(message),
        );
    }
}

#[test]
fn a_copy_keeps_the_permissions_of_its_source() {
    let fleet = create_base(&[("base/login.yaml", SECRET), ("base/settings.yaml", CONFIG_MAP)]);
    set_mode(&fleet, "base/login.yaml", 0o600);
    set_mode(&fleet, "base/web.yaml", 0o640);
    set_mode(&fleet, "base", 0o700);
    fleet.run(CREATE_VARIANT).assert_exit_code(0);
    assert_eq!(["v", "v/login.yaml", "v/web.yaml"].map(|path| get_mode(&fleet, path)), [0o700, 0o600, 0o640]);
    fleet.commit();

    fleet.write("base/token.yaml", SECRET.replace("login", "token"));
    fleet.write("base/settings.yaml", format!("{CONFIG_MAP}---\n{}", SECRET.replace("login", "appended")));
    ["base/token.yaml", "base/settings.yaml"].iter().for_each(|path| set_mode(&fleet, path, 0o600));
    fleet.run("promote --commit").assert_exit_code(0);
    assert_eq!(["v/token.yaml", "v/settings.yaml"].map(|path| get_mode(&fleet, path)), [0o600, 0o600]);

    fleet.run("replace-nodegroup base/web --instance-types m7i.large --commit").assert_exit_code(0);
    assert_eq!(get_mode(&fleet, "base/web-v2.yaml"), 0o640);
}

#[test]
fn a_cel_error_quotes_no_nested_secret() {
    let fleet = TempFleet::with_files(&[("wrapper.yaml", &format!("{WRAPPER}{}", NESTED_SECRETS[0]))]);
    assert_redacted(
        fleet
            .run("do vet-cel 'r.spec.manifest.data.password + 1 == 2'")
            .assert_output_contains("redacted for a Secret"),
    );
}
