//! Checks the change table against the controllers' CRDs and against the reference list of grades.

mod crds;
mod reference;
mod test_case;

use std::collections::HashSet;

use crds::Definition;
use cubfn_testkit::get_repository_path;
use rayon::prelude::*;
use test_case::TestCase;

/// Karpenter creates NodeClaims itself, and a NodeOverlay only affects its scheduling simulation.
const UNGRADED_KINDS: [&str; 2] = ["NodeClaim", "NodeOverlay"];
/// The change table sections whose CRDs are not in the reference material.
const SECTIONS_WITHOUT_CRD: [&str; 5] =
    ["karpenter NodeClass", "karpenter NodePool v1beta1", "ack VPC", "ack Role", "ack LaunchTemplate"];

#[test]
#[ignore = "needs ../shared; run make change-table"]
fn every_field_of_every_crd_is_graded() {
    let definitions: Vec<_> =
        crds::load_definitions().iter().filter(|definition| !UNGRADED_KINDS.contains(&&*definition.kind)).collect();
    let find_ungraded_fields = |definition: &&Definition| {
        let leaves = definition.list_leaf_paths();
        let cases: Vec<_> = leaves.iter().map(|leaf| TestCase::from_leaf(definition, leaf, false)).collect();
        let is_graded = |changes: &[serde_json::Value]| {
            !changes.is_empty()
                && !changes.iter().any(|change| change["reason"].as_str().unwrap().contains("does not know"))
        };
        let ungraded_fields =
            leaves.iter().zip(test_case::run_cases(&cases)).filter(|(_, changes)| !is_graded(changes));
        ungraded_fields
            .map(|(leaf, _)| format!("{} {} {}", definition.api_version, definition.kind, leaf.join(".")))
            .collect::<Vec<_>>()
    };
    assert!(definitions.len() > 70, "expected more than 70 CRD versions");
    let ungraded_fields: Vec<_> = definitions.par_iter().flat_map(find_ungraded_fields).collect();
    assert!(ungraded_fields.is_empty(), "add rows to changes.txt for:\n{}", ungraded_fields.join("\n"));
}

#[test]
#[ignore = "needs ../shared; run make change-table"]
fn every_row_names_an_existing_crd_field() {
    let table = std::fs::read_to_string(get_repository_path("functions/eks/src/grading/changes.txt")).unwrap();
    let mut unknown_fields = Vec::new();
    for (header, body) in table.split("\n[").skip(1).map(|section| section.split_once("]\n").unwrap()) {
        if SECTIONS_WITHOUT_CRD.contains(&header) {
            continue;
        }
        let (family, kinds) = header.split_once(' ').unwrap();
        let is_in_section = |definition: &&Definition| {
            definition.family() == family && kinds.split(' ').any(|kind| kind == "*" || kind == definition.kind)
        };
        let leaves = crds::load_definitions().iter().filter(is_in_section).flat_map(Definition::list_leaf_paths);
        let crd_paths: HashSet<_> =
            leaves.flat_map(|leaf| (1..=leaf.len()).map(move |end| leaf[..end].join("."))).collect();
        let mut block = "";
        for line in body.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let fields = match line.strip_prefix("= ") {
                Some(aliases) => aliases.split(' ').map(|field| format!("{block}{field}")).collect(),
                None => {
                    let field = line.split(' ').next().unwrap();
                    block = &field[..field.rfind('.').map_or(0, |dot| dot + 1)];
                    vec![field.to_owned()]
                }
            };
            let is_known = |field: &String| {
                let candidate_paths = [format!("forProvider.{field}"), field.trim_start_matches("spec.").into()];
                field.starts_with("metadata.") || candidate_paths.iter().any(|path| crd_paths.contains(path))
            };

            unknown_fields
                .extend(fields.into_iter().filter(|field| !is_known(field)).map(|field| format!("{header}: {field}")));
        }
    }
    assert!(unknown_fields.is_empty(), "{}", unknown_fields.join("\n"));
}
