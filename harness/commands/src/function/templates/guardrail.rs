use cubfn_eks::{NodeGroup, kinds};
use cubfn_sdk::{Check, Function, Input, Output, Result, Severity};

static FUNCTION: Function = Function::guardrail("FUNCTION-NAME", run)
    .summary("Every node group names the team that owns it.")
    .kinds(&[kinds::NODE_GROUP])
    .checks(&[&TEAM_TAG]);

static TEAM_TAG: Check = Check {
    id: "FUNCTION-NAME",
    severity: Severity::High,
    finds: "A node group with no team tag.",
    why: "Without an owner, its alerts and costs cannot be attributed.",
    bad: "tags: {}",
    good: "tags: {team: payments}",
    before: None,
    source: "Our tagging policy.",
};

// `get` resolves the field path for the resource's dialect, so one rule covers every Crossplane version and ACK.
fn run(input: &'static Input, output: &mut Output) -> Result {
    cubfn_eks::judge_each(input, output, |group: NodeGroup, output| {
        let team = group.get("tags.team");
        if !team.is_set() {
            output.report(&TEAM_TAG, &team, "the node group has no team tag", format!("Set {}.", team.path()));
        }
    })
}

cubfn_sdk::export!(FUNCTION);

// Run with `cargo unit-test`.
#[cfg(test)]
mod tests {
    use cubfn_sdk::testing::TestInput;

    fn collect_findings(tags: &str) -> Vec<String> {
        let yaml = format!(
            "apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: workers
spec:
  forProvider:
    tags: {tags}"
        );
        TestInput::new(&yaml).run(&super::FUNCTION).unwrap().summarize_findings()
    }

    #[test]
    fn reports_only_a_node_group_without_a_team_tag() {
        assert_eq!(collect_findings("{}"), ["high FUNCTION-NAME workers spec.forProvider.tags.team"]);
        assert!(collect_findings("{team: payments}").is_empty());
    }
}
