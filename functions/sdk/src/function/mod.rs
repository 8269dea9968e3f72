//! A function: what it declares, and the code that it runs.

mod embed;

use crate::bindings::metadata::{Capability, FunctionMetadata};
use crate::bindings::wit;
use crate::plan::GradedResource;
use crate::{Check, Input, Kind, Membership, Output, Parameter, Reach, Result, Role, invalid};

type RunFn = fn(&'static Input, &mut Output) -> Result;
type PlanFn = fn(&'static Input) -> Result<Vec<GradedResource>>;
type InventoryFn = fn(&'static Input) -> Result<Vec<Membership>>;

/// One guardrail, analyzer, mutation or view.
pub struct Function {
    name: &'static str,
    role: Role,
    summary: &'static str,
    documentation: &'static str,
    parameters: &'static [Parameter],
    checks: &'static [&'static Check],
    kinds: &'static [&'static [Kind]],
    related_kinds: &'static [&'static [Kind]],
    reach: Reach,
    reads_previous: bool,
    creates_units: bool,
    short_name: Option<&'static str>,
    mandatory_by_default: bool,
    rejecting_checks: &'static [&'static Check],
    capability: Option<Capability>,
    run: RunFn,
    plan: PlanFn,
    list_memberships: InventoryFn,
}

impl Function {
    pub const fn guardrail(name: &'static str, run: RunFn) -> Self {
        Self::new(Role::Guardrail, name, run)
    }

    pub const fn analyzer(name: &'static str, run: RunFn) -> Self {
        Self::new(Role::Analyzer, name, run)
    }

    pub const fn mutation(name: &'static str, run: RunFn) -> Self {
        Self::new(Role::Mutation, name, run)
    }

    pub const fn view(name: &'static str, run: RunFn) -> Self {
        Self::new(Role::View, name, run)
    }

    /// A view that grades changes. The host merges its plan with those of the other planners, for `cubfn plan`, the
    /// gate and every write. `plan` returns an entry for each resource under test that changed.
    pub const fn planner(name: &'static str, plan: PlanFn) -> Self {
        let view = Self::view(name, |_, _| Err(invalid("a planner must be called through cubfn:function/planner")));
        Self { plan, capability: Some(Capability::Planner), reads_previous: true, ..view }
    }

    /// Declares the guardrail that fails on blocking changes. The host evaluates it from the merged plan.
    pub const fn gate(name: &'static str) -> Self {
        let guardrail =
            Self::guardrail(name, |_, _| Err(invalid("the gate must be evaluated from a plan by the host")));
        Self { capability: Some(Capability::Gate), reads_previous: true, ..guardrail }
    }

    const fn new(role: Role, name: &'static str, run: RunFn) -> Self {
        Self {
            name,
            role,
            summary: "",
            documentation: "",
            parameters: &[],
            checks: &[],
            kinds: &[],
            related_kinds: &[],
            reach: Reach::Unit,
            reads_previous: false,
            creates_units: false,
            short_name: None,
            mandatory_by_default: false,
            rejecting_checks: &[],
            capability: None,
            run,
            plan: |_| Err(invalid("this function is not a planner")),
            list_memberships: |_| Err(invalid("this function is not an inventory")),
        }
    }

    /// One line, shown by `cubfn function list`.
    pub const fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// Markdown, shown by `cubfn function explain`.
    pub const fn documentation(self, documentation: &'static str) -> Self {
        Self { documentation, ..self }
    }

    pub const fn parameters(self, parameters: &'static [Parameter]) -> Self {
        Self { parameters, ..self }
    }

    /// Every check that it may report.
    pub const fn checks(self, checks: &'static [&'static Check]) -> Self {
        Self { checks, ..self }
    }

    /// The kinds under test. Each inner list is one subject, such as a kind in all its API groups.
    pub const fn kinds(self, kinds: &'static [&'static [Kind]]) -> Self {
        Self { kinds, ..self }
    }

    /// The kinds that it reads for context, and the scope from which they are loaded.
    pub const fn related(self, reach: Reach, related_kinds: &'static [&'static [Kind]]) -> Self {
        Self { reach, related_kinds, ..self }
    }

    /// Requests [`Resource::previous`] and [`Input::removed`].
    pub const fn reads_previous(self) -> Self {
        Self { reads_previous: true, ..self }
    }

    /// Allows its edits to create Units and Spaces.
    pub const fn creates_units(self) -> Self {
        Self { creates_units: true, ..self }
    }

    /// A second name for policies, `--only` and `--allow`. Findings show it in place of the full name.
    pub const fn short_name(self, short_name: &'static str) -> Self {
        Self { short_name: Some(short_name), ..self }
    }

    /// Makes a guardrail or an analyzer mandatory where the policy sets no level for it.
    pub const fn mandatory_by_default(self) -> Self {
        Self { mandatory_by_default: true, ..self }
    }

    /// The checks whose high findings mean that the API server, the controller or the cloud provider rejects the
    /// resource. Omit a check that also reports configurations that are accepted and then misbehave.
    pub const fn rejecting_checks(self, rejecting_checks: &'static [&'static Check]) -> Self {
        Self { rejecting_checks, ..self }
    }

    /// Lets a view assign resources to clusters, for `--cluster`, `--region` and `--environment`.
    pub const fn inventory(self, list_memberships: InventoryFn) -> Self {
        Self { list_memberships, capability: Some(Capability::Inventory), ..self }
    }

    /// Declares a capability that needs no further code. See `wit/metadata.wit`.
    pub const fn capability(self, capability: Capability) -> Self {
        Self { capability: Some(capability), ..self }
    }

    #[doc(hidden)]
    pub fn describe_metadata(&self) -> FunctionMetadata {
        FunctionMetadata {
            short_name: self.short_name.map(Into::into),
            mandatory_by_default: self.mandatory_by_default,
            rejecting_checks: self.rejecting_checks.iter().map(|check| check.id.into()).collect(),
            capability: self.capability,
        }
    }

    #[doc(hidden)]
    pub fn plan(&self, request: wit::Request) -> Result<Vec<GradedResource>> {
        (self.plan)(Input::from_request(request)?)
    }

    #[doc(hidden)]
    pub fn list_memberships(&self, request: wit::Request) -> Result<Vec<Membership>> {
        (self.list_memberships)(Input::from_request(request)?)
    }

    #[doc(hidden)]
    pub fn describe(&self) -> wit::Descriptor {
        let flatten = |subjects: &[&[Kind]]| subjects.iter().copied().flatten().map(Kind::describe).collect();
        wit::Descriptor {
            name: self.name.into(),
            role: self.role,
            summary: self.summary.into(),
            documentation: self.documentation.into(),
            parameters: self.parameters.iter().map(Parameter::describe).collect(),
            checks: self.checks.iter().map(|check| check.describe()).collect(),
            kinds: flatten(self.kinds),
            related_kinds: flatten(self.related_kinds),
            reach: self.reach,
            reads_previous: self.reads_previous,
            creates_units: self.creates_units,
        }
    }

    #[doc(hidden)]
    pub fn invoke(&self, request: wit::Request) -> Result<wit::Response> {
        let mut output = Output::default();
        (self.run)(Input::from_request(request)?, &mut output)?;
        Ok(output.into_response())
    }
}
