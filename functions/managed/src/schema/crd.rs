//! Parses a CustomResourceDefinition, for both the built-in table and user-supplied CRDs.

use cubfn_sdk::Json;

use super::constraint::Constraint;
use super::node::{Definition, FieldType, Member, Node, Requirement};

/// The top-level fields of every resource, which the API server validates independently of the CRD.
const ROOT_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

/// A CRD whose schemas are parsed on demand.
#[derive(Clone, Copy)]
pub struct Crd {
    pub group: &'static str,
    pub kind: &'static str,
    spec: &'static Json,
}

impl Crd {
    /// Returns None if `document` has no served version with a schema.
    pub fn new(document: &'static Json) -> Option<Self> {
        let spec = document.get("spec");
        let crd = Self { group: spec.get("group").as_str()?, kind: spec.get("names").get("kind").as_str()?, spec };
        crd.versions().next().map(|_| crd)
    }

    /// The served versions.
    pub fn versions(self) -> impl Iterator<Item = &'static str> {
        self.schemas().map(|(version, _)| version)
    }

    pub fn definition(self, version: &str) -> Option<Definition> {
        let (_, schema) = self.schemas().find(|&(name, _)| name == version)?;
        let mut members = parse_members(schema, &find_cel_required_parameters(schema));
        members.retain(|member| !ROOT_FIELDS.contains(&member.name));
        let root = Node::new(FieldType::Object { members, open: is_open(schema) }, Vec::new());
        Some(Definition { namespaced: self.spec.get("scope").as_str() == Some("Namespaced"), root })
    }

    fn schemas(self) -> impl Iterator<Item = (&'static str, &'static Json)> {
        as_items(self.spec.get("versions")).iter().filter_map(|version| {
            let schema = version.get("schema").get("openAPIV3Schema");
            (is_true(version, "served") && schema.is_object()).then_some((version.get("name").as_str()?, schema))
        })
    }
}

/// upjet requires some parameters by a CEL rule, whose message has a fixed form.
fn find_cel_required_parameters(root: &'static Json) -> Vec<&'static Json> {
    let spec = root.get("properties").get("spec");
    let parameters = spec.get("properties").get("forProvider").get("properties");
    let find_parameter = |rule: &'static Json| {
        let name = rule.get("message").as_str()?.strip_prefix("spec.forProvider.")?;
        parameters.as_object()?.get(name.strip_suffix(" is a required parameter")?)
    };
    as_items(spec.get("x-kubernetes-validations")).iter().filter_map(find_parameter).collect()
}

fn parse_node(schema: &'static Json, cel_required: &[&Json]) -> &'static Node {
    let entries = schema.get("additionalProperties");
    let form = match schema.get("type").as_str() {
        _ if is_true(schema, "x-kubernetes-int-or-string") => FieldType::IntegerOrString,
        Some("string") => FieldType::String,
        Some("integer") => FieldType::Integer,
        Some("number") => FieldType::Number,
        Some("boolean") => FieldType::Boolean,
        Some("array") => FieldType::List(parse_node(schema.get("items"), cel_required)),
        Some("object") if entries.is_object() => FieldType::Map(parse_node(entries, cel_required)),
        Some("object") => FieldType::Object { members: parse_members(schema, cel_required), open: is_open(schema) },
        _ => FieldType::Any,
    };
    Node::new(form, Constraint::parse_all(schema))
}

fn parse_members(object: &'static Json, cel_required: &[&Json]) -> Vec<Member> {
    let is_required = |name| as_items(object.get("required")).iter().any(|item| item.as_str() == Some(name));
    let parse_member = |(name, schema): (&'static str, &'static Json)| {
        // The API server applies defaults before it checks required fields.
        let requirement = if is_required(name) && schema.get("default").is_null() && !is_true(schema, "nullable") {
            Requirement::Required
        } else if cel_required.iter().any(|&parameter| std::ptr::eq(parameter, schema)) {
            Requirement::RequiredToManage
        } else {
            Requirement::Optional
        };
        Member { name, requirement, node: parse_node(schema, cel_required) }
    };
    let mut members: Vec<_> = object.get("properties").iter_object().into_iter().flatten().map(parse_member).collect();
    members.sort_unstable_by_key(|member| member.name);
    members
}

fn is_open(object: &'static Json) -> bool {
    let keywords = ["additionalProperties", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"];
    keywords.into_iter().any(|keyword| is_true(object, keyword))
}

fn is_true(schema: &'static Json, keyword: &'static str) -> bool {
    schema.get(keyword).as_bool() == Some(true)
}

fn as_items(list: &'static Json) -> &'static [Json] {
    list.as_array().unwrap_or_default()
}
