//! Changes to a fleet that have not been written yet.

use std::sync::Arc;

use super::{Revision, Space};

#[derive(Clone, Default)]
pub struct ChangeSet {
    /// Spaces to create first; their `id` is empty. One with an upstream starts merged with its current state.
    pub spaces: Vec<Space>,
    pub writes: Vec<UnitWrite>,
    /// Variants, as indexes into `Fleet::spaces`, whose writes merge the current state of their base. The store records
    /// the merge after all of those writes succeed.
    pub promoted: Vec<usize>,
}

#[derive(Clone)]
pub struct UnitWrite {
    pub space: String,
    pub unit: String,
    pub target: WriteTarget,
    pub revision: Arc<Revision>,
}

/// Units are identified by their index in `Fleet::units`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteTarget {
    Existing(usize),
    New {
        /// The Unit next to which the new one is created.
        next_to: Option<usize>,
        /// The Unit that it was copied from. If that is in its Space's upstream, the new Unit is a clone.
        copy_of: Option<usize>,
    },
}
