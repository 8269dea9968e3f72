//! `vet-eks-schema` rejects exactly the resources that the API server rejects.

use std::collections::{BTreeMap, BTreeSet};

use cubfn_testkit::{TempFleet, get_shared_path};
use serde_json::Value;

use crate::apiserver::corruption::corrupt_resource;
use crate::apiserver::load_resources;
use crate::apiserver::server::Server;

const CORRUPTED_CASE_COUNT: usize = 5000;

/// A description and the resource.
type Case = (String, Value);

#[test]
#[ignore = "needs kube-apiserver and ../shared; run make test-apiserver"]
fn agrees_with_api_server_on_samples() {
    let server = Server::shared();
    let samples = load_samples(&server);
    let rejected_count = compare_verdicts(&server, &samples);
    assert!((1..samples.len()).contains(&rejected_count), "the samples must include both valid and invalid resources");
}

#[test]
#[ignore = "needs kube-apiserver and ../shared; run make test-apiserver"]
fn agrees_with_api_server_on_corrupted_samples() {
    let server = Server::shared();
    // Sampled by type, so that the many Subnets do not outnumber the single Nodegroup.
    let mut valid_by_type = BTreeMap::<String, Vec<Case>>::new();
    for (file, mut resource) in load_samples(&server) {
        fill_variables(&mut resource);
        if server.dry_run(&resource).is_ok() {
            valid_by_type
                .entry(format!("{} {}", resource["apiVersion"], resource["kind"]))
                .or_default()
                .push((file, resource));
        }
    }
    let mut rng = fastrand::Rng::with_seed(5);
    let corrupted = valid_by_type.values().cycle().take(CORRUPTED_CASE_COUNT).map(|cases| {
        let (file, mut resource) = rng.choice(cases).unwrap().clone();
        (format!("{file}, {}", corrupt_resource(&mut resource, &mut rng)), resource)
    });
    let rejected_count = compare_verdicts(&server, &corrupted.collect::<Vec<_>>());
    assert!(
        (CORRUPTED_CASE_COUNT / 4..CORRUPTED_CASE_COUNT * 3 / 4).contains(&rejected_count),
        "between 25% and 75% of the cases must be rejected"
    );
}

fn load_samples(server: &Server) -> Vec<Case> {
    load_resources(&get_shared_path("eks/samples"))
        .into_iter()
        .filter(|(_, resource)| server.has_crd_for(resource))
        .collect()
}

/// Many samples are templates, whose variables would mask any other error.
fn fill_variables(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('$') => *text = "filled".into(),
        Value::Array(items) => items.iter_mut().for_each(fill_variables),
        Value::Object(map) => map.values_mut().for_each(fill_variables),
        _ => {}
    }
}

/// Asserts that cubfn and the server agree on every case, and returns the number rejected.
fn compare_verdicts(server: &Server, cases: &[Case]) -> usize {
    let fleet = TempFleet::new();
    for (index, (_, resource)) in cases.iter().enumerate() {
        fleet.write(&format!("{index}.json"), resource.to_string());
    }
    let mut cubfn_errors = BTreeMap::<String, Vec<String>>::new();
    for finding in fleet.run("do vet-eks-schema").findings() {
        // The controller, not the API server, rejects these.
        if !finding.message.starts_with("Crossplane does not support the policies") {
            cubfn_errors.entry(finding.file).or_default().push(finding.message);
        }
    }

    let mut cel_messages = BTreeSet::from(["failed rule: ", "some validation rules were not checked"]);
    server.crds.values().for_each(|crd| collect_cel_messages(crd, &mut cel_messages));
    let (mut rejected_count, mut disagreements) = (0, Vec::new());
    for (index, (name, resource)) in cases.iter().enumerate() {
        let mut server_errors = server.dry_run(resource).err().unwrap_or_default();
        server_errors.retain(|reason| !cel_messages.iter().any(|message| reason.contains(message)));
        let cubfn_errors = cubfn_errors.remove(&format!("{index}.json")).unwrap_or_default();
        rejected_count += usize::from(!server_errors.is_empty());
        if cubfn_errors.is_empty() != server_errors.is_empty() {
            disagreements
                .push(format!("{name} ({})\n  cubfn: {cubfn_errors:?}\n  server: {server_errors:?}", resource["kind"]));
        }
    }
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), disagreements.join("\n"));
    println!("agreed on {} resources, of which {rejected_count} were rejected", cases.len());
    rejected_count
}

/// The messages of the CEL rules that cubfn leaves to the server: all but Crossplane's required parameters.
fn collect_cel_messages<'a>(schema: &'a Value, messages: &mut BTreeSet<&'a str>) {
    let message = schema["message"].as_str().filter(|_| schema["rule"].is_string());
    messages.extend(message.map(str::trim).filter(|message| !message.ends_with("is a required parameter")));
    match schema {
        Value::Array(items) => items.iter().for_each(|item| collect_cel_messages(item, messages)),
        Value::Object(map) => map.values().for_each(|value| collect_cel_messages(value, messages)),
        _ => {}
    }
}
