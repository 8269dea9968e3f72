//! A fake ConfigHub server for tests. It listens on loopback and is never shipped.
//!
//! It follows ConfigHub's public API description and client code. It has no built-in functions, and it is stricter than
//! ConfigHub in one way: it rejects an unknown field in a body, a `where` or a `select`.

mod api;
mod http;
mod message;
mod model;
mod testing;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

pub use model::{Kind, Settings};
pub use testing::{Account, Fault, Gates, PendingRun};

/// The server stops when this is dropped.
pub struct FakeServer {
    backend: Arc<Backend>,
    http_server: http::Server,
}

#[derive(Default)]
struct Backend {
    state: Mutex<model::State>,
    /// Wakes waiting polls.
    changed: Condvar,
    faults: Mutex<testing::FaultInjector>,
}

impl Backend {
    fn lock_state(&self) -> MutexGuard<'_, model::State> {
        lock(&self.state)
    }

    fn update<T>(&self, mutate: impl FnOnce(&mut model::State) -> T) -> T {
        let result = mutate(&mut self.lock_state());
        self.changed.notify_all();
        result
    }
}

impl FakeServer {
    pub fn start() -> Self {
        let backend = Arc::<Backend>::default();
        let handler_backend = Arc::clone(&backend);
        Self {
            backend,
            http_server: http::Server::start(move |request| testing::handle_request(&handler_backend, request)),
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.http_server.address())
    }

    pub fn configure(&self, mutate: impl FnOnce(&mut Settings)) {
        self.backend.update(|state| mutate(&mut state.settings));
    }
}

impl Drop for FakeServer {
    fn drop(&mut self) {
        self.revoke_leases();
    }
}

/// Ignores poisoning, so that a failed assertion in one thread is not masked by a lock error in another.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
