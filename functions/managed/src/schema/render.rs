//! Writes the field table from CRDs. Only a table's generator calls it.

use std::collections::BTreeMap;

use super::Crd;
use super::node::{FieldType, Member, Node, Requirement};
use super::table::SEPARATOR;

/// Returns the text of a [`FieldTable`](super::FieldTable). Each line of `preamble` must start with `#`.
pub fn render_table(preamble: &str, crds: &[Crd]) -> String {
    let mut writer = Writer::default();
    for crd in crds {
        for (version, definition) in crd.versions().filter_map(|version| Some((version, crd.definition(version)?))) {
            let scope = if definition.namespaced { "namespaced" } else { "cluster-scoped" };
            let body = writer.render_members(definition.root.members(), 1);
            writer.sections.insert(format!("{}/{version} {} {scope}", crd.group, crd.kind), body);
        }
    }
    let sections = writer.sections.iter().map(|(heading, body)| [SEPARATOR, heading, body].concat());
    format!("{preamble}{}\n", sections.collect::<String>())
}

#[derive(Default)]
struct Writer {
    /// Each line of a body starts with its line break.
    sections: BTreeMap<String, String>,
}

impl Writer {
    fn render_members(&mut self, members: &[Member], depth: usize) -> String {
        members.iter().map(|member| self.render_field(member, depth)).collect()
    }

    fn render_field(&mut self, &Member { name, requirement, node }: &Member, depth: usize) -> String {
        let mut render_element =
            |node| self.render_field(&Member { name: "*", requirement: Requirement::Optional, node }, depth + 1);
        let (type_name, children) = match &node.field_type {
            FieldType::Any => ("any".into(), String::new()),
            FieldType::String => ("string".into(), String::new()),
            FieldType::Integer => ("integer".into(), String::new()),
            FieldType::Number => ("number".into(), String::new()),
            FieldType::Boolean => ("boolean".into(), String::new()),
            FieldType::IntegerOrString => ("integer-or-string".into(), String::new()),
            FieldType::List(item) => ("list".into(), render_element(item)),
            FieldType::Map(entry) => ("map".into(), render_element(entry)),
            FieldType::Object { members, open: true } => {
                ("open-object".into(), self.render_members(members, depth + 1))
            }
            FieldType::Object { members, open: false } => match self.intern_shared_section(node) {
                Some(heading) => (heading, String::new()),
                None => ("object".into(), self.render_members(members, depth + 1)),
            },
        };
        let requirement = match requirement {
            Requirement::Optional => "",
            Requirement::Required => " required",
            Requirement::RequiredToManage => " required-to-manage",
        };
        format!("\n{}{name} {type_name}{requirement}{}{children}", "\t".repeat(depth), render_constraints(node))
    }

    /// Writes a Crossplane Ref or Selector schema as a shared section and returns its heading. Inlined, these would be
    /// half of the table.
    fn intern_shared_section(&mut self, node: &Node) -> Option<String> {
        node.member("policy")
            .filter(|policy| policy.node.member("resolve").is_some() && node.constraints.is_empty())?;
        let role = if node.member("matchLabels").is_some() { "selector" } else { "reference" };
        let heading = format!("@{}{role}", if node.member("namespace").is_some() { "namespaced-" } else { "" });
        let body = self.render_members(node.members(), 1);
        (*self.sections.entry(heading.clone()).or_insert_with(|| body.clone()) == body).then_some(heading)
    }
}

fn render_constraints(node: &Node) -> String {
    let constraints =
        node.constraints.iter().map(|constraint| (constraint.keyword.to_owned(), constraint.argument.into()));
    if node.constraints.is_empty() {
        String::new()
    } else {
        format!(" {}", serde_json::Value::Object(constraints.collect()))
    }
}
