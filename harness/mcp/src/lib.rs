//! An MCP server that offers the commands to an agent as tools.
//!
//! A call's arguments are validated against the tool's schema, confined to the server's fleet, and converted to a
//! request of `cubfn-commands`. The reply is the result as compact JSON, with long lists limited.

mod arguments;
mod confinement;
mod reply;
mod schema;
mod server;
mod tool;
mod tools;
mod transport;

pub use server::Server;
