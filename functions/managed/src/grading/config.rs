//! The data that a planner supplies.

use super::absent::InferFn;
use super::{Disruption, Units};
use crate::kinds::Kinds;
use crate::{Managed, Model};

/// The tables from which the changes to a service's kinds are graded.
pub struct GradingTables {
    pub model: &'static Model,
    /// Sections of rows, each after a line break and a heading such as `[crossplane Bucket]` or `[ack *]`:
    ///
    /// ```text
    /// FIELD | DISRUPTION | OUTCOME | TRAITS | ABSENT | RULE | REASON
    /// = OTHER-FIELD...
    /// ```
    ///
    /// A row covers everything below its field, and the Refs and Selectors that set it. The columns after `OUTCOME` are
    /// optional.
    ///
    /// | Trait | Meaning |
    /// |---|---|
    /// | `set` | The order of items is not significant |
    /// | `keep`, `keep-block` | Deleting the field, or its parent block, changes nothing in AWS |
    /// | `json` | The string is compared as a JSON document |
    /// | `identity` | The field identifies the AWS resource, so it is graded even if updates are disabled |
    /// | `whole` | The block is graded as one value |
    ///
    /// `ABSENT` is the value of an omitted field: a constant, `A or B`, `?` for any value, `<model>` for the model's
    /// default, or a name in `computed_values`. `RULE` names a [common rule](super::find_common_rule) or one of
    /// [`ServiceRules::evaluate_rule`](super::ServiceRules::evaluate_rule).
    pub change_table: &'static str,
    /// The first word of the headings for [`Dialect::Plain`](crate::Dialect::Plain).
    pub plain_family: &'static str,
    /// Each name includes its angle brackets.
    pub computed_values: &'static [(&'static str, InferFn)],
    pub units: Units,
    /// The advice for an edit under `initProvider`, by the prefix of its canonical path.
    pub init_provider_advice: &'static [(&'static str, &'static str)],
    pub get_replacement_disruption: fn(Managed) -> Disruption,
    /// The kinds outside `model` whose changes are listed with the outcome `unknown`.
    pub unmodelled_kinds: &'static [Kinds],
    /// The kinds outside Crossplane and ACK that are namespaced.
    pub namespaced_plain_kinds: Kinds,
    /// The paths below `metadata` that hold settings, by the API group of an unmodelled kind.
    pub metadata_settings: &'static [(&'static str, &'static [&'static str])],
    /// The domains, besides Crossplane's and ACK's, of the annotations that change what a controller does.
    pub controller_domains: &'static [&'static str],
    /// In lower case: each suffix by which a key may name any kind that ends in it.
    pub kind_suffixes: &'static [&'static str],
}

impl GradingTables {
    /// Returns the required tables. A planner adds others with the struct update syntax.
    pub const fn new(model: &'static Model, change_table: &'static str) -> Self {
        Self {
            model,
            change_table,
            plain_family: "plain",
            computed_values: &[],
            units: Units { duration_paths: &[], quantity_paths: &[] },
            init_provider_advice: &[],
            get_replacement_disruption: |_| Disruption::Replace,
            unmodelled_kinds: &[],
            namespaced_plain_kinds: &[],
            metadata_settings: &[],
            controller_domains: &[],
            kind_suffixes: &[],
        }
    }
}
