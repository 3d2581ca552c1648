//! Converts a table to a corpus and its summary. Every row is either used or skipped with a reason.

use termwise_core::message::Message;
use termwise_core::model::{Columns, Task};
use termwise_core::text::{PackedRecord, StringArena};

use super::error::{make_excerpt, quote_cell, quote_name};
use super::input_columns::{InputColumns, join_text};
use super::line_to_row_map::LineToRowMap;
use super::options::get_non_empty;
use super::row_reader::RowReader;
use super::row_scan::{CollectedRows, LabelScan};
use super::schema_inference::{self, ColumnProfiles};
use super::skipped_rows::SkippedRows;
use super::table::Table;
use super::targets;
use super::{
    Corpus, CorpusError, ReadOptions, ResourceTracker, SampleRow, Summary, Targets,
    annotation_exports,
};

const SAMPLE_ROW_COUNT: usize = 8;
const MAX_SAMPLE_TEXT_CHARS: usize = 300;

/// The parsed contents of a labelled file.
pub struct LabelledFile {
    /// The labelled rows.
    pub corpus: Corpus,
    /// The description of how the file was parsed.
    pub summary: Summary,
    /// Maps the corpus's line numbers to spreadsheet row numbers.
    pub line_to_row_map: LineToRowMap,
    /// The texts whose label is blank.
    pub unlabelled_texts: StringArena,
    /// The names of the columns that were read, which are saved in the model.
    pub columns: Columns,
    /// The file's predefined test split, if it has one.
    pub test: Option<Box<LabelledFile>>,
}

impl LabelledFile {
    /// Returns the test split, or the whole file if it has no test split.
    pub fn into_evaluation_split(self) -> Self {
        match self.test {
            Some(test_split) => *test_split,
            None => self,
        }
    }

    /// Parses `table` as the test split, with this file's task and columns. An unusable test split
    /// adds a warning and does not fail the read.
    fn add_test_split(
        &mut self,
        table: Table,
        options: &ReadOptions,
        tracker: &ResourceTracker,
    ) -> Result<(), CorpusError> {
        let test_options = ReadOptions {
            task: Some(self.summary.task.into()),
            ..options.clone()
        };
        match build_labelled_file(table, &test_options, Some(&self.columns), tracker) {
            Ok(test_split) => self.test = Some(Box::new(test_split)),
            Err(error) => {
                let warning = error.into_test_split_warning()?;
                self.summary.warnings.push(warning.to_string());
                self.summary.warning_parts.push(warning);
            }
        }
        Ok(())
    }
}

/// Infers the schema of `table`, parses its labels and collects its rows.
pub fn build_labelled_file(
    mut table: Table,
    options: &ReadOptions,
    expected_columns: Option<&Columns>,
    tracker: &ResourceTracker,
) -> Result<LabelledFile, CorpusError> {
    schema_inference::detect_header(&mut table, options);
    let line_to_row_map = LineToRowMap::from_table(&table);
    annotation_exports::normalize_export(&mut table, tracker)?;
    let test_table = table.test.take();
    let mut warnings = std::mem::take(&mut table.warnings);
    let mut skipped_rows = SkippedRows::from_table(&table)?;
    reject_single_column_table(&table)?;

    let profiles = ColumnProfiles::from_table(&table);
    let specified_columns = find_specified_label_columns(&profiles, options, expected_columns)?;
    let inputs = InputColumns::resolve_columns(
        &profiles,
        options,
        expected_columns,
        &specified_columns,
        &mut warnings,
    )?;
    let label_columns = schema_inference::find_label_columns(
        &profiles,
        &specified_columns,
        &inputs.all_indices(),
        &mut warnings,
    )?;

    let reader = RowReader::new(&table, &inputs, &label_columns);
    let label_scan = LabelScan::from_table(&table, reader, &mut skipped_rows);
    tracker.check_memory_and_cancellation()?;
    let label_mapping = targets::parse_labels(
        &label_scan.cells,
        &label_columns.name,
        options,
        tracker.limits,
        &mut warnings,
    )?;

    let CollectedRows {
        texts,
        lines,
        cell_indices,
        unlabelled_texts,
    } = label_scan.collect_rows(&label_mapping.parsed_labels, &mut skipped_rows)?;
    tracker.check_memory_and_cancellation()?;
    let inferred_label_column = (specified_columns.is_empty() && !label_columns.has_label_name)
        .then_some(label_columns.name.as_str());
    skipped_rows.check_and_warn(lines.len(), inferred_label_column, &mut warnings)?;

    let corpus = Corpus {
        texts,
        targets: label_mapping.build_targets(&cell_indices),
        lines,
    };
    reject_id_column(&corpus, &label_columns.name, options, &profiles)?;
    let summary = Summary {
        format: table.format,
        encoding: table.encoding.map(str::to_owned),
        task: corpus.targets.task(),
        text_columns: inputs.text_names().to_vec(),
        field_columns: inputs.field_names().to_vec(),
        label_column: label_columns.name.clone(),
        rows_used: corpus.len(),
        rows_skipped: skipped_rows.count_rows(),
        rows_unlabelled: unlabelled_texts.len(),
        skipped: skipped_rows.into_reported_rows(&line_to_row_map),
        labels: corpus
            .targets
            .labels()
            .iter()
            .cloned()
            .zip(count_labels(&corpus))
            .collect(),
        columns: profiles.describe_columns(),
        sample: (0..corpus.len().min(SAMPLE_ROW_COUNT))
            .map(|row| build_sample_row(&corpus, row))
            .collect(),
        warnings: warnings.to_strings(),
        warning_parts: warnings.0,
    };
    let mut file = LabelledFile {
        columns: summary.select_columns_to_save(options),
        corpus,
        summary,
        line_to_row_map,
        unlabelled_texts,
        test: None,
    };
    if let Some(test_table) = test_table {
        file.add_test_split(*test_table, options, tracker)?;
    }
    Ok(file)
}

fn reject_single_column_table(table: &Table) -> Result<(), CorpusError> {
    match table.rows().next() {
        Some(row) if table.field_count == 1 => Err(CorpusError::malformed(
            Message::from("each row is a single cell, such as ")
                .append(quote_cell(&join_text(row, &[0])))
                .append(
                    "; separate the text from the label with a comma, semicolon, tab or pipe, \
                     outside any quotes",
                ),
        )),
        _ => Ok(()),
    }
}

/// Returns the columns that `label_column` names, or else the label columns in `expected_columns`
/// if the file has them. An empty result means that the label columns must be inferred.
fn find_specified_label_columns(
    profiles: &ColumnProfiles,
    options: &ReadOptions,
    expected_columns: Option<&Columns>,
) -> Result<Vec<usize>, CorpusError> {
    if let Some(requested_name) = get_non_empty(&options.label_column) {
        return profiles.find_by_name("label_column", requested_name);
    }
    let saved_name = expected_columns.and_then(|columns| columns.label.as_ref());
    Ok(saved_name
        .and_then(|name| profiles.find_by_name("label_column", name).ok())
        .unwrap_or_default())
}

/// Rejects a label column in which at least 90% of the values are distinct, unless the task is
/// explicit. Such a column contains row ids, which a model cannot learn.
fn reject_id_column(
    corpus: &Corpus,
    column_name: &str,
    options: &ReadOptions,
    profiles: &ColumnProfiles,
) -> Result<(), CorpusError> {
    const MIN_ROWS: usize = 30;
    let (label_count, row_count) = (corpus.targets.labels().len(), corpus.len());
    let is_inferred_classification =
        options.explicit_task().is_none() && corpus.targets.task() == Task::Classification;
    if !is_inferred_classification || row_count < MIN_ROWS || label_count * 10 < row_count * 9 {
        return Ok(());
    }
    let message = Message::from(format!(
        "column {} has {label_count} distinct values in {row_count} rows, so it appears to be an \
         id column; set ",
        quote_name(column_name)
    ))
    .option("label_column")
    .append(" to another column or, if each value is a class, set ")
    .option("task")
    .append(" to classification");
    Err(CorpusError::ambiguous(message, profiles.describe_columns()))
}

fn count_labels(corpus: &Corpus) -> Vec<usize> {
    let mut counts = vec![0; corpus.targets.labels().len()];
    for &label in (0..corpus.len()).flat_map(|row| corpus.targets.row_labels(row)) {
        counts[label as usize] += 1;
    }
    counts
}

fn build_sample_row(corpus: &Corpus, row: usize) -> SampleRow {
    let label = match &corpus.targets {
        Targets::Values(values) => values[row].to_string(),
        targets => {
            let labels = targets
                .row_labels(row)
                .iter()
                .map(|&id| targets.labels()[id as usize].as_str());
            labels.collect::<Vec<_>>().join(", ")
        }
    };
    let record = PackedRecord::parse(corpus.texts.get(row));
    SampleRow {
        line: corpus.lines[row],
        text: make_excerpt(record.text, MAX_SAMPLE_TEXT_CHARS).into(),
        record: record
            .cells()
            .map(|(name, value)| {
                (
                    name.to_owned(),
                    make_excerpt(value, MAX_SAMPLE_TEXT_CHARS).into(),
                )
            })
            .collect(),
        label,
    }
}
