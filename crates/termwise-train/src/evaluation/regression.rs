//! Regression metrics: RMSE, MAE and R².

use super::row_result::RowResult;
use super::statistics::compute_mean_and_deviation;
use crate::report::Evaluation;

const MAX_SCATTER_POINTS: usize = 500;
/// The number of standard errors by which the squared error must be lower than that of always
/// predicting the mean.
const CRITICAL_Z_SCORE: f64 = 2.0;

pub fn compute_metrics(
    values: &[f64],
    row_results: &[RowResult],
    effective_sample_size: f64,
    evaluation: &mut Evaluation,
) {
    let get_actual_value = |row_result: &RowResult| values[row_result.row as usize];
    let target_statistics = compute_mean_and_deviation(row_results.iter().map(get_actual_value));
    let error_reduction = compute_mean_and_deviation(row_results.iter().map(|row_result| {
        (get_actual_value(row_result) - target_statistics.mean).powi(2) - f64::from(row_result.loss)
    }));
    let metrics = &mut evaluation.metrics;
    metrics.rmse = Some(metrics.loss.sqrt());
    metrics.mae = Some(
        compute_mean_and_deviation(
            row_results
                .iter()
                .map(|row_result| f64::from(row_result.label_error_score)),
        )
        .mean,
    );
    metrics.r2 =
        Some(1.0 - metrics.loss / target_statistics.deviation.powi(2)).filter(|r2| r2.is_finite());
    metrics.beats_baseline = error_reduction.mean
        > CRITICAL_Z_SCORE * error_reduction.deviation / effective_sample_size.sqrt();
    let sampled_results = row_results
        .iter()
        .step_by(row_results.len().div_ceil(MAX_SCATTER_POINTS));
    evaluation.scatter = sampled_results
        .map(|row_result| [get_actual_value(row_result), f64::from(row_result.value)])
        .collect();
}
