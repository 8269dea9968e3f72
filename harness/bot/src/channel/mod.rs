//! The Channel lifecycle: claim the lease, declare the functions, poll for runs, then drain and release on a signal.

mod api;
mod poll;
mod queue;
mod run;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cubfn_confighub::Client;
use serde_json::Value;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tracing::{info, warn};

use self::api::{Channel, Lease};
use self::queue::Queue;
use crate::status::Phase;
use crate::{Executor, Status};

#[derive(Clone, Debug)]
pub struct Settings {
    /// `SPACE/SLUG`, a slug or a UUID.
    pub channel: String,
    /// The maximum number of in-flight runs.
    pub concurrency: usize,
    pub drain_timeout: Duration,
    /// The minimum retry delay. All other retry delays are multiples of it.
    pub retry_delay: Duration,
}

struct Bot {
    channel: Channel,
    executor: Executor,
    queue: Queue,
    settings: Settings,
    status: Arc<Status>,
}

enum Event {
    Signal,
    LeaseLost,
}

/// Serves the Channel until SIGINT, SIGTERM or a non-retryable error.
pub fn serve(client: Client, executor: Executor, settings: Settings, status: Arc<Status>) -> Result<()> {
    let (event_sender, events) = mpsc::channel();
    let (mut signals, signal_sender) = (Signals::new([SIGINT, SIGTERM])?, event_sender.clone());
    spawn_thread("signals", move || signals.forever().for_each(|_| drop(signal_sender.send(Event::Signal))))?;

    client.log_in()?;
    let channel = Channel::find(client, &settings.channel)?;
    let commands = executor.build_declaration()?;
    let queue = Queue::new(settings.concurrency, status.runs_in_flight.clone());
    let bot = Arc::new(Bot { channel, executor, queue, settings, status });
    for _ in 0..bot.settings.concurrency {
        let bot = Arc::clone(&bot);
        spawn_thread("run", move || bot.run_worker())?;
    }

    let mut lease = None;
    let outcome = bot.maintain_lease(&commands, &mut lease, &event_sender, &events);
    bot.drain(&events);
    if let Some(lease) = lease {
        bot.release(&lease);
    }
    outcome
}

fn spawn_thread(name: &str, task: impl FnOnce() + Send + 'static) -> Result<()> {
    thread::Builder::new().name(name.into()).spawn(task).map(drop).context("cannot start a thread")
}

/// Exponential backoff from `initial_delay` to `max_delay`, with up to 20% jitter added.
fn backoff(initial_delay: Duration, max_delay: Duration) -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(initial_delay), move |delay| Some((*delay * 2).min(max_delay)))
        .map(|delay| delay.mul_f64(1.0 + fastrand::f64() / 5.0))
}

impl Bot {
    /// Claims the Channel and starts polling. Reclaims it whenever the lease is lost, until a signal arrives.
    fn maintain_lease(
        self: &Arc<Self>,
        commands: &Value,
        current_lease: &mut Option<Lease>,
        event_sender: &Sender<Event>,
        events: &Receiver<Event>,
    ) -> Result<()> {
        let mut declared = false;
        while let Some(lease) = self.claim(events)? {
            *current_lease = Some(lease.clone());
            if !declared && !self.declare(commands, events)? {
                break;
            }
            declared = true;
            self.status.set_phase(Phase::Active);
            // Polls on a separate thread so that a long poll does not delay shutdown.
            let (bot, event_sender) = (Arc::clone(self), event_sender.clone());
            spawn_thread("poll", move || {
                bot.poll(&lease);
                event_sender.send(Event::LeaseLost).ok();
            })?;
            match events.recv() {
                Ok(Event::LeaseLost) => *current_lease = None,
                Ok(Event::Signal) | Err(_) => break,
            }
        }
        Ok(())
    }

    /// Returns `None` if interrupted by a signal.
    fn claim(&self, events: &Receiver<Event>) -> Result<Option<Lease>> {
        let lease = self.retry_with_backoff("lease", events, || self.channel.claim());
        let lease =
            lease.with_context(|| format!("cannot claim {}; the bot needs Claim on it", self.settings.channel))?;
        if let Some(lease) = &lease {
            self.status.set_lease_held(true);
            info!(channel = self.settings.channel, ttl_seconds = lease.ttl_seconds, "claimed the Channel");
        }
        Ok(lease)
    }

    /// Returns `false` if interrupted by a signal.
    fn declare(&self, commands: &Value, events: &Receiver<Event>) -> Result<bool> {
        let unhandled = self.retry_with_backoff("declare", events, || self.channel.declare(commands)).with_context(|| {
            format!(
                "cannot declare this bot's functions on {0}. Grant it Edit on the Channel, or have an administrator run \
                 `cubfn guardrails install --commit`",
                self.settings.channel
            )
        })?;
        match unhandled.as_deref() {
            Some([]) => Ok(true),
            Some(names) => {
                anyhow::bail!("the Channel declares {names:?}, which cubfn does not handle; use another Channel")
            }
            None => Ok(false),
        }
    }

    /// Retries `attempt` until it succeeds or fails with a non-retryable error. Returns `None` if interrupted by a
    /// signal.
    fn retry_with_backoff<T>(
        &self,
        call: &str,
        events: &Receiver<Event>,
        attempt: impl Fn() -> Result<T, cubfn_confighub::Error>,
    ) -> Result<Option<T>> {
        for delay in backoff(2 * self.settings.retry_delay, 30 * self.settings.retry_delay) {
            match attempt() {
                Ok(value) => return Ok(Some(value)),
                Err(error) if error.status() == Some(409) => {
                    if call == "lease" && self.status.set_phase(Phase::Standby) {
                        info!("another process holds the Channel; standing by");
                    }
                }
                Err(error) if error.is_transient() => self.record_failure(call, &error),
                Err(error) => return Err(error.into()),
            }
            if !matches!(events.recv_timeout(delay), Err(RecvTimeoutError::Timeout)) {
                break;
            }
        }
        Ok(None)
    }

    /// Counts the failure. Logs only the first of consecutive failures.
    fn record_failure(&self, call: &str, error: &cubfn_confighub::Error) {
        self.status.count_failure(call);
        if self.status.set_phase(Phase::Disconnected) {
            warn!(call, error = error.to_string(), "cannot reach ConfigHub; retrying");
        }
    }

    /// Waits until all in-flight runs are reported, `drain_timeout` expires or a second signal arrives.
    fn drain(&self, events: &Receiver<Event>) {
        const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);
        self.status.set_phase(Phase::Draining);
        info!(runs = self.queue.close(), "draining");
        let deadline = Instant::now() + self.settings.drain_timeout;
        while !self.queue.wait_until_empty(SIGNAL_POLL_INTERVAL) {
            if Instant::now() >= deadline || matches!(events.try_recv(), Ok(Event::Signal)) {
                return warn!(
                    runs = self.queue.close(),
                    "stopped draining; ConfigHub will redeliver the in-flight runs"
                );
            }
        }
    }

    fn release(&self, lease: &Lease) {
        self.status.set_lease_held(false);
        match self.channel.release(lease) {
            Ok(()) => info!("released the Channel"),
            Err(error) => warn!(error = error.to_string(), "cannot release the Channel; its lease will expire"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_up_to_max_delay_with_jitter() {
        let delays = backoff(Duration::from_secs(2), Duration::from_secs(30));
        for (delay, base) in delays.zip([2.0, 4.0, 8.0, 16.0, 30.0, 30.0]) {
            assert!((base..=base * 1.2).contains(&delay.as_secs_f64()), "{delay:?} for {base}");
        }
    }
}
