//! One function: its descriptor, and its code, which is compiled on first use.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use cubfn_model::descriptor::{Capability, Descriptor, Embedded};
use cubfn_runtime::{Component, Runtime};

use super::describe::read_descriptor;

#[derive(Clone)]
pub(super) struct Compiler {
    pub runtime: Arc<Runtime>,
    pub on_compile: fn(&str),
}

/// A function with a valid descriptor.
pub struct Function {
    pub built_in: bool,
    /// Whether it is a user's component that takes the place of a built-in function.
    pub(crate) is_replacement: bool,
    descriptor: Descriptor,
    /// Whether its capability is that of a built-in function that it replaces, and not one that it implements.
    inherits_capability: bool,
    bytes: Cow<'static, [u8]>,
    digest: Cow<'static, str>,
    compiler: Compiler,
    component: OnceLock<Result<Component, cubfn_runtime::Error>>,
}

impl Function {
    pub(super) fn from_embedded(compiler: &Compiler, embedded: Embedded) -> Result<Self> {
        let descriptor = serde_json::from_str(embedded.descriptor).context("an embedded descriptor is invalid")?;
        Ok(Self {
            built_in: true,
            is_replacement: false,
            inherits_capability: false,
            descriptor,
            bytes: embedded.module.into(),
            digest: embedded.digest.into(),
            compiler: compiler.clone(),
            component: OnceLock::new(),
        })
    }

    pub(super) fn from_bytes(compiler: &Compiler, origin: &str, bytes: &[u8]) -> Result<Self> {
        let digest = cubfn_runtime::compute_digest(bytes);
        let component = compiler.runtime.load(bytes, &digest, || (compiler.on_compile)(origin))?;
        let descriptor = read_descriptor(&component)?;
        Ok(Self {
            built_in: false,
            is_replacement: false,
            inherits_capability: false,
            descriptor,
            bytes: bytes.to_vec().into(),
            digest: digest.into(),
            compiler: compiler.clone(),
            component: Ok(component).into(),
        })
    }

    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    pub fn name(&self) -> &str {
        &self.descriptor.name
    }

    pub fn short_name(&self) -> &str {
        self.descriptor.short_name()
    }

    /// Whether it is a guardrail or an analyzer.
    pub fn is_validator(&self) -> bool {
        self.descriptor.is_validator()
    }

    /// Returns the function's binary, encoded as a component.
    pub fn encode_component(&self) -> Result<Vec<u8>> {
        Ok(cubfn_runtime::to_component(&self.bytes)?)
    }

    pub(crate) fn digest(&self) -> &str {
        &self.digest
    }

    /// A replacement that only inherits the gate's capability is invoked like any other guardrail.
    pub(crate) fn is_evaluated_from_plan(&self) -> bool {
        self.descriptor.has_capability(Capability::Gate) && !self.inherits_capability
    }

    /// Compiles the function or loads it from the cache. Later calls return the first result.
    pub(crate) fn compile(&self) -> Result<&Component, &cubfn_runtime::Error> {
        if self.component.get().is_none() {
            // Not `get_or_init`: a thread that compiles may steal a job that asks for the same function.
            let Compiler { runtime, on_compile } = &self.compiler;
            self.component.set(runtime.load(&self.bytes, &self.digest, || on_compile(self.name()))).ok();
        }
        self.component.wait().as_ref()
    }

    /// Fails if the function lacks the interface that its capability requires.
    pub(super) fn check_exports(&self) -> Result<()> {
        let Some(Ok(component)) = self.component.get() else { return Ok(()) };
        let (interface, is_exported) = match self.descriptor.metadata.capability {
            Some(Capability::Planner) => ("planner", component.exports_planner()),
            Some(Capability::Inventory) => ("inventory", component.exports_inventory()),
            _ => return Ok(()),
        };
        ensure!(
            is_exported && !self.inherits_capability,
            "must export cubfn:function/{interface} and declare that capability"
        );
        Ok(())
    }

    /// Takes over the metadata of a built-in function, so that policies and the engine treat both alike.
    pub(super) fn inherit_metadata(&mut self, replaced: &Descriptor) {
        self.is_replacement = true;
        let metadata = &mut self.descriptor.metadata;
        self.inherits_capability =
            replaced.metadata.capability.is_some_and(|inherited| metadata.capability != Some(inherited));
        metadata.short_name = replaced.metadata.short_name.clone().or(metadata.short_name.take());
        metadata.mandatory_by_default |= replaced.metadata.mandatory_by_default;
        metadata.rejecting_checks.retain(|id| !replaced.metadata.rejecting_checks.contains(id));
        metadata.rejecting_checks.extend_from_slice(&replaced.metadata.rejecting_checks);
        metadata.capability = replaced.metadata.capability.or(metadata.capability);
    }

    /// Adds the kinds that `other` reads.
    pub(super) fn extend_kinds(&mut self, other: &Descriptor) {
        self.descriptor.kinds.extend_from_slice(&other.kinds);
        self.descriptor.related_kinds.extend_from_slice(&other.related_kinds);
    }
}
