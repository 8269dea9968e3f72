//! The resources of one call, before and after a change.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use cubfn_sdk::{Input, Previous, Resource};

use super::table::Table;
use super::{Disruption, GradingTables, Pair};
use crate::{Managed, Resolver};

/// Builds the resolvers and parses the change table lazily, so unchanged resources cost nothing.
pub struct ChangeSet {
    pub input: &'static Input,
    pub(super) tables: &'static GradingTables,
    resolvers: Pair<OnceCell<&'static Resolver>>,
    /// By API group and kind.
    parsed_tables: RefCell<HashMap<(&'static str, &'static str), &'static Table>>,
}

impl ChangeSet {
    /// Leaks the result: the instance is discarded after the call, so freeing its tables would only cost time.
    pub fn new(input: &'static Input, tables: &'static GradingTables) -> &'static Self {
        let resolvers = Pair { before: OnceCell::new(), after: OnceCell::new() };
        Box::leak(Box::new(Self { input, tables, resolvers, parsed_tables: RefCell::default() }))
    }

    pub fn current(&self) -> &'static Resolver {
        self.resolvers.after.get_or_init(|| Resolver::new(self.input, self.tables.model))
    }

    pub fn baseline(&self) -> &'static Resolver {
        self.resolvers.before.get_or_init(|| Resolver::from_baseline(self.input, self.tables.model))
    }

    /// The resources under test that have no baseline to be graded against.
    pub fn list_ungraded(&self) -> impl Iterator<Item = Managed> {
        let ungraded = self.input.under_test().filter(|resource| matches!(resource.previous(), Previous::Unknown));
        ungraded.filter_map(|resource| self.read(resource))
    }

    /// Returns a modelled resource, or one of [`GradingTables::unmodelled_kinds`].
    pub(super) fn read(&self, resource: &'static Resource) -> Option<Managed> {
        let GradingTables { model, unmodelled_kinds, .. } = self.tables;
        model.read(resource).or_else(|| {
            model.read_unmodelled(resource).filter(|_| unmodelled_kinds.iter().any(|kinds| resource.is(kinds)))
        })
    }

    pub(super) fn list_removed(&self) -> impl Iterator<Item = Managed> {
        self.input.removed.iter().filter_map(|resource| self.read(resource))
    }

    pub(super) fn get_replacement_disruption(&self, resource: Managed) -> Disruption {
        (self.tables.get_replacement_disruption)(resource)
    }

    pub(super) fn is_cluster_scoped(&self, object: Managed) -> bool {
        match (object.resource.group, object.resource.kind) {
            ("aws.m.upbound.io", kind) => kind == "ClusterProviderConfig",
            ("services.k8s.aws", kind) => kind == "IAMRoleSelector",
            _ => !object.dialect().is_namespaced() && !object.is(self.tables.namespaced_plain_kinds),
        }
    }

    /// Whether the change table has a section for the kind of `resource`.
    pub(super) fn has_table_rows(&self, resource: Managed) -> bool {
        resource.is_modelled() && self.get_table(resource).has_own_rows
    }

    pub(super) fn get_table(&self, resource: Managed) -> &'static Table {
        let parse_table = || &*Box::leak(Box::new(Table::parse(self.tables, resource)));
        let key = (resource.resource.group, resource.resource.kind);
        self.parsed_tables.borrow_mut().entry(key).or_insert_with(parse_table)
    }
}
