//! Streams a Parquet file in chunks whose size does not depend on the size of its row groups.

use std::fs::File;
use std::path::Path;

use termwise_core::text::StringArena;

use super::cursor::{RowBuffer, RowGroupCursor};
use super::file::{ParquetFile, ParquetSource, ReadMode};
use super::{FILE_KIND, make_corruption_error};
use crate::formats::catch_parser_panic;
use crate::formats::flatten::ColumnIndex;
use crate::formats::input::SeekableFile;
use crate::formats::stream::{Projection, STREAM_CHUNK_BYTES, TableChunk, TableStream};
use crate::{CorpusError, ResourceTracker};

const MAX_CHUNK_ROWS: usize = 32 << 10;

pub struct ParquetStream {
    file: ParquetFile,
    cursor: Option<RowGroupCursor>,
    /// Declared after the open handles for drop order: a temporary copy is deleted last.
    input: SeekableFile,
    projection: Projection,
    columns: ColumnIndex,
    next_group_index: usize,
    rows_read: u64,
}

impl ParquetStream {
    pub fn open(input: SeekableFile, projection: Projection) -> Result<Self, CorpusError> {
        let source = ParquetSource::Disk(File::open(input.path())?);
        Ok(Self {
            file: catch_parser_panic(FILE_KIND, || ParquetFile::open(source, ReadMode::Streaming))?,
            cursor: None,
            input,
            projection,
            columns: ColumnIndex::default(),
            next_group_index: 0,
            rows_read: 0,
        })
    }

    /// Returns the line number of the next row, which wraps around in very large files.
    fn next_line(&self) -> u32 {
        (self.rows_read + 1) as u32
    }

    /// Opens the next non-empty row group, or returns `None` at the end of the file.
    fn open_next_group(
        &mut self,
        tracker: &ResourceTracker,
    ) -> Result<Option<RowGroupCursor>, CorpusError> {
        let groups = self.file.metadata().row_groups();
        let Some(index) =
            (self.next_group_index..groups.len()).find(|&index| groups[index].num_rows() != 0)
        else {
            return Ok(None);
        };
        self.next_group_index = index + 1;
        self.file
            .check_row_group(index, self.next_line(), tracker)?;
        let row_count = usize::try_from(groups[index].num_rows()).map_err(make_corruption_error)?;
        self.file
            .open_cursor(index, self.next_line(), 0..row_count)
            .map(Some)
    }

    fn read_chunk(&mut self, tracker: &ResourceTracker) -> Result<Option<TableChunk>, CorpusError> {
        let mut buffer = RowBuffer {
            records: (self.projection == Projection::Records).then(StringArena::default),
            ..RowBuffer::default()
        };
        let (first_line, mut row_count) = (self.next_line(), 0);
        while row_count < MAX_CHUNK_ROWS && buffer.byte_count < STREAM_CHUNK_BYTES {
            if self.cursor.is_none() {
                self.cursor = self.open_next_group(tracker)?;
            }
            let Some(cursor) = &mut self.cursor else {
                break;
            };
            let batch_rows = cursor.read_batch(&mut buffer, tracker)?;
            self.cursor.take_if(|cursor| cursor.is_exhausted());
            self.rows_read += batch_rows as u64;
            row_count += batch_rows;
        }
        if row_count == 0 {
            return Ok(None);
        }
        let mut table = self.file.build_table(vec![buffer.flattener])?;
        // The complete columns of a flat file already have stable indices, and aligning them by
        // name would merge columns that have the same name.
        if self.projection == Projection::TextOnly || !self.file.is_flat() {
            self.columns.align_table(&mut table)?;
        }
        self.file.apply_class_names(&mut table, tracker)?;
        let total_rows = self.file.metadata().file_metadata().num_rows().max(1);
        Ok(Some(TableChunk {
            table,
            lines: (0..row_count as u32)
                .map(|index| first_line.wrapping_add(index))
                .collect(),
            records: buffer.records.unwrap_or_default(),
            progress: Some(self.rows_read as f32 / total_rows as f32),
        }))
    }
}

impl TableStream for ParquetStream {
    fn next_chunk(&mut self, tracker: &ResourceTracker) -> Result<Option<TableChunk>, CorpusError> {
        catch_parser_panic(FILE_KIND, || self.read_chunk(tracker))
    }

    fn has_dynamic_columns(&self) -> bool {
        self.projection == Projection::Cells && !self.file.is_flat()
    }

    fn rewind(&mut self, input_columns: Option<&[String]>) -> Result<bool, CorpusError> {
        (self.next_group_index, self.cursor, self.rows_read) = (0, None, 0);
        if let Some(input_columns) = input_columns
            && self.projection == Projection::TextOnly
        {
            self.file.select_columns(input_columns)?;
        }
        Ok(true)
    }

    fn parquet_path(&self) -> Option<&Path> {
        Some(self.input.path())
    }
}
