//! Completes a `create` that was interrupted after it had written some of its files.

use std::collections::HashSet;

use anyhow::Result;
use cubfn_model::Fleet;
use cubfn_store_fs::DirectoryStore;

use crate::options::Options;
use crate::write::{WriteOptions, WriteReport};

/// Runs `create` on `fleet`, ignoring the files left by an interrupted run of the same command.
pub fn create_or_resume(
    options: &Options,
    fleet: &Fleet,
    write: &WriteOptions,
    create: impl Fn(&Fleet, &WriteOptions) -> Result<WriteReport>,
) -> Result<WriteReport> {
    if options.hub {
        return create(fleet, write);
    }
    let dry_run = WriteOptions { commit: false, ..write.clone() };
    for (before, files) in DirectoryStore::open(options.dir(), None)?.list_interrupted_commits(fleet) {
        // The store rejects a new Unit that differs from its existing file, so only the same command matches.
        let is_same_command = create(&before, &dry_run).is_ok_and(|report| {
            let created: HashSet<_> = report.units.iter().map(|unit| &unit.change.file).collect();
            !files.is_empty() && files.iter().all(|file| created.contains(file))
        });
        if is_same_command {
            return create(&before, write);
        }
    }
    create(fleet, write)
}
