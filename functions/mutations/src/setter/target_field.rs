//! Resolves a user-supplied path to a field of one resource.

use cubfn_eks::schema::{FieldType, Node, Schemas, find_nearest};
use cubfn_eks::{Dialect, Managed, Shape, Typed};
use cubfn_sdk::{Field, path_steps};

use super::{Change, EditError, EditResult};

pub struct TargetField {
    pub owner: Managed,
    /// For a block that is written as a one-item list, the item.
    pub field: Field,
    pub node: &'static Node,
    /// The canonical path, or `None` outside the AWS settings.
    pub canonical: Option<String>,
}

/// A user-supplied path in dialect-independent form.
pub enum NormalizedPath {
    /// Relative to the resource's root, and the same in every dialect.
    Absolute(String),
    Setting(String),
    Initial(String),
}

impl NormalizedPath {
    pub fn parse(owner: Managed, root: &Node, path: &str) -> Self {
        if matches!(get_first_segment(path), "metadata" | "status" | "apiVersion" | "kind") || path == "spec" {
            return Self::Absolute(path.into());
        }
        let below_spec = path.strip_prefix("spec.").unwrap_or(path);
        match below_spec.split_once('.') {
            Some(("forProvider", rest)) => Self::Setting(canonicalize_path(owner, rest)),
            Some(("initProvider", rest)) => Self::Initial(canonicalize_path(owner, rest)),
            _ if is_crossplane_spec_field(root, get_first_segment(below_spec)) => {
                Self::Absolute(format!("spec.{below_spec}"))
            }
            _ => Self::Setting(canonicalize_path(owner, below_spec)),
        }
    }
}

fn get_first_segment(path: &str) -> &str {
    path.split_once('.').map_or(path, |(first, _)| first)
}

/// Whether `name` is one of Crossplane's own spec fields, such as `deletionPolicy`, or a misspelling of one.
fn is_crossplane_spec_field(root: &Node, name: &str) -> bool {
    let Some(spec) = root.child("spec") else { return false };
    spec.member("forProvider").is_some_and(|settings| settings.node.member(name).is_none())
        && find_nearest(name, spec.members().iter().map(|member| member.name)).is_some()
}

/// The canonical form of a path below `forProvider` or `spec`, whichever dialect it is written in.
pub fn canonicalize_path(owner: Managed, path: &str) -> String {
    let canonicalize_as = |dialect, path: &str| Shape { dialect, ..owner.shape() }.to_canonical_path(path);
    canonicalize_as(Dialect::List, &canonicalize_as(Dialect::Ack, path))
}

/// Returns the field at `path` without consulting the schema.
pub fn get_literal_field(owner: Managed, path: &str) -> Field {
    let from_root = owner.resource.get(path);
    if from_root.is_set() { from_root } else { owner.enforced(path).into_field() }
}

impl TargetField {
    pub fn resolve(owner: Managed, schemas: &Schemas, path: &str, change: Change) -> EditResult<Self> {
        let definition = schemas.for_resource(owner.resource);
        let root = definition.map_or_else(|| schemas.metadata_only_schema(), |definition| definition.root);
        let (dialect_path, canonical) = match NormalizedPath::parse(owner, root, path) {
            NormalizedPath::Absolute(path) if !matches!(get_first_segment(&path), "metadata" | "spec") => {
                return Err(EditError::Invalid(format!("{path} cannot be edited; only metadata and spec can")));
            }
            NormalizedPath::Absolute(path) => (path, None),
            NormalizedPath::Initial(path) => (owner.initial(&path).path().into(), Some(path)),
            // Creating the list in `forProvider` would override the one in `initProvider`.
            NormalizedPath::Setting(path) if change.is_list_operation() => (owner.get(&path).path().into(), Some(path)),
            NormalizedPath::Setting(path) => (owner.written_path(&path), Some(path)),
        };
        let (field, node) = traverse_path(owner.resource.root(), root, &dialect_path)?;
        if definition.is_none() && !field.is_set() && !dialect_path.starts_with("metadata") {
            let resource = owner.resource;
            return Err(EditError::NoSuchField(format!(
                "this {} does not set {dialect_path}, and the fields of {} {0} are not known; pass its CRD with --crds",
                resource.kind, resource.api_version
            )));
        }
        Ok(Self { owner, field, node, canonical })
    }

    /// Returns the enclosing list if the field is a block written as a one-item list, or else the field itself.
    pub fn get_enclosing_field(&self) -> Field {
        let is_item = self.canonical.as_ref().is_none_or(|canonical| canonical.ends_with(".0"));
        let block = self.field.path().strip_suffix(".0").filter(|_| !is_item);
        block.map_or_else(|| self.field.clone(), |block| self.owner.resource.get(block))
    }
}

/// Traverses the resource and its schema in parallel along `path`.
fn traverse_path(mut field: Field, mut node: &'static Node, path: &str) -> EditResult<(Field, &'static Node)> {
    let mut steps = path_steps(path).peekable();
    while let Some(step) = steps.next() {
        let index = step.parse::<usize>().ok();
        (field, node) = match (&node.field_type, index) {
            (&FieldType::List(item), Some(index)) => (resolve_item(&field, item, index)?, item),
            // A block with the wrong shape for its API version is edited in its current shape.
            (&FieldType::List(item), None) if field.json().is_object() => resolve_member(&field, item, &step)?,
            (FieldType::List(_), None) => {
                let list = field.path();
                return Err(EditError::Invalid(format!(
                    "{list} is a list; select an item by its index, as in {list}.0"
                )));
            }
            (FieldType::Object { .. }, Some(0)) => (if field.json().is_array() { field.get("0") } else { field }, node),
            (FieldType::Any, Some(index)) if field.json().is_array() => (resolve_item(&field, node, index)?, node),
            // A string has no children, so the remaining dots are part of the key.
            (&FieldType::Map(entry), _)
                if matches!(entry.field_type, FieldType::String | FieldType::IntegerOrString) =>
            {
                let key = steps.by_ref().fold(step.into_owned(), |key, rest| format!("{key}.{rest}"));
                (field.key(&key), entry)
            }
            // ACK nests a reference's name under `from`; Crossplane does not.
            _ if step == "from" && node.member("name").is_some() && steps.peek().is_some() => (field, node),
            _ => match node.member("from").filter(|from| from.node.member(&step).is_some()) {
                Some(from) => resolve_member(&field.key("from"), from.node, &step)?,
                None => resolve_member(&field, node, &step)?,
            },
        };
    }
    Ok((field, node))
}

fn resolve_item(list: &Field, item: &Node, index: usize) -> EditResult<Field> {
    let length = list.items().count();
    let owner = Managed::from_resource(list.resource());
    let is_block = || {
        owner
            .and_then(|owner| owner.canonical_path(&format!("{}.0", list.path())))
            .is_some_and(|path| !path.ends_with(".0"))
    };
    match index {
        0 if list.json().is_object() && item.is_object() => Ok(list.clone()),
        _ if index < length || (index == 0 && is_block()) => Ok(list.get(&index.to_string())),
        _ => Err(EditError::Unreachable(format!("{} has no item {index}; add-item adds one", list.path()))),
    }
}

fn resolve_member(parent: &Field, node: &'static Node, name: &str) -> EditResult<(Field, &'static Node)> {
    let field = parent.key(name);
    let Some(child) = node.child(name) else {
        let suggestion = find_nearest(name, node.members().iter().map(|member| member.name)).map(Into::into);
        let hint = suggestion.or_else(|| node.find_unique_path(name)).map(|suggestion| parent.get(&suggestion));
        let hint = hint.map(|suggestion| format!("; did you mean {}?", suggestion.path())).unwrap_or_default();
        let resource = parent.resource();
        let (version, kind, path) = (resource.api_version, resource.kind, field.path());
        return Err(EditError::NoSuchField(format!("{version} {kind} has no field {path}{hint}")));
    };
    if parent.is_set() && !parent.json().is_object() {
        return Err(EditError::Unreachable(format!(
            "{} is not a mapping in this resource; set the whole field",
            parent.path()
        )));
    }
    Ok((field, child))
}
