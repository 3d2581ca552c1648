//! Aggregates per-row results into an [`Evaluation`].

use rayon::prelude::*;
use termwise_core::corpus::Targets;

use super::row_result::{RowEvaluator, RowResult, SampledRow};
use super::statistics::{MeanAndDeviation, compute_mean_and_deviation};
use super::{classification_metrics, regression, roc_auc, thresholds, warnings};
use crate::report::{Evaluation, Metrics};

/// ROC and threshold curves need the probability of every label. Above this many probabilities,
/// they are computed from a sample of the rows.
const MAX_SAMPLED_PROBABILITIES: usize = 1 << 23;

/// The label probabilities of one row, and the multi-label thresholds to apply to them.
pub struct RowPrediction<'a> {
    pub probabilities: Vec<f32>,
    pub thresholds: &'a [f32],
}

/// An evaluation, and the per-row results that it aggregates.
pub struct EvaluationOutput {
    pub evaluation: Evaluation,
    pub row_results: Vec<RowResult>,
}

impl RowEvaluator<'_> {
    /// Computes all fields of an [`Evaluation`] except the suspected errors and the conflicts.
    ///
    /// Duplicates are not independent, so the effective sample size is `distinct_fraction` of the
    /// row count. `predict_row` takes an index into `rows`.
    pub fn evaluate<'c>(
        &self,
        rows: &[u32],
        distinct_fraction: f64,
        predict_row: impl Fn(usize) -> RowPrediction<'c> + Sync,
    ) -> EvaluationOutput {
        let sampling_interval = (rows.len() * self.ground_truth.labels().len())
            .div_ceil(MAX_SAMPLED_PROBABILITIES)
            .max(1);
        let (row_results, sample): (Vec<_>, Vec<_>) = (rows.par_iter().enumerate())
            .map(|(index, &row)| {
                let RowPrediction {
                    probabilities,
                    thresholds,
                } = predict_row(index);
                (
                    RowEvaluator::new(self.ground_truth, thresholds)
                        .evaluate_row(row, &probabilities),
                    (index % sampling_interval == 0).then_some(SampledRow { row, probabilities }),
                )
            })
            .unzip();
        let sample: Vec<SampledRow> = sample.into_iter().flatten().collect();
        let effective_sample_size = (rows.len() as f64 * distinct_fraction).max(1.0);
        let MeanAndDeviation {
            mean: loss,
            deviation,
        } = compute_mean_and_deviation(
            row_results
                .iter()
                .map(|row_result| f64::from(row_result.loss)),
        );
        let mut evaluation = Evaluation {
            task: self.task(),
            rows: rows.len(),
            metrics: Metrics {
                loss,
                loss_standard_error: deviation / effective_sample_size.sqrt(),
                ..Metrics::default()
            },
            classes: Vec::new(),
            confusion: Vec::new(),
            most_confused: Vec::new(),
            calibration: Vec::new(),
            thresholds: Vec::new(),
            threshold_curve: Vec::new(),
            scatter: Vec::new(),
            suspects: Vec::new(),
            suspects_unlisted: 0,
            conflicts: Vec::new(),
            warnings: Vec::new(),
        };
        if let Targets::Values(values) = self.ground_truth {
            regression::compute_metrics(
                values,
                &row_results,
                effective_sample_size,
                &mut evaluation,
            );
        } else {
            classification_metrics::compute_metrics(
                self.ground_truth,
                &row_results,
                effective_sample_size,
                &mut evaluation,
            );
            roc_auc::compute_metrics(
                self.ground_truth,
                &sample,
                distinct_fraction,
                &mut evaluation.metrics,
            );
            thresholds::compute_metrics(
                self.ground_truth,
                &row_results,
                &sample,
                distinct_fraction,
                &mut evaluation,
            );
        }
        evaluation
            .warnings
            .extend(warnings::check_results(&evaluation));
        EvaluationOutput {
            evaluation,
            row_results,
        }
    }
}
