//! Three-way merge of a base Space into its variants. The common ancestor is the base at the last merge.
//!
//! Resources are merged as values, and the result is written as edits, so a variant keeps its comments and layout.

mod additions;
mod copies;
mod pairing;
mod typos;
mod values;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use cubfn_model::{Fleet, Revision, RunError, Store, UnitWrite};
use cubfn_yaml as yaml;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use self::copies::{ResourceCopy, VersionSource, translate_change};
use self::pairing::{Item, Similarity, match_items};
use self::typos::{TypoIndex, is_untyped};
use self::values::{FieldConflict, Renames};
use crate::{Draft, Engine};

/// The result of merging a base into one variant. A conflicting field keeps the variant's value.
pub struct MergeResult {
    /// An index into `Fleet::spaces`.
    pub variant: usize,
    pub conflicts: Vec<Conflict>,
    rewritten: Vec<(usize, Arc<Revision>)>,
    created: Vec<UnitWrite>,
}

/// A field or resource that the base and the variant changed differently.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Conflict {
    pub space: String,
    pub unit: String,
    pub kind: String,
    pub name: String,
    /// Empty if one side removed the resource and the other changed it.
    pub path: String,
    pub base_was: Value,
    pub base_is: Value,
    pub variant_has: Value,
}

impl MergeResult {
    /// Indexes into `Fleet::units`.
    pub fn rewritten_units(&self) -> impl Iterator<Item = usize> {
        self.rewritten.iter().map(|(unit, _)| *unit)
    }

    pub fn add_to(self, draft: &mut Draft) {
        self.rewritten.into_iter().for_each(|(unit, revision)| draft.rewrite(unit, revision));
        self.created.into_iter().for_each(|write| draft.create(write));
        draft.promote(self.variant);
    }
}

/// Maps the slugs of a Space's Units to indexes into `Fleet::units`.
type UnitIndexes<'f> = BTreeMap<&'f str, usize>;
/// One state of a base, by Unit slug.
type Revisions = BTreeMap<String, Arc<Revision>>;

impl Engine {
    /// `variants` are indexes into `Fleet::spaces`.
    pub fn merge(&self, store: &dyn Store, fleet: &Fleet, variants: &[usize]) -> Result<Vec<MergeResult>> {
        let mut units = vec![UnitIndexes::new(); fleet.spaces.len()];
        for (index, unit) in fleet.units.iter().enumerate().filter(|(_, unit)| !unit.current.text.is_empty()) {
            units[unit.space].insert(&unit.slug, index);
        }
        let spaces: HashMap<_, _> =
            fleet.spaces.iter().enumerate().map(|(index, space)| (&space.slug, index)).collect();
        let merge = |&variant: &usize| {
            let space = &fleet.spaces[variant];
            let last_merged = store.load_merge_base(fleet, variant)?;
            let base = space.upstream.as_ref().and_then(|slug| spaces.get(slug));
            let base = *base.with_context(|| format!("the base of {} is not in the fleet", space.slug))?;
            let (base_units, variant_units) = (&units[base], &units[variant]);
            let base_revisions =
                base_units.iter().map(|(&slug, &index)| (slug.into(), fleet.units[index].current.clone())).collect();
            let items =
                Item::from_units(variant_units.iter().map(|(&slug, &index)| (slug, &*fleet.units[index].current)));
            let items: Vec<_> = items.into_iter().map(Item::with_upstream_name).collect();
            let merger = Merger {
                engine: self,
                fleet,
                base,
                variant,
                ancestor_revisions: &last_merged,
                base_revisions: &base_revisions,
                base_units,
                variant_units,
                is_renamed: items.iter().any(Item::is_renamed_copy),
                edits: BTreeMap::new(),
                conflicts: Vec::new(),
            };
            merger.run(&items)
        };
        variants.par_iter().map(merge).collect()
    }
}

struct Merger<'a> {
    engine: &'a Engine,
    fleet: &'a Fleet,
    base: usize,
    variant: usize,
    /// The base at the last merge.
    ancestor_revisions: &'a Revisions,
    base_revisions: &'a Revisions,
    base_units: &'a UnitIndexes<'a>,
    variant_units: &'a UnitIndexes<'a>,
    /// Whether the variant's resources are renamed copies.
    is_renamed: bool,
    /// Keyed by index in `Fleet::units`.
    edits: BTreeMap<usize, Vec<yaml::Edit>>,
    conflicts: Vec<Conflict>,
}

impl Merger<'_> {
    fn run(mut self, local_items: &[Item]) -> Result<MergeResult> {
        let fleet = self.fleet;
        let [mut ancestor_items, upstream_items] = [self.ancestor_revisions, self.base_revisions]
            .map(|base| Item::from_units(base.iter().map(|(slug, revision)| (&**slug, &**revision))));
        ancestor_items.retain(|item| !is_untyped(item));
        let (untyped, upstream_items): (Vec<_>, Vec<_>) = upstream_items.into_iter().partition(is_untyped);
        let (upstream_matches, unpaired) = match_items(&ancestor_items, &upstream_items, Similarity::NameOrUnit);
        let (mut local_matches, variant_only) = match_items(&ancestor_items, local_items, Similarity::NameOrUnit);

        // A resource with a misspelled type is neither removed from the variant nor added to it.
        let (typos, mut misspelled) = (TypoIndex::new(untyped.iter().chain(&unpaired)), HashSet::new());
        for index in (0..ancestor_items.len()).filter(|&index| upstream_matches[index].is_none()) {
            if let Some(typo) = typos.find_misspelling(&ancestor_items[index])
                && let Some(local) = local_matches[index].take()
            {
                misspelled.insert((typo.unit, typo.position));
                self.add_conflict(&local, FieldConflict::for_resource("misspelt kind or apiVersion", "present"));
            }
        }
        let added: Vec<_> =
            unpaired.iter().filter(|item| !misspelled.contains(&(item.unit, item.position))).cloned().collect();

        let mut renames = Renames::default();
        ancestor_items
            .iter()
            .zip(&local_matches)
            .for_each(|(ancestor, local)| renames.record(ancestor, local.as_ref().map(|item| item.resource)));
        let copies = self.copy_additions(&added, &renames)?;
        added.iter().zip(&copies).for_each(|(item, copy)| renames.record(item, copy.revision.resources.first()));

        let (mut changed, mut removed) = (Vec::new(), Vec::new());
        for ((ancestor, upstream), local) in ancestor_items.iter().zip(&upstream_matches).zip(&local_matches) {
            match (upstream, local) {
                (Some(upstream), _)
                    if upstream.resource.json == ancestor.resource.json
                        || upstream.parse_value()? == ancestor.parse_value()? => {}
                (Some(upstream), Some(local)) => changed.push([ancestor, upstream, local]),
                (Some(upstream), None) => {
                    self.add_conflict(upstream, FieldConflict::for_resource("changed", "removed"))
                }
                (None, Some(local)) => removed.push([ancestor, local]),
                (None, None) => {}
            }
        }
        self.merge_changes(&changed, &renames)?;
        self.merge_removals(&removed, &renames)?;
        let created = self.merge_additions(&added, copies, &variant_only)?;

        let rewrite = |(&index, edits): (&usize, &Vec<yaml::Edit>)| {
            let unit = &fleet.units[index];
            let merged = yaml::edit(&unit.current.text, edits).and_then(Revision::parse);
            Ok((index, merged.map_err(|error| RunError::from_yaml_error(fleet.display_path(unit), error))?))
        };
        let mut rewritten: BTreeMap<_, _> = self.edits.iter().map(rewrite).collect::<Result<_>>()?;
        self.copy_unmodified_units(&mut rewritten);
        Ok(MergeResult {
            variant: self.variant,
            conflicts: self.conflicts,
            rewritten: rewritten.into_iter().collect(),
            created,
        })
    }

    /// Each element of `changed` is a resource's ancestor, base and variant version.
    fn merge_changes(&mut self, changed: &[[&Item; 3]], renames: &Renames) -> Result<()> {
        let renamed = if self.is_renamed { changed } else { &[] };
        let side = |index: usize| renamed.iter().map(|sides| sides[index]).collect::<Vec<_>>();
        let copies_before = self.copy_to_variant(self.ancestor_revisions, &side(0), VersionSource::Base)?;
        let mut copies =
            copies_before.iter().zip(self.copy_to_variant(self.base_revisions, &side(1), VersionSource::Base)?);
        for [ancestor, upstream, local] in changed {
            let source = [ancestor.parse_value()?, upstream.parse_value()?].map(|value| renames.apply(value));
            let [ancestor, upstream] = match copies.next() {
                Some((ancestor, upstream)) => {
                    translate_change(source.each_ref(), [&ancestor.parse_value()?, &upstream.parse_value()?])
                }
                None => source,
            };
            self.merge_into(local, &ancestor, &upstream)?;
        }
        Ok(())
    }

    /// Each element of `removed` is a resource's ancestor and variant version.
    fn merge_removals(&mut self, removed: &[[&Item; 2]], renames: &Renames) -> Result<()> {
        let renamed: Vec<_> = removed.iter().filter(|_| self.is_renamed).map(|[ancestor, _]| *ancestor).collect();
        let copies = self.copy_to_variant(self.ancestor_revisions, &renamed, VersionSource::Variant)?;
        for (index, [ancestor, local]) in removed.iter().enumerate() {
            let source = renames.apply(ancestor.parse_value()?);
            let copied = copies.get(index).map_or_else(|| Ok(source.clone()), ResourceCopy::parse_value)?;
            match values::has_overrides(local.parse_value()?, [source, copied]) {
                true => self.add_conflict(local, FieldConflict::for_resource("removed", "overrides")),
                false => self.add_edit(local, yaml::Edit::Remove { resource: local.position }),
            }
        }
        Ok(())
    }

    fn merge_into(&mut self, local: &Item, ancestor: &Value, upstream: &Value) -> Result<()> {
        let current = local.parse_value()?;
        let (edits, mut conflicts) = values::merge(ancestor, upstream, &current);
        redact_secrets(&mut conflicts, [ancestor, upstream, &current]);
        edits.into_iter().for_each(|edit| self.add_edit(local, edit.into_yaml_edit(local.position)));
        conflicts.into_iter().for_each(|conflict| self.add_conflict(local, conflict));
        Ok(())
    }

    fn add_edit(&mut self, local: &Item, edit: yaml::Edit) {
        self.edits.entry(self.variant_units[local.unit]).or_default().push(edit);
    }

    fn add_conflict(&mut self, item: &Item, FieldConflict { path, values }: FieldConflict) {
        let [base_was, base_is, variant_has] = values;
        let (space, unit) = (self.fleet.spaces[self.variant].slug.clone(), item.unit.to_owned());
        let (kind, name) = (item.resource.kind.clone(), item.resource.name.clone());
        self.conflicts.push(Conflict { space, unit, kind, name, path, base_was, base_is, variant_has });
    }

    /// A Unit that the variant never edited takes the base's exact text, with comments, if the values are equal.
    fn copy_unmodified_units(&self, rewritten: &mut BTreeMap<usize, Arc<Revision>>) {
        let parse_values = |revision: &Revision| -> Vec<Option<Value>> {
            revision.resources.iter().map(|resource| serde_json::from_str(&resource.json).ok()).collect()
        };
        for (slug, ancestor) in self.ancestor_revisions {
            let Some((&local_index, &upstream_index)) =
                self.variant_units.get(&**slug).zip(self.base_units.get(&**slug))
            else {
                continue;
            };
            let (original, upstream) =
                (&self.fleet.units[local_index].current, &self.fleet.units[upstream_index].current);
            let merged = rewritten.get(&local_index).unwrap_or(original);
            if original.text == ancestor.text
                && upstream.text != ancestor.text
                && parse_values(merged) == parse_values(upstream)
            {
                rewritten.insert(local_index, upstream.clone());
            }
        }
    }
}

/// Redacts every value of a conflict whose field contains Secret data in any of `resources`.
fn redact_secrets(conflicts: &mut [FieldConflict], resources: [&Value; 3]) {
    if conflicts.is_empty() {
        return;
    }
    for resource in resources {
        let is_secret =
            yaml::find_secret_paths(&resource.to_string(), conflicts.iter().map(|conflict| conflict.path.as_str()));
        for (conflict, _) in conflicts.iter_mut().zip(is_secret).filter(|(_, is_secret)| *is_secret) {
            conflict.values.iter_mut().filter(|value| !value.is_null()).for_each(|value| *value = "(hidden)".into());
        }
    }
}
