//! Edits that the controller would never send to AWS.

use cubfn_testkit::TempFleet;

use crate::edits::fleets::{DIALECTS, assert_no_writes, commit_idempotent, create_mixed_fleet, read_value_at};

const CROSSPLANE: [&str; 3] = ["list", "namespaced", "object"];

/// Creates a fleet in which each Crossplane node group has its sizes and a taint only under `initProvider`.
fn create_init_provider_fleet() -> TempFleet {
    let fleet = create_mixed_fleet();
    for space in CROSSPLANE {
        let (file, init_provider) =
            (format!("{space}/web.yaml"), "  initProvider:\n    taint: [{key: a, effect: NO_SCHEDULE}]");
        fleet.replace(&file, "    labels: {team: shop}\n", "");
        fleet.replace(&file, "\n    scalingConfig:", &format!("{init_provider}\n    scalingConfig:"));
    }
    fleet
}

#[test]
fn an_edit_under_init_provider_is_refused_unless_the_resource_is_known_to_be_new() {
    for space in CROSSPLANE {
        let edit = format!("fleet-edit --space {space} --kind NodeGroup --path");
        let commands = [
            format!("scale nodegroup {space}/web --nodes-max 9"),
            format!("scale nodegroup {space}/web --nodes 4"),
            format!("{edit} initProvider.scalingConfig.minSize --value 1"),
            format!("{edit} taint --add key=b,effect=NO_SCHEDULE"),
            format!("{edit} taint --remove key=a"),
        ];
        let (existing, new) = (create_init_provider_fleet(), create_init_provider_fleet());
        new.run_git(&["init", "--quiet"]);
        new.run_git(&["add", "ack"]);
        new.run_git(&["commit", "--quiet", "--message", "Add the first cluster"]);
        assert_no_writes(&existing, &commands[0], 1).assert_output_contains("never-sent");
        existing.commit();
        for command in commands {
            assert_no_writes(&existing, &command, 1)
                .assert_output_contains("never-sent")
                .assert_output_contains("forProvider");
            commit_idempotent(&existing, &format!("{command} --allow never-sent"));
            commit_idempotent(&new, &command);
        }
        assert_eq!(existing.read_files(), new.read_files());
    }
}

#[test]
fn reverting_and_moving_to_init_provider_are_allowed() {
    let fleet = create_init_provider_fleet();
    fleet.commit();
    for revert_command in [
        "scale nodegroup object/web --nodes-max 6",
        "do set-field initProvider.scalingConfig.maxSize 6 --unit object/web",
    ] {
        commit_idempotent(&fleet, "scale nodegroup object/web --nodes-max 9 --allow never-sent");
        commit_idempotent(&fleet, revert_command);
    }

    let (fleet, edit) = (create_mixed_fleet(), "fleet-edit --space object --kind NodeGroup --path");
    assert_no_writes(&fleet, &format!("{edit} initProvider.scalingConfig.desiredSize --value 4"), 1)
        .assert_output_contains("never-sent");
    commit_idempotent(&fleet, &format!("{edit} initProvider.scalingConfig.desiredSize --value 3"));
    commit_idempotent(&fleet, &format!("{edit} scalingConfig.desiredSize --unset"));
    assert_eq!(read_value_at(&fleet, "object/web.yaml", "spec.initProvider.scalingConfig.desiredSize"), 3);
}

#[test]
fn observe_only_node_group_is_neither_scaled_nor_upgraded() {
    let fleet = create_mixed_fleet();
    fleet.replace("ack/web.yaml", "metadata:\n", "metadata:\n  annotations: {services.k8s.aws/read-only: 'true'}\n");
    for space in CROSSPLANE {
        fleet.replace(&format!("{space}/web.yaml"), "spec:\n", "spec:\n  managementPolicies: [Observe]\n");
    }
    for space in DIALECTS {
        assert_no_writes(&fleet, &format!("scale nodegroup {space}/web --nodes 4"), 1)
            .assert_output_contains("never-sent");
        assert_no_writes(&fleet, &format!("upgrade nodegroup {space}/web --to 1.35"), 1)
            .assert_output_contains("never-sent");
    }
}
