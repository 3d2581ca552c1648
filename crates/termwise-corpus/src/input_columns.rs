//! The input columns of a model: text columns, which are concatenated, and categorical fields.

use std::borrow::Cow;

use termwise_core::message::Message;
use termwise_core::model::Columns;
use termwise_core::text::PackedRecord;

use super::error::{quote_name, quote_names};
use super::options::get_non_empty;
use super::schema_inference::{self, ColumnProfiles};
use super::table::{Row, to_plain_text};
use super::warnings::Warnings;
use super::{CorpusError, ReadOptions};

#[derive(Clone)]
pub struct InputColumns {
    pub text: Vec<usize>,
    pub fields: Vec<usize>,
    /// The names of the `text` columns, followed by those of the `fields` columns.
    names: Vec<String>,
    /// Whether each row is packed as a record. Unnamed text columns are only concatenated.
    pub uses_records: bool,
}

impl InputColumns {
    /// Resolves the input columns from `options`, then from the model's `expected_columns` if the
    /// file has them, and otherwise by inference. Inference excludes `label_columns`.
    pub fn resolve_columns(
        profiles: &ColumnProfiles,
        options: &ReadOptions,
        expected_columns: Option<&Columns>,
        label_columns: &[usize],
        warnings: &mut Warnings,
    ) -> Result<Self, CorpusError> {
        let field_columns = match (get_non_empty(&options.field_columns), expected_columns) {
            (Some(requested_names), _) => {
                profiles.find_by_name("field_columns", requested_names)?
            }
            (None, Some(columns)) => {
                // An explicit `text_column` implies that the schema may differ from the model's.
                let is_required = get_non_empty(&options.text_column).is_none();
                find_named_columns(profiles, &columns.fields, "field_columns", is_required)?
                    .unwrap_or_default()
            }
            (None, None) => Vec::new(),
        };
        let saved_columns =
            expected_columns.filter(|_| get_non_empty(&options.text_column).is_none());
        let mut text_columns = match saved_columns
            .map(|columns| find_named_columns(profiles, &columns.text, "text_column", false))
            .transpose()?
            .flatten()
        {
            Some(columns) => columns,
            None => schema_inference::find_text_columns(
                profiles,
                options,
                &[label_columns, &field_columns].concat(),
                warnings,
            )?,
        };
        if text_columns
            .iter()
            .any(|column| !field_columns.contains(column))
        {
            text_columns.retain(|column| !field_columns.contains(column));
        }
        let names: Vec<_> = text_columns
            .iter()
            .chain(&field_columns)
            .map(|&column| profiles.columns[column].name.clone())
            .collect();
        let has_column_names = get_non_empty(&options.text_column).is_some()
            || names.iter().all(|name| name.parse::<usize>().is_err());
        Ok(Self {
            uses_records: !field_columns.is_empty() || text_columns.len() > 1 && has_column_names,
            text: text_columns,
            fields: field_columns,
            names,
        })
    }

    pub fn all_indices(&self) -> Vec<usize> {
        [&self.text[..], &self.fields].concat()
    }

    pub fn text_names(&self) -> &[String] {
        &self.names[..self.text.len()]
    }

    pub fn field_names(&self) -> &[String] {
        &self.names[self.text.len()..]
    }

    /// Returns the model input for `row`: a packed record if `uses_records` is set, and otherwise
    /// the concatenated text cells.
    pub fn read_text<'t>(&self, row: Row<'t>) -> Cow<'t, str> {
        if !self.uses_records {
            return join_text(row, &self.text);
        }
        let get_named_cell = |(name, &column)| Some((name, to_plain_text(row.get(column)?, " ")));
        let get_named_cells = |names, columns| {
            <[String]>::iter(names)
                .zip(<[usize]>::iter(columns))
                .filter_map(get_named_cell)
        };
        PackedRecord::pack(
            get_named_cells(self.text_names(), &self.text),
            get_named_cells(self.field_names(), &self.fields),
        )
        .into()
    }
}

/// Joins the non-blank cells of `columns` with newlines.
pub fn join_text<'t>(row: Row<'t>, columns: &[usize]) -> Cow<'t, str> {
    let cells = columns
        .iter()
        .filter_map(|&column| row.get(column))
        .map(|cell| to_plain_text(cell, " "));
    cells
        .reduce(|joined_text, cell| (joined_text.into_owned() + "\n" + &cell).into())
        .unwrap_or_default()
}

/// Returns the indices of the columns in `names`.
///
/// Returns `None` if `names` is empty, or if every column is missing and `is_required` is false.
/// Any other missing column is an error.
fn find_named_columns(
    profiles: &ColumnProfiles,
    names: &[String],
    option: &'static str,
    is_required: bool,
) -> Result<Option<Vec<usize>>, CorpusError> {
    let matches: Vec<_> = names
        .iter()
        .map(|name| profiles.find_by_name(option, name).ok())
        .collect();
    match matches.iter().position(Option::is_none) {
        _ if names.is_empty() || !is_required && matches.iter().all(Option::is_none) => Ok(None),
        None => Ok(Some(matches.into_iter().flatten().flatten().collect())),
        Some(missing_index) => {
            let message = format!(
                "the model was trained on the columns {}, but the file has no column {}; to read \
                 other columns, set ",
                quote_names(names),
                quote_name(&names[missing_index])
            );
            Err(CorpusError::ambiguous(
                Message::from(message).option("text_column"),
                profiles.describe_columns(),
            ))
        }
    }
}
