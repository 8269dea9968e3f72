//! Renders a cluster's reference graph as a Mermaid flowchart.

use std::collections::HashSet;

use cubfn_commands::text::escape_line;
use cubfn_reports::cluster::{Edge, Graph, Node, ReferenceState};

const CLASSES: &str = "  classDef dangling stroke:#d00,stroke-width:2px,color:#d00\n  \
    classDef outside stroke-dasharray:4 4\n";

/// Node IDs are indexes, so that a resource name is never parsed as Mermaid syntax.
pub fn render_flowchart(graph: &Graph) -> String {
    let dangling: HashSet<_> =
        graph.edges.iter().filter(|edge| edge.state == ReferenceState::Dangling).map(|edge| edge.to).collect();
    let format_node = |(index, node): (usize, &Node)| {
        let class = match node.present {
            true => "",
            false if dangling.contains(&index) => ":::dangling",
            false => ":::outside",
        };
        format!("  n{index}[\"{}<br>{}\"]{class}\n", escape_label(&node.kind), escape_label(&node.name))
    };
    let format_edge = |Edge { from, to, field, state }: &Edge| {
        let (arrow, suffix) = match state {
            ReferenceState::Found => ("-->", ""),
            ReferenceState::Dangling => ("-.-x", " (dangling)"),
            ReferenceState::Ambiguous => ("-.->", " (ambiguous)"),
            ReferenceState::Undecided => ("-.->", ""),
        };
        format!("  n{from} {arrow}|\"{}{suffix}\"| n{to}\n", escape_label(field))
    };
    let lines: String =
        graph.nodes.iter().enumerate().map(format_node).chain(graph.edges.iter().map(format_edge)).collect();
    format!("flowchart LR\n{lines}{CLASSES}")
}

/// Mermaid parses labels as Markdown and HTML, so characters outside a safe set become entity codes.
fn escape_label(text: &str) -> String {
    let escape = |character: char| match character.is_ascii_alphanumeric() || " -./,=".contains(character) {
        true => character.to_string(),
        false => format!("#{};", u32::from(character)),
    };
    escape_line(if text.is_empty() { "-" } else { text }).chars().map(escape).collect()
}
