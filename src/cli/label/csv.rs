//! Writes CSV and TSV, with cells escaped for a spreadsheet or a terminal as needed.

use std::borrow::Cow;

use termwise_core::bulk::{BatchPrediction, Predicted};
use termwise_corpus::UnlabelledFile;
use termwise_corpus::formula_escape::escape_formula;

use super::output_target::{OutputFormat, OutputStream, OutputTarget};
use super::writer::{PredictedRow, PredictionColumns, RetainedColumns, RowWriter, write_in_order};
use crate::cli::output;

pub struct CsvWriter<'o> {
    output: OutputStream<'o>,
    retained_columns: RetainedColumns,
    dialect: CsvDialect,
}

struct CsvDialect {
    delimiter: u8,
    escape_cell: fn(Cow<str>) -> Cow<str>,
}

impl<'o> CsvWriter<'o> {
    pub fn new(
        output: OutputStream<'o>,
        output_target: &OutputTarget,
        format: OutputFormat,
        input: &UnlabelledFile,
        prediction_columns: PredictionColumns,
    ) -> anyhow::Result<Self> {
        let dialect = CsvDialect {
            delimiter: match format {
                OutputFormat::Tsv => b'\t',
                _ => input.delimiter().unwrap_or(',') as u8,
            },
            escape_cell: match (output_target.is_terminal(), output_target.escape_formulas) {
                (true, _) => |cell| output::sanitize_text(&cell).into(),
                (_, true) => escape_formula,
                (_, false) => |cell| cell,
            },
        };
        if input.is_from_excel() {
            output.write_all("\u{feff}".as_bytes())?;
        }
        let retained_columns = RetainedColumns::new(input, prediction_columns);
        let column_names = retained_columns
            .names
            .iter()
            .map(String::as_str)
            .chain(prediction_columns.names().iter().copied());
        output.write_all(&dialect.encode_rows([column_names.map(Cow::from)])?)?;
        Ok(Self {
            output,
            retained_columns,
            dialect,
        })
    }
}

impl RowWriter for CsvWriter<'_> {
    fn write_rows(&mut self, rows: &[PredictedRow]) -> anyhow::Result<()> {
        let Self {
            output,
            retained_columns,
            dialect,
        } = self;
        write_in_order(output, rows, |rows| {
            dialect.encode_rows(rows.iter().map(|PredictedRow { row, prediction }| {
                retained_columns
                    .select_cells(row)
                    .chain(prediction.iter().flat_map(format_prediction_cells))
            }))
        })
    }
}

fn format_prediction_cells<'m>(
    prediction: &BatchPrediction<'m>,
) -> impl Iterator<Item = Cow<'m, str>> {
    let (predicted_cell, probability) = match &prediction.predicted {
        Predicted::Label(label, probability) => {
            (Cow::from(*label), Some(format!("{probability:.4}").into()))
        }
        Predicted::Labels(labels) => (labels.join("|").into(), None),
        Predicted::Value(value) => (value.to_string().into(), None),
    };
    let uncertain_cell = if prediction.uncertain {
        "true"
    } else {
        "false"
    };
    [
        Some(predicted_cell),
        probability,
        Some(uncertain_cell.into()),
    ]
    .into_iter()
    .flatten()
}

impl CsvDialect {
    fn encode_rows<'c>(
        &self,
        rows: impl IntoIterator<Item = impl Iterator<Item = Cow<'c, str>>>,
    ) -> anyhow::Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(self.delimiter)
            .from_writer(Vec::new());
        for row in rows {
            for cell in row {
                writer.write_field((self.escape_cell)(cell).as_bytes())?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(writer.into_inner()?)
    }
}
