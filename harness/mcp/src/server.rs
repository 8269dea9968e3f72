//! Runs tool calls, independently of the protocol.

use anyhow::{Result, ensure};
use cubfn_commands::write::WriteOptions;
use cubfn_commands::{ExitStatus, Options};
use serde_json::Value;

use crate::arguments::{AllowArguments, CommitArguments, CommonArguments, split_list};
use crate::confinement::check_server_options;
use crate::reply::{Verbosity, format_reply};
use crate::schema::JsonObject;
use crate::tool::{CallContext, Tool, deserialize_arguments};
use crate::tools;

pub struct Server {
    pub(crate) tools: Vec<Tool>,
    options: Options,
    allow_writes: bool,
}

pub(crate) struct Reply {
    pub text: String,
    /// Whether the call has no report, or an incomplete one. A failing verdict is not an error.
    pub is_error: bool,
}

impl Server {
    /// Every call acts on the fleet that `options` specifies. Fails if that fleet or its policy cannot be opened.
    pub fn new(options: &Options, allow_writes: bool) -> Result<Self> {
        check_server_options(options)?;
        cubfn_commands::check_options(options)?;
        let tools =
            tools::declare_all()?.into_iter().map(|tool| if allow_writes { tool.enable_commit() } else { tool });
        Ok(Self { tools: tools.collect(), options: options.clone(), allow_writes })
    }

    /// Blocks until the request has run.
    pub(crate) fn call_tool(&self, tool: &Tool, arguments: JsonObject) -> Reply {
        let to_reply = |error| Reply { text: cubfn_output::render_plain_error(&error), is_error: true };
        self.run_tool(tool, arguments).unwrap_or_else(to_reply)
    }

    fn run_tool(&self, tool: &Tool, arguments: JsonObject) -> Result<Reply> {
        let requests_commit =
            arguments.get("commit").is_some_and(|commit| !matches!(commit, Value::Bool(false) | Value::Null));
        ensure!(
            self.allow_writes || !requests_commit,
            "this server is read-only; it must be started with --allow-writes"
        );
        let arguments = Value::Object(tool.schema.normalize(arguments)?);

        let CommitArguments { commit, change_desc } = deserialize_arguments(&arguments)?;
        let has_description = change_desc.as_ref().is_some_and(|description| !description.trim().is_empty());
        ensure!(has_description || !commit, "a commit needs `change_desc`, the reason for the change");
        let AllowArguments { allow } = deserialize_arguments(&arguments)?;
        let write = WriteOptions { commit, change_description: change_desc, allow: split_list(&allow) };

        let common: CommonArguments = deserialize_arguments(&arguments)?;
        let verbosity = Verbosity { limit: common.limit, detail: common.detail };
        let result = (tool.handler)(&arguments, CallContext { options: common.into_options(&self.options)?, write })?;
        let is_error = result.status == ExitStatus::Incomplete;
        Ok(Reply { text: format_reply(result, verbosity)?, is_error })
    }
}
