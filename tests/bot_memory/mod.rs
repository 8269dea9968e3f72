//! The bot's memory does not grow with the number of runs.

use std::process::Command;

use cubfn_testkit::RunOutput;
use serde_json::{Value, json};

use crate::bot::fixture::{
    Bot, BotFixture, CHANNEL, CLUSTER, SIX_GUARDRAILS, build_invocation, build_public_cluster, build_request,
    make_uuid, merge_fields,
};

const BATCH_SIZE: usize = 500;
/// A leak of 100 bytes per run exceeds this.
const MAX_GROWTH_KIB: u64 = 6 << 10;

/// Returns a request and its expected status. Every run has a distinct Unit, and some a distinct filter or function
/// name, because a bot could leak per-key state for those.
fn build_varied_request(index: usize) -> (Value, &'static str) {
    let build_invocations = || SIX_GUARDRAILS.map(|name| build_invocation(name, &[]));
    let (request, status) = match index % 50 {
        0 => (
            build_request(CLUSTER, [build_invocation("vet-cel", &["r.kind == params.kind", "kind=Cluster"])]),
            "Completed",
        ),
        1 => (
            build_request(CLUSTER, [build_invocation("set-field", &["spec.forProvider.tags.run", &index.to_string()])]),
            "Completed",
        ),
        2 => (build_request(CLUSTER, [build_invocation(&format!("unknown-{index}"), &[])]), "Completed"),
        3 => (
            merge_fields(
                build_request(CLUSTER, build_invocations()),
                json!({"WhereResource": format!("metadata.name != 'n{index}'")}),
            ),
            "Completed",
        ),
        4 => (build_request("a: [", build_invocations()), "Failed"),
        5 => (merge_fields(build_request(CLUSTER, []), json!({"NumFilters": "many"})), "Rejected"),
        6..16 => (build_request(&build_public_cluster(), build_invocations()), "Completed"),
        _ => (build_request(CLUSTER, build_invocations()), "Completed"),
    };
    (merge_fields(request, json!({"UnitID": make_uuid(index), "OtherData": {"siblings": ""}})), status)
}

fn measure_rss_kib(bot: &Bot) -> u64 {
    let listing = RunOutput::capture(Command::new("ps").args(["-o", "rss=", "-p", &bot.process.id().to_string()]));
    listing.assert_exit_code(0).stdout.trim().parse().unwrap()
}

/// `CUBFN_MEMORY_RUNS` overrides the run count. The first 20% of the runs are warm-up.
#[test]
#[ignore = "needs about a minute; run make test-bot-memory"]
fn memory_is_flat_over_100_000_runs() {
    let run_count: usize = std::env::var("CUBFN_MEMORY_RUNS").map_or(100_000, |text| text.parse().unwrap());
    let warm_up_count = run_count / 5;
    let (fixture, bot) = BotFixture::with_running_bot();
    let mut samples = Vec::new();
    for first in (0..run_count).step_by(BATCH_SIZE) {
        let enqueue = |(request, status)| (fixture.hub.enqueue(CHANNEL, &request), status);
        for (run, status) in (first..first + BATCH_SIZE).map(build_varied_request).map(enqueue).collect::<Vec<_>>() {
            assert_eq!(run.wait()["Status"], status);
        }
        samples.push(measure_rss_kib(&bot));
    }
    let (warm_rss, final_rss) =
        (samples[..warm_up_count / BATCH_SIZE].iter().max().unwrap(), samples[samples.len() - 1]);
    eprintln!("{warm_rss} KiB resident after {warm_up_count} runs, and {final_rss} KiB after {run_count}");
    assert!(final_rss <= warm_rss + MAX_GROWTH_KIB, "{samples:?}");
}
