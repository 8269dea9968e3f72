//! Grades created, renamed and deleted resources. No controller replaces a resource for a changed field, so only these
//! changes destroy one.

use cubfn_sdk::Value;

use super::deletions::is_stateful;
use super::pairing::get_aws_identity;
use super::{Change, ChangeSet, Deletions, Disruption, Grade, Outcome, Pair, ServiceRules};
use crate::{Action, Dialect, Managed, has_placeholder};

pub(super) struct LifecycleGrader<'a> {
    pub change_set: &'a ChangeSet,
    pub rules: &'a dyn ServiceRules,
    pub deletions: &'a Deletions<'a>,
}

impl LifecycleGrader<'_> {
    /// `diff_fields` is called if the AWS resource survives the rename.
    pub fn grade_rename(&self, revisions: Pair<Managed>, diff_fields: impl FnOnce() -> Vec<Change>) -> Vec<Change> {
        let Pair { before, after } = revisions;
        let differs = |path: &&str| before.resource.get(path).json() != after.resource.get(path).json();
        let path = ["metadata.name", "metadata.namespace"].into_iter().find(differs).unwrap_or("apiVersion");
        let field = after.resource.get(path);
        let change = |grade| Change {
            from: before.resource.get(path).to_value(),
            to: field.to_value(),
            field: field.clone(),
            grade,
        };

        if has_placeholder(before.resource.get(path).json()) {
            return self.grade_creation(after);
        }
        if before.is_deleted_with_object() {
            let reason = format!("A rename is a deletion: pruning the old object {}", self.describe_deletion(before));
            let grade = self.grade_deletion(before, reason).with_advice(format_rename_advice(before));
            return [change(grade)].into_iter().chain(self.rules.find_creation_rejection(after)).collect();
        }
        let disruption = self.change_set.get_replacement_disruption(after);
        let grade = match self.is_identity_preserved(revisions) {
            Some(true) => Grade::equivalent("The AWS resource is retained, and the new object adopts it."),
            None => {
                let reason = "The AWS resource is retained. The files do not show whether the new one identifies \
                          the same resource; if it does not, a second one is created.";
                Grade::new(disruption, Outcome::Unknown, reason)
                    .with_advice("Compare the new object's external name with the live object's.")
            }
            Some(false) => {
                let reason = "The old AWS resource is orphaned, and a second one is created for the new object.";
                let advice = match after.dialect() {
                    Dialect::Ack => "Revert the rename, or have the new object adopt the AWS resource.",
                    _ => "Copy the annotation crossplane.io/external-name from the live object to the new one.",
                };
                return vec![change(Grade::new(disruption, Outcome::Duplicated, reason).with_advice(advice))];
            }
        };
        let is_other_field = |change: &Change| ![path, Managed::EXTERNAL_NAME_PATH].contains(&change.field.path());
        [change(grade)].into_iter().chain(diff_fields().into_iter().filter(is_other_field)).collect()
    }

    /// Whether the new object manages the AWS resource that the old one retains. None if the files do not show it.
    fn is_identity_preserved(&self, revisions: Pair<Managed>) -> Option<bool> {
        let identity = revisions.map(|&revision| get_aws_identity(self.rules, revision));
        if !revisions.after.allows(Action::Create) || (identity.before.is_some() && identity.before == identity.after) {
            return Some(true);
        }
        // Outside the change table, a missing external name may default to `metadata.name` or come from the spec.
        let is_identity_rule_known = self.change_set.has_table_rows(revisions.after)
            || (revisions.after.is_modelled() && revisions.after.resource.group.starts_with("ec2."));
        match (identity.before, identity.after) {
            // The provider writes the id to the live object, so the baseline's file often lacks it.
            (None, Some(_)) => None,
            (None, None) if !is_identity_rule_known => None,
            (Some(_), None)
                if !is_identity_rule_known && revisions.before.external_name() == Some(revisions.after.name()) =>
            {
                None
            }
            _ => Some(false),
        }
    }

    pub fn grade_creation(&self, resource: Managed) -> Vec<Change> {
        let reason = if resource.allows(Action::Create) { "It is new." } else { "It adopts an existing AWS resource." };
        let grade = Grade::new(Disruption::None, Outcome::Created, reason);
        let creation = Change { field: resource.resource.root(), from: Value::Null, to: resource.name().into(), grade };
        [creation].into_iter().chain(self.rules.find_creation_rejection(resource)).collect()
    }

    pub fn grade_removal(&self, resource: Managed) -> Change {
        let grade = if has_placeholder(resource.resource.get("metadata.name").json()) {
            Grade::equivalent("Its name was a placeholder, so it never existed.")
        } else if resource.is_deleted_with_object() {
            let reason = format!("This is a deletion: pruning the object {}", self.describe_deletion(resource));
            let grade = self.grade_deletion(resource, reason);
            let advice = match get_retention_setting(resource) {
                _ if !grade.advice.is_empty() => grade.advice.to_string(),
                Some(retention_setting) => {
                    format!("To keep the AWS resource, revert the deletion and apply {retention_setting} first.")
                }
                None => self.rules.get_deletion_advice(resource).unwrap_or("Check that nothing depends on it.").into(),
            };
            grade.with_advice(advice)
        } else {
            Grade::equivalent("Only the object is deleted. The AWS resource is retained, and nothing manages it.")
        };
        Change { field: resource.resource.root(), from: resource.name().into(), to: Value::Null, grade }
    }

    fn describe_deletion(&self, resource: Managed) -> &'static str {
        self.rules.describe_deletion(resource).unwrap_or(match resource.dialect() {
            Dialect::Plain => "removes the settings that it defines.",
            _ => "deletes the AWS resource.",
        })
    }

    /// Returns the grade of deleting `resource`, with the impact of the deletion appended to `reason`.
    fn grade_deletion(&self, resource: Managed, reason: String) -> Grade {
        let disruption = self.change_set.get_replacement_disruption(resource);
        let grade =
            |detail: &str| Grade::new(disruption, Outcome::Deleted, format!("{reason} {detail}").trim_end().to_owned());
        let blocking = |detail: &str| Grade { blocks: true, ..grade(detail) };
        if disruption == Disruption::ReplaceCluster {
            return blocking("");
        }
        // A base Space is never deployed. Its variants are graded when the deletion is promoted.
        if resource.is_in_base() {
            return grade("");
        }
        if is_stateful(resource.resource) {
            return blocking("The resource is stateful, so its data is lost.");
        }
        let loss = self.rules.find_loss(self.deletions, resource);
        if let Some(loss) = loss.as_ref().filter(|loss| loss.blocks) {
            return blocking(&loss.description).with_advice(loss.advice);
        }
        match (self.deletions.find_referrer(resource), loss) {
            (Some(referrer), _) => {
                let (kind, name, unit) = (referrer.resource.kind, referrer.name(), referrer.resource.unit);
                blocking(&format!("It is still referenced by {kind} {name} in {}/{}.", unit.space.slug, unit.slug))
                    .with_advice("Revert the deletion, and remove or change the referring resources first.")
            }
            (None, Some(loss)) => grade(&loss.description).with_advice(loss.advice),
            (None, None) => grade(""),
        }
    }
}

/// Returns the setting that retains the AWS resource when the object is deleted.
fn get_retention_setting(resource: Managed) -> Option<&'static str> {
    match resource.dialect() {
        Dialect::Plain => None,
        Dialect::Ack => Some("the annotation `services.k8s.aws/deletion-policy: retain`"),
        Dialect::List | Dialect::Object if !resource.management_policies().is_set() => Some("`deletionPolicy: Orphan`"),
        _ => Some("managementPolicies without Delete"),
    }
}

fn format_rename_advice(resource: Managed) -> String {
    let Some(retention_setting) = get_retention_setting(resource) else {
        return "Add the new one first, and remove the old one once its workloads have moved.".into();
    };
    let adoption_step =
        if resource.dialect() == Dialect::Ack { "have it adopt the resource" } else { "give it the old external name" };
    format!(
        "Revert the name. To rename only the object, apply {retention_setting} first; then rename it and {adoption_step}."
    )
}
