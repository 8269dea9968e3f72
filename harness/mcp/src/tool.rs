//! A tool: its schema, and the function that converts a call to a request.

use anyhow::{Context, Result};
use cubfn_commands::write::WriteOptions;
use cubfn_commands::{AnyReport, CommandResult, Options};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::arguments::{AllowArguments, CommitArguments, CommonArguments};
use crate::schema::InputSchema;

pub type ToolResult = Result<CommandResult<AnyReport>>;

/// The shared arguments of a call, after validation and confinement.
pub struct CallContext {
    pub options: Options,
    pub write: WriteOptions,
}

/// Receives the call's normalized arguments.
pub type Handler = Box<dyn Fn(&Value, CallContext) -> ToolResult + Send + Sync>;

pub struct Tool {
    pub name: String,
    pub description: &'static str,
    pub schema: InputSchema,
    pub handler: Handler,
    /// Whether its request can write to the fleet.
    edits: bool,
}

impl Tool {
    /// Declares a tool whose own arguments are the fields of `A`.
    pub fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &str,
        description: &'static str,
        run: fn(A, CallContext) -> ToolResult,
    ) -> Self {
        let handler = move |arguments: &Value, context| run(deserialize_arguments(arguments)?, context);
        Self::with_schema(name, description, InputSchema::default().with_fields_of::<A>(), Box::new(handler))
    }

    pub fn with_schema(name: &str, description: &'static str, schema: InputSchema, handler: Handler) -> Self {
        Self {
            name: name.into(),
            description,
            schema: schema.with_fields_of::<CommonArguments>(),
            handler,
            edits: false,
        }
    }

    /// Adds the argument `allow`.
    pub fn with_allow(self) -> Self {
        Self { schema: self.schema.with_fields_of::<AllowArguments>(), ..self }
    }

    /// Marks the tool as one that edits. It makes only dry runs unless [`Self::enable_commit`] is called.
    pub fn with_edits(self) -> Self {
        Self { edits: true, ..self.with_allow() }
    }

    /// Adds the arguments `commit` and `change_desc` if the tool edits.
    pub fn enable_commit(self) -> Self {
        if self.edits { Self { schema: self.schema.with_fields_of::<CommitArguments>(), ..self } } else { self }
    }

    pub fn is_read_only(&self) -> bool {
        !self.schema.has_property("commit")
    }
}

/// Reads the fields of `A` from a call's normalized arguments, and ignores the others.
pub fn deserialize_arguments<A: DeserializeOwned>(arguments: &Value) -> Result<A> {
    A::deserialize(arguments).context("invalid arguments")
}
