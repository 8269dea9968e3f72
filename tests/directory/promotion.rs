//! The upstream revision that a variant records.

use cubfn_testkit::TempFleet;

use crate::directory::{build_cluster, build_node_group};

fn create_variants() -> TempFleet {
    let fleet = TempFleet::new();
    for space in ["base", "dev", "prod"] {
        let space_file = if space == "base" { "labels: {}\n" } else { "upstream: base # shared\n" };
        fleet.write(&format!("eks/{space}/space.yaml"), space_file);
        fleet.write(&format!("eks/{space}/cluster.yaml"), build_cluster(space, "1.36"));
        fleet.write(&format!("eks/{space}/nodes/web.yaml"), build_node_group(&format!("{space}-web"), space));
    }
    fleet.commit();
    fleet
}

#[test]
fn each_variant_merges_from_its_recorded_revision() {
    let fleet = create_variants();
    fleet.replace("eks/base/nodes/web.yaml", "team: web", "team: shop");
    let objects = fleet.run_git(&["count-objects"]);
    fleet.run("promote --space eks/dev").assert_exit_code(0);
    assert_eq!(fleet.run_git(&["count-objects"]), objects);

    // The recorded revision must include the base's change, although it is uncommitted.
    fleet.run("promote --space eks/dev --commit").assert_exit_code(0);
    assert!(fleet.read("eks/dev/nodes/web.yaml").contains("team: shop"));
    fleet.replace("eks/dev/nodes/web.yaml", "team: shop", "team: own");
    fleet.commit();
    let tree = fleet.run_git(&["rev-parse", "HEAD:eks/base"]);
    assert_eq!(
        fleet.read("eks/dev/space.yaml").replace('"', ""),
        format!("upstream: base # shared\nupstreamRevision: {tree}")
    );

    fleet.run("promote --commit").assert_exit_code(0);
    assert!(fleet.read("eks/dev/nodes/web.yaml").contains("team: own"));
    assert!(fleet.read("eks/prod/nodes/web.yaml").contains("team: shop"));
}

#[test]
fn upstream_revision_may_be_a_commit_and_must_exist() {
    let fleet = create_variants();
    let first = fleet.run_git(&["rev-parse", "HEAD"]);
    fleet.replace("eks/base/nodes/web.yaml", "team: web", "team: shop");
    fleet.write("eks/dev/space.yaml", format!("upstream: ../base\nupstreamRevision: {}", "1".repeat(40)));
    fleet.commit();
    fleet.run("promote --space eks/dev").assert_exit_code(2).assert_output_contains("set upstreamRevision to a commit");
    fleet.write("eks/dev/space.yaml", format!("upstream: ../base\nupstreamRevision: {first}"));
    fleet.run("promote --space eks/dev --commit").assert_exit_code(0);
    assert!(fleet.read("eks/dev/nodes/web.yaml").contains("team: shop"));
}
