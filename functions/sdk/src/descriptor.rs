//! The parts of a function's descriptor, declared as `static` data.

use crate::Severity;
use crate::bindings::wit;

/// An API group and a kind, in any version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub group: &'static str,
    pub kind: &'static str,
}

impl Kind {
    pub const ANY: Kind = Kind::new("*", "*");

    /// Either part may be `*`, and `group` may be `*.SUFFIX`. The core group is empty.
    pub const fn new(group: &'static str, kind: &'static str) -> Self {
        Self { group, kind }
    }

    pub(crate) fn describe(&self) -> wit::Kind {
        wit::Kind { group: self.group.into(), kind: self.kind.into() }
    }
}

/// A condition that a function reports, with its documentation. The examples run as tests.
pub struct Check {
    /// Stable: policies and exceptions name it.
    pub id: &'static str,
    /// The default severity of its findings.
    pub severity: Severity,
    pub finds: &'static str,
    pub why: &'static str,
    /// YAML that triggers the check.
    pub bad: &'static str,
    /// YAML that passes the check.
    pub good: &'static str,
    /// For a check about change: the revision before `bad` and `good`. Empty when they are new.
    pub before: Option<&'static str>,
    /// The reference that the check is based on.
    pub source: &'static str,
}

impl Check {
    pub(crate) fn describe(&self) -> wit::Check {
        wit::Check {
            id: self.id.into(),
            severity: self.severity,
            finds: self.finds.into(),
            why: self.why.into(),
            bad: self.bad.into(),
            good: self.good.into(),
            before: self.before.map(Into::into),
            source: self.source.into(),
        }
    }
}

/// A parameter. The host checks arguments against it before the function runs.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) value_type: ValueType,
    pub(crate) required: bool,
    pub(crate) repeated: bool,
    pub(crate) default: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(crate) enum ValueType {
    Text,
    Integer,
    Boolean,
    TextList,
    Choice(&'static [&'static str]),
    Cel,
}

impl Parameter {
    pub const fn text(name: &'static str, description: &'static str) -> Self {
        Self::new(name, ValueType::Text, description)
    }

    pub const fn integer(name: &'static str, description: &'static str) -> Self {
        Self::new(name, ValueType::Integer, description)
    }

    pub const fn boolean(name: &'static str, description: &'static str) -> Self {
        Self::new(name, ValueType::Boolean, description)
    }

    /// Comma-separated on a command line; read it as a `Vec<String>`.
    pub const fn text_list(name: &'static str, description: &'static str) -> Self {
        Self::new(name, ValueType::TextList, description)
    }

    pub const fn choice(name: &'static str, choices: &'static [&'static str], description: &'static str) -> Self {
        Self::new(name, ValueType::Choice(choices), description)
    }

    pub const fn cel(name: &'static str, description: &'static str) -> Self {
        Self::new(name, ValueType::Cel, description)
    }

    const fn new(name: &'static str, value_type: ValueType, description: &'static str) -> Self {
        Self { name, description, value_type, required: false, repeated: false, default: None }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// Only the last parameter may repeat; read it as a `Vec`.
    pub const fn repeated(self) -> Self {
        Self { repeated: true, ..self }
    }

    /// `value` uses the command-line syntax.
    pub const fn default(self, value: &'static str) -> Self {
        Self { default: Some(value), ..self }
    }

    pub(crate) fn describe(&self) -> wit::Parameter {
        wit::Parameter {
            name: self.name.into(),
            description: self.description.into(),
            value_type: match self.value_type {
                ValueType::Text => wit::ValueType::Text,
                ValueType::Integer => wit::ValueType::Integer,
                ValueType::Boolean => wit::ValueType::Boolean,
                ValueType::TextList => wit::ValueType::TextList,
                ValueType::Choice(choices) => {
                    wit::ValueType::Choice(choices.iter().map(|&choice| choice.into()).collect())
                }
                ValueType::Cel => wit::ValueType::Cel,
            },
            required: self.required,
            repeated: self.repeated,
            default: self.default.map(Into::into),
        }
    }
}
