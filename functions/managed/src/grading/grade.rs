//! The disruption and the outcome of a change.

use std::borrow::Cow;

pub use cubfn_sdk::plan::{Disruption, Outcome};
use cubfn_sdk::{Field, Value};
use serde::Serialize;

pub type Text = Cow<'static, str>;

#[derive(Clone, Debug, Serialize)]
pub struct Grade {
    pub disruption: Disruption,
    pub outcome: Outcome,
    /// Whether the change will not take effect, causes an outage, loses data or breaks a reference.
    pub blocks: bool,
    pub reason: Text,
    /// An alternative or a precaution. Empty if the change needs none.
    pub advice: Text,
}

impl Grade {
    /// An empty reason or advice is later replaced with the default for the outcome.
    pub fn new(disruption: Disruption, outcome: Outcome, reason: impl Into<Text>) -> Self {
        let blocks = match outcome {
            Outcome::Refused | Outcome::Rejected | Outcome::Ignored | Outcome::Duplicated => true,
            Outcome::Deleted => disruption == Disruption::ReplaceCluster,
            Outcome::Applies | Outcome::Created | Outcome::Unknown => false,
        };
        Self { disruption, outcome, blocks, reason: reason.into(), advice: Text::default() }
    }

    /// The new revision is semantically equal to the old one.
    pub fn equivalent(reason: impl Into<Text>) -> Self {
        Self::new(Disruption::None, Outcome::Applies, reason)
    }

    /// The change sends no request to AWS and leaves no requested state unapplied.
    pub fn no_op(reason: impl Into<Text>) -> Self {
        Self::new(Disruption::None, Outcome::Ignored, reason).non_blocking()
    }

    pub fn in_place() -> Self {
        Self::new(Disruption::InPlace, Outcome::Applies, "")
    }

    pub fn non_blocking(self) -> Self {
        Self { blocks: false, ..self }
    }

    /// Keeps the disruption, and replaces the outcome and the reason.
    pub fn with_outcome(self, outcome: Outcome, reason: impl Into<Text>) -> Self {
        Self::new(self.disruption, outcome, reason)
    }

    pub fn with_advice(self, advice: impl Into<Text>) -> Self {
        Self { advice: advice.into(), ..self }
    }
}

pub struct Change {
    /// The changed field, or the resource's root if the resource is added or removed.
    pub field: Field,
    /// As written; `Null` if absent.
    pub from: Value,
    pub to: Value,
    pub grade: Grade,
}
