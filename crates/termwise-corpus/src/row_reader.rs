//! Reads the text and the label cell of one table row, or records why the row is skipped.

use std::borrow::Cow;

use hashbrown::HashSet;
use memchr::{memchr, memrchr};
use termwise_core::message::Message;

use super::CorpusError;
use super::error::quote_cell;
use super::input_columns::InputColumns;
use super::schema_inference::{self, LabelColumns};
use super::skipped_rows::SkippedRows;
use super::table::{Row, RowPartition, Table, decode_list_cell};
use super::targets::{DistinctCells, LabelCellReader, ParsedLabel};

/// The result of reading the label cell of a row.
#[derive(Clone, Copy)]
pub enum RowLabel {
    /// The row is unusable, and has been recorded in [`SkippedRows`].
    Skipped,
    /// The row has a text and a blank label.
    Blank,
    /// The index of the row's label cell in [`DistinctCells`].
    Cell(u32),
}

/// Returns an error description if a delimited `row` has non-blank cells after the last column.
pub fn describe_extra_cells(table: &Table, row: Row) -> Option<String> {
    let has_extra_cells = row.field_count > table.field_count
        && row.cells().any(|(column, _)| column >= table.field_count);
    has_extra_cells.then(|| {
        format!(
            "{}; a text that contains {:?} must be enclosed in quotes",
            format_field_count_mismatch(table, row),
            table.delimiter.unwrap_or(',')
        )
    })
}

fn format_field_count_mismatch(table: &Table, row: Row) -> String {
    format!(
        "expected {} cells, found {}",
        table.field_count, row.field_count
    )
}

pub struct RowReader<'t> {
    table: &'t Table,
    inputs: &'t InputColumns,
    text_columns: &'t [usize],
    labels: &'t LabelColumns,
    label_cell_reader: LabelCellReader,
    /// Whether extra cells are joined to the text. In a `label,text` file, they can only result
    /// from delimiters in the text.
    joins_extra_cells: bool,
    /// The text column, if each of its cells is a list of texts that share one label.
    examples_column: Option<usize>,
    /// The line number of the totals row, if the table ends with one.
    totals_row_line: Option<u32>,
}

impl<'t> RowReader<'t> {
    pub fn new(table: &'t Table, inputs: &'t InputColumns, labels: &'t LabelColumns) -> Self {
        let text_columns = &inputs.text[..];
        let joins_extra_cells = table.field_count == 2 && text_columns == [1];
        Self {
            table,
            inputs,
            text_columns,
            labels,
            label_cell_reader: LabelCellReader::new(table, labels),
            joins_extra_cells,
            examples_column: match *text_columns {
                [column]
                    if schema_inference::is_example_list_name(&table.get_column_name(column)) =>
                {
                    Some(column)
                }
                _ => None,
            },
            totals_row_line: table
                .last_row()
                .filter(|&row| table.preamble_row_count > 0 && schema_inference::is_total_row(row))
                .map(|row| row.line),
        }
    }

    /// Adds the label cell of `row` to `cells`, or records an unusable row in `skipped_rows`.
    pub fn read_label_cell(
        &self,
        row: Row<'t>,
        cells: &mut DistinctCells<'t>,
        skipped_rows: &mut SkippedRows,
    ) -> RowLabel {
        let has_text = self.text_columns.iter().any(|&column| {
            row.get(column).is_some_and(|cell| {
                decode_list_cell(cell).is_none_or(|mut items| items.next().is_some())
            })
        });
        let decision = self
            .labels
            .decision_column
            .and_then(|column| row.get(column));
        let is_decision_the_label = self.labels.decision_column == Some(self.labels.indices[0]);
        if schema_inference::is_repeated_header(self.table, row) {
            skipped_rows.skip_row(row.line, "repeated header");
        } else if self.totals_row_line == Some(row.line) {
            skipped_rows.skip_row(row.line, "totals row");
        } else if let Some(reason) =
            describe_extra_cells(self.table, row).filter(|_| !self.joins_extra_cells)
        {
            skipped_rows.reject_row(row.line, reason);
        } else if decision == Some("ignore") || decision == Some("reject") && !is_decision_the_label
        {
            skipped_rows.skip_row(row.line, "not accepted by the annotator");
        } else {
            match has_text.then(|| self.label_cell_reader.read_cell(row)) {
                Some(Ok(cell)) => return RowLabel::Cell(cells.add_cell(cell)),
                Some(Err(ParsedLabel::Unreadable(reason))) => {
                    skipped_rows.reject_row(row.line, reason)
                }
                _ if row.field_count < self.table.field_count => {
                    skipped_rows.reject_row(row.line, format_field_count_mismatch(self.table, row))
                }
                Some(Err(_)) => return RowLabel::Blank,
                None => skipped_rows.skip_row(row.line, "no text"),
            }
        }
        RowLabel::Skipped
    }

    /// Calls `visit_text` with the row's text, or with each text in its list of examples.
    pub fn for_each_text(&self, row: Row<'t>, mut visit_text: impl FnMut(&str)) {
        match self
            .examples_column
            .and_then(|column| decode_list_cell(row.get(column)?))
        {
            Some(examples) => examples.for_each(visit_text),
            None => visit_text(&self.read_text(row)),
        }
    }

    fn read_text(&self, row: Row<'t>) -> Cow<'t, str> {
        match self.table.delimiter {
            Some(delimiter) if self.joins_extra_cells && row.field_count > 2 => {
                let cells: Vec<_> = row
                    .cells()
                    .filter(|&(column, _)| column > 0)
                    .map(|(_, cell)| cell)
                    .collect();
                cells.join(&delimiter.to_string()).into()
            }
            _ => self.inputs.read_text(row),
        }
    }

    /// Rejects a text cell that contains the following rows.
    ///
    /// Two stray quotes on different lines are valid CSV for one multiline cell. Such a cell is
    /// detected by its lines, each of which has one of `labels` in the label column.
    pub fn check_stray_quotes(
        &self,
        partition: RowPartition<'t>,
        labels: &HashSet<&str>,
    ) -> Result<(), CorpusError> {
        let Some(delimiter) = self.table.delimiter else {
            return Ok(());
        };
        let label_column = self.labels.indices[0];
        let index_from_end = self.table.field_count.saturating_sub(label_column + 1);
        let is_label_first = label_column < self.text_columns[0];
        let is_labelled_row = |line: &str| {
            let cell = if is_label_first {
                line.split(delimiter).nth(label_column)
            } else {
                line.rsplit(delimiter).nth(index_from_end)
            };
            cell.is_some_and(|cell| cell.len() < line.len() && labels.contains(cell))
        };
        let contains_rows = |text: &&str| {
            // Exclude the line that has the row's own label, which is outside the quotes.
            let other_lines = if is_label_first {
                memchr(b'\n', text.as_bytes()).map(|end| &text[end + 1..])
            } else {
                memrchr(b'\n', text.as_bytes()).map(|end| text[..end].trim_end_matches('\r'))
            };
            other_lines.is_some_and(|lines| {
                memchr(delimiter as u8, lines.as_bytes()).is_some()
                    && lines.lines().all(is_labelled_row)
            })
        };
        let find_merged_rows = |row: Row<'t>| {
            Some((
                row.line,
                self.text_columns
                    .iter()
                    .filter_map(|&column| row.get(column))
                    .find(contains_rows)?,
            ))
        };
        match partition.rows().find_map(find_merged_rows) {
            None => Ok(()),
            Some((line, text)) => Err(CorpusError::malformed(
                Message::from(format!(
                    "the quote that opens at line {line} encloses the following rows, in "
                ))
                .append(quote_cell(text))
                .append("; remove the stray quote, or quote the entire text"),
            )),
        }
    }
}
