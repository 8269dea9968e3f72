//! The protocol, over standard input and output.

use std::sync::Arc;

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::server::{Reply, Server};
use crate::tool::Tool;

const INSTRUCTIONS: &str = "cubfn checks, grades and edits EKS clusters kept as Kubernetes resources. \
    Start with `snapshot` and `findings`. Every tool that edits is a dry run that returns the diff and its grade; \
    read `refusals` and `plan` before you ask for `commit`, and use `allow` only with the user's consent. \
    Long lists in a reply are cut and named in `truncated`; narrow the scope, or pass `limit` or `detail`.";

impl Server {
    /// Returns when the client closes standard input.
    pub fn serve(self) -> Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
            Handler(Arc::new(self)).serve(rmcp::transport::stdio()).await?.waiting().await?;
            Ok(())
        })
    }
}

struct Handler(Arc<Server>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("cubfn", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |tool: &Tool| {
            let annotations = ToolAnnotations::new().read_only(tool.is_read_only()).open_world(false);
            rmcp::model::Tool::new(tool.name.clone(), tool.description, tool.schema.to_json()).annotate(annotations)
        };
        Ok(ListToolsResult::with_all_items(self.0.tools.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let server = self.0.clone();
        let Some(tool_index) = server.tools.iter().position(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(format!("no tool is named {}", request.name), None));
        };
        let arguments = request.arguments.unwrap_or_default();
        let result = tokio::task::spawn_blocking(move || server.call_tool(&server.tools[tool_index], arguments)).await;
        let Reply { text, is_error } = result.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let content = vec![ContentBlock::text(text)];
        Ok(if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }
}
