//! Parses [`GradingTables::change_table`]. Only the sections of changed kinds are parsed.

use std::collections::BTreeMap;

use cubfn_sdk::Value;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::absent::AbsentValue;
use super::{Disruption, Grade, GradingTables, Outcome, PossibleValues};
use crate::references::Reference;
use crate::{Dialect, Managed};

/// The rows of one kind, by their field.
pub(super) struct Table {
    entries: BTreeMap<String, Entry>,
    /// False if only its family's `*` section applies to the kind.
    pub has_own_rows: bool,
}

pub(super) enum Entry {
    /// A parent of other rows. `defaulted_keys` are the children whose default may change while they are omitted.
    Block {
        defaulted_keys: Vec<&'static str>,
    },
    Field(&'static Row),
    /// A Ref or Selector, which is graded with the field that it sets.
    RefField(&'static Row),
}

/// One field's row in a change table.
pub struct Row {
    /// The last path segment of the field.
    pub key: &'static str,
    /// The last path segments of the field's Ref and Selector.
    pub(super) ref_keys: Vec<String>,
    pub(super) reference: Option<&'static Reference>,
    pub canonical: String,
    pub(super) absent: AbsentValue,
    /// The name of the rule that grades a change. Empty if the row's grade always applies.
    pub rule: &'static str,
    traits: &'static str,
    grade: Grade,
}

impl Row {
    pub fn has_trait(&self, name: &str) -> bool {
        self.traits.split(' ').any(|candidate| candidate == name)
    }

    pub fn grade(&self) -> Grade {
        self.grade.clone()
    }

    /// Returns the possible live values of the field if `resource` omits it.
    pub(super) fn infer_absent_values(&self, resource: Managed) -> PossibleValues {
        match &self.absent {
            AbsentValue::Constant(values) => values.clone(),
            AbsentValue::Model => {
                PossibleValues::Known(resource.default_value(&self.canonical).map(Value::from).unwrap_or_default())
            }
            AbsentValue::Computed(infer) => infer(resource),
        }
    }

    fn parse(tables: &GradingTables, resource: Managed, field: &'static str, line: &'static str) -> Self {
        let shape = resource.shape();
        let mut cells = line.split('|').skip(1).map(str::trim);
        let [disruption_cell, outcome, traits, absent, rule, effect] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        let disruption = match parse_enum(disruption_cell) {
            Disruption::Replace => (tables.get_replacement_disruption)(resource),
            other => other,
        };
        let canonical = shape.to_canonical_path(field);
        let is_ack = shape.dialect == Dialect::Ack;
        let reference = tables
            .model
            .find_reference(shape.kind, &canonical)
            .filter(|reference| reference.has_ref_fields(shape.dialect));
        let ref_paths = reference
            .into_iter()
            .flat_map(|reference| [Some(reference.ref_path()), (!is_ack).then(|| reference.selector_path())]);
        Self {
            key: split_path(field).1,
            ref_keys: ref_paths.flatten().map(|path| split_path(&shape.to_written_path(&path)).1.into()).collect(),
            reference,
            canonical,
            absent: AbsentValue::parse(absent, tables.computed_values),
            rule,
            traits,
            grade: Grade::new(disruption, parse_enum::<Outcome>(outcome), effect),
        }
    }
}

impl Table {
    /// Parses the rows for the kind and the dialect of `resource`.
    pub fn parse(tables: &GradingTables, resource: Managed) -> Self {
        let family = match resource.dialect() {
            Dialect::Ack => "ack",
            Dialect::Plain => tables.plain_family,
            Dialect::List | Dialect::Object | Dialect::Namespaced => "crossplane",
        };
        let mut table = Self { entries: BTreeMap::new(), has_own_rows: false };
        // A family's `*` section comes first, so that a kind's own rows replace its rows.
        for (header, body) in tables.change_table.split("\n[").skip(1).filter_map(|section| section.split_once("]\n")) {
            let mut words = header.split(' ');
            if words.next() == Some(family) && words.any(|word| word == "*" || word == resource.resource.kind) {
                table.has_own_rows |= !header.ends_with('*');
                table.parse_section(tables, resource, body);
            }
        }
        table
    }

    pub fn get(&self, field: &str) -> Option<&Entry> {
        self.entries.get(field)
    }

    fn parse_section(&mut self, tables: &GradingTables, resource: Managed, body: &'static str) {
        let mut previous_row = ("", "");
        for line in body.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(extra_fields) = line.strip_prefix("= ") {
                let (block, row) = previous_row;
                extra_fields
                    .split(' ')
                    .for_each(|field| self.insert(tables, resource, join_path(block, field).leak(), row));
            } else {
                let field = line.split(' ').next().unwrap_or_default();
                previous_row = (split_path(field).0, line);
                self.insert(tables, resource, field, line);
            }
        }
    }

    fn insert(&mut self, tables: &GradingTables, resource: Managed, field: &'static str, line: &'static str) {
        let row: &'static Row = Box::leak(Box::new(Row::parse(tables, resource, field, line)));
        let block = split_path(field).0;
        for end in [0].into_iter().chain(field.match_indices('.').map(|(dot, _)| dot)) {
            let entry = self.entries.entry(field[..end].into()).or_insert(Entry::Block { defaulted_keys: Vec::new() });
            if let (Entry::Block { defaulted_keys }, AbsentValue::Model, true) =
                (entry, &row.absent, end == block.len())
            {
                defaulted_keys.push(row.key);
            }
        }
        self.entries.extend(row.ref_keys.iter().map(|key| (join_path(block, key), Entry::RefField(row))));
        self.entries.insert(field.into(), Entry::Field(row));
    }
}

fn parse_enum<'a, T: Deserialize<'a>>(text: &'a str) -> T {
    T::deserialize(StrDeserializer::<Error>::new(text))
        .expect("the change table should name a valid disruption or outcome")
}

/// Splits a path into its parent and its last segment.
fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('.').unwrap_or(("", path))
}

pub(super) fn join_path(block: &str, step: &str) -> String {
    [block, if block.is_empty() { "" } else { "." }, step].concat()
}
