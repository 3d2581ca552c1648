//! Reads the label cell of each row, and deduplicates the cells.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use termwise_core::message::Message;

use super::ParsedLabel;
use crate::error::{quote_cell, quote_name};
use crate::number_parsing::parse_flag;
use crate::schema_inference::LabelColumns;
use crate::table::{Row, Table, encode_list_cell};

/// Spreadsheet formula error values, which are treated as missing labels.
const FORMULA_ERRORS: [&str; 7] = [
    "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!",
];

pub struct CellCount<'t> {
    pub text: Cow<'t, str>,
    pub row_count: usize,
    pub first_line: u32,
}

/// The distinct label cells, in order of first occurrence.
#[derive(Default)]
pub struct DistinctCells<'t> {
    pub counts: Vec<CellCount<'t>>,
    indices: HashMap<Cow<'t, str>, u32>,
}

impl<'t> DistinctCells<'t> {
    /// Adds `cell.row_count` to the count for `cell.text`, and returns its index in `counts`.
    pub fn add_cell(&mut self, cell: CellCount<'t>) -> u32 {
        let index = *self.indices.entry(cell.text).or_insert_with_key(|text| {
            self.counts.push(CellCount {
                text: text.clone(),
                row_count: 0,
                first_line: cell.first_line,
            });
            self.counts.len() as u32 - 1
        });
        self.counts[index as usize].row_count += cell.row_count;
        index
    }
}

/// Reads a row's label columns as one cell.
pub struct LabelCellReader {
    first_column: usize,
    /// Maps each 0/1 indicator column to its label. The map is empty unless the labels are
    /// indicator columns.
    flag_labels: HashMap<usize, String>,
    /// The label columns, if there are several and each contains a label. Otherwise, the set is
    /// empty.
    tag_columns: HashSet<usize>,
}

impl LabelCellReader {
    pub fn new(table: &Table, columns: &LabelColumns) -> Self {
        let parent_prefix = format!("{}.", columns.name);
        let get_flag_label = |&column: &usize| {
            let name = table.get_column_name(column);
            (column, name.trim_prefix(&parent_prefix).to_owned())
        };
        let (flag_columns, tag_columns) = match &columns.indices[..] {
            [_] => (&[][..], &[][..]),
            indices if columns.are_flags => (indices, &[][..]),
            indices => (&[][..], indices),
        };
        Self {
            tag_columns: tag_columns.iter().copied().collect(),
            first_column: columns.indices[0],
            flag_labels: flag_columns.iter().map(get_flag_label).collect(),
        }
    }

    pub fn read_cell<'t>(&self, row: Row<'t>) -> Result<CellCount<'t>, ParsedLabel> {
        let text = if !self.tag_columns.is_empty() {
            let tags = row
                .cells()
                .filter(|(column, _)| self.tag_columns.contains(column));
            let mut tags = tags.map(|(_, cell)| cell.trim()).peekable();
            tags.peek().ok_or(ParsedLabel::Missing)?;
            Cow::Owned(encode_list_cell(tags))
        } else if self.flag_labels.is_empty() {
            let cell = row.get(self.first_column).map(str::trim);
            cell.filter(|cell| !(cell.starts_with('#') && FORMULA_ERRORS.contains(cell)))
                .ok_or(ParsedLabel::Missing)?
                .into()
        } else {
            Cow::Owned(self.encode_flags_as_list(row)?)
        };
        Ok(CellCount {
            text,
            row_count: 1,
            first_line: row.line,
        })
    }

    fn encode_flags_as_list(&self, row: Row) -> Result<String, ParsedLabel> {
        let mut labels = Vec::new();
        let mut is_blank = true;
        for (column, cell) in row.cells() {
            let Some(label) = self.flag_labels.get(&column) else {
                continue;
            };
            let make_unreadable_error = || {
                ParsedLabel::Unreadable(
                    Message::from(quote_cell(cell))
                        .append(format!(" in column {} is not 0 or 1", quote_name(label))),
                )
            };
            labels.extend(
                parse_flag(cell)
                    .ok_or_else(make_unreadable_error)?
                    .then_some(label),
            );
            is_blank = false;
        }
        if is_blank {
            Err(ParsedLabel::Missing)
        } else {
            Ok(encode_list_cell(labels))
        }
    }
}
