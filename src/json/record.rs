//! Deserializes a JSON object as a flat record.

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use utoipa::openapi::schema::{AdditionalProperties, ObjectBuilder, Schema};

use super::JsonText;

/// An object that is nested more deeply becomes an empty value.
const MAX_NESTING_DEPTH: usize = 8;
const MAX_RECORD_FIELDS: usize = 2000;

/// Column names and values, flattened as in a corpus file: nested names are joined with dots, array
/// elements are joined with spaces, and null becomes an empty string.
#[derive(Clone, Debug, Default)]
pub struct JsonRecord(pub Vec<(String, String)>);

struct RecordVisitor<'c> {
    cells: &'c mut Vec<(String, String)>,
    prefix: String,
    depth: usize,
}

fn format_scalar(value: &RawValue) -> serde_json::Result<String> {
    Ok(match value.get() {
        "null" => String::new(),
        string if string.starts_with('"') => {
            serde_json::from_str::<JsonText>(string)?.0.into_owned()
        }
        nested_json if nested_json.starts_with(['[', '{']) => String::new(),
        literal => literal.to_owned(),
    })
}

impl RecordVisitor<'_> {
    fn add_member(&mut self, name: String, value: &RawValue) -> serde_json::Result<()> {
        let cell = match value.get().as_bytes()[0] {
            b'{' if self.depth < MAX_NESTING_DEPTH => {
                let nested_visitor = RecordVisitor {
                    cells: self.cells,
                    prefix: name + ".",
                    depth: self.depth + 1,
                };
                return serde_json::Deserializer::from_str(value.get())
                    .deserialize_map(nested_visitor);
            }
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(value.get())?;
                items
                    .into_iter()
                    .map(format_scalar)
                    .collect::<Result<Vec<_>, _>>()?
                    .join(" ")
            }
            _ => format_scalar(value)?,
        };
        self.cells.push((name, cell));
        Ok(())
    }
}

impl<'de> Visitor<'de> for RecordVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object of column names and values")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((name, value)) = members.next_entry::<String, Box<RawValue>>()? {
            if self.cells.len() == MAX_RECORD_FIELDS
                || self.prefix.len() + name.len() > MAX_RECORD_FIELDS
            {
                return Err(A::Error::custom(format!(
                    "a record may have at most {MAX_RECORD_FIELDS} columns, and a column name at \
                     most {MAX_RECORD_FIELDS} bytes"
                )));
            }
            self.add_member(self.prefix.clone() + &name, &value)
                .map_err(A::Error::custom)?;
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for JsonRecord {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut cells = Vec::new();
        deserializer.deserialize_map(RecordVisitor {
            cells: &mut cells,
            prefix: String::new(),
            depth: 0,
        })?;
        Ok(Self(cells))
    }
}

impl Serialize for JsonRecord {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl utoipa::PartialSchema for JsonRecord {
    fn schema() -> utoipa::openapi::RefOr<Schema> {
        let object =
            ObjectBuilder::new().additional_properties(Some(AdditionalProperties::FreeForm(true)));
        object
            .description(Some(
                "Values keyed by the column names of the training file.",
            ))
            .into()
    }
}

impl utoipa::ToSchema for JsonRecord {
    fn name() -> std::borrow::Cow<'static, str> {
        "RecordCells".into()
    }
}
