//! A fixture with the same Units in a directory and in a fake server.

use std::collections::BTreeMap;
use std::process::{Child, Command, Stdio};

use cubfn_fake_server::{Account, FakeServer, Kind};
use cubfn_testkit::{RunOutput, TempFleet, get_repository_path};
use serde_json::{Value, json};

pub const CHANNEL: &str = "cubfn-policy/cubfn";
pub const PROD: &str = "prod-usw2";
pub const CLUSTER: &str = "prod-usw2/cluster";
pub const APPS: &str = "prod-usw2/nodegroup-apps";

pub struct Organisation {
    pub hub: FakeServer,
    pub directory: TempFleet,
}

/// Killed when dropped.
pub struct Bot(Child);

impl Drop for Bot {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl Organisation {
    /// The example fleet.
    pub fn example() -> Self {
        Self::from_directory(TempFleet::copy_from(&get_repository_path("examples/fleet")))
    }

    /// One cluster of the example fleet.
    pub fn prod() -> Self {
        let (example, directory) = (TempFleet::copy_from(&get_repository_path("examples/fleet")), TempFleet::new());
        for (path, bytes) in example.read_files().iter().filter(|(path, _)| path.starts_with(PROD)) {
            directory.write(path, bytes);
        }
        Self::from_directory(directory)
    }

    /// Commits all Units in `directory`, and releases them in the server.
    pub fn from_directory(directory: TempFleet) -> Self {
        let hub = FakeServer::start();
        for (name, text) in read_yaml_files(&directory) {
            match name.strip_suffix("/space") {
                Some(space) => {
                    let labels = cubfn_yaml::read_value(&text).unwrap()["labels"].take();
                    hub.upsert(Kind::Space, space, &json!({ "Labels": labels }))
                }
                None => hub.write_unit(&name, &text),
            };
        }
        for space in hub.list_entities(Kind::Space) {
            hub.release(space["Slug"].as_str().unwrap()).unwrap();
        }
        directory.commit();
        Self { hub, directory }
    }

    /// Edits `unit` in both the directory and the server.
    #[track_caller]
    pub fn replace(&self, unit: &str, from: &str, to: &str) {
        let file = format!("{unit}.yaml");
        self.directory.replace(&file, from, to);
        self.hub.write_unit(unit, &self.directory.read(&file));
    }

    /// A command for the binary with `--hub`, without credentials.
    pub fn create_command(&self, line: &str) -> Command {
        let mut command = self.directory.create_command(&["--hub"]);
        command.args(shlex::split(line).unwrap()).env("CUB_CONFIG", self.directory.path(".cub"));
        command
    }

    pub fn run(&self, line: &str) -> RunOutput {
        RunOutput::capture(self.create_command(line).envs(self.hub.admin_env()))
    }

    pub fn run_as(&self, account: &Account, line: &str) -> RunOutput {
        RunOutput::capture(self.create_command(line).envs(account.env()))
    }

    /// Installs the guardrails, and starts a bot that has only what `install` granted it.
    pub fn install_and_start_bot(&self, flags: &str) -> Bot {
        let account = self.hub.create_service_account("cubfn");
        self.run(&format!("guardrails install --service-account cubfn --commit {flags}")).assert_exit_code(0);
        let mut serve =
            self.directory.create_command(&["serve", CHANNEL, "--retry-delay", "10ms", "--log-level", "error"]);
        let bot = Bot(serve.envs(account.env()).stdout(Stdio::null()).spawn().unwrap());
        self.hub.wait_until("the bot claims its Channel", || self.hub.is_claimed(CHANNEL));
        bot
    }

    /// Each Unit's data in the server, by `SPACE/UNIT`.
    pub fn read_hub_units(&self) -> BTreeMap<String, String> {
        let spaces = self.hub.list_entities(Kind::Space);
        let name = |unit: Value| {
            let space = spaces.iter().find(|space| space["SpaceID"] == unit["SpaceID"]).unwrap();
            format!("{}/{}", space["Slug"].as_str().unwrap(), unit["Slug"].as_str().unwrap())
        };
        self.hub
            .list_entities(Kind::Unit)
            .into_iter()
            .map(name)
            .map(|name| (name.clone(), self.hub.get_unit_data(&name)))
            .collect()
    }

    /// Each Unit's text in the directory, by `SPACE/UNIT`.
    pub fn read_directory_units(&self) -> BTreeMap<String, String> {
        read_yaml_files(&self.directory).filter(|(name, _)| !name.ends_with("/space")).collect()
    }

    pub fn wait_for_triggers(&self) {
        self.read_hub_units().keys().for_each(|unit| drop(self.hub.wait_for_gates(unit)));
    }

    /// The number of requests other than GET.
    pub fn count_write_requests(&self) -> usize {
        self.hub.count_requests("") - self.hub.count_requests("GET ")
    }
}

/// The YAML files inside Spaces, keyed by path without the extension.
fn read_yaml_files(directory: &TempFleet) -> impl Iterator<Item = (String, String)> {
    let files = directory.read_files().into_iter().filter(|(path, _)| path.contains('/'));
    files.filter_map(|(path, bytes)| Some((path.strip_suffix(".yaml")?.to_owned(), String::from_utf8(bytes).unwrap())))
}

/// Removes the store-specific fields from `report`: file names and the baseline name.
pub fn strip_store_fields(report: Value) -> Value {
    match report {
        Value::Object(map) => (map.into_iter())
            .filter(|(key, _)| !["file", "baseline"].contains(&key.as_str()))
            .map(|(key, value)| (key, strip_store_fields(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(strip_store_fields).collect(),
        other => other,
    }
}

/// For each of `items`, the values of `keys` joined by spaces.
#[track_caller]
pub fn format_rows(items: &Value, keys: &[&str]) -> Vec<String> {
    let row = |item: &Value| keys.iter().map(|key| item[key].as_str().unwrap()).collect::<Vec<_>>().join(" ");
    items.as_array().expect("`items` is not an array").iter().map(row).collect()
}
