//! The available functions, looked up by name, role or capability.

mod describe;
mod function;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cubfn_model::descriptor::{Capability, Descriptor, Embedded};
use cubfn_model::format_suggestion;
use cubfn_runtime::Runtime;
use rayon::prelude::*;

use self::function::Compiler;
pub use self::function::Function;

/// The capabilities that exactly one function has.
const UNIQUE_CAPABILITIES: [Capability; 3] = [Capability::Gate, Capability::RuleEvaluator, Capability::VariantCopier];

pub struct Catalogue {
    compiler: Compiler,
    embedded: Vec<Embedded>,
    functions: Vec<Function>,
}

impl Catalogue {
    /// `on_compile` is called with the name of each function that misses the compilation cache.
    pub fn new(embedded: impl IntoIterator<Item = Embedded>, on_compile: fn(&str)) -> Result<Self> {
        Self::with_compiler(Compiler { runtime: Arc::new(Runtime::new()?), on_compile }, embedded.into_iter().collect())
    }

    /// A catalogue of only the built-in functions, on the same runtime.
    pub fn clone_built_ins(&self) -> Self {
        Self::with_compiler(self.compiler.clone(), self.embedded.clone())
            .expect("the same functions were accepted before")
    }

    fn with_compiler(compiler: Compiler, embedded: Vec<Embedded>) -> Result<Self> {
        let functions = embedded.iter().map(|&embedded| Function::from_embedded(&compiler, embedded));
        let catalogue = Self { functions: functions.collect::<Result<_>>()?, compiler, embedded };
        for capability in UNIQUE_CAPABILITIES.into_iter().chain([Capability::Schema]) {
            ensure!(catalogue.with_capability(capability).next().is_some(), "no built-in function is a {capability:?}");
        }
        Ok(catalogue)
    }

    /// Loads a user's component or module without registering it. `origin` identifies it in errors.
    ///
    /// A validator with the name of a registered one runs in its place, so the same policy settings apply to it.
    pub fn load(&self, origin: &str, bytes: &[u8]) -> Result<Function> {
        let mut function = self.load_function(origin, bytes)?;
        let registered = self.validators().find(|registered| registered.name() == function.name());
        if let Some(registered) = registered.filter(|_| function.is_validator()) {
            function.inherit_metadata(registered.descriptor());
        }
        Ok(function)
    }

    fn load_function(&self, origin: &str, bytes: &[u8]) -> Result<Function> {
        let function =
            Function::from_bytes(&self.compiler, origin, bytes).map_err(|error| anyhow!("{origin} {error}"))?;
        function.check_exports().map_err(|error| anyhow!("{origin} {error}"))?;
        Ok(function)
    }

    /// Registers a user's component. It may use a built-in function's name only if `replaces_built_in` is set.
    pub fn add(&mut self, origin: &str, bytes: Vec<u8>, replaces_built_in: bool) -> Result<()> {
        let mut function = self.load_function(origin, &bytes)?;
        let replaced_index = self.find_replaced(origin, function.descriptor(), replaces_built_in)?;
        if let Some(replaced) = replaced_index.map(|index| self.functions[index].descriptor()) {
            function.inherit_metadata(replaced);
            function.check_exports().map_err(|error| anyhow!("{origin} replaces {}, so it {error}", replaced.name))?;
        }
        let descriptor = function.descriptor();
        for capability in UNIQUE_CAPABILITIES.into_iter().filter(|&capability| descriptor.has_capability(capability)) {
            let holder = self.get_by_capability(capability);
            let replaces_holder = replaced_index.is_some_and(|index| std::ptr::eq(&self.functions[index], holder));
            ensure!(
                replaces_holder,
                "{origin} declares the capability of {}, which only one function may have",
                holder.name()
            );
        }
        if descriptor.has_capability(Capability::Planner) {
            // The gate runs every planner, so callers must load what any of them reads.
            let gates = self.functions.iter_mut().filter(|gate| gate.descriptor().has_capability(Capability::Gate));
            gates.for_each(|gate| gate.extend_kinds(descriptor));
        }
        if let Some(index) = replaced_index {
            self.functions.remove(index);
        }
        self.functions.push(function);
        Ok(())
    }

    /// Returns the index of the built-in function that has one of the names of `added`.
    fn find_replaced(&self, origin: &str, added: &Descriptor, replaces_built_in: bool) -> Result<Option<usize>> {
        let mut replaced_index = None;
        for name in [&added.name, added.short_name()] {
            let Some(index) = self.functions.iter().position(|function| function.descriptor().has_name(name)) else {
                continue;
            };
            ensure!(self.functions[index].built_in, "{origin} and another component are both named {name}");
            ensure!(
                replaces_built_in,
                "{origin} is named {name}, like a built-in function. Rename it, or set `replacesBuiltIn: true`"
            );
            if replaced_index.replace(index).is_some_and(|other| other != index) {
                bail!("{origin} has the names of two built-in functions, {} and {name}", added.name);
            }
        }
        Ok(replaced_index)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter()
    }

    /// The guardrails and analyzers.
    pub fn validators(&self) -> impl Iterator<Item = &Function> {
        self.functions().filter(|function| function.is_validator())
    }

    pub(crate) fn list_validator_descriptors(&self) -> Vec<&Descriptor> {
        self.validators().map(Function::descriptor).collect()
    }

    pub fn with_capability(&self, capability: Capability) -> impl Iterator<Item = &Function> {
        self.functions().filter(move |function| function.descriptor().has_capability(capability))
    }

    pub fn gate(&self) -> &Function {
        self.get_by_capability(Capability::Gate)
    }

    /// The function that evaluates the rules of a policy.
    pub fn rule_evaluator(&self) -> &Function {
        self.get_by_capability(Capability::RuleEvaluator)
    }

    /// The function under which a misspelled `apiVersion` or `kind` is reported.
    pub(crate) fn schema_validator(&self) -> &Function {
        self.get_by_capability(Capability::Schema)
    }

    /// The mutation that adapts the resources of a base to a variant.
    pub(crate) fn variant_copier(&self) -> &Function {
        self.get_by_capability(Capability::VariantCopier)
    }

    fn get_by_capability(&self, capability: Capability) -> &Function {
        self.with_capability(capability).next().expect("a built-in function has it, and a replacement inherits it")
    }

    /// Looks up a function by full or short name.
    pub fn find(&self, name: &str) -> Option<&Function> {
        self.functions().find(|function| function.descriptor().has_name(name))
    }

    /// As [`Self::find`], with an error that suggests a similar name.
    pub fn get(&self, name: &str) -> Result<&Function> {
        let candidates = || self.functions().flat_map(|function| [function.name(), function.short_name()]);
        self.find(name).with_context(|| format!("no function is named {name}{}", format_suggestion(name, candidates())))
    }

    /// Whether `function`, which may come from another catalogue, is in this one with the same code.
    pub(crate) fn contains(&self, function: &Function) -> bool {
        self.functions().any(|other| other.name() == function.name() && other.digest() == function.digest())
    }

    /// Compiles every function now, in parallel. Otherwise each is compiled by its first call.
    pub fn compile_all(&self) -> Result<()> {
        let compile =
            |function: &Function| function.compile().map(drop).map_err(|error| anyhow!("{} {error}", function.name()));
        self.functions.par_iter().with_max_len(1).try_for_each(compile)
    }
}
