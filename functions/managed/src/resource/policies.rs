//! What a controller is allowed to do to a resource in AWS.

use cubfn_sdk::Field;

use super::Managed;
use crate::{Dialect, filter_resolved};

/// An entry of Crossplane's `managementPolicies`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Observe,
    Create,
    Update,
    Delete,
    LateInitialize,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Observe => "Observe",
            Self::Create => "Create",
            Self::Update => "Update",
            Self::Delete => "Delete",
            Self::LateInitialize => "LateInitialize",
        }
    }
}

impl Managed {
    pub fn management_policies(self) -> Field {
        self.resource.get("spec.managementPolicies")
    }

    /// Whether `managementPolicies`, or ACK's annotations, allow `action`.
    pub fn allows(self, action: Action) -> bool {
        if self.dialect() == Dialect::Ack {
            let is_read_only = self.resource.annotation("services.k8s.aws/read-only") == Some("true");
            let adoption = self.resource.annotation("services.k8s.aws/adoption-policy");
            let may_only_adopt =
                adoption.is_some_and(|policy| filter_resolved(policy).is_none_or(|value| value == "adopt"));
            return match action {
                Action::Observe => true,
                Action::Create => !is_read_only && !may_only_adopt,
                Action::Update | Action::Delete => !is_read_only,
                Action::LateInitialize => false,
            };
        }
        self.has_any_policy(&["*", action.name()])
    }

    fn has_any_policy(self, names: &[&str]) -> bool {
        match self.spec("managementPolicies").as_array() {
            Some(policies) => policies.iter().any(|policy| policy.as_str().is_some_and(|name| names.contains(&name))),
            None => names.contains(&"*"),
        }
    }

    /// Whether it represents an externally created resource, so that an omitted field may have any value.
    pub fn is_adopted(self) -> bool {
        !self.allows(Action::Create) && self.allows(Action::Observe)
    }

    /// Whether it [is adopted](Managed::is_adopted), or ACK adopts it if it exists and otherwise creates it.
    pub fn may_be_adopted(self) -> bool {
        let has_annotation = |key, value| self.resource.annotation(key) == Some(value);
        self.is_adopted()
            || (self.dialect() == Dialect::Ack
                && (has_annotation("services.k8s.aws/adoption-policy", "adopt-or-create")
                    || has_annotation("services.k8s.aws/adopted", "true")))
    }

    /// Whether the field at a canonical path may have any value in AWS when the manifest omits it.
    pub(super) fn is_omission_undecided(self, canonical: &str) -> bool {
        self.may_be_adopted() && !(self.model.is_creation_default)(self, canonical)
    }

    /// Whether the controller only reads it.
    pub fn is_observe_only(self) -> bool {
        self.is_adopted() && !self.allows(Action::Update)
    }

    /// Whether deleting the object deletes the AWS resource.
    pub fn is_deleted_with_object(self) -> bool {
        let is_retained = match self.dialect() {
            Dialect::Ack => self.resource.annotation("services.k8s.aws/deletion-policy") == Some("retain"),
            // An explicit `Delete` in `managementPolicies` overrides `deletionPolicy`.
            Dialect::List | Dialect::Object => {
                self.has_any_policy(&["*"]) && self.spec("deletionPolicy").as_str() == Some("Orphan")
            }
            Dialect::Namespaced | Dialect::Plain => false,
        };
        self.allows(Action::Delete) && !is_retained
    }
}
