//! The live AWS value of a field that the manifest omits.

use cubfn_sdk::Value;

use crate::Managed;

/// Computes the possible values of an omitted field from the rest of the resource.
pub type InferFn = fn(Managed) -> PossibleValues;

/// The table's `absent` column.
pub(super) enum AbsentValue {
    Constant(PossibleValues),
    Model,
    Computed(InferFn),
}

#[derive(Clone, PartialEq)]
pub enum PossibleValues {
    /// `Null` if the field has no value.
    Known(Value),
    OneOf(Vec<&'static str>),
    Any,
}

impl AbsentValue {
    pub fn parse(cell: &'static str, computed: &[(&str, InferFn)]) -> Self {
        match cell {
            "" => Self::Constant(PossibleValues::Known(Value::Null)),
            "?" => Self::Constant(PossibleValues::Any),
            "<model>" => Self::Model,
            _ if cell.starts_with('<') => match computed.iter().find(|(name, _)| *name == cell) {
                Some(&(_, infer)) => Self::Computed(infer),
                None => panic!("the change table names a computed value that does not exist: {cell}"),
            },
            _ if cell.contains(" or ") => Self::Constant(PossibleValues::OneOf(cell.split(" or ").collect())),
            _ => Self::Constant(PossibleValues::Known(serde_json::from_str(cell).unwrap_or_else(|_| cell.into()))),
        }
    }
}

impl PossibleValues {
    /// Whether `value` is possible but not certain.
    pub(super) fn may_be(&self, value: &Value) -> bool {
        match self {
            Self::Known(_) => false,
            Self::OneOf(choices) => choices.iter().any(|choice| value == choice),
            Self::Any => true,
        }
    }

    pub(super) fn into_value(self) -> Value {
        if let Self::Known(value) = self { value } else { Value::Null }
    }
}
