//! Grades every change since the baseline.

use cubfn_eks::grading::{self, Grader};
use cubfn_eks::kinds;
use cubfn_sdk::plan::{GradedChange, GradedResource};
use cubfn_sdk::{Function, Input, Reach, Result};

pub static FUNCTION: Function = Function::planner("get-eks-plan", plan)
    .summary("Reports the disruption of each change since the baseline, and what its controller will do")
    .documentation(
        "Effective values are compared, so another shape, a reordered set or an explicit default grades `none`. A \
         change blocks if the requested state cannot be reached. A deletion blocks if it removes a control plane, \
         a running cluster's last nodes, last administrator or core add-on, a stateful resource, or a resource that \
         is still referenced. A field or kind that is not in the change table has the outcome `unknown`, and a \
         resource with no baseline is counted as ungraded. Credentials are redacted from `from` and `to`.",
    )
    .kinds(kinds::IN_SCOPE)
    .related(Reach::Fleet, &[]);

fn plan(input: &'static Input) -> Result<Vec<GradedResource>> {
    let grader = Grader::new(input)?;
    let convert_resource = |graded: grading::GradedResource| GradedResource {
        resource: graded.resource.resource.index,
        cluster: grader.cluster_name(&graded).map(Into::into),
        changes: graded.changes.into_iter().map(convert_change).collect(),
    };
    Ok(grader.grade().into_iter().map(convert_resource).collect())
}

fn convert_change(grading::Change { field, from, to, grade }: grading::Change) -> GradedChange {
    GradedChange {
        path: field.path().into(),
        previous: from.to_string(),
        current: to.to_string(),
        disruption: grade.disruption,
        outcome: grade.outcome,
        blocks: grade.blocks,
        reason: grade.reason.into(),
        advice: grade.advice.into(),
    }
}
