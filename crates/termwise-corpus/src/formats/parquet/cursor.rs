//! Decodes consecutive rows of one row group into cells, a batch at a time.

use parquet::record::reader::ReaderIter;
use parquet::record::{Field, Row};
use parquet::schema::types::SchemaDescPtr;
use serde_json::Value;
use termwise_core::text::StringArena;

use super::flat_column::FlatColumnReader;
use super::make_corruption_error;
use super::values::{apply_logical_types, convert_row_to_json, to_text_value, to_typed_json};
use crate::formats::flatten::Flattener;
use crate::{CorpusError, ResourceTracker};

pub enum RowDecoder {
    /// Decodes column by column, which avoids allocating an object for each row.
    Flat {
        columns: Vec<FlatColumnReader>,
        batch_rows: usize,
    },
    /// Assembles one row at a time.
    Nested {
        rows: ReaderIter,
        /// The schema for [`apply_logical_types`], or `None` to keep the decoded values.
        logical_types: Option<SchemaDescPtr>,
    },
}

pub struct RowGroupCursor {
    decoder: RowDecoder,
    /// Line numbers only identify rows, so they may wrap around.
    next_line: u32,
    remaining_rows: usize,
}

impl RowGroupCursor {
    pub fn new(decoder: RowDecoder, first_line: u32, row_count: usize) -> Self {
        Self {
            decoder,
            next_line: first_line,
            remaining_rows: row_count,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.remaining_rows == 0
    }

    /// Appends at least one row to `buffer`, and returns the number of rows. The cursor must not
    /// be exhausted.
    pub fn read_batch(
        &mut self,
        buffer: &mut RowBuffer,
        tracker: &ResourceTracker,
    ) -> Result<usize, CorpusError> {
        let row_count = match &mut self.decoder {
            RowDecoder::Flat {
                columns,
                batch_rows,
            } => {
                let row_count = self.remaining_rows.min(*batch_rows);
                buffer.add_flat_rows(columns, row_count, self.next_line, tracker)?;
                row_count
            }
            RowDecoder::Nested {
                rows,
                logical_types,
            } => {
                let mut row = rows
                    .next()
                    .ok_or_else(|| {
                        make_corruption_error("a row group has fewer rows than declared")
                    })?
                    .map_err(make_corruption_error)?;
                if let Some(schema) = logical_types {
                    row = apply_logical_types(row, schema);
                }
                buffer.add_nested_row(row, self.next_line, tracker)?;
                1
            }
        };
        self.next_line = self.next_line.wrapping_add(row_count as u32);
        self.remaining_rows -= row_count;
        Ok(row_count)
    }
}

/// Accumulates decoded rows.
#[derive(Default)]
pub struct RowBuffer {
    pub flattener: Flattener,
    /// Each row as a typed JSON object, or `None` if records were not requested.
    pub records: Option<StringArena>,
    /// The total size of the cells and the records.
    pub byte_count: usize,
}

impl RowBuffer {
    fn add_flat_rows(
        &mut self,
        columns: &mut [FlatColumnReader],
        row_count: usize,
        first_line: u32,
        tracker: &ResourceTracker,
    ) -> Result<(), CorpusError> {
        tracker.check_memory_and_cancellation()?;
        let mut batch = Vec::with_capacity(columns.len());
        for column in &mut *columns {
            let cells = column
                .read_cells(row_count)
                .map_err(make_corruption_error)?;
            batch.push(cells.into_iter());
        }
        for row_index in 0..row_count {
            let line = first_line.wrapping_add(row_index as u32);
            if self.records.is_some() {
                let members = columns.iter().zip(&batch).map(|(column, cells)| {
                    (column.name(), to_typed_json(cells.as_slice()[0].clone()))
                });
                self.push_record(&Value::from_iter(members));
            }
            for (column, field) in batch.iter_mut().filter_map(Iterator::next).enumerate() {
                self.push_cell(column, field);
                // Dictionary encoding lets many cells share one long string, so check every cell.
                tracker.check_row_size(self.flattener.block.current_row_bytes(), line)?;
            }
            self.end_row(line, tracker)?;
        }
        Ok(())
    }

    fn add_nested_row(
        &mut self,
        row: Row,
        line: u32,
        tracker: &ResourceTracker,
    ) -> Result<(), CorpusError> {
        if self.records.is_some() {
            self.push_record(&convert_row_to_json(row.clone(), to_typed_json));
        }
        self.flattener
            .add_record(&convert_row_to_json(row, to_text_value))
            .map_err(make_corruption_error)?;
        self.end_row(line, tracker)
    }

    #[inline(always)]
    fn push_cell(&mut self, column: usize, field: Field) {
        let block = &mut self.flattener.block;
        match field {
            Field::Bytes(bytes) => {
                let text = encoding_rs::UTF_8
                    .decode_without_bom_handling_and_without_replacement(bytes.data());
                block.push_cell(column, &text.unwrap_or_default());
            }
            field => block.push_cell(column, to_text_value(field).as_str().unwrap_or_default()),
        }
    }

    fn push_record(&mut self, record: &Value) {
        let json = record.to_string();
        self.byte_count += json.len();
        self.records.get_or_insert_default().push(&json);
    }

    fn end_row(&mut self, line: u32, tracker: &ResourceTracker) -> Result<(), CorpusError> {
        self.byte_count += self.flattener.block.current_row_bytes();
        self.flattener.block.end_row(line, 0, tracker)
    }
}
