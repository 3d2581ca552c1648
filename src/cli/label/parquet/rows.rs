//! Writes a new Parquet file from cells, as strings, or from JSON records, with inferred types.

use std::sync::Arc;

use parquet::errors::Result;
use parquet::file::writer::SerializedFileWriter;
use termwise_corpus::UnlabelledFile;

use super::columns::{
    ColumnEncoder, build_root_schema, default_writer_properties, unwrap_io_error,
};
use super::schema_inference::{
    ColumnType, SchemaField, build_field_schemas, build_prediction_fields,
};
use super::shredding::{Levels, shred_fields, take_field_values};
use crate::cli::label::output_target::OutputStream;
use crate::cli::label::writer::{
    PredictedRow, PredictionColumns, RetainedColumns, RowWriter, to_prediction_values,
};

const ROW_GROUP_BYTES: usize = 48 << 20;
/// Bounds a batch by cells, not rows, because a record buffers a null for each absent column.
const CELLS_PER_BATCH: usize = 1 << 20;

pub struct ParquetRowWriter<'o> {
    file_writer: SerializedFileWriter<OutputStream<'o>>,
    column_encoder: ColumnEncoder,
    fields: Vec<SchemaField>,
    /// The number of leading `fields` that come from the input.
    input_field_count: usize,
    /// `None` if the input is JSON records.
    retained_columns: Option<RetainedColumns>,
}

impl<'o> ParquetRowWriter<'o> {
    pub fn for_cells(
        output: OutputStream<'o>,
        input: &UnlabelledFile,
        prediction_columns: PredictionColumns,
    ) -> Result<Self> {
        let retained_columns =
            RetainedColumns::new(input, prediction_columns).with_distinct_names();
        let fields = retained_columns.names.iter().map(|name| SchemaField {
            name: name.clone(),
            column_type: ColumnType::Text,
        });
        Self::new(
            output,
            fields.collect(),
            Some(retained_columns),
            prediction_columns,
        )
    }

    pub fn for_records(
        output: OutputStream<'o>,
        record_type: ColumnType,
        prediction_columns: PredictionColumns,
    ) -> Result<Self> {
        let mut fields = match record_type {
            ColumnType::Object(fields) => fields,
            _ => Vec::new(),
        };
        fields.retain(|field| !prediction_columns.replaces_column(&field.name));
        Self::new(output, fields, None, prediction_columns)
    }

    fn new(
        output: OutputStream<'o>,
        mut fields: Vec<SchemaField>,
        retained_columns: Option<RetainedColumns>,
        prediction_columns: PredictionColumns,
    ) -> Result<Self> {
        let input_field_count = fields.len();
        fields.extend(build_prediction_fields(prediction_columns));
        Ok(Self {
            file_writer: SerializedFileWriter::new(
                output,
                build_root_schema(build_field_schemas(&fields)?)?,
                Arc::new(default_writer_properties().build()),
            )?,
            column_encoder: ColumnEncoder::new(&fields)?,
            fields,
            input_field_count,
            retained_columns,
        })
    }

    fn flush_row_group(&mut self) -> Result<()> {
        let mut row_group = self.file_writer.next_row_group()?;
        self.column_encoder.append_to(&mut row_group)?;
        row_group.close().map(drop)
    }
}

impl RowWriter for ParquetRowWriter<'_> {
    fn write_rows(&mut self, rows: &[PredictedRow]) -> anyhow::Result<()> {
        for rows in
            rows.chunks(CELLS_PER_BATCH.div_ceil(self.file_writer.schema_descr().num_columns()))
        {
            self.column_encoder
                .add_rows(rows, |PredictedRow { row, prediction }, leaves| {
                    let (fields, root_levels, prediction_values) = (
                        &self.fields,
                        Levels::default(),
                        to_prediction_values(prediction),
                    );
                    match &self.retained_columns {
                        Some(retained_columns) => shred_fields(
                            fields,
                            retained_columns.select_values(row).chain(prediction_values),
                            root_levels,
                            leaves,
                        ),
                        None => {
                            let record = serde_json::from_str(row.record.unwrap_or_default())?;
                            shred_fields(
                                fields,
                                take_field_values(&fields[..self.input_field_count], record)
                                    .chain(prediction_values),
                                root_levels,
                                leaves,
                            )
                        }
                    }
                })?;
            if self.column_encoder.buffered_bytes >= ROW_GROUP_BYTES {
                self.flush_row_group().map_err(unwrap_io_error)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        if self.column_encoder.buffered_bytes > 0 {
            self.flush_row_group().map_err(unwrap_io_error)?;
        }
        self.file_writer.finish().map(drop).map_err(unwrap_io_error)
    }
}
