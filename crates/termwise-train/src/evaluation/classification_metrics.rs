//! Classification metrics: accuracy, precision, recall, F1, log loss and the confusion matrix.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use termwise_core::corpus::Targets;

use super::row_result::RowResult;
use super::statistics::{ConfusionCounts, compute_fraction, compute_wilson_interval};
use crate::report::{ClassResult, ConfusionCell, Evaluation};

const MAX_CONFUSED_PAIRS: usize = 10;
/// The number of standard errors by which accuracy must exceed the baseline (one-sided, p < 0.01).
const CRITICAL_Z_SCORE: f64 = 2.33;

pub fn compute_metrics(
    ground_truth: &Targets,
    row_results: &[RowResult],
    effective_sample_size: f64,
    evaluation: &mut Evaluation,
) {
    let labels = ground_truth.labels();
    let counts = count_label_outcomes(ground_truth, row_results);
    evaluation.classes = (labels.iter().zip(&counts))
        .filter(|(_, counts)| counts.actual_positives + counts.predicted_positives > 0)
        .map(|(label, counts)| ClassResult {
            label: label.clone(),
            precision: compute_fraction(counts.true_positives, counts.predicted_positives),
            recall: compute_fraction(counts.true_positives, counts.actual_positives),
            f1: counts.compute_f1(),
            support: counts.actual_positives,
        })
        .collect();

    let metrics = &mut evaluation.metrics;
    let accuracy = compute_fraction(
        row_results
            .iter()
            .filter(|row_result| row_result.loss == 0.0)
            .count(),
        row_results.len(),
    );
    let baseline = compute_majority_baseline(ground_truth, row_results);
    metrics.accuracy = Some(accuracy);
    metrics.accuracy_interval =
        Some(compute_wilson_interval(accuracy, effective_sample_size).into());
    metrics.baseline_accuracy = Some(baseline);
    metrics.beats_baseline = accuracy
        > baseline
            + CRITICAL_Z_SCORE * (baseline * (1.0 - baseline) / effective_sample_size).sqrt();
    metrics.macro_f1 = Some(
        evaluation.classes.iter().map(|class| class.f1).sum::<f64>()
            / evaluation.classes.len().max(1) as f64,
    );
    metrics.log_loss = Some(
        row_results
            .iter()
            .map(|row_result| f64::from(row_result.log_loss))
            .sum::<f64>()
            / row_results.len() as f64,
    );
    match ground_truth {
        Targets::Classes { rows, .. } => {
            build_confusion_matrix(labels, rows, row_results, evaluation)
        }
        _ => metrics.micro_f1 = Some(ConfusionCounts::sum_counts(counts.into_iter()).compute_f1()),
    }
}

/// Returns the confusion counts of each label.
fn count_label_outcomes(ground_truth: &Targets, row_results: &[RowResult]) -> Vec<ConfusionCounts> {
    let mut counts = vec![ConfusionCounts::default(); ground_truth.labels().len()];
    for row_result in row_results {
        let actual_labels = ground_truth.row_labels(row_result.row as usize);
        for &label in actual_labels {
            counts[label as usize].actual_positives += 1;
        }
        for label in &row_result.predicted_labels {
            counts[*label as usize].predicted_positives += 1;
            counts[*label as usize].true_positives += usize::from(actual_labels.contains(label));
        }
    }
    counts
}

/// Returns the accuracy of always predicting the most frequent label, or set of labels.
fn compute_majority_baseline(ground_truth: &Targets, row_results: &[RowResult]) -> f64 {
    let mut label_set_counts = HashMap::<&[u32], usize>::new();
    for row_result in row_results {
        let actual_labels = ground_truth.row_labels(row_result.row as usize);
        *label_set_counts.entry(actual_labels).or_default() += 1;
    }
    compute_fraction(
        label_set_counts.into_values().max().unwrap_or(0),
        row_results.len(),
    )
}

fn build_confusion_matrix(
    labels: &[String],
    actual_labels: &[u32],
    row_results: &[RowResult],
    evaluation: &mut Evaluation,
) {
    let mut cell_counts = BTreeMap::<_, usize>::new();
    for row_result in row_results {
        let actual_label = actual_labels[row_result.row as usize];
        let predicted_label = row_result.predicted_labels[0];
        *cell_counts
            .entry((actual_label, predicted_label))
            .or_default() += 1;
    }
    evaluation.confusion = cell_counts
        .into_iter()
        .map(|((actual_label, predicted_label), count)| ConfusionCell {
            actual: labels[actual_label as usize].clone(),
            predicted: labels[predicted_label as usize].clone(),
            count,
        })
        .collect();
    let mut off_diagonal_cells: Vec<_> = evaluation
        .confusion
        .iter()
        .filter(|cell| cell.actual != cell.predicted)
        .collect();
    off_diagonal_cells.sort_by_key(|cell| Reverse(cell.count));
    evaluation.most_confused = off_diagonal_cells
        .into_iter()
        .take(MAX_CONFUSED_PAIRS)
        .cloned()
        .collect();
}
