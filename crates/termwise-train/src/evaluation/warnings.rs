//! The warnings in a report: unreliable metrics, and problems in the training data.

use termwise_core::corpus::{Corpus, Targets};
use termwise_core::model::Task;
use termwise_core::text::is_punctuation;

use super::label_errors::MAX_LISTED_ROWS;
use super::row_result::RowResult;
use crate::report::{Evaluation, EvaluationMethod, LabelConflict};
use crate::targets::EncodedTargets;
use crate::vectorizer::Dataset;

const MIN_ROWS_PER_CLASS: usize = 10;
const MIN_RELIABLE_ROWS: usize = 100;
const MIN_EVALUATION_ROWS: usize = 10;
const MAX_LISTED_ITEMS: usize = 8;

/// Formats the first `MAX_LISTED_ITEMS` items as a quoted list, followed by the number omitted.
pub fn format_quoted_list(items: impl ExactSizeIterator<Item = impl std::fmt::Debug>) -> String {
    join_truncated(items.map(|item| format!("{item:?}")).collect())
}

fn join_truncated(mut items: Vec<String>) -> String {
    let omitted_count = items.len().saturating_sub(MAX_LISTED_ITEMS);
    items.truncate(MAX_LISTED_ITEMS);
    items.join(", ")
        + &if omitted_count > 0 {
            format!(" and {omitted_count} more")
        } else {
            String::new()
        }
}

pub fn check_results(evaluation: &Evaluation) -> Vec<String> {
    let mut warnings = Vec::new();
    let metrics = &evaluation.metrics;
    if !metrics.beats_baseline && evaluation.rows < MIN_EVALUATION_ROWS {
        return vec![format!(
            "Only {} rows were evaluated, which is too few to estimate the metrics. Add more rows.",
            evaluation.rows
        )];
    }
    if !metrics.beats_baseline {
        let baseline = match (metrics.accuracy, metrics.baseline_accuracy) {
            (Some(accuracy), Some(baseline)) => {
                format!(
                    "always predicting the most frequent label (accuracy {:.1}%, baseline {:.1}%)",
                    100.0 * accuracy,
                    100.0 * baseline
                )
            }
            _ => "always predicting the mean".to_owned(),
        };
        warnings.push(format!(
            "The model is no better than the baseline of {baseline}, within sampling error. Check \
             the label column, or add rows."
        ));
    }
    if evaluation.rows < MIN_RELIABLE_ROWS {
        warnings.push(format!(
            "The metrics are based on only {} rows, so they are imprecise.",
            evaluation.rows
        ));
    }
    warnings
}

pub fn format_biased_rows_warning(row_count: usize, iid_fraction: IidFraction) -> String {
    let description = match row_count {
        1 => "1 row is a correction or appears to be selected for difficulty".to_owned(),
        _ => format!("{row_count} rows are corrections or appear to be selected for difficulty"),
    };
    let recommendation =
        "For an unbiased estimate, label a random sample of texts and send it as the test file.";
    match iid_fraction {
        IidFraction::High => format!(
            "{description}. Such rows are a biased sample, so they are used for training but \
             excluded from the metrics."
        ),
        IidFraction::Partial => format!(
            "The metrics are not representative: {description}. The metrics use the other rows, \
             and may be too low, because the selected rows correct the model's errors except \
             those caused by holding out a validation row. {recommendation}"
        ),
        IidFraction::Insufficient => format!(
            "The metrics are not representative: {description}, and too few other rows remain for \
             validation. The metrics are probably much too low. {recommendation}"
        ),
    }
}

/// The fraction of a corpus that is an i.i.d. sample of the traffic, without selection bias.
#[derive(Clone, Copy, PartialEq)]
pub enum IidFraction {
    /// The metrics on the i.i.d. rows are representative.
    High,
    /// There are enough i.i.d. rows for validation, but their metrics may be too low.
    Partial,
    /// There are too few i.i.d. rows, so validation includes the biased rows.
    Insufficient,
}

pub fn check_outliers(ground_truth: &EncodedTargets, corpus: &Corpus) -> Option<String> {
    let (Targets::Values(values), Some([low, high]), [_, ..]) = (
        &corpus.targets,
        ground_truth.range,
        &ground_truth.outlier_rows[..],
    ) else {
        return None;
    };
    let format_outlier = |&row: &u32| match (values[row as usize], corpus.lines[row as usize]) {
        (value, 0) => value.to_string(),
        (value, line) => format!("{value} on line {line}"),
    };
    Some(format!(
        "These targets are outliers, far outside the range of the others ({low} to {high}): {}. \
         They are probably data errors, so they were clipped to that range.",
        join_truncated(
            ground_truth
                .outlier_rows
                .iter()
                .map(format_outlier)
                .collect()
        )
    ))
}

pub fn format_test_overlap_warning(row_count: usize, method: EvaluationMethod) -> String {
    match method {
        EvaluationMethod::TestFile => format!(
            "{row_count} rows of the test file are also in the training corpus, so they are \
             excluded from the metrics."
        ),
        _ => format!(
            "All {row_count} rows of the test file are also in the training corpus, so the \
             metrics use validation rows instead."
        ),
    }
}

struct RowLoss {
    row: usize,
    loss: f64,
}

struct ChangePoint {
    /// The index of the first loss after the change.
    index: usize,
    z_score: f64,
}

/// Warns if accuracy drops significantly after some row of the file, which suggests that
/// corrections or other selection-biased rows were appended.
pub fn check_row_order(
    ground_truth: &Targets,
    corpus: &Corpus,
    row_results: &[RowResult],
) -> Option<String> {
    const CRITICAL_Z_SCORE: f64 = 5.0;
    const MIN_ACCURACY_DIFFERENCE: f64 = 0.12;
    let Targets::Classes {
        rows: row_labels,
        labels,
    } = ground_truth
    else {
        return None;
    };
    let mut losses: Vec<_> = row_results
        .iter()
        .map(|row_result| RowLoss {
            row: row_result.row as usize,
            loss: f64::from(row_result.loss),
        })
        .collect();
    losses.sort_unstable_by_key(|row_loss| row_loss.row);
    let change_point = find_change_point(&losses, row_labels, labels.len())?;
    let compute_accuracy = |losses: &[RowLoss]| {
        1.0 - losses.iter().map(|row_loss| row_loss.loss).sum::<f64>() / losses.len() as f64
    };
    let accuracy_before = compute_accuracy(&losses[..change_point.index]);
    let accuracy_after = compute_accuracy(&losses[change_point.index..]);
    let is_significant = change_point.z_score > CRITICAL_Z_SCORE
        && accuracy_before - accuracy_after > MIN_ACCURACY_DIFFERENCE;
    is_significant.then(|| {
        format!(
            "Accuracy drops from {1:.0}% to {2:.0}% at line {0}. If the rows from that line on are \
             corrections or were selected for difficulty, the metrics are biased, and the \
             accuracy on typical texts is about {1:.0}%.",
            corpus.lines[losses[change_point.index].row],
            100.0 * accuracy_before,
            100.0 * accuracy_after
        )
    })
}

/// Finds the most significant increase in the mean loss, with a CUSUM test. Returns `None` if there
/// are too few rows for two segments.
fn find_change_point(
    losses: &[RowLoss],
    row_labels: &[u32],
    label_count: usize,
) -> Option<ChangePoint> {
    const MIN_SEGMENT_ROWS: usize = 30;
    // Residuals are relative to each label's mean loss. Otherwise, a file sorted by label would be
    // a false positive.
    let (mut loss_sums, mut row_counts) = (vec![0.0; label_count], vec![0.0; label_count]);
    for &RowLoss { row, loss } in losses {
        loss_sums[row_labels[row] as usize] += loss;
        row_counts[row_labels[row] as usize] += 1.0;
    }
    let residuals = losses.iter().map(|&RowLoss { row, loss }| -> f64 {
        let label = row_labels[row] as usize;
        loss - loss_sums[label] / row_counts[label]
    });
    let row_count = losses.len() as f64;
    let variance = residuals
        .clone()
        .map(|residual| residual.powi(2))
        .sum::<f64>()
        / row_count;
    let cumulative_sums = residuals.scan(0.0, |sum, residual| {
        *sum -= residual;
        Some(*sum)
    });
    (1..)
        .zip(cumulative_sums)
        .take(losses.len().checked_sub(MIN_SEGMENT_ROWS)?)
        .skip(MIN_SEGMENT_ROWS - 1)
        .map(|(index, sum)| ChangePoint {
            index,
            z_score: sum / (variance * index as f64 * (1.0 - index as f64 / row_count)).sqrt(),
        })
        .max_by(|a, b| a.z_score.total_cmp(&b.z_score))
}

pub fn check_corpus(dataset: &Dataset, conflicts: &[LabelConflict]) -> Vec<String> {
    let mut warnings = Vec::new();
    let ground_truth = &dataset.ground_truth;
    let mut small_classes: Vec<_> = ground_truth
        .support
        .iter()
        .zip(ground_truth.targets.labels())
        .filter(|&(&row_count, _)| row_count < MIN_ROWS_PER_CLASS)
        .collect();
    small_classes.sort();
    if !small_classes.is_empty() {
        let label_list = join_truncated(
            small_classes
                .iter()
                .map(|(row_count, label)| format!("{label:?} ({row_count})"))
                .collect(),
        );
        warnings.push(format!(
            "Too few rows for these labels: {label_list}. Provide at least {MIN_ROWS_PER_CLASS} \
             rows per label."
        ));
    }
    let label_leaks = find_label_leaks(dataset);
    if !label_leaks.is_empty() {
        warnings.push(format!(
            "A term leaks the label: {}. If new texts will not contain the term, remove it from \
             the file; otherwise the metrics overestimate accuracy.",
            join_truncated(label_leaks)
        ));
    }
    if !conflicts.is_empty() {
        let count_prefix = if conflicts.len() == MAX_LISTED_ROWS {
            "At least "
        } else {
            ""
        };
        let noun_phrase = if conflicts.len() == 1 {
            "text occurs"
        } else {
            "texts occur"
        };
        warnings.push(format!(
            "{count_prefix}{} {noun_phrase} more than once with different labels; the report lists \
             the lines.",
            conflicts.len()
        ));
    }
    warnings
}

/// Detects label leakage: words that occur in nearly every row of one class and in almost no other
/// row, as when the label was copied into the text.
fn find_label_leaks(dataset: &Dataset) -> Vec<String> {
    const MAX_SAMPLE_ROWS: usize = 4000;
    const MIN_ROWS: usize = 20;
    let ground_truth = &dataset.ground_truth;
    if ground_truth.task() == Task::Regression {
        return Vec::new();
    }
    let word_count = dataset.terms.words.len();
    let iterate_row_words = |row: usize| {
        dataset
            .term_counts
            .row(row)
            .columns
            .iter()
            .map(|&term| term as usize)
            .take_while(move |&term| term < word_count)
    };
    let mut rows_by_label = vec![Vec::new(); ground_truth.support.len()];
    let mut corpus_frequencies = vec![0; word_count];
    for (row, &source_row) in dataset.source_rows[..dataset.len().min(MAX_SAMPLE_ROWS)]
        .iter()
        .enumerate()
    {
        ground_truth
            .get_classes(source_row)
            .iter()
            .for_each(|&label| rows_by_label[label as usize].push(row));
        iterate_row_words(row).for_each(|word| corpus_frequencies[word] += 1);
    }
    let surface_forms = dataset.terms.build_display_words();
    let mut class_frequencies = vec![0; word_count];
    let label_rows = ground_truth
        .targets
        .labels()
        .iter()
        .zip(rows_by_label)
        .filter(|(_, rows)| rows.len() >= MIN_ROWS);
    let leaks = label_rows.filter_map(|(label, rows)| {
        let iterate_class_words = || rows.iter().flat_map(|&row| iterate_row_words(row));
        iterate_class_words().for_each(|word| class_frequencies[word] += 1);
        let is_label_leak = |&word: &usize| {
            100 * class_frequencies[word] >= 99 * rows.len().max(corpus_frequencies[word])
                && !is_punctuation(surface_forms[word])
        };
        let word = iterate_class_words().find(is_label_leak);
        iterate_class_words().for_each(|word| class_frequencies[word] = 0);
        word.map(|word| format!("{:?} for {label:?}", surface_forms[word]))
    });
    leaks.collect()
}
