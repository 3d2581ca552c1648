//! Appends prediction columns to a Parquet file. The input's column chunks are copied byte for
//! byte, which preserves every type and all nesting.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::writer::SerializedFileWriter;

use super::INPUT_CHANGED_MESSAGE;
use super::columns::{
    ColumnEncoder, build_root_schema, default_writer_properties, unwrap_io_error,
};
use super::metadata::extend_schema_metadata;
use super::schema_inference::{SchemaField, build_field_schemas, build_prediction_fields};
use super::shredding::{Levels, shred_fields};
use crate::cli::label::output_target::OutputStream;
use crate::cli::label::writer::{PredictedRow, PredictionColumns, RowWriter, to_prediction_values};

pub struct ColumnAppender<'o> {
    source: File,
    metadata: ParquetMetaData,
    file_writer: SerializedFileWriter<OutputStream<'o>>,
    column_encoder: ColumnEncoder,
    fields: Vec<SchemaField>,
    prediction_columns: PredictionColumns,
    /// The non-empty row groups that have not been copied yet, in reverse order.
    pending_row_groups: Vec<PendingRowGroup>,
}

struct PendingRowGroup {
    index: usize,
    /// The number of rows that have no prediction yet.
    remaining_rows: usize,
}

impl<'o> ColumnAppender<'o> {
    pub fn new(
        output: OutputStream<'o>,
        path: &Path,
        prediction_columns: PredictionColumns,
    ) -> anyhow::Result<Self> {
        let source = File::open(path)?;
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&source)?;
        let (file_metadata, fields) = (
            metadata.file_metadata(),
            build_prediction_fields(prediction_columns),
        );
        let source_fields = file_metadata.schema().get_fields().iter();
        let output_fields = source_fields
            .filter(|field| !prediction_columns.replaces_column(field.name()))
            .cloned()
            .chain(build_field_schemas(&fields)?);
        let key_values = file_metadata
            .key_value_metadata()
            .map(|key_values| extend_schema_metadata(key_values, &fields));
        let properties = default_writer_properties()
            .set_key_value_metadata(key_values)
            .build();
        let row_counts = metadata
            .row_groups()
            .iter()
            .map(|row_group| row_group.num_rows() as usize);
        Ok(Self {
            file_writer: SerializedFileWriter::new(
                output,
                build_root_schema(output_fields.collect())?,
                Arc::new(properties),
            )?,
            column_encoder: ColumnEncoder::new(&fields)?,
            pending_row_groups: row_counts
                .enumerate()
                .filter(|&(_, row_count)| row_count > 0)
                .map(|(index, remaining_rows)| PendingRowGroup {
                    index,
                    remaining_rows,
                })
                .rev()
                .collect(),
            source,
            metadata,
            fields,
            prediction_columns,
        })
    }

    fn copy_row_group(&mut self, index: usize) -> Result<()> {
        let (source_row_group, mut row_group) = (
            self.metadata.row_group(index),
            self.file_writer.next_row_group()?,
        );
        for column in source_row_group.columns() {
            if self
                .prediction_columns
                .replaces_column(&column.column_path().parts()[0])
            {
                continue;
            }
            // Some writers store the offset 0 for a column without a dictionary.
            let dictionary_offset = column.dictionary_page_offset().filter(|&offset| offset > 0);
            let close_result = ColumnCloseResult {
                bytes_written: column.compressed_size() as u64,
                rows_written: source_row_group.num_rows() as u64,
                metadata: column
                    .clone()
                    .into_builder()
                    .set_dictionary_page_offset(dictionary_offset)
                    .build()?,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            row_group.append_column(&self.source, close_result)?;
        }
        self.column_encoder.append_to(&mut row_group)?;
        row_group.close().map(drop)
    }
}

impl RowWriter for ColumnAppender<'_> {
    fn write_rows(&mut self, mut rows: &[PredictedRow]) -> anyhow::Result<()> {
        while !rows.is_empty() {
            let pending_group = self
                .pending_row_groups
                .last_mut()
                .context(INPUT_CHANGED_MESSAGE)?;
            let group_rows;
            (group_rows, rows) = rows.split_at(pending_group.remaining_rows.min(rows.len()));
            pending_group.remaining_rows -= group_rows.len();
            self.column_encoder.add_rows(group_rows, |row, leaves| {
                let values = to_prediction_values(&row.prediction);
                shred_fields(&self.fields, values, Levels::default(), leaves)
            })?;
            if let Some(group) = self
                .pending_row_groups
                .pop_if(|group| group.remaining_rows == 0)
            {
                self.copy_row_group(group.index).map_err(unwrap_io_error)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        ensure!(self.pending_row_groups.is_empty(), INPUT_CHANGED_MESSAGE);
        self.file_writer.finish().map(drop).map_err(unwrap_io_error)
    }
}
