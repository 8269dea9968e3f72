//! Enforces the CPU time limit of a guest.

use std::thread;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::{Engine, Store, UpdateDeadline};

use crate::Error;

const EPOCH_INTERVAL: Duration = Duration::from_millis(50);

/// Starts a thread that increments the epoch every `EPOCH_INTERVAL` until `engine` is dropped.
pub(crate) fn start_epoch_thread(engine: &Engine) -> std::io::Result<()> {
    let engine = engine.weak();
    let tick = move || {
        while let Some(()) = engine.upgrade().map(|engine| engine.increment_epoch()) {
            thread::sleep(EPOCH_INTERVAL);
        }
    };
    thread::Builder::new().name("deadlines".into()).stack_size(64 << 10).spawn(tick).map(drop)
}

/// Measures `timeout` from the first epoch tick, so that a short call never reads the clock.
pub(crate) fn set_timeout<T>(store: &mut Store<T>, timeout: Duration) {
    let mut first_tick = None;
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(move |_| {
        let now = get_thread_cpu_time();
        if now - *first_tick.get_or_insert(now) >= timeout {
            return Err(Error::Timeout(timeout).into());
        }
        Ok(UpdateDeadline::Continue(1))
    });
}

fn get_thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().expect("CPU time is never negative")
}
