//! Per-call resource limits.

use std::time::Duration;

use wasmtime::ResourceLimiter;

use crate::Error;

const MIB: usize = 1 << 20;
/// The address space of a 32-bit guest.
pub(crate) const MAX_MEMORY: usize = 4096 * MIB;
pub(crate) const MAX_TABLE_ELEMENTS: usize = 100_000;

/// The limits of one call. They scale with the input size, so a large fleet needs no configuration.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// CPU time rather than wall-clock time, so that machine load cannot cause a timeout.
    pub cpu_time: Duration,
    pub memory_bytes: usize,
    pub output_bytes: usize,
}

impl Limits {
    pub fn for_input(input_bytes: usize) -> Self {
        Self {
            cpu_time: Duration::from_millis(1500) + Duration::from_secs_f64(input_bytes as f64 / (2 * MIB) as f64),
            memory_bytes: (256 * MIB + 32 * input_bytes).min(MAX_MEMORY),
            output_bytes: 64 * MIB + 16 * input_bytes,
        }
    }
}

/// Limits the total size of all memories of a component.
pub(crate) struct MemoryLimiter {
    limit: usize,
    used: usize,
}

impl MemoryLimiter {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: 0 }
    }
}

impl ResourceLimiter for MemoryLimiter {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(desired - current);
        if self.used > self.limit {
            Err(Error::MemoryLimit(self.limit).into())
        } else {
            Ok(maximum.is_none_or(|maximum| desired <= maximum))
        }
    }

    /// Propagates the error. Otherwise the guest would panic, which would hide the host's allocation failure.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error)
    }

    fn table_growing(&mut self, _current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }

    fn tables(&self) -> usize {
        64
    }

    fn memories(&self) -> usize {
        8
    }
}
