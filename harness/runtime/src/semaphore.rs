//! Limits the number of concurrent calls.

use std::sync::{Condvar, Mutex};

/// Limits concurrent calls, so that a call blocks instead of failing when the pool is exhausted.
pub(crate) struct Semaphore {
    permits: Mutex<u32>,
    released: Condvar,
}

impl Semaphore {
    pub fn new(count: u32) -> Self {
        Self { permits: Mutex::new(count), released: Condvar::new() }
    }

    pub fn with_permit<T>(&self, call: impl FnOnce() -> T) -> T {
        struct Permit<'a>(&'a Semaphore);
        impl Drop for Permit<'_> {
            fn drop(&mut self) {
                *self.0.permits.lock().expect("the lock is never poisoned") += 1;
                self.0.released.notify_one();
            }
        }

        let permits = self.permits.lock().expect("the lock is never poisoned");
        *self.released.wait_while(permits, |permits| *permits == 0).expect("the lock is never poisoned") -= 1;
        let _permit = Permit(self);
        call()
    }
}
