//! The data that the host's crates exchange. It does not depend on the WebAssembly runtime.
//!
//! A [`Store`] loads a [`Fleet`]. Functions, each described by a [`descriptor::Descriptor`], produce [`Finding`]s and a
//! [`Plan`], which decide the [`Verdict`]. An [`InputScope`] states which inputs must be checked.

mod arguments;
mod coverage;
pub mod descriptor;
mod exclusions;
mod failure;
pub mod filter;
mod finding;
mod fleet;
mod names;
mod plan;
pub mod policy;
mod severity;
mod store;
mod verdict;

pub use arguments::{Argument, Arguments, find_threshold};
pub use coverage::{InputScope, NearMiss, is_typo_of, resembles_composite, unwrap_objects};
pub use descriptor::kind_matches;
pub use exclusions::Exclusions;
pub use failure::Failure;
pub use finding::{
    FieldEdit, Finding, FindingKey, RawFinding, Reporter, locate, locate_and_sort, merge_overlay_findings,
};
pub use fleet::{
    Appliers, ChangeSet, CoverageGap, EXCLUDE_HINT, Fleet, Gates, Labels, Origin, PLACEHOLDER, PreviousRevision,
    Renderer, Resource, ResourceId, Revision, RunError, Space, UncheckedInput, Unit, UnitWrite, WriteTarget,
    find_base_spaces, group_of, has_labels, has_nested_types, match_names, parse_group,
};
pub use names::{format_suggestion, is_valid_name};
pub use plan::{Disruption, Outcome, Plan, PlanEntry, PlanTotals, PlannedChange, PlannedResource, PlannedUnit};
pub use policy::{Level, Policy};
pub use severity::Severity;
pub use store::{AuxiliaryFileChange, CommitResult, LoadOptions, Preview, Store};
pub use verdict::Verdict;
