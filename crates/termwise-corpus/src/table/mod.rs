//! The intermediate representation of every format: rows of string cells.
//!
//! Only non-blank cells are stored, so a sparse sheet uses memory in proportion to its contents.

mod list_cell;
mod row_block;

use std::collections::BTreeMap;

use crate::column_role::ColumnRole;
use crate::warnings::Warnings;
use crate::{CorpusError, Format, ResourceTracker, Skipped};
pub use list_cell::{LIST_MARKER, decode_list_cell, encode_list_cell, to_plain_text};
pub use row_block::{MAX_COLUMNS, Row, RowBlock, check_column_count};

const SAMPLE_ROW_COUNT: usize = 4096;

pub struct Table {
    pub format: Format,
    pub encoding: Option<&'static str>,
    pub has_byte_order_mark: bool,
    /// The column names. For a CSV file or a sheet, the list is empty until its header is detected,
    /// and if it has no header.
    pub column_names: Vec<String>,
    pub blocks: Vec<RowBlock>,
    /// The number of leading title and header rows.
    pub preamble_row_count: usize,
    pub delimiter: Option<char>,
    /// The expected number of delimited fields per row.
    pub field_count: usize,
    pub warnings: Warnings,
    /// Roles by column index, as assigned by the file format or the exporting tool. They override
    /// the roles that are inferred from column names.
    pub roles: BTreeMap<usize, ColumnRole>,
    /// The file's predefined test split.
    pub test: Option<Box<Table>>,
}

impl Table {
    pub fn new(format: Format, column_names: Vec<String>, blocks: Vec<RowBlock>) -> Self {
        Self {
            format,
            encoding: None,
            has_byte_order_mark: false,
            column_names,
            blocks,
            preamble_row_count: 0,
            delimiter: None,
            field_count: 0,
            warnings: Warnings::default(),
            roles: BTreeMap::new(),
            test: None,
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.partition_rows()
            .into_iter()
            .flat_map(RowPartition::rows)
    }

    pub fn len(&self) -> usize {
        self.blocks.iter().map(RowBlock::len).sum::<usize>() - self.preamble_row_count
    }

    pub fn last_row(&self) -> Option<Row<'_>> {
        self.blocks
            .iter()
            .rev()
            .find_map(|block| block.rows().next_back())
    }

    /// Splits the data rows into one partition per block, for parallel processing.
    pub fn partition_rows(&self) -> Vec<RowPartition<'_>> {
        let mut remaining_preamble_rows = self.preamble_row_count;
        let build_partition = |block| {
            let skipped_count = remaining_preamble_rows.min(RowBlock::len(block));
            remaining_preamble_rows -= skipped_count;
            RowPartition {
                block,
                skipped_count,
            }
        };
        self.blocks.iter().map(build_partition).collect()
    }

    pub fn width(&self) -> usize {
        let widths = self.blocks.iter().map(|block| block.width);
        widths.fold(self.column_names.len(), usize::max)
    }

    /// Returns the first 100 rows and a deterministic random sample of the others. The first rows
    /// alone would be biased, because many files are sorted by label.
    pub fn sample_rows(&self) -> Vec<Row<'_>> {
        let row_count = self.len();
        let mut rng = fastrand::Rng::with_seed(0);
        let positions = self.partition_rows().into_iter().flat_map(|partition| {
            (partition.skipped_count..partition.block.len()).map(move |row| (partition.block, row))
        });
        positions
            .enumerate()
            .filter(|&(index, _)| index < 100 || rng.usize(..row_count) < SAMPLE_ROW_COUNT)
            .map(|(_, (block, row))| block.get_row(row))
            .collect()
    }

    /// Returns the name of `column`, or its number starting at 1 if it is unnamed.
    pub fn get_column_name(&self, column: usize) -> String {
        match self.column_names.get(column) {
            Some(name) if !name.is_empty() => name.clone(),
            _ => (column + 1).to_string(),
        }
    }

    pub fn find_column(&self, name: &str) -> Option<usize> {
        self.column_names
            .iter()
            .position(|column_name| column_name == name)
    }

    /// Assigns [`ColumnRole::Ignored`] to the column `name`, if it exists.
    pub fn ignore_column(&mut self, name: &str) {
        if let Some(column) = self.find_column(name) {
            self.roles.insert(column, ColumnRole::Ignored);
        }
    }

    /// Replaces each data cell for which `map_cell(row, column, cell)` returns `Some`. A blank
    /// replacement removes the cell.
    pub fn rewrite_cells(
        &mut self,
        tracker: &ResourceTracker,
        map_cell: impl Fn(Row, usize, &str) -> Option<String>,
    ) -> Result<(), CorpusError> {
        let mut remaining_preamble_rows = self.preamble_row_count;
        for block in &mut self.blocks {
            let mut new_block = block.create_replacement();
            for row in block.rows() {
                for (column, cell) in row.cells() {
                    new_block.push_cell(
                        column,
                        (remaining_preamble_rows == 0)
                            .then(|| map_cell(row, column, cell))
                            .flatten()
                            .as_deref()
                            .unwrap_or(cell),
                    );
                }
                new_block.end_row(row.line, row.field_count, tracker)?;
                remaining_preamble_rows = remaining_preamble_rows.saturating_sub(1);
            }
            *block = new_block;
        }
        Ok(())
    }

    /// Returns the rows that the format reader could not parse into cells.
    pub fn unreadable_rows(&self) -> impl Iterator<Item = &Skipped> {
        self.blocks.iter().flat_map(|block| &block.unreadable_rows)
    }
}

/// The data rows of one block, excluding title and header rows.
#[derive(Clone, Copy)]
pub struct RowPartition<'t> {
    block: &'t RowBlock,
    skipped_count: usize,
}

impl<'t> RowPartition<'t> {
    pub fn rows(self) -> impl Iterator<Item = Row<'t>> {
        self.block.rows().skip(self.skipped_count)
    }

    pub fn len(self) -> usize {
        self.block.len() - self.skipped_count
    }

    /// Returns the total size of the block's cells.
    pub fn text_bytes(self) -> usize {
        self.block.text.len()
    }
}
