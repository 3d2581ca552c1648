//! An open Parquet file: its metadata, its validation and the selection of columns to decode.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::TreeBuilder;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type};

use super::cursor::{RowDecoder, RowGroupCursor};
use super::flat_column::FlatColumnReader;
use super::make_corruption_error;
use crate::annotation_exports::hugging_face;
use crate::formats::flatten::{self, Flattener};
use crate::table::Table;
use crate::{CorpusError, Format, ResourceTracker};

/// The bytes of a Parquet file. The `parquet` crate's file, row group and page readers are generic
/// over their source, so a single source type compiles them only once.
pub enum ParquetSource {
    Memory(Bytes),
    Disk(File),
}

impl Length for ParquetSource {
    fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => Length::len(bytes),
            Self::Disk(file) => Length::len(file),
        }
    }
}

impl ChunkReader for ParquetSource {
    /// Only headers pass through this reader. Page data is read by `get_bytes`.
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(bytes.get_read(start)?),
            Self::Disk(file) => Box::new(file.get_read(start)?),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        match self {
            Self::Memory(bytes) => bytes.get_bytes(start, length),
            Self::Disk(file) => file.get_bytes(start, length),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReadMode {
    WholeFile,
    /// Uses small batches to bound memory, because the size of a cell is unknown until it is read.
    Streaming,
}

impl ReadMode {
    fn flat_batch_rows(self, column_count: usize) -> usize {
        match self {
            Self::WholeFile => 4096usize.div_ceil(column_count.max(1)),
            Self::Streaming => 256usize.div_ceil(column_count.max(1)).max(8),
        }
    }

    fn nested_batch_values(self) -> usize {
        match self {
            Self::WholeFile => 1024,
            Self::Streaming => 256,
        }
    }
}

pub struct ParquetFile {
    reader: SerializedFileReader<ParquetSource>,
    mode: ReadMode,
    /// The schema of the selected columns.
    schema: SchemaDescPtr,
    /// The indices of the selected leaf columns in the file's schema.
    column_indices: Vec<usize>,
    is_flat: bool,
}

impl ParquetFile {
    /// Opens a file with all columns selected.
    pub fn open(source: ParquetSource, mode: ReadMode) -> Result<Self, CorpusError> {
        let reader = SerializedFileReader::new(source).map_err(make_corruption_error)?;
        let schema = reader.metadata().file_metadata().schema_descr_ptr();
        Ok(Self {
            reader,
            mode,
            column_indices: (0..schema.num_columns()).collect(),
            is_flat: is_flat_schema(&schema),
            schema,
        })
    }

    pub fn metadata(&self) -> &ParquetMetaData {
        self.reader.metadata()
    }

    /// Returns whether no selected column is nested or repeated.
    pub fn is_flat(&self) -> bool {
        self.is_flat
    }

    /// Selects only the top-level fields that contain the flattened columns `column_names`.
    pub fn select_columns(&mut self, column_names: &[String]) -> Result<(), CorpusError> {
        let is_selected = |field: &Type| {
            let field_name = field.name().trim();
            column_names.iter().any(|column_name| {
                let suffix = column_name.strip_prefix(field_name);
                field_name.is_empty()
                    || suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
            })
        };
        let file_schema = self.metadata().file_metadata().schema_descr_ptr();
        let root = file_schema.root_schema();
        let fields = root.get_fields().iter().filter(|field| is_selected(field));
        let selected_root = Type::group_type_builder(root.name())
            .with_fields(fields.cloned().collect())
            .build()
            .map_err(make_corruption_error)?;
        self.schema = Arc::new(SchemaDescriptor::new(Arc::new(selected_root)));
        self.is_flat = is_flat_schema(&self.schema);
        self.column_indices = (0..file_schema.num_columns())
            .filter(|&index| is_selected(file_schema.get_column_root(index)))
            .collect();
        Ok(())
    }

    /// Checks a row group's codec and mean row size, and returns its uncompressed size in bytes.
    pub fn check_row_group(
        &self,
        group_index: usize,
        first_line: u32,
        tracker: &ResourceTracker,
    ) -> Result<u64, CorpusError> {
        let group = self.metadata().row_group(group_index);
        let mut uncompressed_bytes = 0u64;
        for column in group.columns() {
            if column.compression() == Compression::LZO {
                return Err(CorpusError::Unsupported(
                    "the Parquet file is compressed with LZO; save it with Snappy, zstd, gzip, \
                     Brotli or LZ4"
                        .into(),
                ));
            }
            uncompressed_bytes =
                uncompressed_bytes.saturating_add(column.uncompressed_size().unsigned_abs());
            // Run-length encoding can store millions of list items in a few bytes.
            let items_per_row =
                column.num_values().unsigned_abs() / group.num_rows().unsigned_abs().max(1);
            let row_bytes = (items_per_row as usize).saturating_mul(size_of::<Field>());
            tracker.check_row_size(row_bytes, first_line)?;
        }
        Ok(uncompressed_bytes)
    }

    /// Opens a cursor on `rows` of the row group whose first row has the line number
    /// `group_first_line`. `rows` must start at 0 unless the selected columns are flat.
    pub fn open_cursor(
        &self,
        group_index: usize,
        group_first_line: u32,
        rows: Range<usize>,
    ) -> Result<RowGroupCursor, CorpusError> {
        let decoder = self
            .create_decoder(group_index, rows.start)
            .map_err(make_corruption_error)?;
        let first_line = group_first_line.wrapping_add(rows.start as u32);
        Ok(RowGroupCursor::new(decoder, first_line, rows.len()))
    }

    fn create_decoder(&self, group_index: usize, first_row: usize) -> ParquetResult<RowDecoder> {
        let group = self.reader.get_row_group(group_index)?;
        if !self.is_flat {
            debug_assert_eq!(first_row, 0, "nested rows cannot be skipped");
            let builder = TreeBuilder::new().with_batch_size(self.mode.nested_batch_values());
            return Ok(RowDecoder::Nested {
                rows: builder.as_iter(Arc::clone(&self.schema), &*group)?,
                logical_types: (self.mode == ReadMode::Streaming).then(|| Arc::clone(&self.schema)),
            });
        }
        let mut columns = Vec::with_capacity(self.column_indices.len());
        for &column_index in &self.column_indices {
            columns.push(FlatColumnReader::open(&*group, column_index, first_row)?);
        }
        Ok(RowDecoder::Flat {
            batch_rows: self.mode.flat_batch_rows(columns.len()),
            columns,
        })
    }

    /// Concatenates the rows that cursors have read.
    pub fn build_table(&self, flatteners: Vec<Flattener>) -> Result<Table, CorpusError> {
        if !self.is_flat {
            return flatten::merge_into_table(Format::Parquet, flatteners);
        }
        let columns = self.schema.columns().iter();
        let names = columns.map(|column| column.name().trim().to_owned());
        let blocks = flatteners.into_iter().map(|flattener| flattener.block);
        Ok(Table::new(
            Format::Parquet,
            names.collect(),
            blocks.collect(),
        ))
    }

    /// Replaces class indices with the class names in the file's Hugging Face metadata, if any.
    pub fn apply_class_names(
        &self,
        table: &mut Table,
        tracker: &ResourceTracker,
    ) -> Result<(), CorpusError> {
        let key_values = self.metadata().file_metadata().key_value_metadata();
        let dataset_info = key_values
            .into_iter()
            .flatten()
            .find(|entry| entry.key == "huggingface")
            .and_then(|entry| entry.value.as_ref());
        dataset_info.map_or(Ok(()), |dataset_info| {
            hugging_face::apply_class_names(table, dataset_info, tracker)
        })
    }
}

fn is_flat_schema(schema: &SchemaDescriptor) -> bool {
    let mut columns = schema.columns().iter();
    columns.all(|column| column.path().parts().len() == 1 && column.max_rep_level() == 0)
}
