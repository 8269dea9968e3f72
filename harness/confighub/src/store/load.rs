//! Reads an organisation into a fleet.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use cubfn_model::{Fleet, Gates, LoadOptions, PreviousRevision, Revision, RunError, Space, Unit};
use rayon::prelude::*;

use crate::entities;
use crate::{Client, UnitSelection, UnitWithData};

pub(super) fn load_fleet(client: &Client, options: &LoadOptions) -> Result<Fleet> {
    let with_baseline = options.baseline;
    let units = client.list_units_with_data(UnitSelection::default())?;
    // Read after the Units, so that a concurrently created Space is included.
    let mut fleet = Fleet { spaces: convert_spaces(client.list_spaces("")?), ..Fleet::default() };
    let mut released = HashMap::new();
    if with_baseline {
        fleet.baseline = Some("the last released revisions".to_owned());
        let edited = units.iter().map(|entry| &entry.unit).filter(|unit| has_unreleased_edits(unit));
        released = client.fetch_revision_data_batch(edited.map(|unit| (unit, unit.last_released_revision_num)))?;
    }

    let space_indexes: HashMap<_, _> =
        fleet.spaces.iter().enumerate().map(|(index, space)| (space.id.as_str(), index)).collect();
    let parse_unit = |UnitWithData { unit, data }| {
        let Some(&space) = space_indexes.get(unit.space_id.as_str()) else {
            let message = format!("its Space {} cannot be read; you need View on it", unit.space_id);
            return Err(Some(RunError::in_file(unit.slug, message)));
        };
        let name = || format!("{}/{}", fleet.spaces[space].slug, unit.slug);
        let previous_text = released.get(&unit.id);
        let is_unrelated = |text: &String| options.scope.is_unrelated(text.as_bytes());
        let resources = cubfn_yaml::read(&data).map_err(|error| {
            let is_skipped =
                is_unrelated(&data) && previous_text.is_none_or(is_unrelated) || options.exclude.is_match(&name());
            (!is_skipped).then(|| RunError::from_yaml_error(name(), error))
        })?;
        let current = Arc::new(Revision { text: data, resources });
        let previous = match previous_text {
            _ if !with_baseline || unit.last_released_revision_num == 0 => PreviousRevision::Unknown,
            // An unparsable released revision is not used as a baseline, so that its fix can pass.
            Some(text) if *text != current.text => {
                Revision::parse(text.clone()).map_or(PreviousRevision::Unknown, PreviousRevision::Changed)
            }
            _ => PreviousRevision::Unchanged,
        };
        let gates = Some(Gates {
            errors: extract_gate_names(unit.validation_errors),
            warnings: extract_gate_names(unit.validation_warnings),
        });
        Ok(Arc::new(Unit {
            space,
            slug: unit.slug,
            id: Some(unit.id),
            labels: unit.labels,
            current,
            previous,
            gates,
            ..Unit::default()
        }))
    };
    let results: Vec<_> = units.into_par_iter().map(parse_unit).collect();
    fleet.complete = true;
    for result in results {
        match result {
            Ok(unit) => fleet.units.push(unit),
            Err(Some(problem)) => fleet.add_unreadable(problem, None, true),
            Err(None) => {}
        }
    }
    fleet.units.sort_by(|a, b| (a.space, &a.slug).cmp(&(b.space, &b.slug)));
    Ok(fleet)
}

fn has_unreleased_edits(unit: &entities::Unit) -> bool {
    ![0, unit.head_revision_num].contains(&unit.last_released_revision_num)
}

fn convert_spaces(mut stored: Vec<entities::Space>) -> Vec<Space> {
    stored.sort_by(|a, b| a.slug.cmp(&b.slug));
    let slugs: HashMap<_, _> = stored.iter().map(|space| (space.id.clone(), space.slug.clone())).collect();
    let convert_space = |space: entities::Space| Space {
        upstream: space.upstream_id().and_then(|id| slugs.get(id)).cloned(),
        slug: space.slug,
        id: space.id,
        labels: space.labels,
        annotations: space.annotations,
        has_unknown_labels: false,
    };
    stored.into_iter().map(convert_space).collect()
}

/// Extracts the Trigger slug from each `<space>/<trigger>/<function>`. Other gates, such as `awaiting/triggers`, are
/// unchanged.
fn extract_gate_names(gates: entities::Gates) -> Vec<String> {
    let extract_name = |gate: String| match gate.split('/').collect::<Vec<_>>()[..] {
        [_, trigger, _] => trigger.to_owned(),
        _ => gate,
    };
    gates.into_iter().filter(|(_, is_set)| *is_set).map(|(gate, _)| extract_name(gate)).collect()
}
