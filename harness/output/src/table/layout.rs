//! Borderless tables.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::Style;
use cubfn_commands::text::escape_line;
use textwrap::core::{Word, display_width};
use textwrap::{WordSeparator, WordSplitter};

use super::columns::{COLUMN_GAP, ColumnGroup, ColumnSize, fit_columns};
use crate::style::BOLD;

const MIN_COLUMN_WIDTH: usize = 2;

/// Aligned columns under a bold heading. Every row has one cell per heading.
pub struct Table {
    column_count: usize,
    /// In row-major order, starting with the headings.
    cells: Vec<Cell>,
}

/// Text that is escaped as one terminal line.
pub struct Cell {
    text: String,
    width: usize,
    style: Style,
}

impl Cell {
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        let text = escape_line(text.as_ref()).into_owned();
        Self { width: measure_width(&text), text, style }
    }

    fn wrap(&self, width: usize) -> Vec<Cow<'_, str>> {
        if self.width <= width {
            return vec![self.text.as_str().into()];
        }
        let options = textwrap::Options::new(width)
            .word_separator(WordSeparator::Custom(split_words))
            .word_splitter(WordSplitter::NoHyphenation);
        textwrap::wrap(&self.text, options)
    }
}

impl<Text: AsRef<str>> From<Text> for Cell {
    fn from(text: Text) -> Self {
        Self::styled(Style::new(), text)
    }
}

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self {
            column_count: headings.len(),
            cells: headings.iter().map(|heading| Cell::styled(BOLD, heading)).collect(),
        }
    }

    pub fn add_row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        self.cells.extend(cells.into_iter().map(Into::into));
    }

    /// Without `max_width`, each row is one line.
    pub fn render(&self, max_width: Option<usize>) -> String {
        let sizes: Vec<_> =
            (0..self.column_count).map(|index| self.measure_column(index, max_width.is_some())).collect();
        let groups = match max_width {
            Some(max_width) => fit_columns(&sizes, max_width),
            None => {
                let widths = sizes.iter().map(|size| size.widest_cell).collect();
                vec![ColumnGroup { columns: 0..self.column_count, indent: 0, widths }]
            }
        };
        let mut out = String::new();
        for row in self.cells.chunks_exact(self.column_count) {
            groups.iter().for_each(|group| write_cells(&mut out, &row[group.columns.clone()], group));
        }
        out
    }

    fn measure_column(&self, index: usize, may_wrap: bool) -> ColumnSize {
        let cells = || self.cells.iter().skip(index).step_by(self.column_count);
        let widest_cell = cells().map(|cell| cell.width).fold(MIN_COLUMN_WIDTH, usize::max);
        let word_widths = cells().flat_map(|cell| split_words(&cell.text)).map(|word| measure_width(word.word));
        ColumnSize { widest_cell, widest_word: if may_wrap { word_widths.max().unwrap_or(0) } else { widest_cell } }
    }
}

/// Writes as many lines as the tallest of `cells` wraps to.
fn write_cells(out: &mut String, cells: &[Cell], group: &ColumnGroup) {
    let wrapped: Vec<_> = cells.iter().zip(&group.widths).map(|(cell, &width)| cell.wrap(width)).collect();
    for line_index in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
        // Padding is written before the next text, so that a line does not end with it.
        let mut padding = group.indent;
        for ((Cell { style, .. }, lines), width) in cells.iter().zip(&wrapped).zip(&group.widths) {
            let line = lines.get(line_index).map_or("", |line| line);
            if !line.is_empty() {
                out.extend(std::iter::repeat_n(' ', std::mem::take(&mut padding)));
                write!(out, "{style}{line}{style:#}").ok();
            }
            padding += width.saturating_sub(measure_width(line)) + COLUMN_GAP;
        }
        out.push('\n');
    }
}

/// A line may break after a space or a comma, so names and paths stay whole.
fn split_words(text: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    Box::new(text.split_inclusive([' ', ',']).map(Word::from))
}

fn measure_width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { display_width(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MESSAGE: &str = "the public endpoint accepts connections from any address, including 日本語 ones";

    fn render_lines(max_width: Option<usize>) -> Vec<String> {
        let mut table = Table::new(&["SEVERITY", "WHERE", "MESSAGE"]);
        table.add_row(["high", "prod-usw2/cluster.yaml:12", MESSAGE]);
        table.add_row(["low", "a.yaml:1", "api,audit"]);
        let text = table.render(max_width).replace(&format!("{BOLD}"), "").replace(&format!("{BOLD:#}"), "");
        text.lines().map(String::from).collect()
    }

    #[test]
    fn rows_are_single_lines_if_they_fit_or_there_is_no_width() {
        let expected = [
            "SEVERITY  WHERE                      MESSAGE".to_owned(),
            format!("high      prod-usw2/cluster.yaml:12  {MESSAGE}"),
            "low       a.yaml:1                   api,audit".to_owned(),
        ];
        assert_eq!(render_lines(None), expected);
        assert_eq!(render_lines(Some(display_width(&expected[1]))), expected);
    }

    #[test]
    fn long_cell_wraps_within_its_column() {
        let expected = [
            "high      prod-usw2/cluster.yaml:12  the public endpoint accepts connections",
            "                                     from any address, including 日本語 ones",
        ];
        assert_eq!(render_lines(Some(80))[1..3], expected);
    }

    #[test]
    fn column_that_does_not_fit_moves_below_its_row() {
        let expected = [
            "SEVERITY  WHERE",
            "  MESSAGE",
            "high      prod-usw2/cluster.yaml:12",
            "  the public endpoint accepts connections from any",
            "  address, including 日本語 ones",
        ];
        assert_eq!(render_lines(Some(50))[..5], expected);
    }

    #[test]
    fn every_width_fits_and_keeps_all_text() {
        let sort_characters = |lines: &[String]| {
            let mut characters: Vec<_> = lines.concat().replace(' ', "").chars().collect();
            characters.sort_unstable();
            characters
        };
        let expected = sort_characters(&render_lines(None));
        for max_width in 1..130 {
            let lines = render_lines(Some(max_width));
            // The indent and one double-width character need 4 columns.
            assert!(lines.iter().all(|line| display_width(line) <= max_width.max(4)), "{max_width}: {lines:#?}");
            assert_eq!(sort_characters(&lines), expected, "{max_width}");
        }
    }
}
