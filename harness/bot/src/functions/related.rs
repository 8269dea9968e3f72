//! Units related to the target Unit. They are read from ConfigHub if the request does not include them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow};
use cubfn_commands::channel::{ExposedFunction, reads_crds};
use cubfn_confighub::query::format_kind_filter;
use cubfn_confighub::{Client, UnitSelection, UnitWithData, entities};
use cubfn_engine::Engine;
use cubfn_model::descriptor::{Capability, Reach};
use cubfn_model::{Fleet, Revision, Space, Unit};

use super::wire::{Context, Request};
use crate::id::is_valid_id;

/// How long the Space list is cached, so that a burst of Triggers fetches it once.
const SPACE_CACHE_TTL: Duration = Duration::from_secs(10);

/// The target Unit's Space has index 0 and is not stored in `spaces`.
pub struct RelatedUnits {
    spaces: Vec<Space>,
    space_indexes: HashMap<String, usize>,
    units: Vec<Arc<Unit>>,
    complete: bool,
}

impl RelatedUnits {
    pub fn new(context: &Context, complete: bool) -> Self {
        let space_indexes = HashMap::from([(context.ids.space.clone().unwrap_or_default(), 0)]);
        Self { spaces: Vec::new(), space_indexes, units: Vec::new(), complete }
    }

    /// Fails if `data` cannot be parsed, because the check may depend on that Unit.
    pub fn add(&mut self, space: Space, unit: Unit, data: String) -> Result<()> {
        let current = Revision::parse(data).map_err(|error| anyhow!("{}/{}: {error}", space.slug, unit.slug))?;
        let space = *self.space_indexes.entry(space.id.clone()).or_insert_with(|| {
            self.spaces.push(space);
            self.spaces.len()
        });
        self.units.push(Arc::new(Unit { space, current, related_only: true, ..unit }));
        Ok(())
    }

    pub fn add_to(&self, fleet: &mut Fleet) {
        fleet.spaces.extend(self.spaces.iter().cloned());
        fleet.units.extend(self.units.iter().cloned());
        fleet.units.sort_by_key(|unit| unit.space);
        fleet.complete = self.complete;
    }
}

/// The Units that the functions of a request read in addition to the target Unit.
pub struct RequiredContext {
    whole_fleet: bool,
    /// A `where_data` filter that selects the required kinds.
    kind_filter: String,
}

impl RequiredContext {
    pub fn from_request(engine: &Engine, request: &Request) -> Result<Self> {
        let invoked = request
            .function_invocations
            .iter()
            .filter_map(|invocation| ExposedFunction::find(engine, &invocation.function_name).ok());
        let invoked: Vec<_> = invoked.collect();
        let mut functions: Vec<_> = invoked.iter().map(|exposed| exposed.function).collect();
        if invoked.iter().any(ExposedFunction::mutates) {
            functions
                .extend(engine.catalogue.validators().chain(engine.catalogue.with_capability(Capability::Planner)));
        }
        let (mut whole_fleet, mut kinds) = (false, Vec::new());
        for descriptor in functions.iter().map(|function| function.descriptor()) {
            whole_fleet |= descriptor.reach == Reach::Fleet || reads_crds(descriptor);
            if descriptor.reach != Reach::Unit {
                kinds.extend(descriptor.kinds.iter().chain(&descriptor.related_kinds));
            } else if reads_crds(descriptor) {
                kinds.extend(&descriptor.related_kinds);
            }
        }
        Ok(Self { whole_fleet, kind_filter: format_kind_filter(kinds) })
    }
}

type SpacesById = Arc<HashMap<String, entities::Space>>;

pub struct RelatedUnitReader {
    client: Client,
    space_cache: Mutex<Option<(Instant, SpacesById)>>,
}

impl RelatedUnitReader {
    pub fn new(client: Client) -> Self {
        Self { client, space_cache: Mutex::default() }
    }

    /// Fails unless the bot may view the target Unit and its Space. List responses omit entities that the bot may not
    /// view, so a missing permission would otherwise look like an empty Space.
    pub fn check_view_permission(&self, context: &Context) -> Result<()> {
        let ids = context.ids.space.as_deref().zip(context.ids.unit.as_deref());
        let (space, unit) = ids
            .filter(|(space, unit)| is_valid_id(space) && is_valid_id(unit))
            .context("the request has no valid SpaceID or UnitID")?;
        self.client.fetch_space(space)?;
        self.client.fetch_unit(space, unit)?;
        Ok(())
    }

    /// As with `--hub`, the fleet consists of the Units that this identity may view.
    pub fn read(&self, context: &Context, required: &RequiredContext) -> Result<RelatedUnits> {
        let [space_id, unit_id] = [&context.ids.space, &context.ids.unit].map(|id| id.as_deref().unwrap_or_default());
        let space_filter = (!required.whole_fleet).then_some(space_id);
        let units = self.client.list_units_with_data(UnitSelection {
            space_id: space_filter,
            where_data: &required.kind_filter,
            ..UnitSelection::default()
        })?;
        let mut related = RelatedUnits::new(context, required.whole_fleet);
        for UnitWithData { unit, data } in units.into_iter().filter(|entry| entry.unit.id != unit_id) {
            let slug = if unit.space_id == space_id { &context.space_slug } else { &unit.space_id };
            let space = Space { slug: slug.clone(), id: unit.space_id, ..Space::default() };
            related.add(
                space,
                Unit { slug: unit.slug, id: Some(unit.id), labels: unit.labels, ..Unit::default() },
                data,
            )?;
        }
        self.add_space_metadata(&mut related)?;
        Ok(related)
    }

    /// Adds Space metadata that a selection omits: labels, and which Spaces are bases. Spaces that the bot may not view
    /// are left unchanged.
    pub fn add_space_metadata(&self, related: &mut RelatedUnits) -> Result<()> {
        let spaces_by_id = self.get_cached_spaces()?;
        for space in &mut related.spaces {
            if let Some(stored) = spaces_by_id.get(&space.id) {
                (space.slug, space.labels) = (stored.slug.clone(), stored.labels.clone());
            }
        }
        // The engine identifies a base Space by a variant that references it, so an empty variant suffices.
        let bases = spaces_by_id
            .values()
            .filter_map(|space| space.upstream_id().filter(|id| related.space_indexes.contains_key(*id)));
        let bases: HashSet<_> = bases.filter_map(|id| Some(&spaces_by_id.get(id)?.slug)).collect();
        related.spaces.extend(bases.into_iter().map(|base| Space { upstream: Some(base.clone()), ..Space::default() }));
        Ok(())
    }

    fn get_cached_spaces(&self) -> Result<SpacesById> {
        let mut cache = self.space_cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, spaces)) = cache.as_ref().filter(|(fetched_at, _)| fetched_at.elapsed() < SPACE_CACHE_TTL) {
            return Ok(Arc::clone(spaces));
        }
        let spaces = match (self.client.list_spaces(""), cache.take()) {
            (Ok(listed), _) => Arc::new(listed.into_iter().map(|space| (space.id.clone(), space)).collect()),
            (Err(error), _) if error.status() == Some(403) => SpacesById::default(),
            // Use the stale cache: a gate closed by a transient error would stay closed until the Unit's next edit.
            (Err(_), Some((_, stale))) => stale,
            (Err(error), None) => return Err(error.into()),
        };
        *cache = Some((Instant::now(), Arc::clone(&spaces)));
        Ok(spaces)
    }
}
