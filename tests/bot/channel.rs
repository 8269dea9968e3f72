//! Authentication, Channel lookup, function declaration, and operational endpoints and logs.

use cubfn_fake_server::Kind;
use cubfn_testkit::RunOutput;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::bot::TWO_CONFIG_MAPS;
use crate::bot::fixture::{
    BotFixture, CHANNEL, LONG_RUNNING_EXPRESSION, build_invocation, build_request, decode_pass_flags, make_uuid,
    merge_fields,
};

const COMMAND: &str = "confighub.com/function.invoke";

fn fetch_declaration(fixture: &BotFixture) -> Value {
    fixture.directory.run("serve --print-commands").assert_exit_code(0).json()
}

fn get_declared_functions(commands: &Value) -> &Value {
    &commands[COMMAND]["Attributes"]["confighub.com/function"]["toolchains"]["Kubernetes/YAML"]
}

#[test]
fn declares_every_single_unit_function() {
    let fixture = BotFixture::new();
    let commands = fetch_declaration(&fixture);
    let declared = get_declared_functions(&commands).as_object().unwrap();
    for listed in fixture.directory.run("function list").json()["functions"].as_array().unwrap() {
        let name = listed["name"].as_str().unwrap();
        let creates_units = ["create-", "replace-", "copy-"].iter().any(|verb| name.starts_with(verb));
        assert_eq!(declared.contains_key(name), !creates_units, "{name}");
    }
    let parameters = |name: &str| -> Vec<_> {
        declared[name]["Parameters"]
            .as_array()
            .unwrap()
            .iter()
            .map(|parameter| parameter["ParameterName"].clone())
            .collect()
    };
    assert_eq!(parameters("vet-cel"), ["expression", "param"]);
    assert_eq!(parameters("set-version"), ["version", "allow"]);
    assert_eq!(parameters("vet-eks-private-endpoint"), ["score-threshold"]);
    assert_eq!(declared["vet-cel"]["VarArgs"], true);
    assert_eq!(declared["set-version"]["RequiredParameters"], 1);
    assert_eq!(declared["set-version"]["OtherDataExpected"], json!(["LastReleasedRevisionNum", "siblings", "fleet"]));
}

#[test]
fn replaces_stale_declaration_and_needs_only_claim_when_current() {
    let fixture = BotFixture::new();
    let current = fetch_declaration(&fixture);
    let mut stale = current.clone();
    stale[COMMAND]["Attributes"]["confighub.com/function"]["toolchains"]["Kubernetes/YAML"]["gone"] =
        json!({"FunctionName": "gone"});
    fixture.hub.upsert(Kind::Channel, CHANNEL, &json!({"Commands": stale, "Labels": {"team": "core"}}));
    let _bot = fixture.start_bot(&[]);
    let channel = fixture.hub.get_entity(Kind::Channel, CHANNEL);
    assert_eq!((&channel["Commands"], &channel["Labels"]["team"]), (&current, &json!("core")));

    let fixture = BotFixture::with_permissions(&["Claim"]);
    RunOutput::capture(&mut fixture.create_serve_command(&[CHANNEL]))
        .assert_exit_code(2)
        .assert_output_contains("Grant it Edit");
    assert!(!fixture.hub.is_claimed(CHANNEL));
    fixture.hub.upsert(Kind::Channel, CHANNEL, &json!({"Commands": current}));
    let _bot = fixture.start_bot(&[]);
    assert_eq!(
        decode_pass_flags(
            &fixture.send_request(&build_request(TWO_CONFIG_MAPS, [build_invocation("vet-cel", &["true"])]))
        ),
        [true]
    );
}

#[test]
fn exits_with_reason_when_startup_fails() {
    let fixture = BotFixture::new();
    RunOutput::capture(&mut fixture.create_serve_command(&["tools/other"]))
        .assert_exit_code(2)
        .assert_output_contains("no Channel tools/other");
    RunOutput::capture(&mut fixture.create_serve_command(&["tools/a' AND Slug != 'b"]))
        .assert_exit_code(2)
        .assert_output_contains("contains a quote");
    RunOutput::capture(&mut fixture.create_serve_command(&[CHANNEL, "--space=prod"]))
        .assert_exit_code(2)
        .assert_output_contains("takes no scope");

    let mut unknown: Value = serde_json::from_str(&fixture.account.jwk).unwrap();
    unknown["confighub_user_external_id"] = make_uuid(9).into();
    let run = RunOutput::capture(
        fixture.create_serve_command(&[CHANNEL]).env("CONFIGHUB_AUTH_PRIVATE_KEY", unknown.to_string()),
    );
    assert!(
        !run.assert_exit_code(2)
            .assert_output_contains("rejected the key")
            .stderr
            .contains(unknown["d"].as_str().unwrap())
    );

    fixture.hub.upsert(Kind::Channel, CHANNEL, &json!({"Commands": {"deploy": {"Description": "Another bot's"}}}));
    RunOutput::capture(&mut fixture.create_serve_command(&[CHANNEL]))
        .assert_exit_code(2)
        .assert_output_contains("deploy");
    assert!(!fixture.hub.is_claimed(CHANNEL));
}

#[test]
fn finds_channel_by_id_or_space_with_bearer_token() {
    let fixture = BotFixture::new();
    let other = fixture.hub.upsert(Kind::Channel, "other/cubfn", &json!({}));
    let serve = |channel: &str| {
        let mut command = fixture.directory.create_command(&["serve"]);
        command.envs(fixture.hub.admin_env()).env("CONFIGHUB_CHANNEL", channel);
        command
    };
    RunOutput::capture(&mut serve("cubfn")).assert_exit_code(2).assert_output_contains("2 Channels");
    let _by_id = fixture.start_bot_with(&mut serve(&other));
    assert!(fixture.hub.is_claimed("other/cubfn") && !fixture.hub.is_claimed(CHANNEL));
    let _by_space = fixture.start_bot_with(&mut serve(CHANNEL));
    assert!(fixture.hub.is_claimed(CHANNEL));
}

#[test]
fn runs_are_parallel_across_units_and_ordered_within_unit() {
    let (fixture, bot) = BotFixture::with_running_bot();
    let enqueue = |unit: usize, slug: &str, expression: &str| {
        let unit_fields = json!({"UnitID": make_uuid(unit), "UnitSlug": slug});
        fixture.hub.enqueue(
            CHANNEL,
            &merge_fields(build_request(TWO_CONFIG_MAPS, [build_invocation("vet-cel", &[expression])]), unit_fields),
        )
    };
    let runs =
        [enqueue(1, "slow", LONG_RUNNING_EXPRESSION), enqueue(1, "behind", "true"), enqueue(2, "elsewhere", "true")];
    drop(runs.map(|run| run.wait()));
    let order: Vec<_> = bot.read_events("ran").iter().map(|event| event["unit"].clone()).collect();
    assert_eq!(order, ["elsewhere", "slow", "behind"]);
}

#[test]
fn endpoints_and_logs_report_runs_without_secrets() {
    let fixture = BotFixture::new();
    let mut bot = fixture.start_bot(&["--listen=127.0.0.1:0", "--log-level=debug"]);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2}\n";
    let calls =
        [build_invocation("vet-cel", &["r.stringData.password - 1 > 0"]), build_invocation("made-up", &["hunter2"])];
    let response = fixture.send_request(&build_request(secret, calls));
    assert!(!crate::bot::fixture::decode_verdicts(&response)[0].to_string().contains("hunter2"));
    fixture.hub.enqueue(CHANNEL, &merge_fields(build_request(secret, []), json!({"NumFilters": "hunter2"}))).wait();
    fixture.hub.enqueue(CHANNEL, &build_request(&format!("{secret}  hunter2: ["), [])).wait();

    assert_eq!(fixture.get_endpoint(&bot, "/internal/ok").0, 200);
    assert_eq!(fixture.get_endpoint(&bot, "/internal/ready"), (200, "active\n".into()));
    assert_eq!(fixture.get_endpoint(&bot, "/other").0, 404);
    let metrics = fixture.get_endpoint(&bot, "/metrics").1;
    for line in [
        "cubfn_lease_held 1",
        r#"cubfn_runs_total{status="Completed"} 1"#,
        r#"cubfn_runs_total{status="Rejected"} 1"#,
        r#"cubfn_runs_total{status="Failed"} 1"#,
        r#"cubfn_invocations_total{function="vet-cel",outcome="failed"} 1"#,
    ] {
        assert!(metrics.lines().any(|actual| actual == line), "{line} in {metrics}");
    }
    assert!(!metrics.contains("made-up"));

    bot.send_signal(Signal::INT);
    bot.assert_exit_code(0);
    assert_eq!(bot.read_events("ran")[0]["unit"], "cluster");
    assert!(!bot.read_log().contains("hunter2"), "{}", bot.read_log());
}
