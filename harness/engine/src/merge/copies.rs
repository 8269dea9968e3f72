//! Copies a base's resources, adapted to a variant's names and location.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use cubfn_model::{Argument, Arguments, FieldEdit, Fleet, Revision, Unit};
use cubfn_yaml as yaml;
use serde_json::Value;

use super::pairing::Item;
use super::{Merger, Revisions};
use crate::{Edit, Selection};

pub(super) struct ResourceCopy {
    pub edits: Vec<FieldEdit>,
    /// Contains only the copied resource.
    pub revision: Arc<Revision>,
}

impl ResourceCopy {
    pub fn new(item: &Item, base: &Revisions, edits: Vec<FieldEdit>) -> Result<Self> {
        let yaml_edits: Vec<_> = edits.iter().map(|edit| edit.clone().into_yaml_edit(0)).collect();
        let text = yaml::extract(&base[item.unit].text, item.position).and_then(|text| yaml::edit(&text, &yaml_edits));
        let revision = text.and_then(Revision::parse).with_context(|| format!("copying the base's {}", item.unit))?;
        Ok(Self { edits, revision })
    }

    pub fn parse_value(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.revision.resources[0].json)?)
    }
}

/// Whose Kubernetes version a copy uses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum VersionSource {
    Variant,
    Base,
}

impl Merger<'_> {
    /// Copies each of `items`, which belong to the base state `base`. The function receives only the base and variant
    /// Spaces, so the cost does not grow with the fleet.
    pub(super) fn copy_to_variant(
        &self,
        base: &Revisions,
        items: &[&Item],
        version: VersionSource,
    ) -> Result<Vec<ResourceCopy>> {
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let create_unit = |space, slug: &str, current: &Arc<Revision>| {
            Arc::new(Unit { space, slug: slug.into(), current: current.clone(), ..Unit::default() })
        };
        let base_units = base.iter().map(|(slug, revision)| create_unit(0, slug, revision));
        let variant_units =
            self.variant_units.iter().map(|(slug, &index)| create_unit(1, slug, &self.fleet.units[index].current));
        let spaces = [self.base, self.variant].map(|space| self.fleet.spaces[space].clone()).into();
        let fleet = Fleet { spaces, units: base_units.chain(variant_units).collect(), ..Fleet::default() };
        let requested: HashSet<_> = items.iter().map(|item| (0, item.unit, item.position)).collect();
        let is_requested = |unit: &Unit, position| requested.contains(&(unit.space, &unit.slug, position));
        let selection = Selection::all(&fleet).narrow(|id| is_requested(&fleet.units[id.unit], id.position));

        let function = self.engine.catalogue.variant_copier();
        let arguments = [
            Argument::named("variant", &*self.fleet.spaces[self.variant].slug),
            Argument::named("again", true),
            Argument::named("keep-version", version == VersionSource::Base),
        ];
        let result = self.engine.call(function, &Arguments::bind(function.descriptor(), &arguments)?, &selection)?;
        let key_by_location = |edit| match edit {
            Edit::Copy(id, edits, _) => Some(((fleet.units[id.unit].slug.as_str(), id.position), edits)),
            _ => None,
        };
        let mut edits: HashMap<_, _> = result.edits.into_iter().filter_map(key_by_location).collect();
        let copies = items.iter().map(|item| {
            let edits = edits.remove(&(item.unit, item.position));
            ResourceCopy::new(
                item,
                base,
                edits.with_context(|| format!("{} returned no copy for Unit {}", function.name(), item.unit))?,
            )
        });
        copies.collect()
    }
}

/// Translates a change in the base to the variant. `source` is the old and new value, and `copied` their copies.
///
/// Copying overwrites some fields, such as ids in another region. A change to such a field keeps the base's values, so
/// that it merges or conflicts and is never lost. Fields that copying drops, such as a status, are omitted.
pub(super) fn translate_change(source: [&Value; 2], copied: [&Value; 2]) -> [Value; 2] {
    let length = |side: &Value| side.as_array().map(Vec::len);
    match copied {
        [old, _] if source[0] == source[1] && !source[0].is_null() => [old.clone(), old.clone()],
        [Value::Object(old), Value::Object(new)] => {
            let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            let translate_child =
                |key| (key, translate_change(source.map(|side| &side[key]), copied.map(|side| &side[key])));
            let entries: Vec<(&String, _)> = keys.into_iter().map(translate_child).collect();
            [0, 1].map(|side| {
                let present = entries.iter().filter(|(_, sides)| !sides[side].is_null());
                present.map(|(key, sides)| (key.as_str(), sides[side].clone())).collect()
            })
        }
        [Value::Array(old), new] if [new, source[0], source[1]].map(length) == [Some(old.len()); 3] => {
            let translate_child =
                |index: usize| translate_change(source.map(|side| &side[index]), copied.map(|side| &side[index]));
            let items: Vec<_> = (0..old.len()).map(translate_child).collect();
            [0, 1].map(|side| items.iter().map(|sides| sides[side].clone()).collect())
        }
        [old, new] if old == new => source.map(Value::clone),
        _ => copied.map(Value::clone),
    }
}
