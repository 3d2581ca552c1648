//! A file of texts to be labelled. Its other columns are retained for the output.

use std::borrow::Cow;

use termwise_core::message::Message;
use termwise_core::model::Columns;
use termwise_core::text::StringArena;

use super::formats::{ContentKind, TableReader, make_unreadable_row_error};
use super::input_columns::InputColumns;
use super::row_reader::describe_extra_cells;
use super::schema_inference::{self, ColumnProfiles};
use super::table::{Row, RowBlock, Table, to_plain_text};
use super::{CorpusError, FileSource, Format, Limits, ReadOptions, ResourceTracker};

/// The rows of a file in any supported format, or the lines of a plain text file.
pub struct UnlabelledFile {
    table: Table,
    inputs: InputColumns,
    width: usize,
    is_plain_text: bool,
}

impl UnlabelledFile {
    /// Reads the non-blank texts of a file, from a model's `columns` if the file has them and from
    /// inferred columns otherwise.
    pub fn read_texts<'s>(
        source: impl Into<FileSource<'s>>,
        columns: Option<&Columns>,
        limits: &Limits,
    ) -> Result<StringArena, CorpusError> {
        let (source, options) = (source.into(), ReadOptions::default());
        let file = Self::read_with_columns(source, &options, columns, limits)
            .or_else(|_| Self::read_with_inferred_columns(source, &options, limits));
        Ok(file?.collect_texts())
    }

    /// Returns the non-blank texts.
    pub fn collect_texts(&self) -> StringArena {
        self.rows()
            .map(|row| row.text)
            .filter(|text| !text.trim().is_empty())
            .collect()
    }

    fn read_with_inferred_columns(
        source: FileSource,
        options: &ReadOptions,
        limits: &Limits,
    ) -> Result<Self, CorpusError> {
        let mut file = Self::read_with_columns(source, options, None, limits)?;
        file.inputs.uses_records = !file.inputs.fields.is_empty();
        Ok(file)
    }

    /// Reads a whole file, and prefers a model's `expected_columns` to inferred ones. With several
    /// input columns, each text is a packed record. An unreadable row is an error, because it
    /// would be missing from the output.
    pub fn read_with_columns<'s>(
        source: impl Into<FileSource<'s>>,
        options: &ReadOptions,
        expected_columns: Option<&Columns>,
        limits: &Limits,
    ) -> Result<Self, CorpusError> {
        let tracker = ResourceTracker::new(limits, &|_| true);
        let table = TableReader::new(ContentKind::Unlabelled, options, &tracker)
            .read_source(source.into())?;
        Self::from_table(table, options, expected_columns, &tracker)
    }

    /// Infers the header and the input columns of a whole file, or of a stream's first chunk.
    pub(super) fn from_table(
        mut table: Table,
        options: &ReadOptions,
        expected_columns: Option<&Columns>,
        tracker: &ResourceTracker,
    ) -> Result<Self, CorpusError> {
        if table.test.is_some() {
            return Err(CorpusError::Unsupported(
                "the file contains several splits, such as train and test; save the split to read \
                 as a separate file"
                    .into(),
            ));
        }
        let is_plain_text = is_plain_text(&table);
        if is_plain_text {
            table = into_single_column(table, tracker)?;
        }
        schema_inference::detect_header(&mut table, options);
        reject_unreadable_rows(&table)?;
        if table.len() == 0 {
            return Err(make_no_rows_error());
        }
        let mut warnings = std::mem::take(&mut table.warnings);
        let inputs = InputColumns::resolve_columns(
            &ColumnProfiles::from_table(&table),
            options,
            expected_columns,
            &[],
            &mut warnings,
        )?;
        table.warnings = warnings;
        Ok(Self {
            width: table.width(),
            table,
            inputs,
            is_plain_text,
        })
    }

    /// Includes trailing columns that are blank in these rows, because later chunks may fill them.
    pub(super) fn widen_to_field_count(&mut self) {
        self.width = self.width.max(self.table.field_count);
    }

    /// Interprets a later chunk of the same file with the schema of this chunk.
    pub(super) fn read_continuation(
        &self,
        mut table: Table,
        tracker: &ResourceTracker,
    ) -> Result<Self, CorpusError> {
        if self.is_plain_text {
            table = into_single_column(table, tracker)?;
        }
        table.field_count = self.table.field_count;
        reject_unreadable_rows(&table)?;
        Ok(Self {
            width: self.width.max(table.width()),
            table,
            inputs: self.inputs.clone(),
            is_plain_text: self.is_plain_text,
        })
    }

    /// Returns the names of the columns that the model reads.
    pub(super) fn input_column_names(&self) -> Vec<String> {
        let columns = self.inputs.all_indices().into_iter();
        columns
            .map(|column| self.table.get_column_name(column))
            .collect()
    }

    pub(super) fn create_blank_row(&self) -> UnlabelledRow<'_> {
        UnlabelledRow {
            text: "".into(),
            record: None,
            row: Row::default(),
            width: self.width,
        }
    }

    /// Returns the column names, which are generated if the file has no header.
    pub fn column_names(&self) -> Vec<String> {
        let get_column_name = |column: usize| match self.table.column_names.get(column) {
            Some(name) => name.clone(),
            None if self.inputs.text == [column] => "text".into(),
            None => format!("column {}", column + 1),
        };
        (0..self.width).map(get_column_name).collect()
    }

    /// Iterates over the data rows.
    pub fn rows(&self) -> impl Iterator<Item = UnlabelledRow<'_>> {
        self.table.rows().map(move |row| UnlabelledRow {
            text: self.inputs.read_text(row),
            record: None,
            row,
            width: self.width,
        })
    }

    /// Returns the delimiter of a delimited file.
    pub fn delimiter(&self) -> Option<char> {
        self.table.delimiter
    }

    /// Returns whether Excel probably saved the file. Excel reads UTF-8 only if it starts with a
    /// byte order mark.
    pub fn is_from_excel(&self) -> bool {
        let has_legacy_encoding = self.table.encoding.is_some_and(|name| name != "UTF-8");
        matches!(self.table.format, Format::Xlsx | Format::Xls)
            || self.table.has_byte_order_mark
            || has_legacy_encoding
    }

    /// Returns the warnings about inferred settings that the user should verify.
    pub fn warnings(&self) -> &[Message] {
        &self.table.warnings.0
    }
}

/// A row of an [`UnlabelledFile`].
#[derive(Clone)]
pub struct UnlabelledRow<'t> {
    /// The text columns, joined as in training.
    pub text: Cow<'t, str>,
    /// The row as a JSON object, if it is streamed from JSON Lines or Parquet.
    pub record: Option<&'t str>,
    pub(super) row: Row<'t>,
    width: usize,
}

impl<'t> UnlabelledRow<'t> {
    /// Returns one cell for each column, including blank cells.
    pub fn cells(&self) -> Vec<Cow<'t, str>> {
        to_dense_cells(self.row, self.width)
    }
}

pub(super) fn make_no_rows_error() -> CorpusError {
    CorpusError::Empty("the file has no rows".into())
}

pub(super) fn reject_unreadable_rows(table: &Table) -> Result<(), CorpusError> {
    if let Some(row) = table.unreadable_rows().next() {
        return Err(make_unreadable_row_error(
            row.line,
            row.reason_parts.clone(),
        ));
    }
    table
        .rows()
        .try_for_each(|row| match describe_extra_cells(table, row) {
            Some(reason) => Err(make_unreadable_row_error(row.line, reason)),
            None => Ok(()),
        })
}

fn to_dense_cells(row: Row<'_>, width: usize) -> Vec<Cow<'_, str>> {
    let mut cells = vec![Cow::Borrowed(""); width];
    row.cells()
        .for_each(|(column, cell)| cells[column] = to_plain_text(cell, "|"));
    cells
}

/// Returns whether the file has one text on each line, so that its delimiters are punctuation.
/// The evidence is that many lines have no delimiter, or that a space always follows one.
fn is_plain_text(table: &Table) -> bool {
    let sample = table.sample_rows();
    let title_row_count = sample.iter().take_while(|row| row.field_count == 1).count();
    let data_rows = &sample[title_row_count..];
    let single_field_count = data_rows.iter().filter(|row| row.field_count == 1).count();
    let padded_rows = data_rows.iter().filter(|row| {
        row.cells()
            .any(|(column, cell)| column > 0 && cell.starts_with(' '))
    });
    let is_punctuation = title_row_count > 0
        && table.delimiter != Some('\t')
        && padded_rows.count() == data_rows.len();
    table.field_count == 1
        || single_field_count * 5 > data_rows.len()
        || table.field_count > 1 && is_punctuation
}

fn into_single_column(table: Table, tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    let delimiter = table.delimiter.unwrap_or(',').to_string();
    let mut block = RowBlock::default();
    for row in table.rows() {
        block.push_cell(0, &to_dense_cells(row, row.field_count).join(&delimiter));
        block.end_row(row.line, 1, tracker)?;
    }
    Ok(Table {
        blocks: vec![block],
        field_count: 1,
        delimiter: Some(','),
        ..table
    })
}
