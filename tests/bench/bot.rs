//! Six guardrails on one Unit: the bot against a Go program that runs their CEL equivalents on cel-go.
//!
//! The Go side is `tests/interop/peer`. It models ConfigHub's executor and bot, and is not their code.

#[path = "../bot/fixture.rs"]
mod fixture;
#[path = "../interop/peer.rs"]
mod peer;

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use cubfn_bot::{Executor, Request};
use cubfn_engine::{Catalogue, Engine};
use cubfn_fake_server::Kind;
use cubfn_model::Policy;
use cubfn_testkit::{RunOutput, TODAY};
use serde_json::{Value, json};

use self::fixture::{
    BotFixture, CHANNEL, CLUSTER, SIX_GUARDRAILS, build_invocation, build_request, decode_pass_flags, make_uuid,
    merge_fields, unwrap_response,
};
use crate::fleet::Unit;
use crate::timing::{Cost, parse_kib_as_megabytes};

/// The maximum number of in-flight runs, for either bot.
const CONCURRENCY: usize = 16;
const ROUND_COUNT: usize = 3;

/// In the order of the guardrails, for the one Crossplane shape that the Unit has. `$` stands for `r.spec.forProvider`.
const RULES: [(&str, &str); 6] = [
    (
        "Cluster",
        "!$.vpcConfig.?endpointPublicAccess.orValue(true) \
         || !('0.0.0.0/0' in $.vpcConfig.?publicAccessCidrs.orValue(['0.0.0.0/0']))",
    ),
    ("Cluster", "sets.contains($.?enabledClusterLogTypes.orValue([]), ['api', 'audit', 'authenticator'])"),
    ("Cluster", "$.?encryptionConfig.?provider.?keyArn.hasValue()"),
    (
        "Cluster",
        "[$.?kubernetesNetworkConfig.?elasticLoadBalancing.?enabled, $.?storageConfig.?blockStorage.?enabled]\
         .all(on, on.orValue(false) == $.?computeConfig.?enabled.orValue(false))",
    ),
    ("NodeGroup", "!sets.intersects(r.spec.?managementPolicies.orValue(['*']), ['*', 'LateInitialize'])"),
    ("Cluster", "int($.version.split('.')[1]) >= 32 && $.?upgradePolicy.?supportType.orValue('') != 'STANDARD'"),
];

/// Text replacements in the Unit; each makes one guardrail fail.
const VIOLATIONS: [(&str, &str); 6] = [
    ("endpointPublicAccess: false", "endpointPublicAccess: true"),
    ("[api, audit, authenticator]", "[api]"),
    ("encryptionConfig:", "formerConfig:"),
    ("    vpcConfig:", "    computeConfig: {enabled: true}\n    vpcConfig:"),
    ("Update, Delete]", "Update, Delete, LateInitialize]"),
    ("EXTENDED", "STANDARD"),
];

/// The peer's modes: compiling on every call like ConfigHub's `vet-cel`, and with cached programs.
const PEER_MODES: [(&str, &str); 2] = [("cel-go, compiling on each call", ""), ("cel-go, keeping its programs", "1")];

fn build_unit_text() -> String {
    let policies = "spec:\n  managementPolicies: [Observe, Create, Update, Delete]\n";
    format!("{CLUSTER}---\n{}", include_str!("../bot/nodegroup.yaml").replace("spec:\n", policies))
}

fn build_cubfn_request(data: &str) -> Value {
    build_request(data, SIX_GUARDRAILS.map(|name| build_invocation(name, &[])))
}

fn build_peer_request(data: &str) -> Value {
    let expression =
        |(kind, rule): (&str, &str)| format!("r.kind != '{kind}' || {}", rule.replace('$', "r.spec.forProvider"));
    build_request(data, RULES.map(|rule| build_invocation("vet-cel", &[&expression(rule)])))
}

/// `CUBFN_BENCH_RUNS` is the number of requests in a round.
pub fn run() {
    let count = std::env::var("CUBFN_BENCH_RUNS").map_or(3000, |text| text.parse().unwrap());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let executor = create_executor();
    assert_agreement(&executor);

    println!("| Job | cubfn | Go peer | Peer's rate | Ratio |\n|---|---|---|---|---|");
    let print_rows = |job: &str, cubfn_rate: f64, measure_peer: &dyn Fn(Command) -> f64| {
        for (name, caches_programs) in PEER_MODES {
            let peer_rate = measure_best_rate(|| {
                let mut peer = peer::create_command();
                peer.env("PEER_KEEPS_PROGRAMS", caches_programs);
                measure_peer(peer)
            });
            println!("| {job} | {cubfn_rate:.0}/s | {name} | {peer_rate:.0}/s | {:.1}x |", cubfn_rate / peer_rate);
        }
    };
    print_rows(
        &format!("Executor, {threads} threads"),
        measure_best_rate(|| measure_in_process(&executor, count, threads)),
        &|mut peer| {
            peer.args(["measure", &count.to_string(), &threads.to_string()]);
            let seconds =
                RunOutput::capture_with_input(&mut peer, build_peer_request(&build_unit_text()).to_string().as_bytes())
                    .assert_exit_code(0)
                    .stdout;
            count as f64 / seconds.trim().parse::<f64>().unwrap()
        },
    );

    let measure_cubfn_bot = || {
        let fixture = BotFixture::new();
        let _bot = fixture.start_bot(&[&format!("--concurrency={CONCURRENCY}")]);
        measure_end_to_end(&fixture, &build_cubfn_request(&build_unit_text()), count)
    };
    print_rows(&format!("Bot, {CONCURRENCY} slots"), measure_best_rate(measure_cubfn_bot), &|mut peer| {
        let fixture = BotFixture::new();
        let (space, channel) = (fixture.hub.get_id(Kind::Space, "tools"), fixture.hub.get_id(Kind::Channel, CHANNEL));
        peer.args([
            "serve",
            &format!("{}/api/space/{space}/channel/{channel}", fixture.hub.url()),
            &CONCURRENCY.to_string(),
        ]);
        let _bot = fixture.start_bot_with(peer.envs(fixture.hub.admin_env()));
        measure_end_to_end(&fixture, &build_peer_request(&build_unit_text()), count)
    });
}

fn measure_best_rate(rate: impl Fn() -> f64) -> f64 {
    (0..ROUND_COUNT).map(|_| rate()).fold(0.0, f64::max)
}

fn create_executor() -> Executor {
    let embedded = cubfn_builtins::BUILTINS.iter().copied();
    let catalogue = Catalogue::new(embedded, |_| {}).unwrap();
    Executor::new(Engine::new(catalogue, Policy::default(), TODAY.parse().ok()).unwrap(), None)
}

fn create_distant_deadline() -> Instant {
    Instant::now() + Duration::from_secs(3600)
}

/// Panics unless both implementations pass the Unit, and both fail exactly one guardrail for each violation.
fn assert_agreement(executor: &Executor) {
    let invalid_units = VIOLATIONS.map(|(from, to)| build_unit_text().replace(from, to));
    for (violation_index, data) in invalid_units.into_iter().chain([build_unit_text()]).enumerate() {
        let expected: Vec<_> = (0..VIOLATIONS.len()).map(|guardrail| guardrail != violation_index).collect();
        let response = executor
            .invoke(serde_json::from_value(build_cubfn_request(&data)).unwrap(), create_distant_deadline())
            .unwrap();
        assert_eq!(decode_pass_flags(&json!(response)), expected, "cubfn on\n{data}");
        assert_eq!(
            decode_pass_flags(&peer::execute_requests(&[build_peer_request(&data)])[0]),
            expected,
            "the peer on\n{data}"
        );
    }
}

fn measure_in_process(executor: &Executor, count: usize, threads: usize) -> f64 {
    let request: Request = serde_json::from_value(build_cubfn_request(&build_unit_text())).unwrap();
    let (done, deadline, started) = (AtomicUsize::new(0), create_distant_deadline(), Instant::now());
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while done.fetch_add(1, Ordering::Relaxed) < count {
                    executor.invoke(request.clone(), deadline).unwrap();
                }
            });
        }
    });
    count as f64 / started.elapsed().as_secs_f64()
}

/// Measures one run of the six guardrails per Unit, queued in batches of 1,000.
pub fn measure_units(units: impl Iterator<Item = Unit>) -> Cost {
    let units: Vec<_> = units.enumerate().collect();
    let (fixture, bot) = BotFixture::with_running_bot();
    let enqueue = |(index, unit): &(usize, Unit)| {
        fixture
            .hub
            .enqueue(CHANNEL, &merge_fields(build_cubfn_request(&unit.text), json!({"UnitID": make_uuid(*index)})))
    };
    let started = Instant::now();
    for batch in units.chunks(1000) {
        let runs: Vec<_> = batch.iter().map(enqueue).collect();
        runs.into_iter()
            .for_each(|run| assert_eq!(decode_pass_flags(&unwrap_response(run.wait())).len(), SIX_GUARDRAILS.len()));
    }
    let time = started.elapsed();
    let status = std::fs::read_to_string(format!("/proc/{}/status", bot.process.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    Cost { time, peak_megabytes: parse_kib_as_megabytes(peak) }
}

/// Runs per second, from the first enqueue to the last result. Each run has its own Unit ID, so that none waits for
/// another.
fn measure_end_to_end(fixture: &BotFixture, request: &Value, count: usize) -> f64 {
    let requests: Vec<_> =
        (0..count).map(|index| merge_fields(request.clone(), json!({"UnitID": make_uuid(index)}))).collect();
    let started = Instant::now();
    let runs: Vec<_> = requests.iter().map(|request| fixture.hub.enqueue(CHANNEL, request)).collect();
    let results: Vec<_> = runs.into_iter().map(|run| run.wait()).collect();
    let rate = count as f64 / started.elapsed().as_secs_f64();
    results.into_iter().for_each(|result| assert_eq!(decode_pass_flags(&unwrap_response(result)), [true; 6]));
    rate
}
