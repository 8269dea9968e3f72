//! Merges the resources added to a base into a variant.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use cubfn_model::{FieldEdit, Revision, UnitWrite, WriteTarget};
use cubfn_yaml as yaml;
use serde_json::Value;

use super::Merger;
use super::copies::{ResourceCopy, VersionSource};
use super::pairing::{Item, Similarity, match_items};
use super::values::{self, Renames};

impl Merger<'_> {
    /// Returns a copy of each of `added`, adapted to the variant.
    pub(super) fn copy_additions(&self, added: &[Item], renames: &Renames) -> Result<Vec<ResourceCopy>> {
        if self.is_renamed {
            return self.copy_to_variant(
                self.base_revisions,
                &added.iter().collect::<Vec<_>>(),
                VersionSource::Variant,
            );
        }
        let copy = |item: &Item| {
            let original = item.parse_value()?;
            ResourceCopy::new(
                item,
                self.base_revisions,
                values::merge(&original, &renames.apply(original.clone()), &original).0,
            )
        };
        added.iter().map(copy).collect()
    }

    /// Adds each copy to the variant's Unit with the same slug, and returns the Units to create. `variant_only` are the
    /// variant's resources that the base did not have at the last merge.
    pub(super) fn merge_additions(
        &mut self,
        added: &[Item],
        copies: Vec<ResourceCopy>,
        variant_only: &[Item],
    ) -> Result<Vec<UnitWrite>> {
        let (counterparts, _) = match_items(added, variant_only, Similarity::Name);
        let mut new_units = BTreeMap::<_, HashMap<_, _>>::new();
        for ((item, copy), counterpart) in added.iter().zip(copies).zip(counterparts) {
            if let Some(local) = counterpart {
                self.merge_into(&local, &Value::Null, &copy.parse_value()?)?;
            } else if let Some(&unit) = self.variant_units.get(item.unit) {
                self.edits.entry(unit).or_default().push(yaml::Edit::Add { yaml: copy.revision.text.clone() });
            } else {
                new_units.entry(item.unit).or_default().insert(item.position, copy.edits);
            }
        }
        new_units.into_iter().map(|(slug, copies)| self.create_unit(slug, copies)).collect()
    }

    /// Builds a copy of the base's Unit `slug` with only the resources indexed in `copies`, and applies their edits.
    fn create_unit(&self, slug: &str, mut copies: HashMap<usize, Vec<FieldEdit>>) -> Result<UnitWrite> {
        let original = &self.fleet.units[self.base_units[slug]];
        let take_edits = |resource| match copies.remove(&resource) {
            Some(edits) => edits.into_iter().map(|edit| edit.into_yaml_edit(resource)).collect(),
            None => vec![yaml::Edit::Remove { resource }],
        };
        let edits: Vec<_> = (0..original.current.resources.len()).flat_map(take_edits).collect();
        let revision = yaml::edit(&original.current.text, &edits).and_then(Revision::parse);
        Ok(UnitWrite {
            space: self.fleet.spaces[self.variant].slug.clone(),
            unit: slug.into(),
            target: WriteTarget::New { next_to: None, copy_of: Some(self.base_units[slug]) },
            revision: revision.with_context(|| self.fleet.display_path(original))?,
        })
    }
}
