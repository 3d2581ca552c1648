//! Reads a column that is neither nested nor repeated.
//!
//! This is the only code that is generic over Parquet's physical types. Each type instantiates
//! the `parquet` crate's decoders, so keep to one call of [`read_typed_cells`] for each type.

use parquet::basic::LogicalType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use super::values::apply_logical_type;

pub struct FlatColumnReader {
    reader: ColumnReader,
    descriptor: ColumnDescPtr,
}

impl FlatColumnReader {
    /// Opens a column at `first_row`. Pages that end before that row are not decompressed.
    pub fn open(group: &dyn RowGroupReader, column_index: usize, first_row: usize) -> Result<Self> {
        use ColumnReader::*;
        let mut reader = group.get_column_reader(column_index)?;
        let skipped_count = match &mut reader {
            BoolColumnReader(reader) => reader.skip_records(first_row),
            Int32ColumnReader(reader) => reader.skip_records(first_row),
            Int64ColumnReader(reader) => reader.skip_records(first_row),
            Int96ColumnReader(reader) => reader.skip_records(first_row),
            FloatColumnReader(reader) => reader.skip_records(first_row),
            DoubleColumnReader(reader) => reader.skip_records(first_row),
            ByteArrayColumnReader(reader) => reader.skip_records(first_row),
            FixedLenByteArrayColumnReader(reader) => reader.skip_records(first_row),
        }?;
        check_value_count(skipped_count, first_row)?;
        Ok(Self {
            reader,
            descriptor: group.metadata().schema_descr().column(column_index),
        })
    }

    pub fn name(&self) -> &str {
        self.descriptor.name()
    }

    /// Reads the next `row_count` cells.
    pub fn read_cells(&mut self, row_count: usize) -> Result<Vec<Field>> {
        use ColumnReader::*;
        let column = &self.descriptor;
        let logical_type = column.logical_type_ref();
        let is_string = logical_type == Some(&LogicalType::String);
        let mut cells = vec![Field::Null; row_count];
        match &mut self.reader {
            BoolColumnReader(reader) => {
                read_typed_cells(reader, &mut cells, |value| Ok(Field::Bool(value)))
            }
            Int32ColumnReader(reader) => read_typed_cells(reader, &mut cells, |value| {
                Ok(Field::convert_int32(column, value))
            }),
            Int64ColumnReader(reader) => read_typed_cells(reader, &mut cells, |value| {
                let field = Field::convert_int64(column, value);
                Ok(apply_logical_type(field, logical_type))
            }),
            Int96ColumnReader(reader) => read_typed_cells(reader, &mut cells, |value| {
                Ok(Field::convert_int96(column, value))
            }),
            FloatColumnReader(reader) => {
                read_typed_cells(reader, &mut cells, |value| Ok(Field::Float(value)))
            }
            DoubleColumnReader(reader) => {
                read_typed_cells(reader, &mut cells, |value| Ok(Field::Double(value)))
            }
            ByteArrayColumnReader(reader) => read_typed_cells(reader, &mut cells, |value| {
                match is_string {
                    // `Field::Bytes` references the page, so the string is copied only once.
                    true => Ok(Field::Bytes(value)),
                    false => Field::convert_byte_array(column, value),
                }
            }),
            FixedLenByteArrayColumnReader(reader) => {
                read_typed_cells(reader, &mut cells, |value| {
                    let field = Field::convert_byte_array(column, value.into())?;
                    Ok(apply_logical_type(field, logical_type))
                })
            }
        }?;
        Ok(cells)
    }
}

/// Reads `cells.len()` rows, and overwrites the cells of the rows that are not null. Writing in
/// place avoids the three moves of each `Field` that collecting `Result`s would make.
fn read_typed_cells<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    cells: &mut [Field],
    convert_value: impl Fn(T::T) -> Result<Field>,
) -> Result<()> {
    let row_count = cells.len();
    let mut definition_levels = Vec::with_capacity(row_count);
    let mut values = Vec::with_capacity(row_count);
    let (read_count, ..) =
        reader.read_records(row_count, Some(&mut definition_levels), None, &mut values)?;
    check_value_count(read_count, row_count)?;
    // A required column has no definition levels. In an optional column, level 0 denotes null.
    definition_levels.resize(row_count, 1);
    let value_count = values.len();
    let mut non_null_cells = cells
        .iter_mut()
        .zip(definition_levels)
        .filter(|&(_, level)| level != 0);
    for (value, (cell, _)) in values.into_iter().zip(&mut non_null_cells) {
        *cell = convert_value(value)?;
    }
    check_value_count(value_count, value_count + non_null_cells.count())
}

fn check_value_count(actual_count: usize, expected_count: usize) -> Result<()> {
    if actual_count < expected_count {
        return Err(ParquetError::EOF(format!(
            "a column batch has {actual_count} values; expected {expected_count}"
        )));
    }
    Ok(())
}
