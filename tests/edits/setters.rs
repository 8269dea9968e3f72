//! `fleet-edit` and the four setters.

use cubfn_testkit::TempFleet;
use serde_json::{Value, json};

use crate::edits::fleets::{assert_no_writes, commit_idempotent, create_mixed_fleet, decode_files, read_value_at};

#[test]
fn path_in_any_dialect_edits_all_dialects() {
    let paths = [
        "vpcConfig.publicAccessCidrs",
        "vpcConfig[0].publicAccessCidrs",
        "spec.forProvider.vpcConfig.0.publicAccessCidrs",
        "forProvider.vpcConfig.publicAccessCidrs",
        "spec.resourcesVPCConfig.publicAccessCIDRs",
    ];
    for path in paths {
        let fleet = create_mixed_fleet();
        let mut expected = decode_files(fleet.read_files());
        expected.values_mut().for_each(|text| *text = text.replace("203.0.113.0", "198.51.100.0"));
        commit_idempotent(&fleet, &format!("fleet-edit --kind Cluster --path {path}.0 --value 198.51.100.0/24"));
        assert_eq!(decode_files(fleet.read_files()), expected, "{path}");
    }
}

#[test]
fn the_kind_may_come_first_or_last_and_in_any_dialect() {
    let argument_forms = [
        "scalingConfig.maxSize 9",
        "scalingConfig.maxSize 9 NodeGroup",
        "scalingConfig.maxSize 9 --kind=Nodegroup",
        "NodeGroup spec.forProvider.scalingConfig.maxSize 9",
    ];
    for arguments in argument_forms {
        let fleet = create_mixed_fleet();
        let mut expected = decode_files(fleet.read_files());
        expected.values_mut().for_each(|text| *text = text.replace("maxSize: 6", "maxSize: 9"));
        commit_idempotent(&fleet, &format!("do set-field {arguments}"));
        assert_eq!(decode_files(fleet.read_files()), expected, "{arguments}");
    }
}

#[test]
fn resource_type_selects_only_that_api_version() {
    let run = commit_idempotent(
        &create_mixed_fleet(),
        "do set-field eks.aws.upbound.io/v1beta1/NodeGroup scalingConfig.maxSize 9",
    )
    .json();
    let files: Vec<_> = run["units"].as_array().unwrap().iter().map(|unit| &unit["file"]).collect();
    assert_eq!(files, ["list/web.yaml"]);
}

#[test]
fn new_block_uses_the_shape_of_each_dialect() {
    for change in ["updateConfig.maxUnavailable --value 2", "updateConfig --value maxUnavailable=2"] {
        let fleet = create_mixed_fleet();
        commit_idempotent(&fleet, &format!("fleet-edit --kind NodeGroup --path {change}"));
        let block = json!({"maxUnavailable": 2});
        assert_eq!(read_value_at(&fleet, "list/web.yaml", "spec.forProvider.updateConfig"), json!([block]));
        assert_eq!(read_value_at(&fleet, "object/web.yaml", "spec.forProvider.updateConfig"), block);
        assert_eq!(read_value_at(&fleet, "ack/web.yaml", "spec.updateConfig"), block);

        commit_idempotent(&fleet, "fleet-edit --kind NodeGroup --path updateConfig --unset");
        assert_eq!(decode_files(fleet.read_files()), decode_files(create_mixed_fleet().read_files()));
    }
}

#[test]
fn a_json_value_is_written_in_each_dialect() {
    let (fleet, key) =
        (create_mixed_fleet(), "arn:aws:kms:eu-west-1:111122223333:key/0f1e2d3c-4b5a-4978-8695-a4b3c2d1e0f9");
    let block = json!({"provider": {"keyArn": key}, "resources": ["secrets"]});
    commit_idempotent(&fleet, &format!("fleet-edit --kind Cluster --path encryptionConfig --value '{block}'"));
    assert_eq!(read_value_at(&fleet, "object/cluster.yaml", "spec.forProvider.encryptionConfig"), block);
    assert_eq!(
        read_value_at(&fleet, "list/cluster.yaml", "spec.forProvider.encryptionConfig.0.provider.0.keyArn"),
        key
    );
    assert_eq!(read_value_at(&fleet, "ack/cluster.yaml", "spec.encryptionConfig.0.provider.keyARN"), key);
}

#[test]
fn value_is_converted_to_the_field_type() {
    let rows = [
        ("labels.tier", "3", "spec.forProvider.labels.tier", json!("3")),
        ("labels.spot", "true", "spec.forProvider.labels.spot", json!("true")),
        ("tags.example.com/owner", "a,b", "spec.forProvider.tags.example~1com/owner", json!("a,b")),
        ("tags.example~1com/owner", "1.30", "spec.forProvider.tags.example~1com/owner", json!("1.30")),
        ("forceUpdateVersion", "true", "spec.forProvider.forceUpdateVersion", json!(true)),
        ("deletionPolicy", "Orphan", "spec.deletionPolicy", json!("Orphan")),
        ("metadata.labels.ring", "007", "metadata.labels.ring", json!("007")),
        ("managementPolicies", "Observe,Update", "spec.managementPolicies", json!(["Observe", "Update"])),
        ("managementPolicies", "[Observe, Update]", "spec.managementPolicies", json!(["Observe", "Update"])),
    ];
    for (path, value, full_path, expected) in rows {
        let fleet = create_mixed_fleet();
        commit_idempotent(
            &fleet,
            &format!("fleet-edit --space object --kind NodeGroup --path {path} --value '{value}'"),
        );
        assert_eq!(read_value_at(&fleet, "object/web.yaml", full_path), expected, "{path}");
    }
}

#[test]
fn invalid_arguments_are_rejected_with_a_hint() {
    let rows = [
        ("NodeGroup --path scalingConfig.maxsize --value 9", "scalingConfig.maxSize?"),
        ("NodeGroup --path scalingConfg.maxSize --unset", "scalingConfig?"),
        ("NodeGroup --path maxSize --value 9", "scalingConfig.maxSize?"),
        ("NodeGrup --path scalingConfig.maxSize --value 9", "did you mean Node"),
        ("Addon --path addonVersion --value v1.0.0", "no Addon in scope"),
        ("NodeGroup --path deletionPolicy --value orphan", "Did you mean Orphan?"),
        ("NodeGroup --path managementPolicies --add Observ", "Did you mean Observe?"),
        ("NodeGroup --path scalingConfig.maxSize --value many", "must be an integer"),
        ("Cluster --path deletionProtection --value yes", "true or false"),
        ("NodeGroup --path taint --add key=a,efect=NO_SCHEDULE", "Did you mean effect?"),
        ("NodeGroup --path taint.effect --value NO_SCHEDULE", "is a list"),
        ("NodeGroup --path labels --value '{team: a}'", "or JSON"),
        ("NodeGroup --path version --add 1.35", "not a list"),
        ("NodeGroup --path subnetIds.0 --unset", "use remove-item"),
        ("NodeGroup --path status.atProvider.id --value x", "only metadata and spec"),
        ("NodeGroup --path apiVersion --value x", "only metadata and spec"),
        ("NodeGroup --path spec.deletionPolcy --value Orphan", "spec.deletionPolicy?"),
        ("NodeGroup --path labels..team --value x", "not a valid path"),
    ];
    let fleet = create_mixed_fleet();
    for (arguments, hint) in rows {
        assert_no_writes(&fleet, &format!("fleet-edit --kind {arguments}"), 2).assert_output_contains(hint);
    }
}

#[test]
fn uneditable_resource_blocks_the_edit_unless_allowed() {
    let (fleet, edit) =
        (create_mixed_fleet(), "fleet-edit --kind NodeGroup --path nodeRepairConfig.enabled --value true");
    let refusals = assert_no_writes(&fleet, edit, 1).json()["refusals"].take();
    assert_eq!((&refusals[0]["file"], &refusals[1]), (&json!("ack/web.yaml"), &Value::Null));

    let run = commit_idempotent(&fleet, &format!("{edit} --allow cannot-edit"))
        .assert_output_contains("has no field spec.nodeRepairConfig");
    assert_eq!(run.json()["units"].as_array().unwrap().len(), 3);
}

#[test]
fn kinds_without_the_field_are_reported() {
    commit_idempotent(&create_mixed_fleet(), "do set-field scalingConfig.maxSize 9")
        .assert_output_contains("Cluster skipped");
    assert_no_writes(&create_mixed_fleet(), "do set-field nonsense 9", 2)
        .assert_output_contains("no resource in scope has a field nonsense");
    assert_no_writes(&create_mixed_fleet(), "do set-field maxsize 9", 2)
        .assert_output_contains("scalingConfig.maxSize?");
}

#[test]
fn out_of_bounds_index_creates_no_item() {
    assert_no_writes(&create_mixed_fleet(), "fleet-edit --kind NodeGroup --path taint.0.key --value a", 1)
        .assert_output_contains("has no item 0");
}

#[test]
fn a_taint_is_added_once_and_removed_by_its_key() {
    let fleet = create_mixed_fleet();
    commit_idempotent(&fleet, "fleet-edit --kind NodeGroup --path taints --add key=batch,value=1,effect=NO_SCHEDULE");
    let taints = json!([{"key": "batch", "value": "1", "effect": "NO_SCHEDULE"}]);
    assert_eq!(read_value_at(&fleet, "list/web.yaml", "spec.forProvider.taint"), taints);
    assert_eq!(read_value_at(&fleet, "ack/web.yaml", "spec.taints"), taints);

    assert_no_writes(&fleet, "fleet-edit --kind NodeGroup --path taint --remove key=other", 0);
    commit_idempotent(&fleet, "fleet-edit --kind NodeGroup --path taint --remove key=batch");
    assert_eq!(read_value_at(&fleet, "ack/web.yaml", "spec.taints"), json!([]));
}

#[test]
fn log_types_are_translated_to_ack_entries() {
    let (fleet, edit) = (create_mixed_fleet(), "fleet-edit --kind Cluster --path enabledClusterLogTypes");
    let read_entries = || read_value_at(&fleet, "ack/cluster.yaml", "spec.logging.clusterLogging");
    let with_scheduler = json!([{"enabled": true, "types": ["api", "audit", "authenticator", "scheduler"]}]);
    commit_idempotent(&fleet, &format!("{edit} --add scheduler"));
    assert_eq!(read_entries(), with_scheduler);

    commit_idempotent(&fleet, &format!("{edit} --remove scheduler"));
    let enabled_entry = json!({"enabled": true, "types": ["api", "audit", "authenticator"]});
    assert_eq!(read_entries(), json!([enabled_entry, {"enabled": false, "types": ["scheduler"]}]));

    commit_idempotent(&fleet, &format!("{edit} --value api,audit,authenticator,scheduler"));
    assert_eq!(read_entries(), with_scheduler);
}

#[test]
fn removing_a_default_policy_writes_the_remaining_policies() {
    let (fleet, edit) = (create_mixed_fleet(), "fleet-edit --space object --kind NodeGroup --path managementPolicies");
    assert_no_writes(&fleet, &format!("{edit} --add Delete"), 0);
    commit_idempotent(&fleet, &format!("{edit} --remove LateInitialize"));
    let policies = read_value_at(&fleet, "object/web.yaml", "spec.managementPolicies");
    assert_eq!(policies, json!(["Observe", "Create", "Update", "Delete"]));
}

#[test]
fn existing_findings_do_not_block_an_edit() {
    let fleet = create_mixed_fleet();
    fleet.replace("object/web.yaml", "v1beta2", "v1beta1");
    fleet.replace("object/web.yaml", "labels:", "lables:");
    commit_idempotent(&fleet, "fleet-edit --space object --kind NodeGroup --path scalingConfig.0.maxSize --value 9");
    assert_eq!(read_value_at(&fleet, "object/web.yaml", "spec.forProvider.scalingConfig.maxSize"), 9);

    fleet.run("fleet-edit --space object --kind NodeGroup --path lables --unset --commit").assert_exit_code(0);
    assert_eq!(read_value_at(&fleet, "object/web.yaml", "spec.forProvider.lables"), Value::Null);
}

#[test]
fn an_edit_that_needs_a_new_node_group_is_refused() {
    assert_no_writes(&create_mixed_fleet(), "fleet-edit --kind NodeGroup --path instanceTypes --value m7i.large", 1)
        .assert_output_contains("replace");
}

#[test]
fn cluster_of_another_api_group_is_not_edited() {
    let fleet = create_mixed_fleet();
    let database = "apiVersion: rds.aws.upbound.io/v1beta1\nkind: Cluster\nmetadata: {name: db}\nspec: {}\n";
    fleet.write("object/database.yaml", database);
    commit_idempotent(&fleet, "fleet-edit --kind Cluster --path deletionProtection --value true");
    assert_eq!(fleet.read("object/database.yaml"), database);
}

#[test]
fn kind_without_schema_accepts_edits_to_existing_fields() {
    let class = "apiVersion: eks.amazonaws.com/v1\nkind: NodeClass\nmetadata: {name: a}\nspec:\n  \
                 ephemeralStorage: {iops: 3000, size: 80Gi}\n";
    let fleet = TempFleet::with_files(&[("class.yaml", class)]);
    commit_idempotent(
        &fleet,
        "fleet-edit --kind NodeClass --path ephemeralStorage.iops --value 4000 --allow disruption",
    );
    assert_eq!(fleet.read("class.yaml"), class.replace("3000", "4000"));
    assert_no_writes(&fleet, "fleet-edit --kind NodeClass --path ephemeralStorage.iopz --value 1", 2)
        .assert_output_contains("--crds");
}

#[test]
fn value_invalid_only_in_aws_is_rejected_with_a_suggestion() {
    let rows = [
        ("Cluster --path upgradePolicy.supportType --value EXTENDD", "EXTENDED"),
        ("Cluster --path enabledClusterLogTypes --add schedular", "scheduler"),
        ("NodeGroup --path capacityType --value SPOTT", "SPOT"),
    ];
    for (arguments, suggestion) in rows {
        let refusals =
            assert_no_writes(&create_mixed_fleet(), &format!("fleet-edit --kind {arguments}"), 1).json()["refusals"]
                .take();
        let has_suggestion =
            |refusal: &&Value| refusal["fix"].as_str().unwrap().contains(&format!("id you mean {suggestion}?"));
        assert_eq!(refusals.as_array().unwrap().iter().filter(has_suggestion).count(), 4, "{refusals:#}");
    }
}

#[test]
fn cub_eks_command_line_is_compatible() {
    let fleet = create_mixed_fleet();
    commit_idempotent(
        &fleet,
        "fleet-edit --path spec.forProvider.deletionProtection --value true --setter set-bool-path",
    );
    assert_eq!(read_value_at(&fleet, "object/cluster.yaml", "spec.forProvider.deletionProtection"), true);
}
