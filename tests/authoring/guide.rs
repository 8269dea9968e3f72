//! Runs docs/writing-a-function.md verbatim, in a directory outside the checkout.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use cubfn_fake_server::{FakeServer, Kind};
use cubfn_testkit::{Page, RunOutput, TempFleet, get_binary_path, get_repository_path};
use serde_json::json;

use crate::authoring::registry::Registry;

/// Gives `command` the user's real home directory and toolchain.
fn set_author_environment(command: &mut Command) -> &mut Command {
    let directories =
        [get_binary_path().parent().unwrap().into(), Path::new(env!("CARGO")).parent().unwrap().to_owned()];
    let path = env::join_paths(directories.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    command.envs(env::vars().filter(|(name, _)| {
        !name.starts_with("CARGO_") || name.starts_with("CARGO_HOME") || name.starts_with("CARGO_HTTP")
    }));
    command.env("PATH", path).env_remove("MAKEFLAGS")
}

#[test]
#[ignore = "needs a registry; run `make authoring`"]
fn guide_commands_produce_documented_output() {
    let (registry, directory) = (Registry::start(), TempFleet::new());
    let page = Page::read(&get_repository_path("docs/writing-a-function.md"));
    let rerun = page.run(|shell| {
        set_author_environment(shell)
            .current_dir(directory.path(""))
            .env("REGISTRY", &registry.address)
            .env("DOCKER_CONFIG", registry.docker_config_path())
    });
    assert_eq!(rerun.text(), page.text());

    let hub = FakeServer::start();
    hub.upsert(Kind::Space, "tools", &json!({}));
    hub.upsert(Kind::Channel, "tools/cubfn", &json!({}));
    hub.upsert(Kind::Space, "prod", &json!({}));
    hub.write_unit("prod/workers", &directory.read("fleet/workers.yaml"));
    let (_, serve) = page.blocks().find(|(_, block)| block.starts_with("cubfn serve")).unwrap();
    let mut bot = cubfn_testkit::create_command();
    bot.args(serve.split_whitespace().skip(1)).current_dir(directory.path("fleet")).envs(hub.admin_env());
    let mut bot = bot.stderr(Stdio::null()).spawn().unwrap();
    hub.wait_until("the bot declares the function", || {
        hub.get_entity(Kind::Channel, "tools/cubfn").to_string().contains("team-tags")
    });
    let response = hub.invoke("tools/cubfn", "prod/workers", "team-tags", &[]);
    bot.kill().unwrap();
    bot.wait().unwrap();
    let verdict = BASE64_STANDARD.decode(response["Outputs"]["ValidationResult"].as_str().unwrap()).unwrap();
    assert!(String::from_utf8(verdict).unwrap().contains("the node group has no team tag"));

    let mut cargo = Command::new("cargo");
    set_author_environment(&mut cargo).current_dir(directory.path("team-tags")).arg("unit-test");
    RunOutput::capture(&mut cargo).assert_exit_code(0).assert_output_contains("1 passed");

    // Shares the target directory, so that the SDK's dependencies are not recompiled.
    directory.run("function new set-team --role mutation").assert_exit_code(0);
    let mut cargo = Command::new("cargo");
    set_author_environment(&mut cargo).current_dir(directory.path("set-team")).args([
        "build",
        "--release",
        "--target-dir",
        "../team-tags/target",
    ]);
    let messages = RunOutput::capture(&mut cargo).assert_exit_code(0).stderr;
    assert!(!messages.contains("warning"), "{messages}");
    directory
        .run("function test team-tags/target/wasm32-unknown-unknown/release/set_team.wasm set-team/fixtures")
        .assert_exit_code(0);
}
