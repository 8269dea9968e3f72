//! Credentials, and running as a `cub` plugin.

use cubfn_confighub::{Client, Credentials, ServiceAccountKey};
use cubfn_fake_server::{FakeServer, Fault, Kind};
use cubfn_testkit::{RunOutput, TempFleet};
use serde_json::json;

use crate::confighub::organisation::{Organisation, PROD};

#[test]
fn cub_context_authenticates_with_token_or_key() {
    let org = Organisation::prod();
    let reader = org.hub.create_service_account("reader");
    org.hub.grant(&reader, &["View", "ViewChildren"], Kind::Space, PROD);
    let context =
        |name, metadata| json!({ "name": name, "coordinate": { "serverURL": org.hub.url() }, "metadata": metadata });
    let contexts = [
        context("expired", json!({ "tokenFile": "expired.json" })),
        context("person", json!({ "tokenFile": "person.json" })),
        context("robot", json!({ "tokenFile": "expired.json", "privateKey": "reader" })),
    ];
    org.directory.write(".cub/config.yaml", json!({ "currentContext": "person", "contexts": contexts }).to_string());
    org.directory.write(".cub/tokens/person.json", json!({ "accessToken": org.hub.admin_token() }).to_string());
    org.directory.write(".cub/tokens/expired.json", r#"{"accessToken": "yesterdays-token"}"#);
    org.directory.write(".cub/keys/reader.jwk", &reader.jwk);

    let run_with_env = |name, value| RunOutput::capture(org.create_command("versions").env(name, value));
    RunOutput::capture(&mut org.create_command("versions")).assert_exit_code(0).assert_output_contains(PROD);
    run_with_env("CUB_CONTEXT", "robot").assert_exit_code(0).assert_output_contains(PROD);
    run_with_env("CUB_CONTEXT", "missing").assert_exit_code(2).assert_output_contains("no context \"missing\"");
    let expired = run_with_env("CUB_CONTEXT", "expired").assert_exit_code(2).assert_output_contains("cub auth login");
    assert!(!expired.stderr.contains("yesterdays-token"));

    let other = FakeServer::start();
    RunOutput::capture(org.create_command("versions").env("CUB_SERVER", other.url()))
        .assert_exit_code(2)
        .assert_output_contains("CUB_SERVER is not the server");
    assert_eq!(other.count_requests(""), 0);
}

#[test]
fn missing_or_rejected_credentials_report_remedy_without_key() {
    let org = Organisation::prod();
    RunOutput::capture(&mut org.create_command("findings"))
        .assert_exit_code(2)
        .assert_output_contains("cub auth login");

    let foreign = FakeServer::start().create_service_account("foreign").jwk;
    let seed = serde_json::from_str::<serde_json::Value>(&foreign).unwrap()["d"].as_str().unwrap().to_owned();
    for (key, message) in [(&foreign[..], "rejected the key"), (&foreign[1..], "the key's JSON text")] {
        let variables = [("CONFIGHUB_URL", org.hub.url()), ("CONFIGHUB_AUTH_PRIVATE_KEY", key.to_owned())];
        let run = RunOutput::capture(org.create_command("findings").envs(variables))
            .assert_exit_code(2)
            .assert_output_contains(message);
        assert!(!run.stderr.contains(&seed));
    }
}

#[test]
fn does_not_follow_redirects() {
    let (org, redirect_target) = (Organisation::prod(), FakeServer::start());
    org.hub.inject_fault("", usize::MAX, Fault::Redirect(format!("{}/api/unit", redirect_target.url())));
    org.run("findings").assert_exit_code(2).assert_output_contains("redirects are not followed");
    org.run_as(&org.hub.create_service_account("reader"), "findings")
        .assert_exit_code(2)
        .assert_output_contains("redirects are not followed");
    assert_eq!(redirect_target.count_requests(""), 0);
}

#[test]
fn concurrent_requests_renew_expired_token_once() {
    let hub = FakeServer::start();
    let key = ServiceAccountKey::parse(&hub.create_service_account("reader").jwk, None).unwrap();
    let client = Client::new(&hub.url(), Credentials::Key(key.into())).unwrap();
    client.log_in().unwrap();
    hub.expire_tokens();
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| client.list_spaces("").unwrap());
        }
    });
    assert_eq!(hub.count_requests("/auth/worker"), 2);
}

#[test]
fn plugin_hook_registers_cub_fn_with_confighub_store() {
    let plugins = TempFleet::new();
    let mut hook = cubfn_testkit::create_command();
    RunOutput::capture(hook.env("CUB_PLUGIN_HOOK", "install").env("CUB_PLUGIN_DIR", plugins.path("")))
        .assert_exit_code(0);
    let manifest = cubfn_yaml::read_value(&plugins.read("cub-plugin.yaml")).unwrap();
    assert_eq!([&manifest["commands"][0]["name"], &manifest["commands"][0]["entrypoint"]], ["fn", "cubfn"]);

    let org = Organisation::prod();
    RunOutput::capture(plugins.create_command(&["versions"]).env("CUB_PLUGIN", "1").envs(org.hub.admin_env()))
        .assert_exit_code(0)
        .assert_output_contains(PROD);
}
