//! Reading an export back with its ids and origins. The ids of any other file may be mere row numbers.

use std::borrow::Cow;

use super::{ExampleInput, ExampleInputList, LenientString, Origin};
use crate::api_error::{ApiError, ErrorCode};
use crate::json::JsonRecord;
use termwise_core::model::{Task, labels};
use termwise_corpus::UnlabelledFile;
use termwise_corpus::formula_escape::unescape_formula;

/// The columns that an export has beside those of its texts.
const OWN_COLUMNS: [&str; 4] = ["id", "label", "origin", "time"];

impl ExampleInputList {
    /// The lines of an export in JSON Lines, if these are.
    pub fn from_exported_lines(lines: &[u8]) -> Option<Self> {
        let exported =
            |line: Result<ExampleInput, _>| line.ok().filter(|example| example.origin.is_some());
        let lines = serde_json::Deserializer::from_slice(lines).into_iter();
        Some(Self {
            examples: lines.map(exported).collect::<Option<_>>()?,
        })
    }

    /// The rows of an export in CSV, however a spreadsheet has saved it since. It does not say what `task` its labels are for.
    pub fn from_exported_table(
        table: &UnlabelledFile,
        task: impl FnOnce() -> Task,
    ) -> Option<Result<Self, ApiError>> {
        let names = table.column_names();
        let [Some(id), Some(label), Some(origin), Some(time)] = OWN_COLUMNS.map(|own| {
            names
                .iter()
                .position(|name| labels::normalize_label(name) == own)
        }) else {
            return None;
        };
        let origin_of = |cells: &[Cow<str>]| {
            serde_json::from_value::<Origin>(labels::normalize_label(&cells[origin]).into()).ok()
        };
        table
            .rows()
            .take(100)
            .find_map(|row| origin_of(&row.cells()))?;
        let task = task();
        let example = |cells: Vec<Cow<str>>| {
            let cell = |column: usize| unescape_formula(&cells[column]);
            let inputs = (0..names.len()).filter(|column| {
                ![id, label, origin, time].contains(column) && !cell(*column).is_empty()
            });
            let inputs: Vec<_> = inputs
                .map(|column| {
                    (
                        unescape_formula(&names[column]).to_owned(),
                        cell(column).to_owned(),
                    )
                })
                .collect();
            let mut example = ExampleInput {
                id: Some(cell(id).trim())
                    .filter(|id| !id.is_empty())
                    .map(|id| LenientString(id.to_owned())),
                origin: origin_of(&cells),
                ..ExampleInput::default()
            };
            match &inputs[..] {
                [(name, text)] if labels::normalize_label(name) == "text" => {
                    example.text = Some(text.clone())
                }
                _ => example.record = Some(JsonRecord(inputs)),
            }
            let target = cell(label).trim();
            let build_label_error = |expected_format: &str| {
                ErrorCode::MalformedCorpus
                    .with_message(format!("the label {target:.60?} is not {expected_format}"))
            };
            match task {
                _ if target.is_empty() => {}
                Task::Classification => example.label = Some(LenientString(target.to_owned())),
                Task::Multilabel => {
                    example.labels = Some(
                        serde_json::from_str(target)
                            .map_err(|_| build_label_error(r#"a list such as ["a", "b"]"#))?,
                    )
                }
                Task::Regression => {
                    example.value = Some(
                        target
                            .parse()
                            .map_err(|_| build_label_error("a number with a decimal point"))?,
                    )
                }
            }
            Ok(example)
        };
        let examples = table
            .rows()
            .map(|row| example(row.cells()))
            .collect::<Result<_, _>>();
        Some(examples.map(|examples| Self { examples }))
    }
}
