//! Record shredding: converts nested values to flat columns with the definition and repetition
//! levels of Google's Dremel.

use anyhow::bail;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use serde_json::Value;

use super::INPUT_CHANGED_MESSAGE;
use super::schema_inference::{ColumnType, SchemaField};

/// The values of one leaf column for consecutive rows. Only the vector of its type is filled.
#[derive(Clone, Default)]
pub struct LeafBuffer {
    definition_levels: Vec<i16>,
    repetition_levels: Vec<i16>,
    booleans: Vec<bool>,
    integers: Vec<i64>,
    numbers: Vec<f64>,
    texts: Vec<ByteArray>,
}

#[derive(Clone, Copy, Default)]
pub struct Levels {
    /// The number of optional and repeated ancestors of the value that are present.
    definition: i16,
    /// The depth of the list in which the value starts a new item, or 0 if it starts a row.
    repetition: i16,
    /// The number of lists that enclose the value.
    depth: i16,
}

impl LeafBuffer {
    fn push_levels(&mut self, levels: Levels) {
        self.definition_levels.push(levels.definition);
        self.repetition_levels.push(levels.repetition);
    }

    pub fn estimate_bytes(&self) -> usize {
        8 * self.definition_levels.len() + self.texts.iter().map(ByteArray::len).sum::<usize>()
    }

    pub fn write_to(&self, column: &mut ColumnWriter) -> parquet::errors::Result<usize> {
        let (definition_levels, repetition_levels) = (
            Some(&*self.definition_levels),
            Some(&*self.repetition_levels),
        );
        match column {
            ColumnWriter::BoolColumnWriter(column) => {
                column.write_batch(&self.booleans, definition_levels, repetition_levels)
            }
            ColumnWriter::Int64ColumnWriter(column) => {
                column.write_batch(&self.integers, definition_levels, repetition_levels)
            }
            ColumnWriter::DoubleColumnWriter(column) => {
                column.write_batch(&self.numbers, definition_levels, repetition_levels)
            }
            ColumnWriter::ByteArrayColumnWriter(column) => {
                column.write_batch(&self.texts, definition_levels, repetition_levels)
            }
            _ => unreachable!("`ColumnType` maps only to BOOLEAN, INT64, DOUBLE and BYTE_ARRAY"),
        }
    }
}

/// Appends each of `values` to the leaf columns of the corresponding field.
pub fn shred_fields(
    fields: &[SchemaField],
    values: impl Iterator<Item = Value>,
    levels: Levels,
    mut leaves: &mut [LeafBuffer],
) -> anyhow::Result<()> {
    for (SchemaField { column_type, .. }, value) in fields.iter().zip(values) {
        let field_leaves;
        (field_leaves, leaves) = leaves.split_at_mut(column_type.count_leaves());
        shred_value(column_type, value, levels, field_leaves)?;
    }
    Ok(())
}

/// Returns the value of each field in `record`, with null for a missing field.
pub fn take_field_values(fields: &[SchemaField], mut record: Value) -> impl Iterator<Item = Value> {
    fields.iter().map(move |field| {
        record
            .get_mut(&field.name)
            .map(Value::take)
            .unwrap_or_default()
    })
}

fn shred_value(
    column_type: &ColumnType,
    value: Value,
    levels: Levels,
    leaves: &mut [LeafBuffer],
) -> anyhow::Result<()> {
    let defined_levels = Levels {
        definition: levels.definition + 1,
        ..levels
    };
    match (column_type, value) {
        (_, Value::Null) => leaves.iter_mut().for_each(|leaf| leaf.push_levels(levels)),
        (ColumnType::List(_), Value::Array(items)) if items.is_empty() => leaves
            .iter_mut()
            .for_each(|leaf| leaf.push_levels(defined_levels)),
        (ColumnType::List(column_type), Value::Array(items)) => {
            let mut item_levels = Levels {
                definition: defined_levels.definition + 1,
                depth: levels.depth + 1,
                ..levels
            };
            for item in items {
                shred_value(column_type, item, item_levels, leaves)?;
                item_levels.repetition = item_levels.depth;
            }
        }
        (ColumnType::Object(fields), record @ Value::Object(_)) if !fields.is_empty() => {
            shred_fields(
                fields,
                take_field_values(fields, record),
                defined_levels,
                leaves,
            )?;
        }
        (column_type, value) => {
            push_scalar(column_type, value, &mut leaves[0])?;
            leaves[0].push_levels(defined_levels);
        }
    }
    Ok(())
}

fn push_scalar(
    column_type: &ColumnType,
    value: Value,
    leaf: &mut LeafBuffer,
) -> anyhow::Result<()> {
    match (column_type, value) {
        (ColumnType::Boolean, Value::Bool(boolean)) => leaf.booleans.push(boolean),
        (ColumnType::Integer | ColumnType::LongInteger, value)
            if let Some(integer) = value.as_i64() =>
        {
            leaf.integers.push(integer)
        }
        (ColumnType::Number, value) if let Some(number) = value.as_f64() => {
            leaf.numbers.push(number)
        }
        (ColumnType::Text, Value::String(text)) => leaf.texts.push(text.into_bytes().into()),
        (ColumnType::Text, other_value)
        | (ColumnType::Object(_), other_value @ Value::Object(_)) => {
            leaf.texts.push(other_value.to_string().into_bytes().into())
        }
        _ => bail!(INPUT_CHANGED_MESSAGE),
    }
    Ok(())
}
