//! Maps the line numbers of a CSV file to spreadsheet row numbers. The two differ after a cell that
//! contains a line break.

use super::table::{Row, Table};

/// Maps a line number of a CSV file to the row number that a spreadsheet shows.
#[derive(Default)]
pub struct LineToRowMap(Vec<MultilineRow>);

struct MultilineRow {
    start_line: u32,
    /// The number of line breaks inside cells, up to and including this row.
    total_break_count: u32,
}

impl LineToRowMap {
    pub(super) fn from_table(table: &Table) -> Self {
        let has_one_line_per_row =
            |last_row: Row| last_row.line as usize == table.len() + table.preamble_row_count;
        if table.delimiter.is_none() || table.last_row().is_none_or(has_one_line_per_row) {
            return Self::default();
        }
        let mut total_break_count = 0;
        let multiline_rows = table
            .blocks
            .iter()
            .flat_map(|block| block.rows())
            .filter_map(|row| {
                let break_count: usize = row
                    .cells()
                    .map(|(_, cell)| memchr::memchr_iter(b'\n', cell.as_bytes()).count())
                    .sum();
                total_break_count += break_count as u32;
                (break_count > 0).then_some(MultilineRow {
                    start_line: row.line,
                    total_break_count,
                })
            });
        Self(multiline_rows.collect())
    }

    /// Returns the number of the row that starts at `line`, or `None` if it equals `line`.
    pub fn find_row_number(&self, line: u32) -> Option<u32> {
        let preceding_count = self.0.partition_point(|row| row.start_line < line);
        line.checked_sub(self.0[preceding_count.checked_sub(1)?].total_break_count)
    }
}
