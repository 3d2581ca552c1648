//! Writes JSON Lines. Input records are copied verbatim, which preserves numbers and key order.

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use termwise_corpus::UnlabelledFile;

use super::output_target::OutputStream;
use super::writer::{
    PredictedRow, PredictionColumns, RetainedColumns, RowWriter, to_prediction_values,
    write_in_order,
};

pub struct JsonLinesWriter<'o> {
    output: OutputStream<'o>,
    retained_columns: RetainedColumns,
    prediction_columns: PredictionColumns,
}

impl<'o> JsonLinesWriter<'o> {
    pub fn new(
        output: OutputStream<'o>,
        input: &UnlabelledFile,
        prediction_columns: PredictionColumns,
    ) -> Self {
        Self {
            output,
            retained_columns: RetainedColumns::new(input, prediction_columns).with_distinct_names(),
            prediction_columns,
        }
    }
}

impl RowWriter for JsonLinesWriter<'_> {
    fn write_rows(&mut self, rows: &[PredictedRow]) -> anyhow::Result<()> {
        let (retained_columns, prediction_columns) =
            (&self.retained_columns, self.prediction_columns);
        write_in_order(self.output, rows, |rows| {
            let mut bytes = Vec::new();
            for PredictedRow { row, prediction } in rows {
                bytes.push(b'{');
                match row.record {
                    Some(record)
                        if prediction_columns
                            .names()
                            .iter()
                            .any(|name| record.contains(name)) =>
                    {
                        serde_json::Deserializer::from_str(record).deserialize_map(
                            RetainedMembersVisitor {
                                output: &mut bytes,
                                prediction_columns,
                            },
                        )?;
                    }
                    Some(record) => bytes.extend(record[1..record.len() - 1].trim().as_bytes()),
                    None => {
                        for (name, value) in retained_columns
                            .names
                            .iter()
                            .zip(retained_columns.select_values(row))
                        {
                            push_member(&mut bytes, name, &value)?;
                        }
                    }
                }
                for (name, value) in prediction_columns
                    .names()
                    .iter()
                    .zip(to_prediction_values(prediction))
                {
                    push_member(&mut bytes, name, &value)?;
                }
                bytes.extend(b"}\n");
            }
            Ok(bytes)
        })
    }
}

fn push_member(
    object: &mut Vec<u8>,
    name: &str,
    value: &impl serde::Serialize,
) -> serde_json::Result<()> {
    if object.last() != Some(&b'{') {
        object.push(b',');
    }
    serde_json::to_writer(&mut *object, name)?;
    object.push(b':');
    serde_json::to_writer(object, value)
}

/// Copies a record's members, except predictions from an earlier run.
struct RetainedMembersVisitor<'b> {
    output: &'b mut Vec<u8>,
    prediction_columns: PredictionColumns,
}

impl<'de> Visitor<'de> for RetainedMembersVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some((name, value)) = members.next_entry::<String, &RawValue>()? {
            if !self.prediction_columns.replaces_column(&name) {
                push_member(self.output, &name, &value).map_err(serde::de::Error::custom)?;
            }
        }
        Ok(())
    }
}
