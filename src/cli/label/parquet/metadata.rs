//! Updates the schemas that Arrow and Spark store in a Parquet file's key-value metadata. They
//! record what the Parquet schema cannot, such as time zones and categorical types, and a reader
//! that relies on them ignores any column that they omit.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::file::metadata::KeyValue;
use polars_arrow_format::ipc::planus::{Builder, ReadAsRoot};
use polars_arrow_format::ipc::{self as arrow, MessageHeader};
use serde_json::{Value, json};

use super::schema_inference::{ColumnType, SchemaField};

/// Precedes the length of an Arrow IPC message.
const CONTINUATION_MARKER: [u8; 4] = [0xff; 4];

/// Returns `key_values` with `added_fields` in each schema. A schema that cannot be parsed is
/// dropped.
pub fn extend_schema_metadata(
    key_values: &[KeyValue],
    added_fields: &[SchemaField],
) -> Vec<KeyValue> {
    let extend_entry = |key_value: &KeyValue| {
        let value = match key_value.key.as_str() {
            "ARROW:schema" => extend_arrow_schema(key_value.value.as_ref()?, added_fields)?,
            "org.apache.spark.sql.parquet.row.metadata" => {
                extend_spark_schema(key_value.value.as_ref()?, added_fields)?
            }
            // The Avro schema, its legacy key, and the key that makes parquet-java use it.
            "parquet.avro.schema" | "avro.schema" | "writer.model.name" => return None,
            _ => return Some(key_value.clone()),
        };
        Some(KeyValue::new(key_value.key.clone(), value))
    };
    key_values.iter().filter_map(extend_entry).collect()
}

fn contains_field(added_fields: &[SchemaField], name: Option<&str>) -> bool {
    added_fields
        .iter()
        .any(|field| Some(field.name.as_str()) == name)
}

fn extend_arrow_schema(encoded_schema: &str, added_fields: &[SchemaField]) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded_schema).ok()?;
    let body = bytes.trim_prefix(&CONTINUATION_MARKER).get(4..)?;
    let mut message = arrow::Message::try_from(arrow::MessageRef::read_as_root(body).ok()?).ok()?;
    let Some(MessageHeader::Schema(schema)) = &mut message.header else {
        return None;
    };
    let fields = schema.fields.as_mut()?;
    fields.retain(|field| !contains_field(added_fields, field.name.as_deref()));
    fields.extend(
        added_fields
            .iter()
            .map(|field| build_arrow_field(&field.name, &field.column_type)),
    );
    let mut body = Builder::new().finish(&message, None).to_vec();
    body.resize(body.len().next_multiple_of(8), 0);
    let length = u32::try_from(body.len()).ok()?.to_le_bytes();
    Some(BASE64_STANDARD.encode([&CONTINUATION_MARKER[..], &length, &body].concat()))
}

fn build_arrow_field(name: &str, column_type: &ColumnType) -> arrow::Field {
    let (data_type, children) = match column_type {
        ColumnType::Boolean => (arrow::Type::Bool(Box::default()), Vec::new()),
        ColumnType::Number => {
            let double = arrow::FloatingPoint {
                precision: arrow::Precision::Double,
            };
            (arrow::Type::FloatingPoint(double.into()), Vec::new())
        }
        ColumnType::List(item_type) => (
            arrow::Type::List(Box::default()),
            vec![build_arrow_field("element", item_type)],
        ),
        _ => (arrow::Type::Utf8(Box::default()), Vec::new()),
    };
    arrow::Field {
        name: Some(name.to_owned()),
        nullable: true,
        type_: Some(data_type),
        children: Some(children),
        ..Default::default()
    }
}

fn extend_spark_schema(schema: &str, added_fields: &[SchemaField]) -> Option<String> {
    let mut schema: Value = serde_json::from_str(schema).ok()?;
    let fields = schema.get_mut("fields")?.as_array_mut()?;
    fields.retain(|field| !contains_field(added_fields, field["name"].as_str()));
    fields.extend(added_fields.iter().map(|field| {
        let spark_type = to_spark_type(&field.column_type);
        json!({"name": field.name, "type": spark_type, "nullable": true, "metadata": {}})
    }));
    Some(schema.to_string())
}

fn to_spark_type(column_type: &ColumnType) -> Value {
    match column_type {
        ColumnType::Boolean => "boolean".into(),
        ColumnType::Number => "double".into(),
        ColumnType::List(item_type) => {
            json!({"type": "array", "elementType": to_spark_type(item_type), "containsNull": true})
        }
        _ => "string".into(),
    }
}
