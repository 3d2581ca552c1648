//! The reliability diagram, the precision-coverage curves and the threshold recommendations.

use termwise_core::corpus::Targets;

use super::histogram::ProbabilityHistogram;
use super::row_result::{RowResult, SampledRow};
use super::statistics::{BinaryPrediction, compute_fraction, compute_wilson_interval};
use crate::report::{CalibrationBin, Evaluation, OperatingPoint, ThresholdAdvice, ThresholdKind};

const CALIBRATION_BIN_COUNT: usize = 15;
pub(super) const TARGET_PRECISIONS: [f64; 4] = [0.9, 0.95, 0.99, 0.995];
/// Candidate thresholds are multiples of `1 / THRESHOLD_STEP_COUNT`.
const THRESHOLD_STEP_COUNT: usize = 1000;

pub fn compute_metrics(
    ground_truth: &Targets,
    row_results: &[RowResult],
    sample: &[SampledRow],
    distinct_fraction: f64,
    evaluation: &mut Evaluation,
) {
    let iterate_label_predictions = |first_label: usize| {
        sample
            .iter()
            .flat_map(move |SampledRow { row, probabilities }| {
                (0..)
                    .zip(probabilities)
                    .skip(first_label)
                    .map(|(label, &probability)| BinaryPrediction {
                        probability,
                        is_positive: ground_truth.row_labels(*row as usize).contains(&label),
                    })
            })
    };
    let build_parameter = |kind, subject| ThresholdParameter {
        kind,
        subject,
        assumed_prior: None,
        distinct_fraction,
    };
    if matches!(ground_truth, Targets::Labels { .. }) {
        compute_calibration_bins(iterate_label_predictions(0), evaluation);
        return build_parameter(ThresholdKind::Threshold, "the true labels")
            .compute_operating_points(iterate_label_predictions(0), evaluation);
    }
    let top_predictions = row_results.iter().map(|row_result| BinaryPrediction {
        probability: row_result.value,
        is_positive: row_result.loss == 0.0,
    });
    compute_calibration_bins(top_predictions.clone(), evaluation);
    if sample[0].probabilities.len() == 2 {
        let positive_count = iterate_label_predictions(1)
            .filter(|prediction| prediction.is_positive)
            .count();
        let parameter = ThresholdParameter {
            subject: &format!("the {:?} texts", ground_truth.labels()[1]),
            assumed_prior: Some(compute_fraction(positive_count, sample.len())),
            ..build_parameter(ThresholdKind::Threshold, "")
        };
        parameter.compute_operating_points(iterate_label_predictions(1), evaluation);
    }
    build_parameter(ThresholdKind::MinConfidence, "the texts")
        .compute_operating_points(top_predictions, evaluation);
}

fn compute_calibration_bins(
    predictions: impl Iterator<Item = BinaryPrediction>,
    evaluation: &mut Evaluation,
) {
    let bins = ProbabilityHistogram::from_predictions(predictions, CALIBRATION_BIN_COUNT).bins;
    let prediction_count: usize = bins.iter().map(|bin| bin.prediction_count).sum();
    let calibration_errors = bins
        .iter()
        .map(|bin| (bin.positive_count as f64 - bin.probability_sum).abs());
    evaluation.metrics.calibration_error =
        Some(calibration_errors.sum::<f64>() / prediction_count as f64);
    let nonempty_bins = bins
        .into_iter()
        .enumerate()
        .filter(|(_, bin)| bin.prediction_count > 0);
    evaluation.calibration = nonempty_bins
        .map(|(bin_index, bin)| CalibrationBin {
            from: compute_fraction(bin_index, CALIBRATION_BIN_COUNT),
            to: compute_fraction(bin_index + 1, CALIBRATION_BIN_COUNT),
            count: bin.prediction_count,
            confidence: bin.probability_sum / bin.prediction_count as f64,
            accuracy: compute_fraction(bin.positive_count, bin.prediction_count),
        })
        .collect();
}

/// A request parameter for which thresholds are recommended.
struct ThresholdParameter<'a> {
    kind: ThresholdKind,
    /// The noun phrase for the population that coverage refers to, such as `the texts`.
    subject: &'a str,
    /// In a binary task, the prior of the positive label. Precision is valid only for that prior.
    assumed_prior: Option<f64>,
    distinct_fraction: f64,
}

impl ThresholdParameter<'_> {
    fn compute_operating_points(
        &self,
        predictions: impl Iterator<Item = BinaryPrediction>,
        evaluation: &mut Evaluation,
    ) {
        let histogram = ProbabilityHistogram::from_predictions(predictions, THRESHOLD_STEP_COUNT);
        let threshold_counts = histogram.compute_threshold_counts();
        let steps = (0..THRESHOLD_STEP_COUNT).filter(|step| {
            (step % 10 == 0 || *step > 990) && threshold_counts[*step].predicted_positives > 0
        });
        let build_point = |step: usize| OperatingPoint {
            setting: self.kind,
            threshold: compute_fraction(step, THRESHOLD_STEP_COUNT),
            precision: compute_fraction(
                threshold_counts[step].true_positives,
                threshold_counts[step].predicted_positives,
            ),
            coverage: match self.kind {
                ThresholdKind::MinConfidence => compute_fraction(
                    threshold_counts[step].predicted_positives,
                    threshold_counts[0].predicted_positives,
                ),
                ThresholdKind::Threshold => compute_fraction(
                    threshold_counts[step].true_positives,
                    threshold_counts[step].actual_positives,
                ),
            },
        };
        // Recommendations use a lower bound on precision, to allow for sampling error.
        let compute_precision_lower_bound = |step: usize| {
            let predicted_count = threshold_counts[step].predicted_positives as f64;
            let probability_sum: f64 = histogram.bins[step..]
                .iter()
                .map(|bin| bin.probability_sum)
                .sum();
            let mean_probability = probability_sum / predicted_count;
            compute_wilson_interval(
                build_point(step).precision,
                predicted_count * self.distinct_fraction,
            )
            .lower_bound
            .min(mean_probability)
        };
        for target in TARGET_PRECISIONS {
            let step = steps
                .clone()
                .find(|&step| compute_precision_lower_bound(step) >= target);
            evaluation.thresholds.extend(step.map(|step| {
                build_threshold_recommendation(
                    target,
                    build_point(step),
                    self.subject,
                    self.assumed_prior,
                )
            }));
        }
        evaluation.threshold_curve.extend(steps.map(build_point));
    }
}

pub(super) fn build_threshold_recommendation(
    target_precision: f64,
    point: OperatingPoint,
    subject: &str,
    assumed_prior: Option<f64>,
) -> ThresholdAdvice {
    let to_percent = |fraction: f64| (fraction * 1000.0).round() / 10.0;
    let (target, coverage_percent) = (
        to_percent(target_precision),
        (point.coverage * 100.0).floor(),
    );
    let mut recommendation = match (point.setting, point.threshold) {
        (ThresholdKind::MinConfidence, 0.0) => {
            format!("At {target}% precision no min_confidence is needed.")
        }
        (ThresholdKind::MinConfidence, threshold) => format!(
            "At {target}% precision use min_confidence {threshold}, which covers \
             {coverage_percent}% of {subject}."
        ),
        (ThresholdKind::Threshold, threshold) => format!(
            "At {target}% precision use threshold {threshold}, which recalls \
             {coverage_percent}% of {subject}."
        ),
    };
    if let Some(fraction) = assumed_prior {
        recommendation += &format!(
            " This assumes that the label applies to {}% of all texts; at a lower base rate, \
             precision is lower.",
            to_percent(fraction)
        );
    }
    ThresholdAdvice {
        target_precision,
        point,
        assumed_prior,
        advice: recommendation,
    }
}
