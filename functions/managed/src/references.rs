//! The rows of a reference table.

use crate::Dialect;
use crate::kinds::Kinds;

/// Reference fields by the canonical kind of the referring resource.
pub type ReferenceTable = &'static [(&'static str, &'static [Reference])];

/// A field that contains another resource's name, id or ARN. A Ref or a Selector field can set it indirectly.
pub struct Reference {
    /// The canonical path of the literal. `*` stands for each item of a list.
    pub path: &'static str,
    pub target: Kinds,
    /// Whether it is a list, in which case its Ref field ends in `Refs`.
    pub is_list: bool,
    /// Whether the literal is the target's AWS name, which files can show, and not an id or an ARN.
    pub by_aws_name: bool,
    /// Whether the referring resource is a subresource of its target, as a route is of its route table.
    pub part_of_target: bool,
    pub ref_support: RefSupport,
    pub(crate) value: TargetValue,
    stem: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RefSupport {
    AllDialects,
    AckOnly,
    None,
}

/// The value that a Ref or Selector copies from its target.
#[derive(Clone, Copy)]
pub enum TargetValue {
    /// The id if the path ends in `Id` or `Ids`, otherwise the AWS name.
    Inferred,
    Id,
    /// The target's field at the same canonical path.
    SameField,
}

impl Reference {
    pub(crate) fn has_ref_fields(&self, dialect: Dialect) -> bool {
        self.ref_support == RefSupport::AllDialects
            || (self.ref_support == RefSupport::AckOnly && dialect == Dialect::Ack)
    }

    /// The canonical path of the Ref or Refs field.
    pub fn ref_path(&self) -> String {
        self.build_ref_path(if self.is_list { "Refs" } else { "Ref" })
    }

    /// The canonical path of the Selector field, which ACK does not have.
    pub fn selector_path(&self) -> String {
        self.build_ref_path("Selector")
    }

    fn build_ref_path(&self, suffix: &str) -> String {
        let (parent, leaf) = self.path.split_at(self.path.rfind('.').map_or(0, |dot| dot + 1));
        [parent, self.stem.unwrap_or(leaf), suffix].concat()
    }

    /// `stem` precedes `Ref` and `Selector` in place of the last segment of the path.
    pub const fn with_stem(self, stem: &'static str) -> Self {
        Self { stem: Some(stem), ..self }
    }

    pub const fn with_list_stem(self, stem: &'static str) -> Self {
        Self { is_list: true, ..self.with_stem(stem) }
    }

    pub const fn by_aws_name(self) -> Self {
        Self { by_aws_name: true, ..self }
    }

    pub const fn part_of_target(self) -> Self {
        Self { part_of_target: true, ..self }
    }

    pub const fn with_value(self, value: TargetValue) -> Self {
        Self { value, ..self }
    }

    pub const fn with_ref_support(self, ref_support: RefSupport) -> Self {
        Self { ref_support, ..self }
    }
}

/// A reference to one `target` by its id or ARN, with Ref fields in every dialect.
pub const fn ref_to(target: Kinds, path: &'static str) -> Reference {
    Reference {
        path,
        target,
        is_list: false,
        by_aws_name: false,
        part_of_target: false,
        ref_support: RefSupport::AllDialects,
        value: TargetValue::Inferred,
        stem: None,
    }
}
