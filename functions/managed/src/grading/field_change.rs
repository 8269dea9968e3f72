//! The input of a rule that the change table names.

use std::collections::HashSet;

use cubfn_sdk::Value;

use super::{Grade, Pair, Row};
use crate::{Dialect, Managed};

/// A field whose effective value has changed.
pub struct FieldChange<'a> {
    pub row: &'a Row,
    pub before: Managed,
    pub after: Managed,
    /// The value or its default; `Null` if there is none, or it is not known.
    pub from: Value,
    pub to: Value,
    /// Whether the value is explicit, and is neither a default nor from a Ref.
    pub is_literal: Pair<bool>,
}

impl FieldChange<'_> {
    /// The row's grade if `condition` is true, otherwise an in-place update.
    pub fn row_grade_if(&self, condition: bool) -> Grade {
        if condition { self.row.grade() } else { Grade::in_place() }
    }

    pub fn is_ack(&self) -> bool {
        self.after.dialect() == Dialect::Ack
    }

    pub fn is_lowered(&self) -> bool {
        self.from.as_i64().zip(self.to.as_i64()).is_some_and(|(from, to)| to < from)
    }

    /// Whether each revision has the block at a canonical path.
    pub fn has_block(&self, block: &str) -> (bool, bool) {
        (self.before.get(block).is_set(), self.after.get(block).is_set())
    }
}

pub fn contains_all<'a>(
    superset: impl IntoIterator<Item = &'a Value>,
    subset: impl IntoIterator<Item = &'a Value>,
) -> bool {
    let superset: HashSet<_> = superset.into_iter().collect();
    subset.into_iter().all(|item| superset.contains(item))
}
