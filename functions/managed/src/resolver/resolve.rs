//! Resolves a link: first in its own Space, then in the fleet, where the nearest match takes precedence.

use cubfn_sdk::Json;

use super::index::{ALL_KEY, IndexKey, IndexType, SearchScope, UNRESOLVED_KEY, UNRESTRICTED, Visibility};
use super::{Resolver, get_space_id};
use crate::kinds::{self, Kinds};
use crate::{Link, Locator, Managed, is_unresolved};

/// Bounds the work per link. It exceeds every AWS limit on a list of subnets or security groups.
const MAX_SELECTED: usize = 64;

#[derive(Clone, Copy)]
pub enum Resolved {
    /// One target, or for a list's Selector one or more.
    Found(&'static [Managed]),
    /// A single-target Selector matches all of these, and the controller uses the first that it lists.
    Ambiguous(&'static [Managed]),
    /// The whole fleet is loaded, and the target is not in it.
    Dangling,
    /// Not decidable from the files: an id or ARN, a placeholder, a base Space, a partial fleet, or equally near
    /// matches.
    Undecided,
}

impl Resolved {
    pub fn found(self) -> &'static [Managed] {
        if let Self::Found(targets) = self { targets } else { &[] }
    }

    pub fn single(self) -> Option<Managed> {
        if let [target] = self.found() { Some(*target) } else { None }
    }

    /// The result of a lookup by name, which must match exactly one resource.
    pub fn from_name_matches(candidates: &'static [Managed]) -> Self {
        match candidates {
            [] => Self::Dangling,
            [_] => Self::Found(candidates),
            _ => Self::Undecided,
        }
    }

    fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::Dangling) { next() } else { self }
    }
}

/// A canonical kind, a search scope, a visibility and the labels to match.
pub(super) type Selection = (&'static str, SearchScope, Visibility, Vec<IndexKey>);

impl Resolver {
    pub fn resolve(&self, link: &Link) -> Resolved {
        if is_unresolved(link.field.json()) {
            return Resolved::Undecided;
        }
        let kind = kinds::name(link.reference.target);
        let resolved = match link.locator {
            Locator::Literal(name) if link.reference.by_aws_name => self.resolve_literal(link, name),
            Locator::Literal(_) => Resolved::Undecided,
            Locator::Name(name) => self.search(link, |scope, visibility| {
                Resolved::from_name_matches(self.look_up(kind, IndexType::Name, scope, visibility, (name, "")))
            }),
            Locator::Selector(labels) => self.resolve_selector(link, labels),
        };
        self.downgrade_if_partial(link.from, link.reference.target, resolved)
    }

    /// Finds the only resource of `kind` with this AWS name, searching outward from `from`. An ARN's account cannot be
    /// checked, so a match on [`text::get_arn_name`](crate::text::get_arn_name) is likely but not certain.
    pub fn find_by_aws_name(&self, from: Managed, kind: Kinds, name: &'static str) -> Option<Managed> {
        self.search_aws_name(from, kinds::name(kind), name).single()
    }

    /// Finds the [`Parent`](crate::Parent) with this `metadata.name`, which users often write in a literal instead of
    /// the AWS name.
    pub fn find_parent_by_object_name(&self, from: Managed, name: &'static str) -> Option<Managed> {
        let kind = kinds::name(self.model.parent.as_ref()?.kinds);
        let mut scopes = [SearchScope::from_space_of(from), SearchScope::Deployed].into_iter();
        scopes.find_map(|scope| self.look_up(kind, IndexType::Name, scope, UNRESTRICTED, (name, "")).first().copied())
    }

    /// The resources of `kind` in the same Space as `resource`.
    pub fn in_space_of(&self, resource: Managed, kind: Kinds) -> &'static [Managed] {
        self.list_in_scope(kinds::name(kind), SearchScope::from_space_of(resource))
    }

    /// Replaces `Dangling` with `Undecided` if the target may exist outside the loaded resources.
    pub fn downgrade_if_partial(&self, from: Managed, target: Kinds, resolved: Resolved) -> Resolved {
        let is_partial = !self.is_complete_for(target) || from.is_in_base();
        if is_partial && matches!(resolved, Resolved::Dangling) { Resolved::Undecided } else { resolved }
    }

    /// An unmatched `name` may identify an externally created resource. It is dangling only if the files show the
    /// intended parent.
    fn resolve_literal(&self, link: &Link, name: &'static str) -> Resolved {
        let kind = kinds::name(link.reference.target);
        self.search_aws_name(link.from, kind, name).or_else(|| {
            let is_plausible_target = |candidate: &Managed| {
                candidate.aws_name().is_some() && !are_known_to_differ(candidate.region(), link.from.region())
            };
            let is_mistaken = self.model.is_parent_kind(kind)
                && match self.find_parent_by_object_name(link.from, name) {
                    Some(same_name) => is_plausible_target(&same_name),
                    None => matches!(self.in_space_of(link.from, link.reference.target), [only] if is_plausible_target(only)),
                };
            if is_mistaken { Resolved::Dangling } else { Resolved::Undecided }
        })
    }

    fn search_aws_name(&self, from: Managed, kind: &'static str, name: &'static str) -> Resolved {
        let region = from.region();
        let find_in_region = |scope, region| {
            Resolved::from_name_matches(self.look_up(kind, IndexType::AwsName, scope, UNRESTRICTED, (name, region)))
        };
        let find_in_scope = |scope| {
            region
                .map_or(Resolved::Dangling, |region| find_in_region(scope, region))
                .or_else(|| find_in_region(scope, ""))
        };
        find_in_scope(SearchScope::from_space_of(from)).or_else(|| match search_other_spaces(from, find_in_scope) {
            // A resource with the same name in another Space and another region or account is a different resource.
            Resolved::Found([target]) if are_known_to_differ(region, target.region()) => Resolved::Undecided,
            Resolved::Found([target]) if are_known_to_differ(from.provider_config(), target.provider_config()) => {
                Resolved::Undecided
            }
            Resolved::Found(_) if from.is_in_base() => Resolved::Undecided,
            resolved => resolved,
        })
    }

    fn resolve_selector(&self, link: &Link, labels: &'static Json) -> Resolved {
        let pairs = labels.iter_object().into_iter().flatten().map(|(key, value)| Some((key, value.as_str()?)));
        let Some(pairs) = pairs.collect::<Option<Vec<IndexKey>>>() else { return Resolved::Undecided };
        // Controller references exist only after a composite has created the objects.
        if link.field.json().get("matchControllerRef").as_bool() == Some(true) {
            return Resolved::Undecided;
        }
        let kind = kinds::name(link.reference.target);
        match self.search(link, |scope, visibility| self.select((kind, scope, visibility, pairs.clone()))) {
            Resolved::Found(targets) if !link.reference.is_list && targets.len() > 1 => {
                let have_same_name =
                    targets.iter().take(MAX_SELECTED).all(|candidate| candidate.name() == targets[0].name());
                if have_same_name { Resolved::Undecided } else { Resolved::Ambiguous(targets) }
            }
            Resolved::Found(targets) if targets.len() > MAX_SELECTED => Resolved::Undecided,
            resolved => resolved,
        }
    }

    fn select(&self, selection: Selection) -> Resolved {
        self.selections.get_or_insert_with(selection.clone(), || {
            let (kind, scope, visibility, pairs) = selection;
            let by_label = pairs.iter().map(|&pair| self.look_up(kind, IndexType::Label, scope, visibility, pair));
            let smallest_set = by_label.min_by_key(|candidates| candidates.len());
            let candidates =
                smallest_set.unwrap_or_else(|| self.look_up(kind, IndexType::Presence, scope, visibility, ALL_KEY));
            let has_all_labels =
                |candidate: &Managed| pairs.iter().all(|&(key, value)| candidate.resource.label(key) == Some(value));
            let mut matches = candidates.iter().copied().filter(has_all_labels).peekable();
            let Some(space) = matches.peek().map(|&first| get_space_id(first)) else { return Resolved::Dangling };
            // Spaces may be deployed to different management clusters, so matches in several Spaces are undecided.
            let in_one_space: Option<Vec<_>> =
                matches.map(|candidate| (get_space_id(candidate) == space).then_some(candidate)).collect();
            in_one_space.map_or(Resolved::Undecided, |targets| Resolved::Found(targets.leak()))
        })
    }

    /// Calls `find` on each scope that a Ref or Selector can resolve in, nearest first.
    fn search(&self, link: &Link, find: impl Fn(SearchScope, Visibility) -> Resolved) -> Resolved {
        let kind = kinds::name(link.reference.target);
        let visibility = Visibility { family: Some(link.from.dialect().family()), namespace: link.namespace() };
        // An object without a namespace gets one when it is applied, possibly the link's.
        let find_in_scope = |scope| {
            let find_without_namespace =
                || visibility.namespace.map(|_| find(scope, Visibility { namespace: Some(""), ..visibility }));
            find(scope, visibility).or_else(|| find_without_namespace().unwrap_or(Resolved::Dangling))
        };
        let undecided_if = |condition| if condition { Resolved::Undecided } else { Resolved::Dangling };
        let space = SearchScope::from_space_of(link.from);
        find_in_scope(space)
            .or_else(|| {
                undecided_if(!self.look_up(kind, IndexType::Presence, space, UNRESTRICTED, UNRESOLVED_KEY).is_empty())
            })
            .or_else(|| match search_other_spaces(link.from, find_in_scope) {
                Resolved::Found(_) if link.from.is_in_base() => Resolved::Undecided,
                resolved => resolved,
            })
            .or_else(|| undecided_if(!matches!(find_in_scope(SearchScope::Bases), Resolved::Dangling)))
    }
}

/// If several Spaces match, as `dev/` and `prod/` may, uses the match in the nearest ancestor directory of `from`.
fn search_other_spaces(from: Managed, find: impl Fn(SearchScope) -> Resolved) -> Resolved {
    match find(SearchScope::Deployed) {
        Resolved::Undecided => SearchScope::list_ancestor_directories(from)
            .map(find)
            .find(|resolved| !matches!(resolved, Resolved::Dangling))
            .unwrap_or(Resolved::Undecided),
        resolved => resolved,
    }
}

fn are_known_to_differ(left: Option<&str>, right: Option<&str>) -> bool {
    left.zip(right).is_some_and(|(left, right)| left != right)
}
