//! Grades a field that a Ref or Selector can set, by comparing the targets of both revisions.

use std::collections::BTreeSet;

use cubfn_sdk::{Value, json};

use super::DiffWalker;
use super::value::{adjust_for_unknown_live_value, infer_live_values};
use crate::grading::merged_field::MergedField;
use crate::grading::{Grade, Outcome, Pair, PossibleValues, Row};
use crate::references::{Reference, TargetValue};
use crate::{Link, Locator, Managed, Resolver, has_placeholder, text};

/// A link's target, as precisely as the files identify it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    /// The target's AWS name or id.
    Named(&'static str),
    /// The name of an object whose AWS id is not in the files.
    Object(&'static str),
    /// The labels of a Selector that matches nothing in the files.
    Unmatched(&'static str),
}

impl DiffWalker<'_> {
    pub(super) fn visit_reference(&mut self, row: &Row, reference: &'static Reference, block: &Pair<MergedField>) {
        let literal = block.child(row.key);
        let ref_fields: Vec<_> = row.ref_keys.iter().map(|ref_field| block.child(ref_field)).collect();
        if ref_fields.iter().all(Pair::is_identical) && literal.is_identical() {
            return;
        }
        let links = self.revisions.map(|resource| resource.links_of(reference));
        if !links.either(|links| is_indirect(links)) {
            self.visit_value(row, block, &literal);
            for ref_field in ref_fields.iter().filter(|ref_field| ref_field.differs()) {
                self.record(ref_field, Grade::no_op(format!("{} is set explicitly and takes precedence.", row.key)));
            }
            return;
        }

        let select_field = |links: &[Link]| match links.first().map(|link| link.locator) {
            Some(Locator::Name(_)) => &ref_fields[0],
            Some(Locator::Selector(_)) => &ref_fields[1],
            _ => &literal,
        };
        let field = Pair {
            before: select_field(&links.before).before.clone(),
            after: select_field(&links.after).after.clone(),
        };
        let is_same_field = std::ptr::eq(select_field(&links.before), select_field(&links.after));
        if is_same_field && !field.differs() {
            for ref_field in ref_fields.iter().filter(|ref_field| ref_field.differs()) {
                self.record(ref_field, Grade::no_op("The Ref is used, not the Selector."));
            }
        } else {
            let grade = self.grade_links(row, &links, block.after.field().is_set());
            self.record(&field, self.adjust_for_init_provider(row, block, &field, grade));
        }
    }

    fn grade_links(&self, row: &Row, links: &Pair<Vec<Link>>, has_block: bool) -> Grade {
        let resolvers = Pair { before: self.change_set.baseline(), after: self.change_set.current() };
        let from = resolve_link_targets(resolvers.before, &links.before);
        let to = resolve_link_targets(resolvers.after, &links.after);
        let objects = Pair {
            before: resolve_object_indexes(resolvers.before, &links.before),
            after: resolve_object_indexes(resolvers.after, &links.after),
        };
        if from == to || (objects.before.is_some() && objects.before == objects.after) {
            return Grade::equivalent("It resolves to the same target.");
        }
        if links.before.iter().any(|link| has_placeholder(link.field.json())) {
            return Grade::equivalent("It was a placeholder, so it was never resolved.");
        }
        if to.is_empty() && row.has_trait("keep") {
            return Grade::no_op("Deleting this reference changes nothing in AWS, which keeps its current value.");
        }

        let is_literal = links.map(|links| !links.is_empty() && !is_indirect(links));
        let value = |targets: &BTreeSet<Target>| {
            targets_to_value(targets, row.reference.is_some_and(|reference| reference.is_list))
        };
        let grade = self.apply_rule(row, value(&from), value(&to), is_literal);
        let is_uncertain = match from.is_empty() {
            true => infer_live_values(row, self.revisions.before, Value::Null) == PossibleValues::Any,
            false => !to.is_empty() && may_be_equal(&from, &to, is_literal.either(|&is_literal| is_literal)),
        };
        // Crossplane stores the resolved value in the live object, and later edits of the link do not update it.
        let is_stored = self.revisions.after.dialect().is_crossplane()
            && has_block
            && is_indirect(&links.before)
            && !is_literal.after
            && !links.after.iter().any(Link::always_resolves);
        match (is_stored && grade.outcome != Outcome::Rejected, is_uncertain) {
            (false, false) => grade,
            (false, true) => adjust_for_unknown_live_value(grade),
            (true, false) => grade_stored_reference(row, grade, to.is_empty()),
            (true, true) => grade_stored_reference(row, grade, false).non_blocking(),
        }
    }
}

fn grade_stored_reference(row: &Row, grade: Grade, is_removed: bool) -> Grade {
    let would_apply = grade.outcome == Outcome::Applies;
    let reason = format!("Crossplane resolved {} once and keeps the result, so this edit does nothing.", row.key);
    let grade = grade.with_outcome(Outcome::Ignored, reason);
    match (would_apply, is_removed) {
        (true, true) => grade.with_advice(format!("Set {} explicitly and apply that; then delete it.", row.key)),
        (true, false) => {
            grade.with_advice(format!("Add `policy: {{resolve: Always}}`, or set {} explicitly.", row.key))
        }
        (false, _) => grade,
    }
}

fn is_indirect(links: &[Link]) -> bool {
    links.first().is_some_and(|link| !matches!(link.locator, Locator::Literal(_)))
}

/// Returns the indexes of the objects that Refs or a Selector resolve to, if all are found.
fn resolve_object_indexes(resolver: &Resolver, links: &[Link]) -> Option<BTreeSet<u32>> {
    let found: Vec<_> = links.iter().map(|link| resolver.resolve(link).found()).collect();
    let is_known = is_indirect(links) && found.iter().all(|targets| !targets.is_empty());
    is_known.then(|| found.into_iter().flatten().map(|target| target.resource.index).collect())
}

fn resolve_link_targets(resolver: &Resolver, links: &[Link]) -> BTreeSet<Target> {
    let resolve_link = |link: &Link| match (link.locator, resolver.resolve(link).found()) {
        (Locator::Literal(literal), _) => vec![Target::Named(text::get_arn_name(literal))],
        (Locator::Name(name), []) => vec![Target::Object(name)],
        (Locator::Selector(labels), []) => vec![Target::Unmatched(Value::from(labels).to_string().leak())],
        (_, found) => found.iter().map(|&target| identify_target(link.reference, target)).collect(),
    };
    links.iter().flat_map(resolve_link).collect()
}

/// The value that a link to `target` resolves to.
fn identify_target(reference: &Reference, target: Managed) -> Target {
    let is_id = reference.path.ends_with("Id") || reference.path.ends_with("Ids");
    let aws_identifier = match reference.value {
        TargetValue::SameField => target.get(reference.path).str(),
        TargetValue::Inferred if !is_id => target.aws_name(),
        TargetValue::Inferred | TargetValue::Id => target.resource.annotation(Managed::EXTERNAL_NAME),
    };
    aws_identifier.map_or(Target::Object(target.name()), Target::Named)
}

/// Two objects are always distinct AWS resources, but a literal may identify any object.
fn may_be_equal(from: &BTreeSet<Target>, to: &BTreeSet<Target>, has_literal: bool) -> bool {
    let mut differing = from.symmetric_difference(to);
    from.union(to).any(|target| matches!(target, Target::Unmatched(_)))
        || (has_literal && from.len() == to.len() && differing.any(|target| matches!(target, Target::Object(_))))
}

fn targets_to_value(targets: &BTreeSet<Target>, is_list: bool) -> Value {
    let mut values = targets.iter().map(|target| match *target {
        Target::Named(name) => json!(name),
        Target::Object(name) => json!({ "object": name }),
        Target::Unmatched(labels) => json!({ "labels": labels }),
    });
    if is_list && !targets.is_empty() { values.collect() } else { values.next().unwrap_or_default() }
}
