//! Selects the node groups that `scale`, `upgrade` and `replace` act on.

use anyhow::{Result, ensure};
use cubfn_engine::Selection;
use cubfn_model::{Fleet, group_of, kind_matches};

use crate::session::Session;

pub const REPLACE_FUNCTION: &str = "replace-nodegroup";

/// Selects the node groups in `unit`, using the kinds that `replace-nodegroup` declares.
pub fn select_node_groups<'f>(session: &Session, fleet: &'f Fleet, unit: &str) -> Result<Selection<'f>> {
    let kinds = &session.engine.catalogue.get(REPLACE_FUNCTION)?.descriptor().kinds;
    let groups = session.select_unit(fleet, unit)?.narrow(|id| {
        let resource = fleet.resource(id);
        !id.removed && kind_matches(kinds, group_of(resource), &resource.kind)
    });
    ensure!(groups.under_test().next().is_some(), "{unit} contains no node group in scope");
    Ok(groups)
}
