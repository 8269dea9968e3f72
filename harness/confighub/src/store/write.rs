//! Replaces one Unit's data, unless it was modified concurrently.

use anyhow::{Result, bail};

use crate::entities::Unit;
use crate::{Client, compute_data_hash};

pub(super) const CONFLICT_MESSAGE: &str =
    "conflict: another client changed it since it was read; run the command again";

/// Fails unless the stored data still has the hash `unit.data_hash`.
pub(super) fn write_data(client: &Client, unit: &Unit, data: &str, description: &str) -> Result<()> {
    let request = (client.put(&format!("{}/data", unit.path())))
        .query("last_change_description", description)
        .header("If-Match", format!("\"{}\"", unit.data_hash))
        .bytes("application/octet-stream", data);
    // `If-Match` makes a retry idempotent.
    let Err(error) = request.send_with_retries() else { return Ok(()) };
    match client.fetch_unit(&unit.space_id, &unit.id) {
        // The write succeeded, but its response was lost.
        Ok(current) if current.data_hash == compute_data_hash(data) => Ok(()),
        Ok(current) if current.data_hash != unit.data_hash => bail!(CONFLICT_MESSAGE),
        Err(_) if error.is_transient() => bail!("it may or may not have been written: {error}"),
        _ => Err(error.into()),
    }
}
