//! Converts an algorithm's scores into calibrated log-odds, with two parameters fitted on
//! validation rows.
//!
//! The first parameter is a scale. The secondary parameter is a shift for independent outputs
//! (Platt scaling). For multiclass models it is the [saturation](math::compute_saturation_factor),
//! because a softmax is invariant to a shift. Weak priors and label smoothing keep both parameters
//! bounded when the validation rows are few or perfectly separable.

use fearless_simd::{Level, dispatch};
use termwise_core::model::{Task, clamp_to_range, math};

use super::held_out::HeldOutScores;
use crate::Algorithm;
use crate::solvers::{Candidate, compute_row_weights};
use crate::targets::EncodedTargets;
use crate::vectorizer::Dataset;

const MAX_NEWTON_STEPS: usize = 30;
/// The weight of each prior, as an equivalent number of rows.
const PRIOR_WEIGHT: f64 = 2.0;
/// The saturation that has the same prior density as a shift of 1.
const SATURATION_UNIT: f32 = 0.03;

#[derive(Clone, Copy, Debug)]
pub struct Calibration {
    pub scale: f32,
    shift: f32,
    pub saturation: f32,
    pub range: Option<[f32; 2]>,
}

/// The gradient and the Gauss-Newton Hessian of the log loss.
#[derive(Default)]
struct Derivatives {
    scale: PartialDerivatives,
    secondary_parameter: PartialDerivatives,
    hessian_off_diagonal: f64,
}

/// The first and second derivatives of the log loss with respect to one parameter.
#[derive(Default)]
struct PartialDerivatives {
    gradient: f64,
    hessian: f64,
}

/// The amounts to subtract from the two parameters.
struct NewtonStep {
    scale: f64,
    secondary_parameter: f64,
}

impl PartialDerivatives {
    #[inline(always)]
    fn accumulate(&mut self, error: f32, curvature: f32, slope: f32) {
        self.gradient += f64::from(error * slope);
        self.hessian += f64::from(curvature * slope * slope);
    }
}

impl Derivatives {
    /// Adds one binary prediction. The slopes are the derivatives of its log-odds with respect to
    /// each parameter.
    #[inline(always)]
    fn add_prediction(
        &mut self,
        weight: f32,
        probability: f32,
        target: f32,
        scale_slope: f32,
        secondary_slope: f32,
    ) {
        let error = weight * (probability - target);
        let curvature = weight * probability * (1.0 - probability);
        self.scale.accumulate(error, curvature, scale_slope);
        self.secondary_parameter
            .accumulate(error, curvature, secondary_slope);
        self.hessian_off_diagonal += f64::from(curvature * scale_slope * secondary_slope);
    }

    /// Computes a Newton step that decreases the secondary parameter by at most `max_decrease`.
    fn compute_newton_step(&self, max_decrease: f64) -> NewtonStep {
        let Self {
            scale,
            secondary_parameter: secondary_derivatives,
            hessian_off_diagonal,
        } = self;
        let determinant = scale.hessian * secondary_derivatives.hessian
            - hessian_off_diagonal * hessian_off_diagonal;
        let secondary_step = (secondary_derivatives.gradient * scale.hessian
            - scale.gradient * hessian_off_diagonal)
            / determinant;
        let secondary_step = secondary_step.min(max_decrease);
        NewtonStep {
            scale: (scale.gradient - hessian_off_diagonal * secondary_step) / scale.hessian,
            secondary_parameter: secondary_step,
        }
    }
}

/// Computes the weight of each validation row. Duplicates are down-weighted, because they are not
/// independent. The only text of a class has weight 0, because the fit that scored it had no
/// training row of that class.
fn compute_sample_weights(
    dataset: &Dataset,
    candidate: Candidate,
    source_rows: &[u32],
) -> Vec<f32> {
    let ground_truth = &dataset.ground_truth;
    let mut text_counts = vec![0; ground_truth.class_count()];
    for group in &dataset.duplicate_groups {
        let rows = &dataset.source_rows[group.start as usize..group.end as usize];
        let same_label_runs =
            rows.chunk_by(|&a, &b| ground_truth.get_classes(a) == ground_truth.get_classes(b));
        same_label_runs
            .flat_map(|rows| ground_truth.get_classes(rows[0]))
            .for_each(|&class| text_counts[class as usize] += 1);
    }
    let is_singleton_class = |source_row: u32| {
        ground_truth.task() == Task::Classification
            && text_counts[ground_truth.get_classes(source_row)[0] as usize] == 1
    };
    // In a binary task only the other class would remain, and calibration would predict it always.
    let has_singleton_binary_class = ground_truth.is_binary() && text_counts.contains(&1);
    let weights = compute_row_weights(dataset, candidate.feature_config, source_rows)
        .into_iter()
        .zip(source_rows);
    weights
        .map(|(weight, &source_row)| {
            if has_singleton_binary_class || is_singleton_class(source_row) {
                0.0
            } else {
                weight * dataset.distinct_fraction()
            }
        })
        .collect()
}

impl Calibration {
    /// The calibration that leaves scores unchanged.
    pub const IDENTITY: Self = Self {
        scale: 1.0,
        shift: 0.0,
        saturation: 0.0,
        range: None,
    };

    /// Minimizes the weighted log loss or, for regression, the squared error.
    pub fn fit(dataset: &Dataset, candidate: Candidate, held_out_scores: &HeldOutScores) -> Self {
        let (ground_truth, weights) = (
            &dataset.ground_truth,
            &compute_sample_weights(dataset, candidate, &held_out_scores.source_rows),
        );
        if ground_truth.task() == Task::Regression {
            return Self::fit_regression(ground_truth, held_out_scores, weights);
        }
        let build_calibration =
            |scale: f64, secondary_parameter: f64| match ground_truth.is_multiclass() {
                true => Self {
                    scale: scale as f32,
                    saturation: secondary_parameter as f32 * SATURATION_UNIT,
                    ..Self::IDENTITY
                },
                false => Self {
                    scale: scale as f32,
                    shift: secondary_parameter as f32,
                    ..Self::IDENTITY
                },
            };
        let prior_scale = if matches!(candidate.algorithm, Algorithm::Svm | Algorithm::Linear) {
            4.0
        } else {
            1.0
        };
        let (mut scale, mut secondary_parameter) = (prior_scale, 0.0);
        for _ in 0..MAX_NEWTON_STEPS {
            let calibration = build_calibration(scale, secondary_parameter);
            let mut derivatives = dispatch!(Level::new(), _ => {
                calibration.compute_derivatives(ground_truth, held_out_scores, weights)
            });
            derivatives.scale.gradient += PRIOR_WEIGHT * (1.0 / prior_scale - 1.0 / scale);
            derivatives.scale.hessian += PRIOR_WEIGHT / (scale * scale);
            derivatives.secondary_parameter.gradient += PRIOR_WEIGHT * secondary_parameter;
            derivatives.secondary_parameter.hessian += PRIOR_WEIGHT;
            // The saturation must not become negative, but the shift is unconstrained.
            let max_decrease = if ground_truth.is_multiclass() {
                secondary_parameter
            } else {
                f64::INFINITY
            };
            let step = derivatives.compute_newton_step(max_decrease);
            let damping = (2.0 * step.scale / scale)
                .max(-step.scale / scale)
                .max(step.secondary_parameter.abs())
                .max(1.0);
            scale -= step.scale / damping;
            secondary_parameter -= step.secondary_parameter / damping;
            if (step.scale / scale)
                .abs()
                .max(step.secondary_parameter.abs())
                < 0.01
            {
                break;
            }
        }
        build_calibration(scale, secondary_parameter)
    }

    /// Inverts the target standardization, and corrects the shrinkage towards the mean that
    /// regularization causes on unseen rows.
    fn fit_regression(
        ground_truth: &EncodedTargets,
        held_out_scores: &HeldOutScores,
        weights: &[f32],
    ) -> Self {
        let (mut product_sum, mut square_sum, mut targets) = (PRIOR_WEIGHT, PRIOR_WEIGHT, [0.0]);
        for ((&source_row, &score), weight) in held_out_scores
            .source_rows
            .iter()
            .zip(&held_out_scores.scores)
            .zip(weights)
        {
            ground_truth.write_targets(source_row, &mut targets);
            (product_sum, square_sum) = (
                product_sum + f64::from(weight * score * targets[0]),
                square_sum + f64::from(weight * score * score),
            );
        }
        let slope = (product_sum / square_sum).max(0.1);
        Self {
            scale: (slope * ground_truth.standard_deviation) as f32,
            shift: ground_truth.mean as f32,
            range: ground_truth.range,
            saturation: 0.0,
        }
    }

    #[inline(always)]
    fn compute_derivatives(
        self,
        ground_truth: &EncodedTargets,
        held_out_scores: &HeldOutScores,
        weights: &[f32],
    ) -> Derivatives {
        let output_count = ground_truth.output_count();
        let prediction_count = math::sum(weights)
            * if ground_truth.is_multiclass() {
                1.0
            } else {
                output_count as f32
            };
        let label_smoothing = (prediction_count + 2.0).recip();
        let mut derivatives = Derivatives::default();
        let (mut targets, mut odds, mut weighted_odds) = (
            vec![0.0; output_count],
            vec![0.0; output_count],
            vec![0.0; output_count],
        );
        for ((scores, &source_row), &weight) in held_out_scores
            .scores
            .chunks_exact(output_count)
            .zip(&held_out_scores.source_rows)
            .zip(weights)
        {
            ground_truth.write_targets(source_row, &mut targets);
            let smooth_target =
                |output: usize| targets[output] + label_smoothing * (0.5 - targets[output]);
            if !ground_truth.is_multiclass() {
                for (output, &score) in scores.iter().enumerate() {
                    derivatives.add_prediction(
                        weight,
                        math::sigmoid(self.apply(score)),
                        smooth_target(output),
                        score,
                        1.0,
                    );
                }
                continue;
            }
            // Multiclass models use top-label calibration, because callers act on the top label.
            let top_label = math::argmax(scores);
            let factor = math::compute_saturation_factor(scores, self.saturation * self.scale);
            for ((odds, weighted_odds), score) in
                odds.iter_mut().zip(&mut weighted_odds).zip(scores)
            {
                *odds = math::exp(self.scale * factor * (score - scores[top_label]));
                *weighted_odds = *odds * (scores[top_label] - score);
            }
            odds[top_label] = 0.0;
            let odds_against = math::sum(&odds);
            let scale_slope = math::sum(&weighted_odds) / odds_against * factor * factor;
            let saturation_slope = -scale_slope
                * self.scale
                * self.scale
                * math::compute_top_margin(scores)
                * SATURATION_UNIT;
            derivatives.add_prediction(
                weight,
                (1.0 + odds_against).recip(),
                smooth_target(top_label),
                scale_slope,
                saturation_slope,
            );
        }
        derivatives
    }

    #[inline(always)]
    pub fn apply(self, score: f32) -> f32 {
        self.scale * score + self.shift
    }

    /// Converts one row's `scores` into label probabilities, or into the regression value.
    pub fn compute_probabilities(self, task: Task, scores: &[f32]) -> Vec<f32> {
        let mut calibrated_scores: Vec<_> = scores.iter().map(|&score| self.apply(score)).collect();
        let mut probabilities = Vec::new();
        dispatch!(Level::new(), _ => {
            math::apply_saturation(&mut calibrated_scores, self.saturation);
            task.to_probabilities(&calibrated_scores, &mut probabilities);
        });
        clamp_to_range(self.range, &mut probabilities);
        probabilities
    }
}
