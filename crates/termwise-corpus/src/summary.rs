//! The report of how a file was parsed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use termwise_core::message::Message;
use termwise_core::model::{Columns, Task};
use termwise_core::user_text::UserText;

use super::options::{ReadOptions, get_non_empty};

/// How a file was parsed: its format, columns, row counts and warnings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Summary {
    /// The file format, as detected from the content.
    pub format: Format,
    /// The character encoding of a text format.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// The task, as requested or as inferred from the labels.
    pub task: Task,
    /// The columns that were concatenated to form the text.
    pub text_columns: Vec<String>,
    /// The columns that were read as categorical features.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub field_columns: Vec<String>,
    /// The name of the label column. The names of several label columns are joined with commas.
    pub label_column: String,
    /// The number of rows used, including duplicates.
    pub rows_used: usize,
    /// The number of rows skipped. Blank rows, title rows and the header are not counted.
    pub rows_skipped: usize,
    /// The number of skipped rows that have a text and a blank label. These rows are kept as
    /// unlabelled texts.
    #[serde(default)]
    pub rows_unlabelled: usize,
    /// The first 1,000 skipped rows.
    pub skipped: Vec<Skipped>,
    /// The number of rows with each label; empty for regression.
    pub labels: BTreeMap<String, usize>,
    /// The first 200 non-empty columns of the file.
    pub columns: Vec<Column>,
    /// The first rows, as parsed.
    pub sample: Vec<SampleRow>,
    /// Warnings about parsing decisions that should be verified.
    pub warnings: Vec<String>,
    /// The same warnings in structured form, with option names as separate parts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warning_parts: Vec<Message>,
}

impl Summary {
    /// Returns the column names to save in a model. An unnamed column's number does not identify a
    /// column in another file, so it is saved only if `options` specified the column.
    #[doc(hidden)]
    pub fn select_columns_to_save(&self, options: &ReadOptions) -> Columns {
        let should_save = |name: &str, option_value| {
            name.parse::<usize>().is_err() || get_non_empty(option_value).is_some()
        };
        let saves_text_columns = self
            .text_columns
            .iter()
            .all(|name| should_save(name, &options.text_column));
        Columns {
            text: if saves_text_columns || !self.field_columns.is_empty() {
                self.text_columns.clone()
            } else {
                Vec::new()
            },
            fields: self.field_columns.clone(),
            label: Some(self.label_column.clone())
                .filter(|name| should_save(name, &options.label_column)),
        }
    }
}

/// A supported file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Cells separated by commas, semicolons or pipes.
    Csv,
    /// Cells separated by tabs.
    Tsv,
    /// JSON Lines: one JSON value per line.
    Jsonl,
    /// One JSON document.
    Json,
    /// fastText: one row per line, with labels prefixed by `__label__`.
    Fasttext,
    /// An Excel workbook.
    Xlsx,
    /// Apache Parquet.
    Parquet,
    /// A directory, or a zip or tar archive, with one subdirectory per class and one file per text.
    Folder,
    /// An Excel 97-2003 workbook.
    Xls,
    /// An OpenDocument spreadsheet.
    Ods,
    /// Email: an mbox file or a single message.
    Mbox,
    /// Rasa NLU training data.
    Rasa,
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A column of the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Column {
    /// The name to pass in `text_column` or `label_column`. A duplicate name has a suffix such as
    /// `(2)`, and an unnamed column is identified by its number.
    pub name: String,
    /// Up to three distinct values, truncated to 60 characters.
    #[schema(value_type = Vec<String>)]
    pub samples: Vec<UserText>,
}

/// A skipped row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// The line number, or the row number in a format without lines.
    pub line: u32,
    /// The spreadsheet row number, if line breaks inside cells make it differ from `line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    /// The reason that the row was skipped.
    pub reason: String,
    /// `reason` with its user text marked. It is empty after deserialization.
    #[serde(skip)]
    pub(crate) reason_parts: Message,
}

impl Skipped {
    pub(crate) fn new(line: u32, reason: Message) -> Self {
        Self {
            line,
            row: None,
            reason: reason.to_string(),
            reason_parts: reason,
        }
    }
}

/// A preview of one parsed row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct SampleRow {
    /// The line number, or the row number in a format without lines.
    pub line: u32,
    /// The text, truncated to 300 characters.
    #[schema(value_type = String)]
    pub text: UserText,
    /// The value of each input column, truncated to 300 characters, if the row is read as a record.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = BTreeMap<String, String>)]
    pub record: BTreeMap<String, UserText>,
    /// The label, the labels joined with commas, or the regression target.
    pub label: String,
}
