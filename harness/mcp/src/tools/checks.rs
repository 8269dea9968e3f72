//! The tools that give a verdict, and `do`.

use anyhow::ensure;
use cubfn_commands::findings::{FindingSelector, FindingsRequest, FixRequest};
use cubfn_commands::invoke::InvokeRequest;
use cubfn_commands::plan::PlanRequest;
use cubfn_model::Severity;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::{parse_severity, split_list};
use crate::tool::{CallContext, Tool, ToolResult};

pub fn declare_tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "findings",
            "Run the guardrails and analyzers. With `against`, report only new findings",
            run_findings,
        )
        .with_edits(),
        Tool::new(
            "plan",
            "Grade each change since the baseline, and give a verdict: safe, needs-review, blocked or incomplete",
            run_plan,
        )
        .with_allow(),
        Tool::new("do", "Run a single function from `function_list`", run_function).with_edits(),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FindingsArguments {
    /// Only these guardrails, analyzers or rules, by short or full name
    only: Vec<String>,
    /// The lowest severity to show. A finding that fails the run is always shown [default: low]
    #[schemars(extend("enum" = ["critical", "high", "medium", "low"]))]
    severity: Option<String>,
    /// The lowest severity that fails the run [default: high]
    #[schemars(extend("enum" = ["critical", "high", "medium", "low"]))]
    fail_on: Option<String>,
    /// Apply the safe fixes; a dry run without `commit`
    fix: bool,
}

fn run_findings(arguments: FindingsArguments, CallContext { options, write }: CallContext) -> ToolResult {
    ensure!(arguments.fix || !write.commit, "`commit` has nothing to write without `fix`");
    let selector = FindingSelector {
        only: split_list(&arguments.only),
        severity: parse_severity("severity", arguments.severity, Severity::Low)?,
        fail_on: parse_severity("fail_on", arguments.fail_on, Severity::High)?,
    };
    Ok(match arguments.fix {
        true => FixRequest { selector, write }.run(&options)?.into_any(),
        false => FindingsRequest { selector, allow: write.allow }.run(&options)?.into_any(),
    })
}

#[derive(Deserialize, JsonSchema)]
struct PlanArguments {
    /// Show only blocking changes
    #[serde(default)]
    blocking_only: bool,
}

fn run_plan(PlanArguments { blocking_only }: PlanArguments, CallContext { options, write }: CallContext) -> ToolResult {
    Ok(PlanRequest { blocking_only, allow: write.allow }.run(&options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct FunctionArguments {
    /// The function's full or short name
    function: String,
    /// The function's arguments, each positional or --name=value
    #[serde(default)]
    arguments: Vec<String>,
    /// The lowest severity that fails a guardrail or an analyzer [default: high]
    #[schemars(extend("enum" = ["critical", "high", "medium", "low"]))]
    fail_on: Option<String>,
}

fn run_function(arguments: FunctionArguments, CallContext { options, write }: CallContext) -> ToolResult {
    let FunctionArguments { function, arguments, fail_on } = arguments;
    let fail_on = parse_severity("fail_on", fail_on, Severity::High)?;
    Ok(InvokeRequest { function, arguments, fail_on, write }.run(&options)?.into_any())
}
