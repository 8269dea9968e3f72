//! Debian's docker-registry on loopback, with password authentication.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use cubfn_testkit::{RunOutput, TempFleet, build_misbehaving_guardrail};
use serde_json::json;

const CREDENTIALS: &str = "tester:test-password";
const HTPASSWD: &str = "tester:$2b$04$6Zyb4J3o9eTksUOcm2TUcOTC2ooWYWfs01G095uw2B4UxYO7/LeUO\n";

pub struct Registry {
    pub address: String,
    pub directory: TempFleet,
    server: Child,
}

impl Registry {
    pub fn start() -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let directory = TempFleet::with_files(&[("htpasswd", HTPASSWD)]);
        let config = json!({
            "version": "0.1",
            "http": {"addr": address},
            "storage": {"filesystem": {"rootdirectory": directory.path("storage")}},
            "auth": {"htpasswd": {"realm": "test", "path": directory.path("htpasswd")}},
        });
        let config = directory.write("config.yml", config.to_string());
        directory.write(
            "docker/config.json",
            json!({"auths": {&address: {"auth": BASE64_STANDARD.encode(CREDENTIALS)}}}).to_string(),
        );
        let mut server = Command::new(env::var_os("REGISTRY").expect("run `make authoring`"));
        let server =
            server.env_clear().arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let registry = Self { address, directory, server };
        let is_listening = (0..200).any(|_| {
            thread::sleep(Duration::from_millis(50));
            TcpStream::connect(&registry.address).is_ok()
        });
        assert!(is_listening, "the registry did not start");
        registry
    }

    /// For `DOCKER_CONFIG`.
    pub fn docker_config_path(&self) -> PathBuf {
        self.directory.path("docker")
    }

    pub fn stop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A fleet with its own cache, whose policy names a component that was just pushed.
struct PushFixture {
    registry: Registry,
    fleet: TempFleet,
    tag: String,
}

impl PushFixture {
    fn new() -> Self {
        let registry = Registry::start();
        let fleet = TempFleet::with_files(&[(
            "settings.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n",
        )]);
        fleet.write("guest.wasm", build_misbehaving_guardrail());
        let fixture = Self { tag: format!("{}/tests/guest:1", registry.address), registry, fleet };
        let report = fixture.run_cubfn(&["function", "push", "guest.wasm", &fixture.tag]).assert_exit_code(0).json();
        fixture.write_policy(report["functions"][0]["reference"].as_str().unwrap());
        fixture
    }

    fn write_policy(&self, reference: &str) {
        let functions = json!({"misbehaving-guardrail": {"arguments": {"how": "it ran"}}});
        self.fleet
            .write("cubfn.yaml", json!({"components": [{"reference": reference}], "functions": functions}).to_string());
    }

    fn run_cubfn(&self, arguments: &[&str]) -> RunOutput {
        let mut command = self.fleet.create_command(arguments);
        RunOutput::capture(
            command
                .env("DOCKER_CONFIG", self.registry.docker_config_path())
                .env("CUBFN_CACHE_DIR", self.fleet.path(".cache")),
        )
    }

    fn run_findings(&self) -> RunOutput {
        self.run_cubfn(&["findings", "--only", "misbehaving-guardrail"])
    }
}

/// Flips a bit in each component file under `directory`.
fn corrupt_components(root: &TempFleet, directory: &str) {
    let mut components = root.read_files();
    components.retain(|path, bytes| path.starts_with(directory) && bytes.starts_with(b"\0asm"));
    assert!(!components.is_empty());
    for (path, mut bytes) in components {
        *bytes.last_mut().unwrap() ^= 1;
        root.write(&path, bytes);
    }
}

#[test]
#[ignore = "needs a registry; run `make authoring`"]
fn pulled_component_works_offline_unless_corrupted() {
    let mut fixture = PushFixture::new();
    fixture.run_cubfn(&["function", "pull"]).assert_exit_code(0);
    fixture.registry.stop();
    fixture.run_findings().assert_exit_code(1).assert_output_contains("it ran");

    corrupt_components(&fixture.fleet, ".cache/pulled");
    fixture.run_findings().assert_exit_code(2).assert_output_contains("cannot pull");
}

#[test]
#[ignore = "needs a registry; run `make authoring`"]
fn rejects_component_with_digest_mismatch() {
    let fixture = PushFixture::new();
    corrupt_components(&fixture.registry.directory, "storage");
    fixture.run_findings().assert_exit_code(2).assert_output_contains("cannot pull").assert_output_contains("igest");
}

#[test]
#[ignore = "needs a registry; run `make authoring`"]
fn rejects_unpinned_reference_in_policy() {
    let fixture = PushFixture::new();
    fixture.write_policy(&fixture.tag);
    fixture.run_findings().assert_exit_code(2).assert_output_contains("is not pinned to a digest");
}

#[test]
#[ignore = "needs a registry; run `make authoring`"]
fn wrong_password_fails_and_is_not_printed() {
    let fixture = PushFixture::new();
    let wrong_credentials = BASE64_STANDARD.encode("tester:wrong-password");
    fs::write(
        fixture.registry.docker_config_path().join("config.json"),
        json!({"auths": {&fixture.registry.address: {"auth": wrong_credentials}}}).to_string(),
    )
    .unwrap();
    let run = fixture
        .run_cubfn(&["function", "pull", &fixture.tag])
        .assert_exit_code(2)
        .assert_output_contains("cannot pull");
    assert!(!run.stderr.contains("wrong-password") && !run.stderr.contains(&wrong_credentials), "{}", run.stderr);
}
