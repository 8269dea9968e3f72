//! Edits one field of every resource of a kind.

use anyhow::Result;
use cubfn_model::Argument;

use crate::options::Options;
use crate::result::CommandResult;
use crate::session::Session;
use crate::write::{WriteOptions, WriteReport};

pub const DEFAULT_KIND: &str = "Cluster";

pub struct FleetEditRequest {
    /// A kind, such as `NodeGroup`, or a resource type with its API version.
    pub kind: String,
    /// The field's dotted path.
    pub path: String,
    pub change: FieldChange,
    pub write: WriteOptions,
}

pub enum FieldChange {
    Set(String),
    Unset,
    /// Adds an item to a list, unless it is present.
    AddItem(String),
    /// Removes every matching item from a list.
    RemoveItem(String),
}

impl FleetEditRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<WriteReport>> {
        let (function, value) = match self.change {
            FieldChange::Set(value) => ("set-field", Some(value)),
            FieldChange::Unset => ("unset-field", None),
            FieldChange::AddItem(item) => ("add-item", Some(item)),
            FieldChange::RemoveItem(item) => ("remove-item", Some(item)),
        };
        let mut arguments = vec![Argument::named("kind", self.kind), Argument::named("path", self.path)];
        arguments.extend(value.map(|value| Argument::named("value", value)));

        Session::run(options, |session| {
            let fleet = session.load(true)?;
            let report = self.write.mutate_by_name(session, function, &arguments, &session.select(&fleet)?)?;
            session.build_result(&fleet, report)
        })
    }
}
