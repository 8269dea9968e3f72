//! The merge for a Unit upgrade. ConfigHub merges by path; this line-based approximation sometimes differs from it.

use cubfn_yaml::{Replacement, diff_slices};

/// Applies each change from `base` to `upstream` to `local`, except where `local` changed the same lines.
pub fn merge_three_way(base: &str, upstream: &str, local: &str) -> String {
    let [base, upstream, mut local] =
        [base, upstream, local].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut local_indexes = Vec::new();
    let mut local_index = 0;
    for Replacement { old, new } in diff_slices(&base, &local) {
        local_indexes.extend((local_index..new.start).map(Some));
        local_indexes.resize(old.end, None);
        local_index = new.end;
    }
    local_indexes.extend((local_index..local.len()).map(Some));
    for Replacement { old, new } in diff_slices(&base, &upstream).into_iter().rev() {
        let start = match (old.is_empty(), old.start.checked_sub(1)) {
            (false, _) => local_indexes[old.start],
            (true, Some(line_before)) => local_indexes[line_before].map(|index| index + 1),
            (true, None) => Some(0),
        };
        if let Some(start) = start.filter(|&start| local[start..].starts_with(&base[old.clone()])) {
            local.splice(start..start + old.len(), upstream[new].iter().copied());
        }
    }
    local.concat()
}
