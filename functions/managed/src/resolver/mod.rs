//! All the resources of one call, indexed on demand.

mod index;
mod resolve;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use cubfn_sdk::{Input, Previous, Resource};
pub use index::SearchScope;
pub use resolve::Resolved;

use crate::kinds::{self, Kinds};
use crate::{Locator, Managed, Model};

/// Cross-resource queries. Each hash index is built on first use.
pub struct Resolver {
    input: &'static Input,
    model: &'static Model,
    resources: Vec<Managed>,
    by_kind: HashMap<&'static str, Vec<Managed>>,
    indexes: Memo<index::IndexId, &'static index::Index>,
    selections: Memo<resolve::Selection, Resolved>,
    referrers: Memo<(&'static str, &'static str), &'static Referrers>,
}

/// The reverse index of one reference field of one kind.
#[derive(Default)]
struct Referrers {
    by_target: HashMap<u32, Vec<Managed>>,
    /// The Spaces and the target names of the links that could not be resolved.
    undecided_spaces: HashSet<usize>,
    undecided_names: HashSet<&'static str>,
}

impl Resolver {
    /// Leaks the resolver: the instance is discarded after the call, so freeing its indexes would only cost time.
    pub fn new(input: &'static Input, model: &'static Model) -> &'static Self {
        Self::from_resources(input.resources.iter().copied(), input, model)
    }

    /// The fleet at the baseline. A resource with an unknown baseline contributes its current revision.
    pub fn from_baseline(input: &'static Input, model: &'static Model) -> &'static Self {
        let baseline = input.resources.iter().filter_map(|&current| match current.previous() {
            Previous::Present(previous) => Some(previous),
            Previous::Unknown => Some(current),
            Previous::Absent => None,
        });
        Self::from_resources(baseline.chain(input.removed.iter().copied()), input, model)
    }

    fn from_resources(
        resources: impl Iterator<Item = &'static Resource>,
        input: &'static Input,
        model: &'static Model,
    ) -> &'static Self {
        let resources: Vec<Managed> = resources.filter_map(|resource| model.read(resource)).collect();
        let mut by_kind = HashMap::<_, Vec<_>>::new();
        for &resource in &resources {
            by_kind.entry(resource.kind()).or_default().push(resource);
        }
        Box::leak(Box::new(Self {
            input,
            model,
            resources,
            by_kind,
            indexes: Memo::new(),
            selections: Memo::new(),
            referrers: Memo::new(),
        }))
    }

    /// Whether every resource of `kind` was loaded. If not, none can be reported as missing.
    pub fn is_complete_for(&self, kind: Kinds) -> bool {
        self.input.is_complete_for(kind)
    }

    /// Every modelled resource, in Unit order.
    pub fn resources(&self) -> &[Managed] {
        &self.resources
    }

    /// Every resource of one kind, under test or not.
    pub fn of_kind(&self, kind: Kinds) -> &[Managed] {
        self.of_kind_named(kinds::name(kind))
    }

    fn of_kind_named(&self, kind: &'static str) -> &[Managed] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    /// Resolves the reference at a canonical path to a single resource.
    pub fn resolve_target(&self, from: Managed, path: &str) -> Option<Managed> {
        self.resolve(from.links_at(path).first()?).single()
    }

    /// Resolves the reference at a canonical path to all its targets. None if it is unset or any link is not found.
    pub fn resolve_targets(&self, from: Managed, path: &str) -> Option<Vec<Managed>> {
        let mut targets = Vec::new();
        for link in from.links_at(path) {
            let Resolved::Found(found) = self.resolve(&link) else { return None };
            targets.extend(found);
        }
        (!targets.is_empty()).then_some(targets)
    }

    /// The resources of `kind` whose reference at `path` resolves to `target`:
    /// `referrers(role, kinds::ROLE_POLICY_ATTACHMENT, "role")`.
    pub fn referrers(&self, target: Managed, kind: Kinds, path: &'static str) -> &'static [Managed] {
        self.get_referrer_index(kinds::name(kind), path).get(target)
    }

    /// Whether the result of [`Resolver::referrers`] is known to be complete.
    pub fn has_all_referrers(&self, target: Managed, kind: Kinds, path: &'static str) -> bool {
        let referrers = self.get_referrer_index(kinds::name(kind), path);
        let has_undecided_link = referrers.undecided_spaces.contains(&get_space_id(target))
            || [Some(target.name()), target.aws_name()]
                .iter()
                .flatten()
                .any(|name| referrers.undecided_names.contains(name));
        self.is_complete_for(kind) && !target.is_in_base() && !target.may_be_adopted() && !has_undecided_link
    }

    /// The resources that are [part of](crate::references::Reference::part_of_target) `target`.
    pub fn list_subresources(&self, target: Managed) -> Vec<Managed> {
        let mut subresources = Vec::new();
        for (kind, references) in self.model.references {
            for reference in references.iter().filter(|reference| reference.part_of_target) {
                if kinds::name(reference.target) == target.kind() {
                    subresources.extend_from_slice(self.get_referrer_index(kind, reference.path).get(target));
                }
            }
        }
        subresources
    }

    fn get_referrer_index(&self, kind: &'static str, path: &'static str) -> &'static Referrers {
        self.referrers.get_or_insert_with((kind, path), || {
            let mut referrers = Referrers::default();
            for link in self.of_kind_named(kind).iter().flat_map(|from| from.links_at(path)) {
                match self.resolve(&link) {
                    Resolved::Found(targets) => targets.iter().for_each(|&target| referrers.add(target, link.from)),
                    Resolved::Dangling => {}
                    Resolved::Undecided | Resolved::Ambiguous(_) if link.from.is_in_base() => {}
                    Resolved::Undecided | Resolved::Ambiguous(_) => {
                        referrers.undecided_spaces.insert(get_space_id(link.from));
                        if let Locator::Literal(name) | Locator::Name(name) = link.locator {
                            referrers.undecided_names.insert(crate::text::get_arn_name(name));
                        }
                    }
                }
            }
            Box::leak(Box::new(referrers))
        })
    }
}

impl Referrers {
    fn add(&mut self, target: Managed, from: Managed) {
        let referrers = self.by_target.entry(target.resource.index).or_default();
        if referrers.last() != Some(&from) {
            referrers.push(from);
        }
    }

    fn get(&'static self, target: Managed) -> &'static [Managed] {
        self.by_target.get(&target.resource.index).map_or(&[], Vec::as_slice)
    }
}

/// Identifies a Space by its address, which avoids hashing the slug.
fn get_space_id(resource: Managed) -> usize {
    std::ptr::from_ref(resource.resource.unit.space).addr()
}

/// A cache whose values may be computed from other entries.
struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K: Eq + Hash, V: Copy> Memo<K, V> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn get_or_insert_with(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cached = self.0.borrow().get(&key).copied();
        cached.unwrap_or_else(|| {
            let value = compute();
            self.0.borrow_mut().insert(key, value);
            value
        })
    }
}
