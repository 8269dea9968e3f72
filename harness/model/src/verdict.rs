//! The verdict on a change.

use std::fmt;

use serde::Serialize;

use crate::Plan;

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Safe,
    NeedsReview,
    Blocked,
    Incomplete,
}

impl Verdict {
    /// `has_approvals` is whether `--allow` or an exception suppresses a blocking finding or change.
    pub fn decide(
        plan: &Plan,
        is_incomplete: bool,
        is_blocked: bool,
        has_approvals: bool,
        has_policy_changes: bool,
    ) -> Self {
        if is_incomplete {
            Self::Incomplete
        } else if is_blocked {
            Self::Blocked
        } else if has_approvals || plan.needs_review() || has_policy_changes {
            Self::NeedsReview
        } else {
            Self::Safe
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
