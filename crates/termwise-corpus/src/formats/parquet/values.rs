//! Converts Parquet values to text and to JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::basic::{LogicalType, TimeUnit};
use parquet::record::{Field, Row};
use parquet::schema::types::SchemaDescriptor;
use serde_json::Value;
use termwise_core::bulk::widen_to_f64;

/// Converts the logical types that the `parquet` crate returns in their physical form: nanosecond
/// timestamps, which pandas writes, and UUIDs.
pub fn apply_logical_type(field: Field, logical_type: Option<&LogicalType>) -> Field {
    match (field, logical_type) {
        (Field::Long(value), Some(LogicalType::Timestamp(time)))
            if time.unit == TimeUnit::NANOS =>
        {
            Field::TimestampMicros(value.div_euclid(1000))
        }
        (Field::Bytes(bytes), Some(LogicalType::Uuid))
            if let Ok(bytes) = bytes.data().try_into() =>
        {
            let mut digits = format!("{:032x}", u128::from_be_bytes(bytes));
            for offset in [20, 16, 12, 8] {
                digits.insert(offset, '-');
            }
            Field::Str(digits)
        }
        (field, _) => field,
    }
}

/// Calls [`apply_logical_type`] on each top-level field of `row`.
pub fn apply_logical_types(row: Row, schema: &SchemaDescriptor) -> Row {
    let fields = row
        .into_columns()
        .into_iter()
        .zip(schema.root_schema().get_fields());
    let converted_fields = fields.map(|((name, field), field_type)| {
        let logical_type = field_type.get_basic_info().logical_type_ref();
        (name, apply_logical_type(field, logical_type))
    });
    Row::new(converted_fields.collect())
}

/// Converts `row` to a JSON object, with `convert_scalar` applied to each leaf value.
pub fn convert_row_to_json(row: Row, convert_scalar: fn(Field) -> Value) -> Value {
    row.into_columns()
        .into_iter()
        .map(|(name, field)| (name, convert_field_to_json(field, convert_scalar)))
        .collect()
}

fn convert_field_to_json(field: Field, convert_scalar: fn(Field) -> Value) -> Value {
    match field {
        Field::Group(row) => convert_row_to_json(row, convert_scalar),
        Field::ListInternal(list) => {
            let items = list.elements().iter().cloned();
            items
                .map(|item| convert_field_to_json(item, convert_scalar))
                .collect()
        }
        Field::MapInternal(map) => {
            let format_key = |key| {
                let key = convert_field_to_json(key, to_text_value);
                key.as_str().unwrap_or_default().to_owned()
            };
            map.entries()
                .iter()
                .cloned()
                .map(|(key, field)| {
                    (
                        format_key(key),
                        convert_field_to_json(field, convert_scalar),
                    )
                })
                .collect()
        }
        scalar => convert_scalar(scalar),
    }
}

/// Converts a scalar to a JSON string. Nulls, non-finite numbers and invalid UTF-8 become null.
pub fn to_text_value(field: Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Str(text) => text.into(),
        // Older writers store strings without a logical type.
        Field::Bytes(bytes) => str::from_utf8(bytes.data()).ok().into(),
        Field::Float(number) => number.is_finite().then(|| number.to_string()).into(),
        Field::Double(number) => number.is_finite().then(|| number.to_string()).into(),
        other_field => other_field.to_string().into(),
    }
}

/// Converts a scalar to the closest JSON type. Dates and decimals become strings, and bytes that
/// are not UTF-8 become Base64 strings.
pub fn to_typed_json(field: Field) -> Value {
    match field {
        Field::Bool(flag) => flag.into(),
        Field::Byte(number) => number.into(),
        Field::Short(number) => number.into(),
        Field::Int(number) => number.into(),
        Field::Long(number) => number.into(),
        Field::UByte(number) => number.into(),
        Field::UShort(number) => number.into(),
        Field::UInt(number) => number.into(),
        Field::ULong(number) => number.into(),
        Field::Float16(number) => widen_to_f64(number.into()).into(),
        Field::Float(number) => widen_to_f64(number).into(),
        Field::Double(number) => number.into(),
        Field::Bytes(bytes) if str::from_utf8(bytes.data()).is_err() => {
            BASE64_STANDARD.encode(bytes.data()).into()
        }
        other_field => to_text_value(other_field),
    }
}
