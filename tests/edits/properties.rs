//! For any file formatting, a setter is idempotent and preserves all other bytes.

use cubfn_testkit::TempFleet;
use fastrand::Rng;

use crate::edits::fleets::{commit_idempotent, create_mixed_fleet, decode_files, read_value_at};

/// Strings that YAML may parse as another value unless they are quoted.
const AMBIGUOUS_SCALARS: [&str; 16] =
    ["off", "yes", "N", "null", "1.30", "0012", "1e3", "0x1F", "1_000", "12:30", "a: b", "@x", "é", "a b", "true", "="];

/// Creates the mixed fleet with random comments, blank lines, document markers and line endings.
fn create_reformatted_fleet(rng: &mut Rng) -> TempFleet {
    let fleet = create_mixed_fleet();
    for (file, text) in decode_files(fleet.read_files()) {
        let line_ending = rng.choice(["\n", "\r\n"]).unwrap();
        let mut reformatted =
            rng.choice(["", "\u{feff}", "---\n", "--- # the first\n"]).unwrap().replace('\n', line_ending);
        for line in text.lines() {
            let prefix = rng.choice(["", "", "", "\n", "# a note\n", "        # maxSize: 6\n"]).unwrap();
            let suffix = rng.choice(["", "", "  ", " # why", "     #tight"]).unwrap();
            reformatted += &format!("{prefix}{line}{suffix}\n").replace('\n', line_ending);
        }
        fleet.write(&file, reformatted);
    }
    fleet
}

fn assert_undo_restores_files(seed: u64, change: impl Fn(&TempFleet), undo: &str) {
    let mut rng = Rng::with_seed(seed);
    let fleet = create_reformatted_fleet(&mut rng);
    let before = decode_files(fleet.read_files());
    change(&fleet);
    let changed = decode_files(fleet.read_files()).into_iter().filter(|(file, text)| before[file] != *text);
    assert_eq!(changed.count(), 4, "seed {seed}: expected one changed file per dialect");
    commit_idempotent(&fleet, undo);
    assert_eq!(decode_files(fleet.read_files()), before, "seed {seed}");
}

#[test]
fn setting_a_value_changes_only_its_own_bytes() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let (fleet, size) = (create_reformatted_fleet(&mut rng), rng.u32(7..400));
        let mut expected = decode_files(fleet.read_files());
        for text in expected.values_mut() {
            *text =
                text.replace("desiredSize: 3", "desiredSize: 5").replace("  maxSize: 6", &format!("  maxSize: {size}"));
            *text = text.replace(", maxSize: 6", &format!(", maxSize: {size}"));
        }
        commit_idempotent(&fleet, &format!("fleet-edit --kind NodeGroup --path scalingConfig.maxSize --value {size}"));
        commit_idempotent(&fleet, "do scale --nodes 5");
        assert_eq!(decode_files(fleet.read_files()), expected, "seed {seed}");
    }
}

#[test]
fn unsetting_a_new_field_restores_the_file() {
    for (seed, scalar) in (0..).zip(AMBIGUOUS_SCALARS) {
        let set = |fleet: &TempFleet| {
            commit_idempotent(fleet, &format!("fleet-edit --kind NodeGroup --path tags.note --value '{scalar}'"));
            assert_eq!(read_value_at(fleet, "list/web.yaml", "spec.forProvider.tags.note"), scalar);
            assert_eq!(read_value_at(fleet, "ack/web.yaml", "spec.tags.note"), scalar);
        };
        assert_undo_restores_files(seed, set, "fleet-edit --kind NodeGroup --path tags --unset");
    }
}

#[test]
fn removing_a_new_item_restores_the_file() {
    let edit = "fleet-edit --kind Cluster --path vpcConfig.publicAccessCidrs";
    for seed in 0..8 {
        let add = |fleet: &TempFleet| drop(commit_idempotent(fleet, &format!("{edit} --add 198.51.100.0/24")));
        assert_undo_restores_files(seed, add, &format!("{edit} --remove 198.51.100.0/24"));
    }
}
