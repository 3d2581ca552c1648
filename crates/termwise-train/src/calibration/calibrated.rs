//! Validation scores, with the calibration and the decision thresholds fitted on them.

use rayon::prelude::*;
use termwise_core::model::{DriftBaseline, OodDetector, Task, math};

use super::held_out::HeldOutScores;
use super::scaling::Calibration;
use super::{out_of_distribution, thresholds};
use crate::evaluation::statistics::{MeanAndDeviation, compute_mean_and_deviation};
use crate::evaluation::{EvaluationOutput, RowEvaluator, RowPrediction};
use crate::solvers::Candidate;
use crate::targets::EncodedTargets;
use crate::vectorizer::Dataset;

/// From this row count, half of the validation rows are enough to fit the calibration.
const MIN_ROWS_FOR_TWO_FOLDS: usize = 2000;

/// The parameters that convert a model's scores into predictions.
#[derive(Clone)]
pub struct DecisionParameters {
    pub calibration: Calibration,
    pub thresholds: Vec<f32>,
    pub ood_detector: Option<OodDetector>,
}

impl DecisionParameters {
    /// Returns parameters that leave the scores unchanged.
    pub fn identity(ground_truth: &EncodedTargets) -> Self {
        let threshold_count = if ground_truth.task() == Task::Multilabel {
            ground_truth.output_count()
        } else {
            0
        };
        Self {
            calibration: Calibration::IDENTITY,
            thresholds: vec![0.5; threshold_count],
            ood_detector: None,
        }
    }

    fn fit(dataset: &Dataset, candidate: Candidate, held_out_scores: &HeldOutScores) -> Self {
        let (ground_truth, calibration) = (
            &dataset.ground_truth,
            Calibration::fit(dataset, candidate, held_out_scores),
        );
        let compute_probabilities = |index| {
            calibration.compute_probabilities(ground_truth.task(), held_out_scores.row(index))
        };
        Self {
            thresholds: thresholds::tune_label_thresholds(
                &ground_truth.targets,
                &held_out_scores.source_rows,
                compute_probabilities,
            ),
            ood_detector: out_of_distribution::fit_detector(
                &held_out_scores.ood_features,
                ground_truth.is_multiclass().then_some(calibration.scale),
            ),
            calibration,
        }
    }
}

/// Calibrated validation scores. Model selection and the report both evaluate candidates through
/// this type, so both apply the decision rule of a served model.
pub struct CalibratedScores<'a> {
    dataset: &'a Dataset,
    candidate: Candidate,
    pub held_out_scores: HeldOutScores,
    pub decision_parameters: DecisionParameters,
}

impl<'a> CalibratedScores<'a> {
    pub fn new(dataset: &'a Dataset, candidate: Candidate, held_out_scores: HeldOutScores) -> Self {
        Self {
            decision_parameters: DecisionParameters::fit(dataset, candidate, &held_out_scores),
            dataset,
            candidate,
            held_out_scores,
        }
    }

    /// Converts one row's `scores` into label probabilities, or into the regression value.
    pub fn compute_probabilities(&self, scores: &[f32]) -> Vec<f32> {
        self.decision_parameters
            .calibration
            .compute_probabilities(self.dataset.ground_truth.task(), scores)
    }

    /// Estimates the distribution of normal traffic from the validation rows, for drift detection.
    pub fn compute_drift_baseline(&self) -> DriftBaseline {
        let (ground_truth, held_out_scores) = (&self.dataset.ground_truth, &self.held_out_scores);
        let row_count = held_out_scores.source_rows.len() as f32;
        let mut predicted_fractions = vec![0.0; ground_truth.support.len()];
        let mut top_probabilities = Vec::new();
        for index in 0..held_out_scores.source_rows.len() {
            let probabilities = self.compute_probabilities(held_out_scores.row(index));
            let top_label = math::argmax(&probabilities);
            top_probabilities.push(f64::from(probabilities[top_label]));
            if let Some(fraction) = predicted_fractions.get_mut(top_label) {
                *fraction += row_count.recip();
            }
        }
        let MeanAndDeviation { mean, deviation } =
            compute_mean_and_deviation(top_probabilities.into_iter());
        let ood_rows = held_out_scores.ood_features.iter().filter(|ood_features| {
            ood_features
                .get_uncertainty_reason(self.decision_parameters.ood_detector.as_ref())
                .is_some()
        });
        DriftBaseline {
            rows: row_count as u32,
            priors: self.estimate_class_priors(),
            predicted_fractions,
            mean: mean as f32,
            deviation: deviation.max(0.0) as f32,
            off_topic: ood_rows.count() as f32 / row_count,
        }
    }

    /// Estimates the class priors that the calibrated probabilities assume.
    fn estimate_class_priors(&self) -> Vec<f32> {
        let (ground_truth, source_rows) = (
            &self.dataset.ground_truth,
            &self.held_out_scores.source_rows,
        );
        let row_count = source_rows.len() as f32;
        // A label may have no validation row, so the counts are smoothed with this many pseudo-rows
        // that follow the label distribution of the whole corpus.
        let pseudo_count = 10.0 * ground_truth.support.len().max(2) as f32;
        let mut label_counts: Vec<_> = ground_truth
            .support
            .iter()
            .map(|&support| pseudo_count * support as f32 / self.dataset.len() as f32)
            .collect();
        for &source_row in source_rows {
            for &label in ground_truth.targets.row_labels(source_row as usize) {
                label_counts[label as usize] += 1.0;
            }
        }
        // Calibration weights each row by its class weight, so the priors do too.
        let weighted_counts = label_counts
            .iter()
            .zip(&ground_truth.label_weights)
            .map(|(label_count, weight)| label_count * weight);
        let total_weight: f32 = weighted_counts.clone().sum();
        weighted_counts
            .zip(&label_counts)
            .map(|(weighted_count, &label_count)| match ground_truth.task() {
                Task::Multilabel => {
                    weighted_count / (weighted_count + row_count + pseudo_count - label_count)
                }
                _ => weighted_count / total_weight,
            })
            .map(|prior| prior.clamp(1e-6, 1.0 - 1e-6))
            .collect()
    }

    pub fn create_evaluator(&self) -> RowEvaluator<'_> {
        RowEvaluator::new(
            &self.dataset.ground_truth.targets,
            &self.decision_parameters.thresholds,
        )
    }

    /// Evaluates each fold of the validation rows with decision parameters fitted on the other
    /// folds (cross-fitting).
    pub fn evaluate(&self) -> EvaluationOutput {
        let Self {
            dataset,
            candidate,
            held_out_scores,
            ..
        } = self;
        let rows = &held_out_scores.source_rows;
        let fold_size = rows.len().div_ceil(if rows.len() < MIN_ROWS_FOR_TWO_FOLDS {
            5
        } else {
            2
        });
        let fit_fold_parameters = |first_row: usize| {
            let other_folds =
                held_out_scores.exclude_rows(first_row..rows.len().min(first_row + fold_size));
            DecisionParameters::fit(dataset, *candidate, &other_folds)
        };
        let fold_parameters: Vec<_> = (0..rows.len())
            .into_par_iter()
            .step_by(fold_size)
            .map(fit_fold_parameters)
            .collect();
        let evaluator = self.create_evaluator();
        evaluator.evaluate(rows, dataset.distinct_fraction().into(), |index| {
            let DecisionParameters {
                calibration,
                thresholds,
                ..
            } = &fold_parameters[index / fold_size];
            RowPrediction {
                probabilities: calibration
                    .compute_probabilities(evaluator.task(), held_out_scores.row(index)),
                thresholds,
            }
        })
    }
}
