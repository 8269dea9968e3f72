//! Every management policy list, and every section of the field table.

use cubfn_testkit::{TempFleet, get_repository_path};

use super::collect_findings;

#[test]
fn exactly_the_policies_that_crossplane_supports_pass() {
    let names = ["*", "Observe", "Create", "Update", "Delete", "LateInitialize"];
    let supported = ["", "*", "O", "OD", "OU", "OL", "OUL", "OC", "OCU", "OCD", "OCL", "OCUD", "OCUL", "OCDL", "OCUDL"];
    let fleet = TempFleet::new();
    let mut unsupported = Vec::new();
    for mask in 0..1 << names.len() {
        let policies: Vec<_> = (0..names.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| names[bit]).collect();
        let file = format!("{mask:02}.yaml");
        fleet.write(&file, format!("{}  managementPolicies: {policies:?}\n", super::NODE_GROUP));
        if !supported.contains(&&*policies.iter().map(|name| &name[..1]).collect::<String>()) {
            unsupported.push(file);
        }
    }
    let mut failed: Vec<_> = collect_findings(&fleet).into_iter().map(|finding| finding.file).collect();
    failed.sort();
    assert_eq!(failed, unsupported);
}

#[test]
fn every_section_of_the_table_is_found() {
    let table = std::fs::read_to_string(get_repository_path("functions/eks/src/schema/fields.txt")).unwrap();
    let headings: Vec<_> = table.lines().filter(|line| line.starts_with(char::is_alphabetic)).collect();
    let fleet = TempFleet::new();
    for (index, heading) in headings.iter().enumerate() {
        let [version, kind, _scope] = heading.split(' ').collect::<Vec<_>>()[..] else { panic!("{heading}") };
        let text = format!("apiVersion: {version}\nkind: {kind}\nmetadata: {{name: a}}\nspec: {{unknownField: 1}}\n");
        fleet.write(&format!("{index}.yaml"), text);
    }
    assert_eq!(
        collect_findings(&fleet).iter().filter(|finding| finding.path == "spec.unknownField").count(),
        headings.len()
    );
}
