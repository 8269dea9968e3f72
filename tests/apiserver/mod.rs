//! Compares cubfn with a real kube-apiserver that has the controllers' CRDs. Run with `make test-apiserver`.

mod agreement;
mod corruption;
mod generated;
mod server;

use std::path::Path;

use cubfn_testkit::{TempFleet, get_repository_path};
use serde_json::Value;
use server::Server;

/// Every resource in the YAML files under `directory`, paired with its file name.
fn load_resources(directory: &Path) -> Vec<(String, Value)> {
    let files = TempFleet::copy_from(directory).read_files().into_iter().filter(|(file, _)| file.ends_with(".yaml"));
    let read = |(file, bytes): (String, Vec<u8>)| {
        let text = cubfn_yaml::decode(bytes).unwrap();
        let resources = cubfn_yaml::read(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        resources.into_iter().map(move |resource| (file.clone(), serde_json::from_str(&resource.json).unwrap()))
    };
    files.flat_map(read).collect()
}

#[test]
#[ignore = "needs kube-apiserver and ../shared; run make test-apiserver"]
fn api_server_accepts_example_fleet() {
    let server = Server::shared();
    let mut resources = load_resources(&get_repository_path("examples/fleet"));
    resources.retain(|(_, resource)| server.has_crd_for(resource));
    assert!(resources.len() > 20, "the example fleet has only {} resources with a CRD", resources.len());
    for (file, resource) in resources {
        assert_eq!(server.dry_run(&resource), Ok(()), "{file}");
    }
}
