//! Engine setup, once per process, and compilation, once per component.

use std::sync::Arc;

use wasmtime::component::Linker;
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

use crate::binary::{check_interface, to_component};
use crate::cache::Cache;
use crate::limits::{MAX_MEMORY, MAX_TABLE_ELEMENTS};
use crate::semaphore::Semaphore;
use crate::{Component, Error, deadline};

/// The maximum memories, tables and core instances per component, sized for componentize-py's output.
const COMPONENT_LIMITS: (u32, u32, u32) = (2, 8, 64);

/// Compiles components for one engine, with a cache on disk.
pub struct Runtime {
    engine: Engine,
    cache: Cache,
    semaphore: Arc<Semaphore>,
}

impl Runtime {
    pub fn new() -> Result<Self, Error> {
        // One call per core, plus one for the thread that dispatches the work.
        let max_calls = std::thread::available_parallelism().map_or(1, usize::from) as u32 + 1;
        // The pool reserves a large address range, which fails under a low `ulimit -v`.
        let engine = (Engine::new(&build_pooling_config(max_calls))
            .or_else(|_| Engine::new(&build_on_demand_config())))
        .map_err(|error| Error::Startup(format!("{error:#}")))?;
        deadline::start_epoch_thread(&engine).map_err(|error| Error::Startup(error.to_string()))?;
        Ok(Self { cache: Cache::new(&engine), engine, semaphore: Arc::new(Semaphore::new(max_calls)) })
    }

    /// Loads a component, or a module built with the SDK. `digest` is [`crate::compute_digest`] of `bytes`.
    /// `on_compile` is called on a cache miss, so that the caller can report the delay.
    pub fn load(&self, bytes: &[u8], digest: &str, on_compile: impl FnOnce()) -> Result<Component, Error> {
        let component = match self.cache.load(&self.engine, digest) {
            Some(component) => component,
            None => {
                let bytes = to_component(bytes)?;
                on_compile();
                let component = wasmtime::component::Component::from_binary(&self.engine, &bytes)
                    .map_err(|error| Error::NotAComponent(error.root_cause().to_string()))?;
                check_interface(&self.engine, &component)?;
                self.cache.store(digest, &component);
                component
            }
        };
        let link = || Component::new(Linker::new(&self.engine).instantiate_pre(&component)?, self.semaphore.clone());
        link().map_err(|error| Error::NotAComponent(format!("{error:#}")))
    }
}

fn build_base_config() -> Config {
    let mut config = Config::new();
    // An explicit target disables host CPU feature detection, so that precompiled code runs on any machine.
    config.target(&target_lexicon::HOST.to_string()).expect("wasmtime supports the host that it was built for");
    config.epoch_interruption(true).native_unwind_info(false).generate_address_map(false);
    config.wasm_backtrace_max_frames(None).concurrency_support(false);
    config
}

fn build_pooling_config(max_calls: u32) -> Config {
    let (memories, tables, instances) = COMPONENT_LIMITS;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(max_calls).total_core_instances(max_calls * instances);
    pool.max_core_instances_per_component(instances).max_component_instance_size(16 << 20);
    pool.max_memories_per_component(memories).max_tables_per_component(tables);
    pool.total_tables(max_calls * tables).table_elements(MAX_TABLE_ELEMENTS).table_keep_resident(64 << 10);
    // Spare memories stay mapped to the component that last used them, so alternating components need no remapping.
    let spare_memories = 64;
    pool.total_memories(max_calls * memories + spare_memories)
        .max_unused_warm_slots(max_calls * memories + spare_memories);
    pool.max_memory_size(MAX_MEMORY).linear_memory_keep_resident(1 << 20);
    // If the kernel can report dirty pages, only those are reset.
    pool.pagemap_scan(Enabled::Auto);
    let mut config = build_base_config();
    config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool));
    config
}

fn build_on_demand_config() -> Config {
    let mut config = build_base_config();
    // A memory that outgrows its reservation is copied, which counts against the call's CPU time.
    config.memory_reservation(0).memory_reservation_for_growth(128 << 20).memory_guard_size(64 << 10);
    config
}
