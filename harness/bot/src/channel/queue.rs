//! The queue of in-flight runs. Runs for different Units execute in parallel; runs for one Unit execute in FIFO order.

use std::collections::{HashSet, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::gauge::Gauge;

use super::run::Run;

pub struct Queue {
    capacity: usize,
    state: Mutex<State>,
    run_available: Condvar,
    run_finished: Condvar,
    in_flight: Gauge,
}

#[derive(Default)]
struct State {
    /// Approximately bounded by `capacity`.
    waiting: VecDeque<Run>,
    /// IDs of the runs that are waiting, executing or being reported.
    in_flight_ids: HashSet<String>,
    busy_units: HashSet<String>,
    closed: bool,
}

impl Queue {
    pub fn new(capacity: usize, in_flight: Gauge) -> Self {
        Self {
            capacity,
            state: Mutex::default(),
            run_available: Condvar::new(),
            run_finished: Condvar::new(),
            in_flight,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ignores a duplicate of an in-flight run. Drops runs after `close`; ConfigHub redelivers them when the lease is
    /// released.
    pub fn add(&self, run: Run) {
        let mut state = self.lock();
        if !state.closed && state.in_flight_ids.insert(run.id.clone()) {
            state.waiting.push_back(run);
            self.in_flight.inc();
            drop(state);
            self.run_available.notify_one();
        }
    }

    /// Blocks until a run is waiting whose Unit is idle, then calls `handler`. The slot stays occupied until `handler`
    /// returns.
    pub fn process_next(&self, handler: impl FnOnce(Run)) {
        let mut state = self.lock();
        let run = loop {
            let next = state.waiting.iter().position(|run| !state.busy_units.contains(&run.unit_id));
            match next.and_then(|index| state.waiting.remove(index)) {
                Some(run) => break run,
                None => state = self.run_available.wait(state).unwrap_or_else(PoisonError::into_inner),
            }
        };
        let (id, unit) = (run.id.clone(), run.unit_id.clone());
        state.busy_units.insert(unit.clone());
        drop(state);

        handler(run);

        // No need to notify `run_available`: this worker checks for the Unit's next run itself.
        let mut state = self.lock();
        state.in_flight_ids.remove(&id);
        state.busy_units.remove(&unit);
        self.in_flight.dec();
        drop(state);
        self.run_finished.notify_all();
    }

    /// Returns the number of free slots (0 if `timeout` expired), or `None` if the queue is closed.
    pub fn wait_for_free_slots(&self, timeout: Duration) -> Option<usize> {
        let state = self.wait_while(timeout, |state| state.in_flight_ids.len() >= self.capacity && !state.closed);
        (!state.closed).then(|| self.capacity.saturating_sub(state.in_flight_ids.len()))
    }

    pub fn wait_until_empty(&self, timeout: Duration) -> bool {
        self.wait_while(timeout, |state| !state.in_flight_ids.is_empty()).in_flight_ids.is_empty()
    }

    fn wait_while(&self, timeout: Duration, condition: impl FnMut(&mut State) -> bool) -> MutexGuard<'_, State> {
        self.run_finished.wait_timeout_while(self.lock(), timeout, condition).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Stops accepting runs and returns the number of in-flight runs.
    pub fn close(&self) -> usize {
        let mut state = self.lock();
        state.closed = true;
        state.in_flight_ids.len()
    }

    pub fn is_closed(&self) -> bool {
        self.lock().closed
    }
}
