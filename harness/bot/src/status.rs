//! Health, readiness and Prometheus metrics endpoints.

use std::net::TcpListener;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tiny_http::{Header, Response, Server};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Starting,
    /// Another process holds the Channel.
    Standby,
    Active,
    /// The last attempt to claim or poll failed.
    Disconnected,
    Draining,
}

type Counters = Family<Vec<(&'static str, String)>, Counter>;

pub struct Status {
    phase: Mutex<Phase>,
    registry: Registry,
    runs: Counters,
    invocations: Counters,
    request_failures: Counters,
    run_seconds: Histogram,
    lease_held: Gauge,
    pub(crate) runs_in_flight: Gauge,
    pub(crate) results_abandoned: Counter,
}

impl Status {
    /// If `address` is set, serves HTTP on it until the process exits.
    pub fn start(address: Option<&str>) -> Result<Arc<Self>> {
        let status = Arc::new(Self::new());
        if let Some(address) = address {
            let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
            tracing::info!(address = %listener.local_addr()?, "listening");
            let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
            let status = Arc::clone(&status);
            std::thread::Builder::new().name("status".into()).spawn(move || status.serve_requests(&server))?;
        }
        Ok(status)
    }

    fn new() -> Self {
        fn register_metric<M: prometheus_client::registry::Metric + Clone>(
            registry: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("cubfn");
        let metrics = &mut registry;
        let seconds = Histogram::new(exponential_buckets(0.0001, 4.0, 10));
        Self {
            phase: Mutex::new(Phase::Starting),
            runs: register_metric(metrics, "runs", "Runs, by the status reported for them", Counters::default()),
            invocations: register_metric(
                metrics,
                "invocations",
                "Function invocations, by function and outcome",
                Counters::default(),
            ),
            request_failures: register_metric(
                metrics,
                "request_failures",
                "Failed calls to ConfigHub, by call",
                Counters::default(),
            ),
            run_seconds: register_metric(metrics, "run_seconds", "Time taken to execute a run", seconds),
            lease_held: register_metric(
                metrics,
                "lease_held",
                "1 while this process holds the Channel",
                Gauge::default(),
            ),
            runs_in_flight: register_metric(
                metrics,
                "runs_in_flight",
                "Runs received and not yet reported",
                Gauge::default(),
            ),
            results_abandoned: register_metric(
                metrics,
                "results_abandoned",
                "Results that could not be reported to ConfigHub",
                Counter::default(),
            ),
            registry,
        }
    }

    /// Returns whether the phase changed. `Draining` is a terminal phase.
    pub(crate) fn set_phase(&self, next: Phase) -> bool {
        let mut phase = self.phase.lock().unwrap_or_else(PoisonError::into_inner);
        *phase != Phase::Draining && std::mem::replace(&mut *phase, next) != next
    }

    pub(crate) fn set_lease_held(&self, held: bool) {
        self.lease_held.set(held.into());
    }

    pub(crate) fn count_run(&self, status: &str, duration: Duration) {
        self.runs.get_or_create(&vec![("status", status.into())]).inc();
        self.run_seconds.observe(duration.as_secs_f64());
    }

    /// `function` must be an exposed function's name, so that callers cannot cause unbounded label cardinality.
    pub(crate) fn count_invocation(&self, function: String, outcome: &str) {
        self.invocations.get_or_create(&vec![("function", function), ("outcome", outcome.into())]).inc();
    }

    pub(crate) fn count_failure(&self, call: &str) {
        self.request_failures.get_or_create(&vec![("call", call.into())]).inc();
    }

    fn serve_requests(&self, server: &Server) {
        for request in server.incoming_requests() {
            let (code, media_type, body) = self.route_request(request.url().split('?').next().unwrap_or_default());
            let header = Header::from_bytes("Content-Type", media_type).expect("the media types are ASCII");
            // The client may have disconnected.
            request.respond(Response::from_string(body).with_status_code(code).with_header(header)).ok();
        }
    }

    fn route_request(&self, path: &str) -> (u16, &'static str, String) {
        const TEXT: &str = "text/plain; charset=utf-8";
        match path {
            "/internal/ok" => (200, TEXT, "ok\n".into()),
            "/internal/ready" => {
                let phase = *self.phase.lock().unwrap_or_else(PoisonError::into_inner);
                // A standby reports ready; otherwise a rolling update could never replace the active process.
                let code = if matches!(phase, Phase::Active | Phase::Standby) { 200 } else { 503 };
                (code, TEXT, format!("{phase:?}\n").to_lowercase())
            }
            "/metrics" => {
                let mut text = String::new();
                prometheus_client::encoding::text::encode(&mut text, &self.registry)
                    .expect("writing to a String cannot fail");
                (200, "application/openmetrics-text; version=1.0.0; charset=utf-8", text)
            }
            _ => (404, TEXT, "try /internal/ok, /internal/ready or /metrics\n".into()),
        }
    }
}
