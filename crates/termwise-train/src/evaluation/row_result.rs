//! Compares each row's prediction with the ground truth.

use rayon::prelude::*;
use termwise_core::corpus::Targets;
use termwise_core::model::{Task, math, select_labels};

use super::statistics::compute_label_loss;

/// Keeps the log loss finite when the true label has probability 0.
const MIN_PROBABILITY: f32 = 1e-15;
/// The log-odds against a row's label from which the row is a suspected label error.
pub const MIN_LABEL_ERROR_SCORE: f32 = 2.0;

pub struct RowEvaluator<'a> {
    /// The targets. Their label list starts with the model's labels, in the model's order.
    pub ground_truth: &'a Targets,
    thresholds: &'a [f32],
}

/// The prediction and the loss for one row.
#[derive(Clone, Default)]
pub struct RowResult {
    /// The row's index in the corpus.
    pub row: u32,
    /// The indices of the predicted labels. The list is empty for regression.
    pub predicted_labels: Vec<u32>,
    /// The probability of the predicted class, or the regression value.
    pub value: f32,
    /// The 0-1 loss, 1 − F1 of the row's labels, or the squared error, depending on the task.
    pub loss: f32,
    /// The negative log-likelihood of the row's label; for multi-label tasks, the mean over labels.
    pub log_loss: f32,
    /// The log-odds of the predicted label against the row's label, or the absolute regression
    /// error.
    pub label_error_score: f32,
}

/// A corpus row with the probabilities of all labels.
pub struct SampledRow {
    pub row: u32,
    pub probabilities: Vec<f32>,
}

impl<'a> RowEvaluator<'a> {
    pub fn new(ground_truth: &'a Targets, thresholds: &'a [f32]) -> Self {
        Self {
            ground_truth,
            thresholds,
        }
    }

    pub fn task(&self) -> Task {
        self.ground_truth.task()
    }

    /// Returns the labels that a served model predicts from `probabilities`.
    pub fn predict_labels(&self, probabilities: &[f32]) -> Vec<u32> {
        match self.task() {
            Task::Regression => Vec::new(),
            Task::Classification => vec![math::argmax(probabilities) as u32],
            Task::Multilabel => select_labels(probabilities, |label| self.thresholds[label])
                .map(|label| label as u32)
                .collect(),
        }
    }

    pub fn evaluate_row(&self, row: u32, probabilities: &[f32]) -> RowResult {
        let labels = self.ground_truth.row_labels(row as usize);
        let compute_log_loss = |probability: f32| -probability.max(MIN_PROBABILITY).ln();
        match self.ground_truth {
            Targets::Values(values) => {
                let error = (f64::from(probabilities[0]) - values[row as usize]) as f32;
                RowResult {
                    row,
                    value: probabilities[0],
                    loss: error * error,
                    label_error_score: error.abs(),
                    ..RowResult::default()
                }
            }
            Targets::Classes { .. } => {
                let predicted_labels = self.predict_labels(probabilities);
                let top_label = predicted_labels[0] as usize;
                let log_loss = compute_log_loss(
                    probabilities
                        .get(labels[0] as usize)
                        .copied()
                        .unwrap_or(0.0),
                );
                let (value, loss) = (
                    probabilities[top_label],
                    compute_label_loss(labels, &predicted_labels),
                );
                RowResult {
                    row,
                    predicted_labels,
                    value,
                    loss,
                    log_loss,
                    label_error_score: log_loss - compute_log_loss(value),
                }
            }
            Targets::Labels { .. } => {
                let mut row_result = RowResult {
                    row,
                    predicted_labels: self.predict_labels(probabilities),
                    ..RowResult::default()
                };
                for (label, &probability) in (0..).zip(probabilities) {
                    let is_actual_label = labels.contains(&label);
                    let is_predicted = row_result.predicted_labels.binary_search(&label).is_ok();
                    let likelihood = if is_actual_label {
                        probability
                    } else {
                        1.0 - probability
                    };
                    row_result.log_loss +=
                        compute_log_loss(likelihood) / probabilities.len() as f32;
                    if is_actual_label != is_predicted {
                        row_result.label_error_score = row_result
                            .label_error_score
                            .max(compute_log_loss(likelihood) - compute_log_loss(1.0 - likelihood));
                    }
                }
                row_result.loss = compute_label_loss(labels, &row_result.predicted_labels);
                row_result
            }
        }
    }

    /// Returns the results of the `rows` that may have a label error: all rows for regression,
    /// where the threshold depends on the median error. `compute_probabilities` takes an index into
    /// `rows`.
    pub fn find_suspected_errors(
        &self,
        rows: &[u32],
        compute_probabilities: impl Fn(usize) -> Vec<f32> + Sync,
    ) -> Vec<RowResult> {
        let row_results = rows
            .par_iter()
            .enumerate()
            .map(|(index, &row)| self.evaluate_row(row, &compute_probabilities(index)));
        row_results
            .filter(|row_result| {
                self.task() == Task::Regression
                    || row_result.label_error_score >= MIN_LABEL_ERROR_SCORE
            })
            .collect()
    }
}
