//! Reports symbolic links to directories outside the fleet, which are not loaded.

use cubfn_model::{CoverageGap, Fleet, InputScope};

use crate::fleet::add_notes;
use crate::location::InputLocation;
use crate::{file, file_names, paths};

/// Limits the scan of a linked directory. One with more entries is assumed to be in scope.
const MAX_ENTRIES: usize = 20_000;

pub(crate) fn report_external_directories(
    location: &InputLocation,
    links: &[String],
    scope: &InputScope,
    fleet: &mut Fleet,
) {
    let is_in_scope = |(index, entry): (usize, ignore::DirEntry)| {
        let is_input = entry.file_type().is_some_and(|file_type| file_type.is_file())
            && file_names::is_input(&entry.file_name().to_string_lossy());
        index >= MAX_ENTRIES
            || is_input && file::read(entry.path()).is_ok_and(|bytes| scope.find_defined_kinds(&bytes).is_some())
    };
    let mut notes = Vec::new();
    for link in links {
        let path = location.display_path(link);
        if ignore::Walk::new(location.root.join(link)).flatten().enumerate().any(is_in_scope) {
            let remediation = format!("check it with `cubfn --dir {} findings`", paths::quote_for_shell(&path));
            fleet.add_unchecked(path, CoverageGap::new("it links to a directory outside the fleet", remediation), true);
        } else {
            notes.push(format!("{path} links to a directory outside the fleet, which contains nothing in scope"));
        }
    }
    add_notes(fleet, notes);
}
