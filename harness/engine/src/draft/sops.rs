//! Refuses writes that would invalidate a SOPS message authentication code (MAC).

use std::cell::LazyCell;
use std::collections::HashSet;

use cubfn_model::{Failure, Fleet, UnitWrite, WriteTarget};
use cubfn_yaml::{find_sops_documents, read_values};

/// A file with SOPS metadata may be deleted or copied verbatim. No value in it may change.
pub(super) fn check_writes(fleet: &Fleet, writes: &[UnitWrite]) -> Result<(), Failure> {
    let existing_texts = LazyCell::new(|| fleet.units.iter().map(|unit| &unit.current.text).collect::<HashSet<_>>());
    for write in writes {
        let text = &write.revision.text;
        let after = find_sops_documents(text);
        let source = match write.target {
            WriteTarget::Existing(unit) => &fleet.units[unit],
            WriteTarget::New { copy_of: Some(unit), .. } if !after.is_empty() => &fleet.units[unit],
            WriteTarget::New { .. } => continue,
        };
        let is_deleted = || read_values(text).is_ok_and(|documents| documents.is_empty());
        let is_verbatim_copy = || !after.is_empty() && existing_texts.contains(text);
        if after != find_sops_documents(&source.current.text) && !is_deleted() && !is_verbatim_copy() {
            let message = "the SOPS MAC covers every value in the file, so it would not decrypt after this change; \
                nothing was written. Make the change with `sops edit`, or exclude the file from the scope";
            return Err(Failure { function: fleet.display_path(source), message: message.into(), refused: true });
        }
    }
    Ok(())
}
