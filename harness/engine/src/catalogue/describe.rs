//! Reads and validates the descriptor of a user's component.

use anyhow::{Result, bail, ensure};
use cubfn_model::descriptor::{Capability, Check, Descriptor, Kind, Metadata, Parameter, Reach, Role, ValueType};
use cubfn_model::is_valid_name;
use cubfn_runtime::{Component, wit};

use crate::invocation_result::convert_severity;

pub(super) fn read_descriptor(component: &Component) -> Result<Descriptor> {
    let metadata = component.get_metadata()?.map(convert_metadata).unwrap_or_default();
    let descriptor = convert_descriptor(component.describe()?, metadata);
    validate_descriptor(&descriptor)?;
    Ok(descriptor)
}

fn validate_descriptor(descriptor: &Descriptor) -> Result<()> {
    let Descriptor { name, parameters, checks, metadata, role, .. } = descriptor;
    let check_ids = || checks.iter().map(|check| &check.id);
    let mut names =
        parameters.iter().map(|parameter| &parameter.name).chain(check_ids()).chain([name]).chain(&metadata.short_name);
    if let Some(name) = names.find(|name| !is_valid_name(name)) {
        bail!("declares the invalid name {name:?}; a name is up to 128 letters, digits, - and _");
    }
    let has_misplaced_repeat = parameters.iter().rev().skip(1).any(|parameter| parameter.repeated);
    ensure!(!has_misplaced_repeat, "declares a repeated parameter that is not the last parameter");
    if let Some(id) = metadata.rejecting_checks.iter().find(|id| !check_ids().any(|declared| declared == *id)) {
        bail!("declares the rejecting check {id:?}, which is not one of its checks");
    }
    match metadata.capability {
        None => {}
        Some(Capability::Planner) => {
            ensure!(
                *role == Role::View && descriptor.reads_previous,
                "is a planner, so it must be a view that sets reads-previous"
            );
        }
        Some(Capability::Inventory) => ensure!(*role == Role::View, "is an inventory, so it must be a view"),
        Some(Capability::VariantCopier) => {
            ensure!(*role == Role::Mutation, "is a variant copier, so it must be a mutation")
        }
        Some(capability @ (Capability::Gate | Capability::Schema | Capability::RuleEvaluator)) => {
            ensure!(
                *role == Role::Guardrail && !checks.is_empty(),
                "has the capability {capability:?}, so it must be a guardrail with a check"
            );
        }
    }
    Ok(())
}

fn convert_descriptor(descriptor: wit::Descriptor, metadata: Metadata) -> Descriptor {
    let convert_kinds =
        |kinds: Vec<wit::Kind>| kinds.into_iter().map(|wit::Kind { group, kind }| Kind { group, kind }).collect();
    Descriptor {
        name: descriptor.name,
        role: match descriptor.role {
            wit::Role::Guardrail => Role::Guardrail,
            wit::Role::Analyzer => Role::Analyzer,
            wit::Role::Mutation => Role::Mutation,
            wit::Role::View => Role::View,
        },
        summary: descriptor.summary,
        documentation: descriptor.documentation,
        parameters: descriptor.parameters.into_iter().map(convert_parameter).collect(),
        checks: descriptor.checks.into_iter().map(convert_check).collect(),
        kinds: convert_kinds(descriptor.kinds),
        related_kinds: convert_kinds(descriptor.related_kinds),
        reach: match descriptor.reach {
            wit::Reach::Unit => Reach::Unit,
            wit::Reach::Space => Reach::Space,
            wit::Reach::Fleet => Reach::Fleet,
        },
        reads_previous: descriptor.reads_previous,
        creates_units: descriptor.creates_units,
        metadata,
    }
}

fn convert_parameter(
    wit::Parameter { name, description, value_type, required, repeated, default }: wit::Parameter,
) -> Parameter {
    let value_type = match value_type {
        wit::ValueType::Text => ValueType::Text,
        wit::ValueType::Integer => ValueType::Integer,
        wit::ValueType::Boolean => ValueType::Boolean,
        wit::ValueType::TextList => ValueType::TextList,
        wit::ValueType::Choice(choices) => ValueType::Choice(choices),
        wit::ValueType::Cel => ValueType::Cel,
    };
    Parameter { name, description, value_type, required, repeated, default }
}

fn convert_check(wit::Check { id, severity, finds, why, bad, good, before, source }: wit::Check) -> Check {
    Check { id, severity: convert_severity(severity), finds, why, bad, good, before, source }
}

fn convert_metadata(metadata: wit::FunctionMetadata) -> Metadata {
    let wit::FunctionMetadata { short_name, mandatory_by_default, rejecting_checks, capability } = metadata;
    let capability = capability.map(|capability| match capability {
        wit::Capability::Planner => Capability::Planner,
        wit::Capability::Inventory => Capability::Inventory,
        wit::Capability::VariantCopier => Capability::VariantCopier,
        wit::Capability::Gate => Capability::Gate,
        wit::Capability::Schema => Capability::Schema,
        wit::Capability::RuleEvaluator => Capability::RuleEvaluator,
    });
    Metadata { short_name, mandatory_by_default, rejecting_checks, capability }
}
