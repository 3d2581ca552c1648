//! Finds suspected label errors, and duplicate texts with conflicting labels.

use termwise_core::corpus::{Corpus, Targets};
use termwise_core::model::math::sigmoid;
use termwise_core::text::{PackedRecord, StringArena};
use termwise_core::user_text::UserText;

use super::row_result::{MIN_LABEL_ERROR_SCORE, RowEvaluator, RowResult};
use crate::report::{Evaluation, LabelConflict, SuspectedLabelError};

pub const MAX_LISTED_ROWS: usize = 200;
const MAX_LINES_PER_CONFLICT: usize = 20;
const MAX_EXCERPT_CHARACTERS: usize = 200;
/// A regression target is a suspected error if its absolute error is at least this multiple of the
/// median absolute error.
const OUTLIER_ERROR_RATIO: f32 = 4.5;

/// Lists in `evaluation` the rows whose label the model contradicts most confidently.
pub fn add_suspected_errors(
    evaluator: &RowEvaluator,
    corpus: &Corpus,
    ids: &StringArena,
    row_results: &[RowResult],
    evaluation: &mut Evaluation,
) {
    let error_scale = match evaluator.ground_truth {
        Targets::Values(_) => {
            let mut absolute_errors: Vec<_> = row_results
                .iter()
                .map(|row_result| row_result.label_error_score)
                .collect();
            let (_, &mut median_error, _) =
                absolute_errors.select_nth_unstable_by(row_results.len() / 2, f32::total_cmp);
            (OUTLIER_ERROR_RATIO / MIN_LABEL_ERROR_SCORE * median_error).max(f32::MIN_POSITIVE)
        }
        _ => 1.0,
    };
    let mut suspected_errors: Vec<_> = row_results
        .iter()
        .filter(|row_result| row_result.label_error_score / error_scale >= MIN_LABEL_ERROR_SCORE)
        .collect();
    suspected_errors.sort_unstable_by(|a, b| {
        b.label_error_score
            .total_cmp(&a.label_error_score)
            .then(a.row.cmp(&b.row))
    });
    let build_entry = |row_result: &RowResult| SuspectedLabelError {
        line: corpus.lines[row_result.row as usize],
        row: None,
        id: get_row_id(ids, row_result.row),
        text: build_excerpt(corpus, row_result.row),
        label: format_target(evaluator.ground_truth, row_result.row),
        suggested: match evaluator.ground_truth {
            Targets::Values(_) => row_result.value.to_string(),
            label_targets => join_label_names(label_targets, &row_result.predicted_labels),
        },
        confidence: f64::from(sigmoid(row_result.label_error_score / error_scale)),
    };
    evaluation.suspects_unlisted = suspected_errors.len().saturating_sub(MAX_LISTED_ROWS);
    evaluation.suspects = suspected_errors
        .into_iter()
        .take(MAX_LISTED_ROWS)
        .map(build_entry)
        .collect();
}

/// Returns the groups in `duplicates` whose targets differ, in file order.
pub fn find_conflicts<G: AsRef<[u32]>>(
    evaluator: &RowEvaluator,
    corpus: &Corpus,
    ids: &StringArena,
    duplicates: impl Iterator<Item = G>,
) -> Vec<LabelConflict> {
    let has_different_targets = |a: u32, b: u32| match evaluator.ground_truth {
        Targets::Values(values) => values[a as usize] != values[b as usize],
        label_targets => {
            label_targets.row_labels(a as usize) != label_targets.row_labels(b as usize)
        }
    };
    let mut groups: Vec<_> = duplicates
        .filter_map(|group| {
            let mut rows = group.as_ref().to_vec();
            rows.sort_unstable();
            // Move the first conflicting row forward if truncation would remove it.
            let first_mismatch = rows
                .iter()
                .position(|&row| has_different_targets(rows[0], row))?;
            rows.swap(
                first_mismatch,
                first_mismatch.min(MAX_LINES_PER_CONFLICT - 1),
            );
            rows.truncate(MAX_LINES_PER_CONFLICT);
            Some(rows)
        })
        .collect();
    groups.sort_unstable();
    let build_entry = |rows: &Vec<u32>| LabelConflict {
        ids: rows
            .iter()
            .filter_map(|&row| get_row_id(ids, row))
            .collect(),
        text: build_excerpt(corpus, rows[0]),
        lines: rows.iter().map(|&row| corpus.lines[row as usize]).collect(),
        rows: Vec::new(),
        labels: rows
            .iter()
            .map(|&row| format_target(evaluator.ground_truth, row))
            .collect(),
    };
    groups
        .iter()
        .take(MAX_LISTED_ROWS)
        .map(build_entry)
        .collect()
}

impl Evaluation {
    /// Sets the spreadsheet row numbers of the suspected errors and the conflicts.
    ///
    /// `find_spreadsheet_row` takes a line number and an example id, and returns the row number if
    /// it differs from the line number.
    #[doc(hidden)]
    pub fn assign_spreadsheet_rows(
        &mut self,
        find_spreadsheet_row: impl Fn(u32, Option<&str>) -> Option<u32>,
    ) {
        for label_issue in &mut self.suspects {
            label_issue.row = find_spreadsheet_row(label_issue.line, label_issue.id.as_deref());
        }
        for conflict in &mut self.conflicts {
            let resolve_row = |(index, &line): (usize, &u32)| {
                find_spreadsheet_row(line, conflict.ids.get(index).map(UserText::as_str))
                    .unwrap_or(line)
            };
            let rows: Vec<_> = conflict.lines.iter().enumerate().map(resolve_row).collect();
            if rows != conflict.lines {
                conflict.rows = rows;
            }
        }
    }
}

fn get_row_id(ids: &StringArena, row: u32) -> Option<UserText> {
    (!ids.is_empty()).then(|| ids.get(row as usize).to_owned().into())
}

fn build_excerpt(corpus: &Corpus, row: u32) -> UserText {
    let text = PackedRecord::parse(corpus.texts.get(row as usize)).text;
    text.char_indices()
        .nth(MAX_EXCERPT_CHARACTERS)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
        .into()
}

fn format_target(ground_truth: &Targets, row: u32) -> String {
    match ground_truth {
        Targets::Values(values) => values[row as usize].to_string(),
        label_targets => join_label_names(label_targets, label_targets.row_labels(row as usize)),
    }
}

fn join_label_names(ground_truth: &Targets, labels: &[u32]) -> String {
    labels
        .iter()
        .map(|&label| ground_truth.labels()[label as usize].as_str())
        .collect::<Vec<_>>()
        .join(", ")
}
