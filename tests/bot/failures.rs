//! Fault injection: every run gets its own correct result.

use std::time::Duration;

use cubfn_fake_server::{Fault, PendingRun};
use rustix::process::Signal;
use serde_json::json;

use crate::bot::TWO_CONFIG_MAPS;
use crate::bot::fixture::{
    BotFixture, CHANNEL, LONG_RUNNING_EXPRESSION, build_invocation, build_request, decode_pass_flags,
    join_error_messages, make_uuid, merge_fields, unwrap_response,
};

/// Runs on different Units; those with an even index pass.
struct RunBatch(Vec<PendingRun>);

impl RunBatch {
    fn enqueue(count: usize, fixture: &BotFixture) -> Self {
        let enqueue = |index: usize| {
            let invocation = build_invocation("vet-cel", &["int(params.n) % 2 == 0", &format!("n={index}")]);
            fixture.hub.enqueue(
                CHANNEL,
                &merge_fields(build_request(TWO_CONFIG_MAPS, [invocation]), json!({"UnitID": make_uuid(index)})),
            )
        };
        Self((0..count).map(enqueue).collect())
    }

    /// Runs that are delivered but stay in flight, because the server rejects their results.
    fn enqueue_in_flight(fixture: &BotFixture) -> Self {
        fixture.hub.inject_fault("/result", usize::MAX, Fault::Status(503));
        let batch = Self::enqueue(4, fixture);
        fixture.hub.wait_until("the bot has the runs", || {
            fixture.hub.count_in_flight_runs(CHANNEL) == 4 && fixture.hub.count_requests("/result") > 0
        });
        batch
    }

    #[track_caller]
    fn assert_results(self) {
        for (index, run) in self.0.into_iter().enumerate() {
            let response = unwrap_response(run.wait());
            assert_eq!(
                (&response["UnitID"], decode_pass_flags(&response)),
                (&json!(make_uuid(index)), vec![index % 2 == 0])
            );
        }
    }
}

#[test]
fn renews_expired_token_once() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    fixture.hub.expire_tokens();
    RunBatch::enqueue(20, &fixture).assert_results();
    assert_eq!(fixture.hub.count_requests("/auth/worker"), 2);
}

#[test]
fn reclaims_lost_lease_without_redeclaring() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let batch = RunBatch::enqueue_in_flight(&fixture);
    fixture.hub.revoke_leases();
    fixture.hub.wait_until("the bot claims again", || fixture.hub.is_claimed(CHANNEL));
    fixture.hub.clear_faults();
    batch.assert_results();
    RunBatch::enqueue(4, &fixture).assert_results();
    assert_eq!((fixture.hub.count_requests("POST /lease"), fixture.hub.count_requests("PUT ")), (2, 1));
}

#[test]
fn server_errors_are_retried_on_every_call() {
    let fixture = BotFixture::new();
    for (route, status) in
        [("POST /lease", 500), ("PUT ", 502), ("PUT ", 409), ("/poll", 503), ("/result", 504), ("/result", 409)]
    {
        fixture.hub.inject_fault(route, 1, Fault::Status(status));
    }
    let _bot = fixture.start_bot(&[]);
    RunBatch::enqueue(20, &fixture).assert_results();
    assert_eq!(fixture.hub.count_requests("POST /lease"), 2, "a failed poll keeps its lease");
}

#[test]
fn rejected_poll_releases_lease_before_reclaiming() {
    let fixture = BotFixture::new();
    fixture.hub.inject_fault("/poll", 1, Fault::Status(400));
    let _bot = fixture.start_bot(&[]);
    RunBatch::enqueue(2, &fixture).assert_results();
    assert_eq!((fixture.hub.count_requests("DELETE /lease"), fixture.hub.count_requests("POST /lease")), (1, 2));
}

#[test]
fn dropped_connections_lose_no_runs() {
    let fixture = BotFixture::new();
    // A run whose delivery is interrupted is redelivered after `run_timeout`.
    fixture.hub.configure(|settings| settings.run_timeout = Duration::from_millis(200));
    let batch = RunBatch::enqueue(20, &fixture);
    fixture.hub.inject_fault("POST /lease", 1, Fault::DropRequest);
    for (route, fault) in [
        ("/poll", Fault::DropResponse),
        ("/result", Fault::DropResponse),
        ("/poll", Fault::DropRequest),
        ("/result", Fault::DropRequest),
    ] {
        fixture.hub.inject_fault(route, 2, fault);
    }
    let _bot = fixture.start_bot(&[]);
    batch.assert_results();
}

#[test]
fn server_restart_loses_no_runs() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let batch = RunBatch::enqueue_in_flight(&fixture);
    fixture.hub.restart();
    fixture.hub.clear_faults();
    batch.assert_results();
    RunBatch::enqueue(4, &fixture).assert_results();
}

#[test]
fn run_delivered_twice_executes_once() {
    let (fixture, bot) = BotFixture::with_running_bot();
    let batch = RunBatch::enqueue_in_flight(&fixture);
    let polls = fixture.hub.count_requests("/poll");
    fixture.hub.redeliver(CHANNEL);
    // One poll may already be in flight; a run enqueued after the duplicates proves that they were received.
    let marker = fixture
        .hub
        .enqueue(CHANNEL, &merge_fields(build_request(TWO_CONFIG_MAPS, []), json!({"UnitID": make_uuid(99)})));
    fixture.hub.wait_until("the copies are delivered", || {
        bot.read_events("ran").len() >= 5 && fixture.hub.count_requests("/poll") > polls
    });
    fixture.hub.clear_faults();
    batch.assert_results();
    marker.wait();
    assert_eq!(bot.read_events("ran").len(), 5);
}

#[test]
fn malformed_runs_get_error_results_and_do_not_block_others() {
    let fixture = BotFixture::new();
    let invalid_messages = json!([1, null, "x", {"Kind": "EventLog"}, {"Kind": "CommandRun"}, {"Kind": "CommandRun", "CommandRun": []},
        {"Kind": "CommandRun", "CommandRun": {"CommandRunID": "../lease"}}]);
    for body in ["<html>", "{}", "null", &invalid_messages.to_string()] {
        fixture.hub.inject_fault("/poll", 1, Fault::Body(body.into()));
    }
    let _bot = fixture.start_bot(&[]);
    let command = "confighub.com/function.invoke";
    let invoke = |request| json!({"Command": command, "Params": {"request": request}, "TimeoutAt": "soon"});
    let build_valid_request = || build_request(TWO_CONFIG_MAPS, [build_invocation("vet-cel", &["true"])]);
    let runs = [
        (json!({"Command": "deploy", "Params": {"request": build_valid_request()}}), "Rejected", "handles only"),
        (json!({"Command": command}), "Rejected", "no `request`"),
        (json!({"Command": command, "Params": 3}), "Rejected", "no `request`"),
        (invoke(build_valid_request().to_string().into()), "Rejected", "no `request`"),
        (invoke(merge_fields(build_valid_request(), json!({"ConfigData": 1}))), "Rejected", "not a function request"),
        (invoke(merge_fields(build_valid_request(), json!({"ConfigData": "a: [\n"}))), "Failed", "line"),
        (
            invoke(merge_fields(build_valid_request(), json!({"ToolchainType": "AppConfig/TOML"}))),
            "Failed",
            "only Kubernetes/YAML",
        ),
        (invoke(merge_fields(build_valid_request(), json!({"WhereResource": "kind = Cluster"}))), "Failed", "column 8"),
    ];
    for (fields, status, reason) in runs {
        let result = fixture.hub.enqueue_raw(CHANNEL, &fields).wait();
        assert!(
            result["Status"] == status && result["ErrorMessage"].as_str().unwrap().contains(reason),
            "{fields}: {result}"
        );
    }
    assert_eq!(fixture.hub.count_requests("/result"), 8);
    RunBatch::enqueue(4, &fixture).assert_results();
}

#[test]
fn result_rejected_by_server_is_reported_as_failure() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    fixture.hub.inject_fault("/result", 1, Fault::Status(413));
    let result = fixture.hub.enqueue(CHANNEL, &build_request(TWO_CONFIG_MAPS, [])).wait();
    assert!(result["Status"] == "Failed" && result["ErrorMessage"].as_str().unwrap().contains("413"), "{result}");
}

#[test]
fn guest_timeout_fails_closed_and_keeps_lease() {
    let fixture = BotFixture::new();
    fixture.hub.configure(|settings| settings.lease_ttl = Duration::from_secs(2));
    let _bot = fixture.start_bot(&["--concurrency=1"]);
    let response = fixture.send_request(&build_request(
        TWO_CONFIG_MAPS,
        [build_invocation("vet-cel", &[LONG_RUNNING_EXPRESSION]), build_invocation("vet-cel", &["true"])],
    ));
    assert!(join_error_messages(&response).contains("did not finish"), "{response}");
    assert_eq!(decode_pass_flags(&response), [false, true]);
    assert!(fixture.hub.count_requests("/poll") > 1, "the bot must keep polling at its concurrency limit");
    RunBatch::enqueue(2, &fixture).assert_results();
}

#[test]
fn sigterm_reports_in_flight_runs_then_releases_lease() {
    let fixture = BotFixture::new();
    let mut bot = fixture.start_bot(&["--listen=127.0.0.1:0"]);
    let batch = RunBatch::enqueue_in_flight(&fixture);
    bot.send_signal(Signal::TERM);
    fixture.wait_for_log(&bot, "draining");
    assert_eq!(fixture.get_endpoint(&bot, "/internal/ready"), (503, "draining\n".into()));
    assert_eq!(fixture.hub.count_requests("DELETE /lease"), 0);
    let late = RunBatch::enqueue(2, &fixture);
    fixture.hub.clear_faults();
    bot.assert_exit_code(0);
    batch.assert_results();
    assert!(!fixture.hub.is_claimed(CHANNEL));

    let _next = fixture.start_bot(&[]);
    late.assert_results();
}

#[test]
fn standby_completes_runs_left_by_active_bot() {
    for signal in [Signal::TERM, Signal::KILL] {
        let fixture = BotFixture::new();
        fixture.hub.configure(|settings| settings.max_poll_timeout = Duration::from_millis(100));
        let mut active = fixture.start_bot(&["--drain-timeout=100ms"]);
        let standby = fixture.spawn_bot(&mut fixture.create_serve_command(&[CHANNEL, "--listen=127.0.0.1:0"]));
        fixture.wait_for_log(&standby, "standing by");
        assert_eq!(fixture.get_endpoint(&standby, "/internal/ready"), (200, "standby\n".into()));

        let batch = RunBatch::enqueue_in_flight(&fixture);
        if signal == Signal::KILL {
            // Nothing releases this lease, so it must expire.
            fixture.hub.configure(|settings| settings.lease_ttl = Duration::from_secs(1));
            let polls = fixture.hub.count_requests("/poll");
            fixture.hub.wait_until("the lease is renewed", || fixture.hub.count_requests("/poll") > polls + 1);
        }
        active.send_signal(signal);
        active.process.wait().unwrap();
        fixture.hub.clear_faults();
        batch.assert_results();
        assert_eq!(standby.read_events("ran").len(), 4);
    }
}
