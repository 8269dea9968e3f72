//! Builds the Triggers that a policy requires.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use cubfn_confighub::entities::{KUBERNETES_YAML, as_str_or_empty};
use cubfn_confighub::query::{format_in, format_kind_filter, join_with_and};
use cubfn_confighub::{FLEET, SIBLINGS};
use cubfn_engine::{Engine, Validator};
use cubfn_model::descriptor::{Capability, Descriptor, Reach};
use cubfn_model::{Argument, Arguments, Labels, Level};
use serde_json::{Value, json};

use super::tiers::{Tier, compute_tiers};

/// Reserves space for the numeric suffix that disambiguates duplicate slugs.
const MAX_SLUG_STEM_LENGTH: usize = 120;
const MAX_DESCRIPTION_LENGTH: usize = 1024;
const CRD: &str = "CustomResourceDefinition";

pub(super) const SAME_SPACE_FILTER: &str = "Space.Slug = EvaluatingSpace.Slug";
/// A selection's `Where` cannot be empty, so this filter matches every Kubernetes Unit.
pub(super) const ALL_UNITS_FILTER: &str = "ToolchainType = 'Kubernetes/YAML'";

pub struct Trigger<'e> {
    pub slug: String,
    pub validator: Validator<'e>,
    tier: Tier,
}

/// Builds one Trigger per validator, or one per tier if overrides distinguish Spaces.
pub fn build_triggers(engine: &Engine) -> Result<Vec<Trigger<'_>>> {
    let (mut triggers, mut slugs) = (Vec::new(), HashSet::new());
    for validator in engine.load_validators(&[])? {
        for tier in compute_tiers(&engine.policy, validator.name())? {
            let name = function_name(&validator);
            let mut stem = format!("{}{}", name.strip_prefix("vet-").unwrap_or(name), tier.format_slug_suffix());
            stem.truncate(MAX_SLUG_STEM_LENGTH);
            let (mut slug, mut number) = (stem.clone(), 1);
            while !slugs.insert(slug.clone()) {
                number += 1;
                slug = format!("{stem}-{number}");
            }
            triggers.push(Trigger { slug, validator: validator.clone(), tier });
        }
    }
    Ok(triggers)
}

/// The bot serves each rule as a separate function.
fn function_name<'e>(validator: &Validator<'e>) -> &'e str {
    validator.rule.map_or(validator.function.name(), |rule| &rule.name)
}

/// CRDs are the only related resources that a Unit-scoped function may read. They are large, so select only its API
/// groups.
fn format_crd_filter(descriptor: &Descriptor) -> String {
    // `*.SUFFIX` covers hundreds of CRDs, which would exceed the size limit of a selection.
    let groups: BTreeSet<_> =
        descriptor.kinds.iter().map(|kind| kind.group.as_str()).filter(|group| !group.starts_with("*.")).collect();
    let group_filter = format_in("spec.group", &groups).ok().filter(|_| !groups.contains("*") && !groups.is_empty());
    join_with_and([format_kind_filter(&descriptor.related_kinds), group_filter.unwrap_or_default()])
}

impl Trigger<'_> {
    pub fn applies_in(&self, space: &Labels) -> bool {
        self.tier.includes(space)
    }

    /// Whether a failure blocks a release, rather than warns.
    pub fn is_blocking(&self) -> bool {
        self.tier.level == Level::Mandatory
    }

    /// `fleet_where` selects the Units outside its own Space that a function may read.
    pub(super) fn build_fields(&self, channel_id: &str, fleet_where: &str) -> Result<Value> {
        let descriptor = self.validator.function.descriptor();
        let (description, where_resource) = match self.validator.rule {
            Some(rule) => (rule.message.as_ref().unwrap_or(&rule.expression), rule.where_resource.clone()),
            // ConfigHub skips a Unit with no matching resource, which would let a removal or a misspelt type through.
            None if descriptor.reads_previous || descriptor.has_capability(Capability::Schema) => {
                (&descriptor.summary, None)
            }
            None => (&descriptor.summary, Some(format_kind_filter(&descriptor.kinds))),
        };
        Ok(json!({
            "Event": "Mutation",
            "ToolchainType": KUBERNETES_YAML,
            "ChannelID": channel_id,
            "FunctionName": function_name(&self.validator),
            "Arguments": self.build_arguments()?,
            "Description": description[..description.floor_char_boundary(MAX_DESCRIPTION_LENGTH)],
            "Warn": !self.is_blocking(),
            "WhereUnit": self.tier.format_where_unit()?,
            "WhereResource": where_resource,
            "OtherUnitSelections": self.build_selections(fleet_where),
        }))
    }

    fn build_selections(&self, fleet_where: &str) -> Value {
        let descriptor = self.validator.function.descriptor();
        let kinds = match descriptor.reach {
            Reach::Unit if !descriptor.related_kinds.iter().any(|related| related.kind == CRD) => return Value::Null,
            Reach::Unit => format_crd_filter(descriptor),
            Reach::Space | Reach::Fleet => format_kind_filter(descriptor.kinds.iter().chain(&descriptor.related_kinds)),
        };
        let select = |units: &str| json!({ "Where": units, "WhereResource": kinds });
        match descriptor.reach {
            Reach::Space => json!({ SIBLINGS: select(SAME_SPACE_FILTER) }),
            _ if fleet_where == ALL_UNITS_FILTER => json!({ FLEET: select(fleet_where) }),
            _ => json!({ SIBLINGS: select(SAME_SPACE_FILTER), FLEET: select(fleet_where) }),
        }
    }

    /// ConfigHub has no list values: a repeated parameter is passed once per item, and any other list as one CSV
    /// string.
    fn build_arguments(&self) -> Result<Vec<Value>> {
        if self.validator.rule.is_some() {
            return Ok(Vec::new());
        }
        let descriptor = self.validator.function.descriptor();
        Arguments::bind(descriptor, &self.tier.arguments)?;
        let mut arguments = Vec::new();
        for parameter in &descriptor.parameters {
            let is_for_parameter = |argument: &&Argument| argument.name.as_ref() == Some(&parameter.name);
            let values = match self.tier.arguments.iter().find(is_for_parameter).map(|argument| &argument.value) {
                None => continue,
                Some(Value::Array(items)) if parameter.repeated => items.clone(),
                Some(Value::Array(items)) => {
                    vec![items.iter().map(as_str_or_empty).collect::<Vec<_>>().join(",").into()]
                }
                Some(value) => vec![value.clone()],
            };
            arguments
                .extend(values.into_iter().map(|value| json!({ "ParameterName": parameter.name, "Value": value })));
        }
        Ok(arguments)
    }
}
