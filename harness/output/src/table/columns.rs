//! Chooses column widths for a terminal.
//!
//! The widest columns shrink first, and their cells wrap. If the columns still do not fit, the last ones move to an
//! indented continuation line of each row. No text is dropped.

use std::ops::Range;

pub const COLUMN_GAP: usize = 2;
pub const CONTINUATION_INDENT: usize = 2;
/// A column does not shrink below this, so short cells never wrap and long ones stay readable.
const MIN_WRAPPED_WIDTH: usize = 32;

#[derive(Clone, Copy)]
pub struct ColumnSize {
    pub widest_cell: usize,
    pub widest_word: usize,
}

/// Consecutive columns that share a line.
pub struct ColumnGroup {
    pub columns: Range<usize>,
    pub indent: usize,
    pub widths: Vec<usize>,
}

pub fn fit_columns(sizes: &[ColumnSize], max_width: usize) -> Vec<ColumnGroup> {
    let mut groups = Vec::new();
    let mut start = 0;
    while start < sizes.len() {
        let indent = if start == 0 { 0 } else { CONTINUATION_INDENT };
        let available = max_width.saturating_sub(indent).max(1);
        // Only a word that is wider than the terminal is broken.
        let get_minimum =
            |size: &ColumnSize| size.widest_cell.min(MIN_WRAPPED_WIDTH.max(size.widest_word)).min(available);
        let minimums: Vec<_> = sizes[start..].iter().map(get_minimum).collect();
        let count = (1..=minimums.len()).take_while(|&count| sum_widths(&minimums[..count]) <= available).count();
        let columns = start..start + count;
        let widths = grow_columns(minimums[..count].to_vec(), &sizes[columns.clone()], available);
        start = columns.end;
        groups.push(ColumnGroup { columns, indent, widths });
    }
    groups
}

/// Distributes the unused part of `available`, each time to the narrowest column that still wraps.
fn grow_columns(mut widths: Vec<usize>, sizes: &[ColumnSize], available: usize) -> Vec<usize> {
    for _ in sum_widths(&widths)..available {
        let wrapping = widths.iter_mut().zip(sizes).filter(|(width, size)| **width < size.widest_cell);
        let Some(narrowest) = wrapping.map(|(width, _)| width).min() else { break };
        *narrowest += 1;
    }
    widths
}

fn sum_widths(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + COLUMN_GAP * (widths.len() - 1)
}
