//! Builds a job's training data from its uploaded rows and the model's stored examples.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use termwise_core::message::Message;
use termwise_core::model::{Columns, Task};
use termwise_core::text::{PackedRecord, StringArena};
use termwise_corpus::{Corpus, ReadOptions};

use super::targets::{
    LabelledRow, check_feedback_only_labels, drop_misspelled_feedback, encode_targets,
};
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::{
    Example, ExampleReader, ExampleSet, Origin, Target, merge_previous_upload_metadata,
};
use crate::store::records::UploadMode;

/// Returns the new version's uploaded rows: `new_rows`, preceded in add mode by the previous
/// upload's rows that have been neither replaced nor deleted.
pub fn merge_uploaded_rows(
    mut new_rows: Vec<Example>,
    mode: UploadMode,
    reader: &ExampleReader,
    previous_examples: &ExampleSet,
) -> Vec<Arc<Example>> {
    merge_previous_upload_metadata(&mut new_rows, reader.uploaded_rows());
    let mut rows = Vec::new();
    if mode == UploadMode::Add {
        let labelled_rows = new_rows.iter().filter(|row| row.target.is_some());
        let replaced_fingerprints: HashSet<_> = labelled_rows.map(|row| row.fingerprint).collect();
        let is_retained = |row: &&Arc<Example>| {
            !replaced_fingerprints.contains(&row.fingerprint) && !previous_examples.was_deleted(row)
        };
        rows.extend(reader.uploaded_rows().filter(is_retained).cloned());
        let existing_fingerprints: HashSet<_> = rows.iter().map(|row| row.fingerprint).collect();
        new_rows.retain(|row| !existing_fingerprints.contains(&row.fingerprint));
    }
    rows.extend(new_rows.into_iter().map(Arc::new));
    rows
}

/// Identifies an uploaded row. Rows from different files can have the same line number.
#[derive(PartialEq, Eq, Hash)]
pub struct RowKey {
    pub line: u32,
    pub id_hash: u64,
}

/// Examples in the format that training requires. `ids`, `fingerprints`, `is_biased`,
/// `is_undecided` and `origins` have one element per row of `corpus`.
pub struct TrainingData {
    pub corpus: Corpus,
    pub ids: StringArena,
    pub fingerprints: Vec<u64>,
    /// The spreadsheet row number of each row for which that number differs from the line number.
    pub sheet_rows: HashMap<RowKey, u32>,
    pub is_biased: Vec<bool>,
    /// Whether each row has not been declared i.i.d., and so must be tested for selection bias.
    pub is_undecided: Vec<bool>,
    pub origins: Vec<Origin>,
    pub unlabelled_texts: StringArena,
    pub warnings: Vec<String>,
}

impl TrainingData {
    /// `is_declared_iid` selects the examples that the user has declared an unbiased sample.
    pub fn new(
        examples: &ExampleSet,
        task: Option<Task>,
        is_declared_iid: impl Fn(&Example) -> bool,
    ) -> Result<Self, ApiError> {
        let iter_labelled = || {
            examples.entries.iter().filter_map(|resolved_example| {
                Some(LabelledRow {
                    resolved_example,
                    target: resolved_example.target()?,
                })
            })
        };
        let tasks: Vec<_> = iter_labelled().map(|row| row.target.task()).collect();
        let task = task
            .or(tasks
                .contains(&Task::Multilabel)
                .then_some(Task::Multilabel))
            .or(tasks.last().copied());
        let task = task.filter(|_| !tasks.is_empty()).ok_or_else(|| {
            ErrorCode::EmptyCorpus.with_message(
                "the model has no labelled examples; upload a corpus, or add examples first",
            )
        })?;
        let matches_task =
            |target: &Target| target.task() == task || target.convert_to_task(task).is_some();
        let mut rows: Vec<_> = iter_labelled()
            .filter(|row| matches_task(row.target))
            .collect();
        let mut warnings = Vec::new();
        if rows.len() < tasks.len() {
            let skipped_count = tasks.len() - rows.len();
            warnings.push(format!(
"Excluded {skipped_count} examples whose labels are incompatible with the {task} task."
            ));
        }
        warnings.extend(drop_misspelled_feedback(&mut rows));
        let iter_examples = || rows.iter().map(|row| &*row.resolved_example.example);
        let corpus = Corpus {
            texts: iter_examples().map(|example| &example.text).collect(),
            targets: encode_targets(&rows, task),
            lines: iter_examples().map(|example| example.line).collect(),
        };
        warnings.extend(check_feedback_only_labels(&corpus.targets, &rows));
        let is_undecided = |example: &Example| !example.random_sample && !is_declared_iid(example);
        let unlabelled_texts = examples
            .entries
            .iter()
            .filter(|resolved_example| resolved_example.target().is_none());
        Ok(Self {
            corpus,
            ids: iter_examples().map(Example::id).collect(),
            sheet_rows: iter_examples()
                .filter_map(|example| {
                    let key = RowKey {
                        line: example.line,
                        id_hash: example.id_hash(),
                    };
                    Some((key, example.row?.get()))
                })
                .collect(),
            fingerprints: iter_examples().map(|example| example.fingerprint).collect(),
            is_biased: rows
                .iter()
                .map(|row| row.resolved_example.is_biased())
                .collect(),
            is_undecided: iter_examples().map(is_undecided).collect(),
            origins: iter_examples().map(|example| example.origin).collect(),
            unlabelled_texts: unlabelled_texts
                .map(|resolved_example| &resolved_example.example.text)
                .collect(),
            warnings,
        })
    }

    /// Determines the new version's columns, and remaps every record to them. `active_columns` is
    /// set only if the new version extends the active version's rows.
    pub fn resolve_columns(
        &mut self,
        active_columns: Option<Columns>,
        file_columns: Option<Columns>,
        options: &ReadOptions,
    ) -> Result<Option<Columns>, ApiError> {
        let parse_column_list = |option: &Option<String>| {
            Some(
                option
                    .as_ref()
                    .filter(|names| !names.is_empty())?
                    .split(',')
                    .map(|name| name.trim().to_owned())
                    .collect::<Vec<_>>(),
            )
        };
        let (fields, has_file) = (
            parse_column_list(&options.field_columns),
            file_columns.is_some(),
        );
        let known_columns = if fields.is_some() {
            file_columns.or(active_columns)
        } else {
            active_columns.or(file_columns)
        };
        let infer_stored_columns = || Columns::infer_from_records(self.corpus.texts.iter());
        let Some(mut columns) = known_columns
            .or_else(infer_stored_columns)
            .or(fields.as_ref().map(|_| Columns::default()))
        else {
            return Ok(None);
        };
        if !has_file {
            let stored_columns = infer_stored_columns().unwrap_or_default();
            for (option, requested_names, column_names) in [
                (
                    "text_column",
                    parse_column_list(&options.text_column),
                    &mut columns.text,
                ),
                ("field_columns", fields, &mut columns.fields),
            ] {
                let is_stored = |name: &&String| {
                    stored_columns
                        .names()
                        .any(|stored_name| stored_name.eq_ignore_ascii_case(name))
                        || column_names.contains(name)
                };
                if let Some(missing_column) = requested_names
                    .iter()
                    .flatten()
                    .find(|name| !is_stored(name))
                {
                    let reason = format!(
                        "no stored example has the column {missing_column:?}; upload the file again"
                    );
                    return Err(ErrorCode::InvalidOption
                        .with_structured_message(Message::for_option(option, reason)));
                }
                *column_names = requested_names.unwrap_or_else(|| column_names.clone());
            }
            columns.text.retain(|name| {
                !columns
                    .fields
                    .iter()
                    .any(|field| field.eq_ignore_ascii_case(name))
            });
        }
        self.remap_records(&columns);
        Ok(Some(columns))
    }

    fn remap_records(&mut self, columns: &Columns) {
        for texts in [&mut self.corpus.texts, &mut self.unlabelled_texts] {
            if !texts
                .iter()
                .all(|text| PackedRecord::parse(text).is_plain())
            {
                *texts = texts
                    .iter()
                    .map(|text| remap_record_columns(text, columns))
                    .collect();
            }
        }
    }

    /// Counts the rows per origin. Uploaded rows that are selection-biased count as `picked`.
    pub fn count_by_origin(&self) -> BTreeMap<String, usize> {
        let mut counts = [
            Origin::Upload,
            Origin::Feedback,
            Origin::ActiveLearning,
            Origin::Collected,
        ]
        .map(|origin| (origin, 0));
        for (&origin, &is_biased) in self.origins.iter().zip(&self.is_biased) {
            let origin = if is_biased && origin == Origin::Upload {
                Origin::ActiveLearning
            } else {
                origin
            };
            counts[origin as usize].1 += 1;
        }
        let nonzero_counts = counts.into_iter().filter(|&(_, count)| count > 0);
        nonzero_counts
            .map(|(origin, count)| (origin.to_string(), count))
            .collect()
    }
}

/// Repacks a record for `columns`. A record that has no text in those columns keeps its own text.
fn remap_record_columns<'t>(text: &'t str, columns: &Columns) -> Cow<'t, str> {
    let cells: Vec<_> = PackedRecord::parse(text).cells().collect();
    let packed_record = columns.pack_unchecked(&cells);
    match PackedRecord::parse(&packed_record).text {
        "" => PackedRecord::parse(text).text.into(),
        _ => packed_record.into(),
    }
}
