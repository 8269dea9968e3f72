//! Instantiates and calls a loaded component.

use std::sync::Arc;

use wasmtime::component::{Instance, InstancePre};
use wasmtime::{Store, Trap};

use crate::bindings::{function, inventory, metadata, planner};
use crate::limits::MemoryLimiter;
use crate::semaphore::Semaphore;
use crate::{Error, Limits, deadline, wit};

/// The outer error is the sandbox's, and the inner one the function's. The response is not validated.
pub type CallResult<Response> = Result<Result<Response, wit::Failure>, Error>;

/// A compiled component. Every call gets a new instance, so no state persists between calls.
pub struct Component {
    instance_pre: InstancePre<MemoryLimiter>,
    semaphore: Arc<Semaphore>,
    function: function::GuestIndices,
    metadata: Option<metadata::GuestIndices>,
    planner: Option<planner::GuestIndices>,
    inventory: Option<inventory::GuestIndices>,
}

impl Component {
    pub(crate) fn new(instance_pre: InstancePre<MemoryLimiter>, semaphore: Arc<Semaphore>) -> wasmtime::Result<Self> {
        let is_exported = |interface: &str| {
            let name = format!("cubfn:function/{interface}@1.1.0");
            instance_pre.component().get_export_index(None, &name).is_some()
        };
        Ok(Self {
            function: function::GuestIndices::new(&instance_pre)?,
            metadata: is_exported("metadata").then(|| metadata::GuestIndices::new(&instance_pre)).transpose()?,
            planner: is_exported("planner").then(|| planner::GuestIndices::new(&instance_pre)).transpose()?,
            inventory: is_exported("inventory").then(|| inventory::GuestIndices::new(&instance_pre)).transpose()?,
            instance_pre,
            semaphore,
        })
    }

    pub fn exports_planner(&self) -> bool {
        self.planner.is_some()
    }

    pub fn exports_inventory(&self) -> bool {
        self.inventory.is_some()
    }

    pub fn describe(&self) -> Result<wit::Descriptor, Error> {
        self.call(Limits::for_input(0), |store, instance| {
            self.function.load(&mut *store, instance)?.call_describe(store)
        })
    }

    /// Returns `None` if the component does not export the `metadata` interface.
    pub fn get_metadata(&self) -> Result<Option<wit::FunctionMetadata>, Error> {
        let Some(metadata) = &self.metadata else { return Ok(None) };
        self.call(Limits::for_input(0), |store, instance| {
            metadata.load(&mut *store, instance)?.call_get_metadata(store)
        })
        .map(Some)
    }

    pub fn invoke(&self, request: &wit::Request, limits: Limits) -> CallResult<wit::Response> {
        self.call(limits, |store, instance| self.function.load(&mut *store, instance)?.call_invoke(store, request))
    }

    pub fn plan(&self, request: &wit::Request, limits: Limits) -> CallResult<Vec<wit::GradedResource>> {
        let planner = self.planner.as_ref().ok_or(Error::MissingInterface("planner"))?;
        self.call(limits, |store, instance| planner.load(&mut *store, instance)?.call_plan(store, request))
    }

    pub fn list_memberships(&self, request: &wit::Request, limits: Limits) -> CallResult<Vec<wit::Membership>> {
        let inventory = self.inventory.as_ref().ok_or(Error::MissingInterface("inventory"))?;
        self.call(limits, |store, instance| {
            inventory.load(&mut *store, instance)?.call_list_memberships(store, request)
        })
    }

    fn call<T>(
        &self,
        limits: Limits,
        call: impl FnOnce(&mut Store<MemoryLimiter>, &Instance) -> wasmtime::Result<T>,
    ) -> Result<T, Error> {
        let result = self.semaphore.with_permit(|| {
            let mut store = Store::new(self.instance_pre.engine(), MemoryLimiter::new(limits.memory_bytes));
            store.limiter(|limiter| limiter);
            store.set_hostcall_fuel(limits.output_bytes);
            deadline::set_timeout(&mut store, limits.cpu_time);
            let instance = self.instance_pre.instantiate(&mut store)?;
            call(&mut store, &instance)
        });
        result.map_err(|error| convert_error(error, limits))
    }
}

fn convert_error(error: wasmtime::Error, limits: Limits) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| match error.downcast_ref::<Trap>() {
        Some(Trap::UnreachableCodeReached) => Error::Panic,
        Some(Trap::StackOverflow) => Error::StackOverflow,
        Some(Trap::HostcallFuelExhausted) => Error::OutputLimit(limits.output_bytes),
        _ => Error::Trap(error.root_cause().to_string()),
    })
}
