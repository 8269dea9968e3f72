//! Shortens a result for an agent's context window.
//!
//! Only the lists named here are limited. The verdict, totals, refusals, conflicts, policy changes, errors and
//! unchecked inputs are always complete.

use anyhow::Result;
use cubfn_commands::function::FunctionListing;
use cubfn_commands::write::WriteReport;
use cubfn_commands::{AnyReport, CommandResult};
use cubfn_model::Plan;
use cubfn_output::json;
use cubfn_reports::cluster::{Graph, ReferenceState};
use serde_json::{Value, json};

use crate::schema::JsonObject;

const DEFAULT_LIMIT: usize = 20;
const TRUNCATION_HINT: &str = "narrow the scope, raise `limit`, or set `detail` for the complete report";
/// The keys of a view's own output that are never limited.
const COMPLETE_VIEW_KEYS: [&str; 2] = ["errors", "refusals"];

#[derive(Clone, Copy)]
pub struct Verbosity {
    pub limit: Option<usize>,
    /// Whether to keep every field, and to apply no default limit.
    pub detail: bool,
}

/// Returns the result as compact JSON. If a list was limited, `truncated` has its path, length and total.
pub fn format_reply(mut result: CommandResult<AnyReport>, Verbosity { limit, detail }: Verbosity) -> Result<String> {
    let limit = limit.unwrap_or(if detail { usize::MAX } else { DEFAULT_LIMIT });
    let mut limiter = Limiter { limit, detail, truncated: JsonObject::new() };
    limiter.limit_report(&mut result.report);
    let mut reply = json::to_value(&result)?;
    if let (AnyReport::Functions(listing), false) = (&result.report, detail) {
        reply["functions"] = summarize_functions(listing);
    }
    if !limiter.truncated.is_empty() {
        reply["truncated"] = json!({"lists": limiter.truncated, "hint": TRUNCATION_HINT});
    }
    Ok(json::format_compact(&reply))
}

/// `function_explain` returns the other fields of one function.
fn summarize_functions(listing: &FunctionListing) -> Value {
    let functions = listing.functions.iter();
    functions
        .map(|function| json!({"name": function.name, "role": function.role, "description": function.description}))
        .collect()
}

struct Limiter {
    limit: usize,
    detail: bool,
    /// The length and total of each limited list, by its path in the reply.
    truncated: JsonObject,
}

impl Limiter {
    fn limit_report(&mut self, report: &mut AnyReport) {
        match report {
            AnyReport::Findings(report) => {
                let fail_on = report.fail_on;
                self.limit_by_priority("findings", &mut report.findings, |finding| finding.fails(fail_on));
                self.limit_list("excepted", &mut report.excepted);
                self.limit_list("staleExceptions", &mut report.stale_exceptions);
            }
            AnyReport::Plan(report) => {
                self.limit_plan("units", &mut report.plan);
                self.limit_list("findings", &mut report.findings);
                self.limit_list("excepted", &mut report.excepted);
            }
            AnyReport::Fix(report) => {
                self.limit_list("fixed", &mut report.fixed);
                self.limit_list("remaining", &mut report.remaining);
                self.limit_write("", &mut report.write);
            }
            AnyReport::Write(write) => self.limit_write("", write),
            AnyReport::Create(report) => self.limit_write("", &mut report.write),
            AnyReport::Replace(report) => self.limit_write("", &mut report.write),
            AnyReport::Promote(report) => self.limit_write("", &mut report.write),
            AnyReport::Upgrade(report) => report.write.iter_mut().for_each(|write| self.limit_write("write.", write)),
            AnyReport::Snapshot(report) => self.limit_list("clusters", &mut report.clusters),
            AnyReport::Versions(report) => self.limit_list("clusters", &mut report.clusters),
            AnyReport::Resources(report) => self.limit_list("resources", &mut report.resources),
            AnyReport::GuardrailStatus(report) => {
                self.limit_by_priority("units", &mut report.units, |unit| !unit.gates.is_empty())
            }
            AnyReport::Cluster(cluster) if !self.detail => self.remove_resolved_references(&mut cluster.graph),
            AnyReport::View(report) => {
                for (key, value) in report.0.iter_mut().filter(|(key, _)| !COMPLETE_VIEW_KEYS.contains(&key.as_str())) {
                    value
                        .as_array_mut()
                        .into_iter()
                        .for_each(|items| self.limit_by_priority(key, items, |item| item["blocks"] == true));
                }
            }
            _ => {}
        }
    }

    fn limit_write(&mut self, prefix: &str, write: &mut WriteReport) {
        // After a partial commit, the Units that were not written are the ones to act on.
        self.limit_by_priority(&format!("{prefix}units"), &mut write.units, |unit| !unit.written);
        self.limit_list(&format!("{prefix}otherFiles"), &mut write.other_files);
        self.limit_list(&format!("{prefix}findings"), &mut write.findings);
        self.limit_plan(&format!("{prefix}plan.units"), &mut write.plan);
    }

    fn limit_plan(&mut self, path: &str, plan: &mut Plan) {
        self.limit_by_priority(path, &mut plan.units, |unit| {
            let needs_review =
                unit.resources.iter().flat_map(|resource| &resource.changes).any(|change| change.needs_review());
            (unit.blocks, needs_review, unit.max_disruption)
        });
    }

    /// Keeps the items with the highest priority. A list within the limit keeps its order.
    fn limit_by_priority<T, P: Ord>(&mut self, path: &str, items: &mut Vec<T>, get_priority: impl Fn(&T) -> P) {
        if items.len() > self.limit {
            items.sort_by_cached_key(|item| std::cmp::Reverse(get_priority(item)));
        }
        self.limit_list(path, items);
    }

    fn limit_list<T>(&mut self, path: &str, items: &mut Vec<T>) {
        let total = items.len();
        items.truncate(self.limit);
        self.record_truncation(path, items.len(), total);
    }

    /// Keeps only the references that may need attention, and the nodes that they connect.
    fn remove_resolved_references(&mut self, graph: &mut Graph) {
        let (nodes, edge_count) = (std::mem::take(&mut graph.nodes), graph.edges.len());
        graph.edges.retain(|edge| edge.state != ReferenceState::Found && edge.from.max(edge.to) < nodes.len());
        let mut new_indexes = vec![None; nodes.len()];
        for index in graph.edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]) {
            *index = *new_indexes[*index].get_or_insert_with(|| {
                graph.nodes.push(nodes[*index].clone());
                graph.nodes.len() - 1
            });
        }
        self.record_truncation("graph.nodes", graph.nodes.len(), nodes.len());
        self.record_truncation("graph.edges", graph.edges.len(), edge_count);
    }

    fn record_truncation(&mut self, path: &str, shown: usize, total: usize) {
        if shown < total {
            self.truncated.insert(path.into(), json!({"shown": shown, "total": total}));
        }
    }
}
