//! The tools that describe the fleet and the functions.

use cubfn_commands::function::{ExplainRequest, ListFunctionsRequest};
use cubfn_commands::guardrails::StatusRequest;
use cubfn_commands::views::{GetRequest, ListRequest, SnapshotRequest, VersionsRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::{split_list, take_either, take_single};
use crate::tool::{CallContext, Tool, ToolResult};

pub fn declare_tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "snapshot",
            "Show each cluster with its size, and how many of its Units are gated or unreleased",
            |NoArguments {}, call| Ok(SnapshotRequest.run(&call.options)?.into_any()),
        ),
        Tool::new(
            "versions",
            "Show each cluster's version, remaining days of support, node group skew and add-ons",
            |NoArguments {}, call| Ok(VersionsRequest.run(&call.options)?.into_any()),
        ),
        Tool::new("list", "List the fleet's resources, each with its cluster and Unit", list_resources),
        Tool::new("get", "Show the one cluster that `cluster` names, assembled from its resources", get_cluster),
        Tool::new("guardrails_status", "Show each Unit's gates and warnings", |NoArguments {}, call| {
            Ok(StatusRequest.run(&call.options)?.into_any())
        }),
        Tool::new("function_list", "List the functions", |NoArguments {}, call| {
            Ok(ListFunctionsRequest.run(&call.options)?.into_any())
        }),
        Tool::new("function_explain", "Show what a function or a check does, and why", explain_function),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ListArguments {
    /// Only these kinds (case-insensitive)
    kind: Vec<String>,
    /// Only API groups that start with one of these, such as eks or iam.aws.upbound.io
    group: Vec<String>,
}

fn list_resources(ListArguments { kind, group }: ListArguments, call: CallContext) -> ToolResult {
    Ok(ListRequest { kinds: split_list(&kind), groups: split_list(&group) }.run(&call.options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct GetArguments {
    /// Alias of `cluster`
    name: Option<String>,
}

fn get_cluster(GetArguments { name }: GetArguments, CallContext { mut options, .. }: CallContext) -> ToolResult {
    let cluster = take_single("cluster", name, &mut options.scope.clusters)?;
    Ok(GetRequest { cluster }.run(&options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct ExplainArguments {
    /// A function's full or short name, or a check's id. Required
    function: Option<String>,
    /// Alias of `function`
    name: Option<String>,
}

fn explain_function(ExplainArguments { function, name }: ExplainArguments, call: CallContext) -> ToolResult {
    Ok(ExplainRequest { name: take_either("function", function, name)? }.run(&call.options)?.into_any())
}
