//! Searches and parses a field table.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Split;

use cubfn_sdk::Json;

use super::constraint::Constraint;
use super::node::{Definition, FieldType, Member, Node, Requirement};

pub(super) const SEPARATOR: &str = "\n\n";

/// The schemas of a service's kinds, as [`render_table`](super::render_table) writes them. Built by
/// [`field_table!`](crate::field_table).
///
/// The text is a sorted sequence of sections separated by blank lines, so a binary search finds one without reading the
/// others. A section is a heading followed by one field per line, indented by one tab per level:
///
/// ```text
/// NAME TYPE [required | required-to-manage] [LIMITS AS JSON]
/// ```
///
/// A list's items and a map's entries are named `*`. A `TYPE` that starts with `@` is the heading of another section.
pub struct FieldTable {
    text: &'static str,
    /// The byte offset of each section, plus an end sentinel.
    offsets: &'static [usize],
}

/// Builds a [`FieldTable`](crate::schema::FieldTable) from its text, indexed at compile time since each call is a new
/// instance.
#[macro_export]
macro_rules! field_table {
    ($text:expr) => {{
        use $crate::schema::FieldTable;
        const TEXT: &str = $text;
        static OFFSETS: [usize; FieldTable::compute_offsets::<0>(TEXT).1] = FieldTable::compute_offsets(TEXT).0;
        FieldTable::new(TEXT, &OFFSETS)
    }};
}

impl FieldTable {
    #[doc(hidden)]
    pub const fn new(text: &'static str, offsets: &'static [usize]) -> Self {
        Self { text, offsets }
    }

    /// Returns the first `N` section offsets and their total count.
    #[doc(hidden)]
    pub const fn compute_offsets<const N: usize>(text: &str) -> ([usize; N], usize) {
        let (mut offsets, mut count, mut rest) = ([0; N], 1, text.as_bytes());
        loop {
            if let [b'\n', b'\n', ..] | [] = rest {
                if count < N {
                    offsets[count] = text.len() - rest.len() + SEPARATOR.len();
                }
                count += 1;
            }
            let [_, after @ ..] = rest else { return (offsets, count) };
            rest = after;
        }
    }

    fn section_count(&self) -> usize {
        self.offsets.len() - 1
    }

    fn get_section(&self, index: usize) -> &'static str {
        &self.text[self.offsets[index]..self.offsets[index + 1] - SEPARATOR.len()]
    }

    /// Returns the remainder of the section that begins with `prefix`.
    fn find_section(&self, prefix: &str) -> Option<&'static str> {
        let index = self.offsets[..self.section_count()].partition_point(|&offset| &self.text[offset..] < prefix);
        (index < self.section_count()).then(|| self.get_section(index))?.strip_prefix(prefix)
    }
}

type Lines = Peekable<Split<'static, char>>;

/// Parses sections of a table, and caches the shared ones.
pub(super) struct TableParser {
    table: &'static FieldTable,
    shared: RefCell<BTreeMap<&'static str, &'static Node>>,
}

impl TableParser {
    pub fn new(table: &'static FieldTable) -> Self {
        Self { table, shared: RefCell::default() }
    }

    pub fn definition(&self, api_version: &str, kind: &str) -> Option<Definition> {
        let (scope, body) = self.table.find_section(&format!("{api_version} {kind} "))?.split_once('\n')?;
        Some(Definition { namespaced: scope == "namespaced", root: self.parse_object(body) })
    }

    /// The `apiVersion` and kind of every section.
    pub fn list_types(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let sections = (0..self.table.section_count()).map(|index| self.table.get_section(index));
        sections.filter(|section| !section.starts_with(['#', '@'])).filter_map(|section| {
            let mut words = section.split(' ');
            words.next().zip(words.next())
        })
    }

    /// Parses `body`, in the table's format, as the members of an object.
    pub fn parse_object(&self, body: &'static str) -> &'static Node {
        let members = self.parse_members(&mut body.trim_end().split('\n').peekable(), 1);
        Node::new(FieldType::Object { members, open: false }, Vec::new())
    }

    fn parse_members(&self, lines: &mut Lines, depth: usize) -> Vec<Member> {
        let mut members = Vec::new();
        while let Some(line) = lines.next_if(|line| line.as_bytes().get(depth - 1) == Some(&b'\t')) {
            let (words, constraints) = line[depth..].split_at(line[depth..].find('{').unwrap_or(line.len() - depth));
            let mut words = words.split_ascii_whitespace();
            let (name, type_name) =
                words.next().zip(words.next()).expect("each line of the field table should have a name and a type");
            let requirement = match words.next() {
                Some("required") => Requirement::Required,
                Some("required-to-manage") => Requirement::RequiredToManage,
                _ => Requirement::Optional,
            };
            members.push(Member {
                name,
                requirement,
                node: self.parse_node(type_name, constraints, self.parse_members(lines, depth + 1)),
            });
        }
        members
    }

    fn parse_node(&self, type_name: &'static str, constraints: &'static str, members: Vec<Member>) -> &'static Node {
        let field_type = match type_name {
            "any" => FieldType::Any,
            "string" => FieldType::String,
            "integer" => FieldType::Integer,
            "number" => FieldType::Number,
            "boolean" => FieldType::Boolean,
            "integer-or-string" => FieldType::IntegerOrString,
            "list" => FieldType::List(members[0].node),
            "map" => FieldType::Map(members[0].node),
            "object" => FieldType::Object { members, open: false },
            "open-object" => FieldType::Object { members, open: true },
            heading => return self.get_shared_node(heading),
        };
        if constraints.is_empty() {
            return Node::new(field_type, Vec::new());
        }
        let constraints: Json =
            serde_json::from_str(constraints).expect("constraints in the field table should be valid JSON");
        Node::new(field_type, Constraint::parse_all(Box::leak(Box::new(constraints))))
    }

    fn get_shared_node(&self, heading: &'static str) -> &'static Node {
        if let Some(node) = self.shared.borrow().get(heading) {
            return node;
        }
        let node = self.parse_object(
            self.table
                .find_section(&format!("{heading}\n"))
                .expect("the field table should define each shared section"),
        );
        self.shared.borrow_mut().insert(heading, node);
        node
    }
}
