//! The tools. They read and write only the fleet, so commands such as `function push` and `serve` have none.
//!
//! The same thing has the same argument name and type in every tool: `cluster`, `unit`, `version`, `function`, `kind`.
//! A tool that acts on one cluster or Unit takes it from that list, which must then have one item.

mod checks;
mod create;
mod edits;
mod views;

use anyhow::Result;

use crate::tool::Tool;

pub fn declare_all() -> Result<Vec<Tool>> {
    let groups = [checks::declare_tools(), views::declare_tools(), edits::declare_tools(), create::declare_tools()?];
    Ok(groups.into_iter().flatten().collect())
}
