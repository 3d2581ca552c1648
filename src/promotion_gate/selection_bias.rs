//! Detects selection bias in the rows that a corpus has gained since the active version.
//!
//! Corrections are rows that the active version mispredicted, and active learning selects rows on
//! which it had low confidence. In both cases, the active version performs much worse on the new
//! rows than on its own validation rows.

use rayon::prelude::*;
use termwise_core::model::Task;
use termwise_corpus::Corpus;
use termwise_train::report::Metrics;

use super::ActiveVersion;
use super::significance_test::{LossComparison, MeanEstimate};
use crate::examples::{LabelSchema, Target};

const MIN_NEW_ROWS: usize = 5;
const MAX_SCORED_ROWS: usize = 20_000;
const Z_THRESHOLD: f64 = 3.0;
/// The minimum increase in error rate, or decrease in mean confidence, that indicates bias.
const MIN_DIFFERENCE: f64 = 0.12;

/// The active version's result on one new row.
struct RowScore {
    loss: f64,
    /// 1 - confidence.
    uncertainty: f64,
}

/// Sets `is_biased` for the rows that the active version recorded as biased, and for all the new
/// rows if they are biased as a batch. Only rows for which `is_undecided` is true can change.
pub fn mark_biased_rows(
    active_version: &ActiveVersion,
    corpus: &Corpus,
    fingerprints: &[u64],
    is_undecided: &[bool],
    is_biased: &mut [bool],
) {
    let Some(history) = active_version
        .history
        .as_ref()
        .filter(|_| active_version.model.task() == corpus.targets.task())
    else {
        return;
    };
    let iter_undecided_rows = || (0..corpus.len()).filter(|&row| is_undecided[row]);
    if let Some(record) = &history.validation {
        iter_undecided_rows()
            .for_each(|row| is_biased[row] |= record.biased_rows.contains(fingerprints[row]));
    }
    // A corpus that replaces most of the old rows defines its own distribution.
    let retained_count = fingerprints
        .iter()
        .filter(|&&fingerprint| history.training_fingerprints.contains(fingerprint))
        .count();
    let Some(metrics) = history
        .metrics()
        .filter(|_| 2 * retained_count >= history.training_fingerprints.len())
    else {
        return;
    };
    let renamed_labels: Vec<_> = active_version
        .model
        .labels()
        .iter()
        .map(|label| active_version.renames.apply(label))
        .collect();
    let label_schema = LabelSchema::new(active_version.model.task(), &renamed_labels);
    let is_known_label: Vec<_> = corpus
        .targets
        .labels()
        .iter()
        .map(|label| label_schema.has_label(label))
        .collect();
    // Rows with a new label are never marked, because that label has no other validation rows.
    let is_new_row = |&row: &usize| {
        let mut labels = corpus.targets.row_labels(row).iter();
        !is_biased[row]
            && !history.training_fingerprints.contains(fingerprints[row])
            && labels.all(|&label| is_known_label[label as usize])
    };
    let new_rows: Vec<_> = iter_undecided_rows().filter(is_new_row).collect();
    if new_rows.len() < MIN_NEW_ROWS {
        return;
    }

    let row_scores = score_rows(active_version, corpus, &label_schema, &new_rows);
    let baseline_uncertainty = history
        .validation
        .as_ref()
        .map_or(metrics.loss, |record| 1.0 - record.mean_confidence);
    let is_batch_biased = is_sample_biased(
        &row_scores,
        active_version.model.task(),
        metrics,
        baseline_uncertainty,
    );
    for row in new_rows {
        is_biased[row] = is_batch_biased;
    }
}

/// Evaluates the active version on an evenly spaced sample of at most `MAX_SCORED_ROWS` of `rows`.
fn score_rows(
    active_version: &ActiveVersion,
    corpus: &Corpus,
    label_schema: &LabelSchema,
    rows: &[usize],
) -> Vec<RowScore> {
    let predict_target = Target::build_predictor(&active_version.model);
    rows.par_iter()
        .step_by(rows.len().div_ceil(MAX_SCORED_ROWS))
        .filter_map(|&row| {
            let (prediction, confidence) = predict_target(corpus.texts.get(row));
            let ground_truth = label_schema
                .normalize_target(&Target::from_row(&corpus.targets, row))
                .ok()?;
            let prediction = label_schema
                .normalize_target(
                    &prediction.map_labels(|label| active_version.renames.apply(label)),
                )
                .ok()?;
            Some(RowScore {
                loss: ground_truth.compute_loss(&prediction),
                uncertainty: 1.0 - f64::from(confidence),
            })
        })
        .collect()
}

/// Tests whether `row_scores` are significantly worse than the active version's validation
/// `metrics`, in loss or, for classification, in uncertainty.
fn is_sample_biased(
    row_scores: &[RowScore],
    task: Task,
    metrics: &Metrics,
    baseline_uncertainty: f64,
) -> bool {
    let exceeds_baseline = |get_value: fn(&RowScore) -> f64, baseline_mean, min_difference| {
        let observed_estimate = MeanEstimate::from_values(row_scores.iter().map(get_value));
        let baseline = MeanEstimate {
            mean: baseline_mean,
            standard_error: metrics.loss_standard_error,
        };
        LossComparison::from_unpaired_means(row_scores.len(), observed_estimate, baseline)
            .is_significantly_worse(Z_THRESHOLD, min_difference)
    };
    if task == Task::Regression {
        return exceeds_baseline(|score| score.loss, metrics.loss, metrics.loss);
    }
    // A small sample can be entirely mispredicted by chance, and its sample variance is then zero.
    let binomial_standard_error =
        (metrics.loss * (1.0 - metrics.loss) / row_scores.len() as f64).sqrt();
    let min_loss_difference = MIN_DIFFERENCE.max(Z_THRESHOLD * binomial_standard_error);
    exceeds_baseline(|score| score.loss, metrics.loss, min_loss_difference)
        || task == Task::Classification
            && exceeds_baseline(
                |score| score.uncertainty,
                baseline_uncertainty,
                MIN_DIFFERENCE,
            )
}
