//! Infers a type that can represent every value of a column, and builds its Parquet schema.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as PhysicalType};
use parquet::errors::Result;
use parquet::schema::types::{Type, TypePtr};
use rayon::prelude::*;
use serde_json::Value;
use termwise_core::model::Task;
use termwise_core::text::StringArena;

use crate::cli::label::writer::PredictionColumns;

/// An object with more keys than this is assumed to be a map keyed by IDs or words, and is stored
/// as JSON text.
const MAX_OBJECT_FIELDS: usize = 1000;

#[derive(Clone, Default, PartialEq)]
pub enum ColumnType {
    /// All values so far are null.
    #[default]
    Unknown,
    Boolean,
    Integer,
    /// An integer that `f64` cannot represent exactly.
    LongInteger,
    Number,
    /// Strings. Values of other types in the same column are stored as JSON text.
    Text,
    List(Box<ColumnType>),
    Object(Vec<SchemaField>),
}

#[derive(Clone, PartialEq)]
pub struct SchemaField {
    pub name: String,
    pub column_type: ColumnType,
}

impl ColumnType {
    /// Widens this type to represent `records`. Invalid JSON is ignored here, because the reader
    /// reports it with a line number.
    pub fn widen_for_records(&mut self, records: &StringArena) {
        let infer_record_type = |index| {
            serde_json::from_str(records.get(index)).map_or(Self::Unknown, Self::from_value)
        };
        let column_types = (0..records.len()).into_par_iter().map(infer_record_type);
        let merged_type = column_types.reduce(Self::default, |a, b| a.merge(b, usize::MAX));
        *self = std::mem::take(self).merge(merged_type, usize::MAX);
    }

    fn from_value(value: Value) -> Self {
        match value {
            Value::Null => Self::Unknown,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) => match number.as_i64() {
                Some(integer) if integer.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 => {
                    Self::Integer
                }
                Some(_) => Self::LongInteger,
                None if number.is_u64() => Self::Text,
                None => Self::Number,
            },
            Value::String(_) => Self::Text,
            Value::Array(items) => {
                let items = items.into_iter().map(Self::from_value);
                Self::List(
                    items
                        .fold(Self::Unknown, |a, b| a.merge(b, MAX_OBJECT_FIELDS))
                        .into(),
                )
            }
            Value::Object(members) => Self::Object(
                members
                    .into_iter()
                    .map(|(name, value)| SchemaField {
                        name,
                        column_type: Self::from_value(value),
                    })
                    .collect(),
            ),
        }
    }

    fn merge(self, other: Self, max_fields: usize) -> Self {
        use ColumnType::*;
        match (self, other) {
            (a, b) if a == b => a,
            (Unknown, column_type) | (column_type, Unknown) => column_type,
            (Integer, wider_type @ (Number | LongInteger))
            | (wider_type @ (Number | LongInteger), Integer) => wider_type,
            (List(a), List(b)) => List(a.merge(*b, MAX_OBJECT_FIELDS).into()),
            (Object(mut fields), Object(other_fields)) => {
                for other_field in other_fields {
                    match fields
                        .iter_mut()
                        .find(|field| field.name == other_field.name)
                    {
                        Some(field) => {
                            field.column_type = std::mem::take(&mut field.column_type)
                                .merge(other_field.column_type, MAX_OBJECT_FIELDS)
                        }
                        None => fields.push(other_field),
                    }
                }
                if fields.len() > max_fields {
                    Text
                } else {
                    Object(fields)
                }
            }
            _ => Text,
        }
    }

    /// Returns the number of Parquet leaf columns. An object without fields is one text column.
    pub fn count_leaves(&self) -> usize {
        match self {
            Self::List(item_type) => item_type.count_leaves(),
            Self::Object(fields) => fields
                .iter()
                .map(|field| field.column_type.count_leaves())
                .sum::<usize>()
                .max(1),
            _ => 1,
        }
    }

    fn build_schema(&self, name: &str) -> Result<TypePtr> {
        let build_primitive = |physical_type, logical_type| {
            let field =
                Type::primitive_type_builder(name, physical_type).with_logical_type(logical_type);
            field.with_repetition(Repetition::OPTIONAL).build()
        };
        let create_group_builder =
            |name, repetition| Type::group_type_builder(name).with_repetition(repetition);
        let field = match self {
            Self::Boolean => build_primitive(PhysicalType::BOOLEAN, None),
            Self::Integer | Self::LongInteger => build_primitive(PhysicalType::INT64, None),
            Self::Number => build_primitive(PhysicalType::DOUBLE, None),
            Self::List(item_type) => {
                let items = create_group_builder("list", Repetition::REPEATED)
                    .with_fields(vec![item_type.build_schema("element")?]);
                create_group_builder(name, Repetition::OPTIONAL)
                    .with_logical_type(Some(LogicalType::List))
                    .with_fields(vec![Arc::new(items.build()?)])
                    .build()
            }
            Self::Object(fields) if !fields.is_empty() => {
                create_group_builder(name, Repetition::OPTIONAL)
                    .with_fields(build_field_schemas(fields)?)
                    .build()
            }
            _ => build_primitive(PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
        };
        field.map(Arc::new)
    }
}

pub fn build_field_schemas(fields: &[SchemaField]) -> Result<Vec<TypePtr>> {
    fields
        .iter()
        .map(|field| field.column_type.build_schema(&field.name))
        .collect()
}

pub fn build_prediction_fields(prediction_columns: PredictionColumns) -> Vec<SchemaField> {
    let column_types = match prediction_columns.task {
        Some(Task::Classification) => {
            vec![ColumnType::Text, ColumnType::Number, ColumnType::Boolean]
        }
        Some(Task::Multilabel) => vec![
            ColumnType::List(ColumnType::Text.into()),
            ColumnType::Boolean,
        ],
        Some(Task::Regression) => vec![ColumnType::Number, ColumnType::Boolean],
        None => Vec::new(),
    };
    prediction_columns
        .names()
        .iter()
        .zip(column_types)
        .map(|(&name, column_type)| SchemaField {
            name: name.to_owned(),
            column_type,
        })
        .collect()
}
