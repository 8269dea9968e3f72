//! Hash indexes of one kind, by name, AWS name or label.

use std::collections::HashMap;

use super::{Resolver, get_space_id};
use crate::{Dialect, Managed, is_unresolved};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum IndexType {
    /// Indexes every resource under [`ALL_KEY`], and those with an unresolved name or label under [`UNRESOLVED_KEY`]
    /// too.
    Presence,
    Name,
    /// Indexes the AWS name twice: without and with the region.
    AwsName,
    Label,
}

pub(super) type IndexKey = (&'static str, &'static str);
pub(super) const ALL_KEY: IndexKey = ("", "");
pub(super) const UNRESOLVED_KEY: IndexKey = ("?", "");

/// The Spaces that a lookup searches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SearchScope {
    /// Built by [`SearchScope::from_space_of`].
    Space(usize),
    /// The Spaces in or below a directory, except base Spaces.
    Directory(&'static str),
    /// Every Space except base Spaces.
    Deployed,
    Bases,
}

impl SearchScope {
    pub fn from_space_of(resource: Managed) -> Self {
        Self::Space(get_space_id(resource))
    }

    /// Returns the directory of the resource's Space and its ancestors, nearest first. In a directory store, a Space's
    /// slug is its path.
    pub fn list_ancestor_directories(resource: Managed) -> impl Iterator<Item = SearchScope> {
        let slug = resource.resource.unit.space.slug.as_str();
        std::iter::successors(Some(slug), |directory| Some(directory.rsplit_once('/')?.0)).map(SearchScope::Directory)
    }
}

/// The objects that a Ref or Selector can match.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Visibility {
    /// None for a literal, which identifies an AWS resource of any controller.
    pub family: Option<Dialect>,
    /// None matches any namespace; an empty string matches the objects that declare none.
    pub namespace: Option<&'static str>,
}

pub(super) const UNRESTRICTED: Visibility = Visibility { family: None, namespace: None };

/// Which [`SearchScope`]s an index covers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Grouping {
    Space,
    Directory,
    Fleet,
}

/// A canonical kind, an index type and a grouping.
pub(super) type IndexId = (&'static str, IndexType, Grouping);
pub(super) type Index = HashMap<(SearchScope, Visibility, IndexKey), Vec<Managed>>;

impl Resolver {
    /// The resources of a canonical kind in `scope`.
    pub fn list_in_scope(&self, kind: &'static str, scope: SearchScope) -> &'static [Managed] {
        self.look_up(kind, IndexType::Presence, scope, UNRESTRICTED, ALL_KEY)
    }

    /// The objects of a canonical kind in `scope` that have this `metadata.name` and the API group of `dialect`.
    pub fn list_by_name(
        &self,
        kind: &'static str,
        scope: SearchScope,
        dialect: Dialect,
        name: &'static str,
    ) -> &'static [Managed] {
        let visibility = Visibility { family: Some(dialect.family()), namespace: None };
        self.look_up(kind, IndexType::Name, scope, visibility, (name, ""))
    }

    pub(super) fn look_up(
        &self,
        kind: &'static str,
        index_type: IndexType,
        scope: SearchScope,
        visibility: Visibility,
        key: IndexKey,
    ) -> &'static [Managed] {
        let grouping = match scope {
            SearchScope::Space(_) => Grouping::Space,
            SearchScope::Directory(_) => Grouping::Directory,
            SearchScope::Deployed | SearchScope::Bases => Grouping::Fleet,
        };
        let index = self.indexes.get_or_insert_with((kind, index_type, grouping), || {
            Box::leak(Box::new(self.build_index(kind, index_type, grouping)))
        });
        index.get(&(scope, visibility, key)).map_or(&[], Vec::as_slice)
    }

    fn build_index(&self, kind: &'static str, index_type: IndexType, grouping: Grouping) -> Index {
        let resources = self.of_kind_named(kind);
        let mut index = Index::with_capacity(resources.len());
        for &resource in resources {
            let mut add = |scope| {
                for key in get_index_keys(resource, index_type) {
                    for visibility in get_visibilities(resource, index_type).into_iter().flatten() {
                        index.entry((scope, visibility, key)).or_insert_with(|| Vec::with_capacity(1)).push(resource);
                    }
                }
            };
            match grouping {
                Grouping::Space => add(SearchScope::from_space_of(resource)),
                Grouping::Fleet => add(if resource.is_in_base() { SearchScope::Bases } else { SearchScope::Deployed }),
                Grouping::Directory if resource.is_in_base() => {}
                Grouping::Directory => SearchScope::list_ancestor_directories(resource).for_each(add),
            }
        }
        index
    }
}

fn get_index_keys(resource: Managed, index_type: IndexType) -> Vec<IndexKey> {
    let metadata = resource.resource.json.get("metadata");
    match index_type {
        IndexType::Presence => {
            let has_unresolved_metadata = is_unresolved(metadata.get("name")) || is_unresolved(metadata.get("labels"));
            if has_unresolved_metadata { vec![ALL_KEY, UNRESOLVED_KEY] } else { vec![ALL_KEY] }
        }
        IndexType::Name => vec![(resource.name(), "")],
        IndexType::AwsName => {
            let Some(name) = resource.aws_name() else { return Vec::new() };
            [Some(""), resource.region()].into_iter().flatten().map(|region| (name, region)).collect()
        }
        IndexType::Label => {
            let labels = metadata.get("labels").iter_object().into_iter().flatten();
            labels.filter_map(|(key, value)| Some((key, value.as_str()?))).collect()
        }
    }
}

fn get_visibilities(resource: Managed, index_type: IndexType) -> [Option<Visibility>; 3] {
    let dialect = resource.dialect();
    let in_namespace = |namespace| Visibility { family: Some(dialect.family()), namespace };
    let is_for_refs = index_type != IndexType::AwsName;
    let is_for_literals = matches!(index_type, IndexType::AwsName | IndexType::Presence)
        || (index_type == IndexType::Name && resource.is_parent());
    [
        is_for_literals.then_some(UNRESTRICTED),
        is_for_refs.then(|| in_namespace(None)),
        (is_for_refs && dialect.is_namespaced())
            .then(|| in_namespace(Some(resource.resource.namespace.unwrap_or_default()))),
    ]
}
