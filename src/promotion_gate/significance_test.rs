//! One-sided z-tests on the difference between two versions' mean losses.

use termwise_core::model::Task;
use termwise_train::report::Metrics;

/// The minimum effect size is half the active version's error rate, clamped to these two bounds.
const EFFECT_SIZE_LOWER_BOUND: f64 = 0.004;
const EFFECT_SIZE_UPPER_BOUND: f64 = 0.01;
/// The minimum effect size for regression, as a fraction of the active version's MSE.
const MIN_RELATIVE_MSE_EFFECT: f64 = 0.05;

/// The two versions' losses on the same row.
#[derive(Clone, Copy)]
pub struct PairedLoss {
    pub candidate_loss: f64,
    pub active_loss: f64,
}

#[derive(Clone, Copy, Default)]
pub struct MeanEstimate {
    pub mean: f64,
    pub standard_error: f64,
}

impl MeanEstimate {
    pub fn from_values(values: impl Iterator<Item = f64> + Clone) -> Self {
        let count = values.clone().count().max(1) as f64;
        let mean = values.clone().sum::<f64>() / count;
        let sum_of_squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
        Self {
            mean,
            standard_error: sum_of_squares.sqrt() / count,
        }
    }

    /// Takes the mean loss and its standard error from `metrics`.
    pub fn from_metrics(metrics: &Metrics) -> Self {
        Self {
            mean: metrics.loss,
            standard_error: metrics.loss_standard_error,
        }
    }
}

/// The two versions' mean losses.
#[derive(Clone, Copy, Debug)]
pub struct LossComparison {
    pub row_count: usize,
    pub candidate_loss: f64,
    pub active_loss: f64,
    /// The standard error of `candidate_loss - active_loss`.
    pub standard_error: f64,
}

impl LossComparison {
    /// Compares losses that were measured on the same rows.
    ///
    /// The standard error is computed under the null hypothesis of equal mean losses, as in
    /// McNemar's test. It therefore stays positive when all rows of a small sample differ equally.
    pub fn from_paired_losses(losses: impl Iterator<Item = PairedLoss>) -> Self {
        let mut row_count = 0;
        let (mut candidate_sum, mut active_sum, mut sum_of_squares) = (0.0, 0.0, 0.0);
        for loss in losses {
            row_count += 1;
            candidate_sum += loss.candidate_loss;
            active_sum += loss.active_loss;
            sum_of_squares += (loss.candidate_loss - loss.active_loss).powi(2);
        }
        let divisor = row_count.max(1) as f64;
        Self {
            row_count,
            candidate_loss: candidate_sum / divisor,
            active_loss: active_sum / divisor,
            standard_error: sum_of_squares.sqrt() / divisor,
        }
    }

    /// Compares two means that were measured on different rows.
    pub fn from_unpaired_means(
        row_count: usize,
        candidate_estimate: MeanEstimate,
        active_estimate: MeanEstimate,
    ) -> Self {
        Self {
            row_count,
            candidate_loss: candidate_estimate.mean,
            active_loss: active_estimate.mean,
            standard_error: candidate_estimate
                .standard_error
                .hypot(active_estimate.standard_error),
        }
    }

    pub fn loss_difference(&self) -> f64 {
        self.candidate_loss - self.active_loss
    }

    /// Whether the loss difference exceeds both `z_threshold` standard errors and `min_difference`.
    pub fn is_significantly_worse(&self, z_threshold: f64, min_difference: f64) -> bool {
        self.loss_difference() > min_difference.max(z_threshold * self.standard_error)
    }

    /// The smallest loss difference that is of practical significance.
    pub fn min_effect_size(&self, task: Task) -> f64 {
        match task {
            Task::Regression => MIN_RELATIVE_MSE_EFFECT * self.active_loss,
            _ => (0.5 * self.active_loss).clamp(EFFECT_SIZE_LOWER_BOUND, EFFECT_SIZE_UPPER_BOUND),
        }
    }

    /// Formats both losses as the task's metric, with the candidate's first.
    pub fn format_metrics(&self, task: Task) -> String {
        let [candidate_metric, active_metric] =
            [self.candidate_loss, self.active_loss].map(|loss| match task {
                Task::Classification => format!("{:.1}%", 100.0 * (1.0 - loss)),
                Task::Multilabel => format!("{:.3}", 1.0 - loss),
                Task::Regression => format!("{:.4}", loss.sqrt()),
            });
        let metric_name = match task {
            Task::Classification => "accuracy",
            Task::Multilabel => "F1",
            Task::Regression => "RMSE",
        };
        format!("{metric_name} {candidate_metric} versus {active_metric}")
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    const EQUAL_ERROR_RATES: PairedLoss = build_loss(0.1, 0.1);

    const fn build_loss(candidate_loss: f64, active_loss: f64) -> PairedLoss {
        PairedLoss {
            candidate_loss,
            active_loss,
        }
    }

    /// Simulates versions that both mispredict 10% of the rows, and that mispredict the other rows
    /// independently at `error_rates`.
    fn count_rejections_in_1000_trials(
        row_count: usize,
        error_rates: PairedLoss,
        z_threshold: f64,
    ) -> usize {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sample_row = || {
            let is_shared_error = rng.f64() < 0.1;
            let mut sample_loss = |error_rate| f64::from(is_shared_error || rng.f64() < error_rate);
            PairedLoss {
                candidate_loss: sample_loss(error_rates.candidate_loss),
                active_loss: sample_loss(error_rates.active_loss),
            }
        };
        let is_rejected = |_: &u32| {
            let comparison = LossComparison::from_paired_losses(
                std::iter::repeat_with(&mut sample_row).take(row_count),
            );
            comparison.is_significantly_worse(
                z_threshold,
                comparison.min_effect_size(Task::Classification),
            )
        };
        (0..1000).filter(is_rejected).count()
    }

    #[test]
    fn false_positive_rate_matches_z_threshold() {
        for row_count in [10, 100, 3000] {
            assert!(
                count_rejections_in_1000_trials(row_count, EQUAL_ERROR_RATES, 2.33) <= 18,
                "row_count = {row_count}"
            );
            assert!(
                count_rejections_in_1000_trials(row_count, EQUAL_ERROR_RATES, 3.0) <= 4,
                "row_count = {row_count}"
            );
        }
    }

    #[test]
    fn detects_loss_difference_with_enough_rows() {
        assert!(count_rejections_in_1000_trials(3000, build_loss(0.1, 0.05), 3.0) > 990);
        assert!(count_rejections_in_1000_trials(60, build_loss(0.6, 0.1), 3.0) > 950);
    }

    #[test]
    fn paired_comparison_matches_mcnemar_test() {
        let paired_losses = repeat_n(build_loss(1.0, 0.0), 12)
            .chain(repeat_n(build_loss(0.0, 1.0), 4))
            .chain(repeat_n(build_loss(1.0, 1.0), 84));
        let comparison = LossComparison::from_paired_losses(paired_losses);
        assert!(
            (comparison.loss_difference() / comparison.standard_error - 8.0 / 16f64.sqrt()).abs()
                < 1e-9
        );
        assert_eq!(
            comparison.format_metrics(Task::Classification),
            "accuracy 4.0% versus 12.0%"
        );
        assert!(
            !LossComparison::from_paired_losses(repeat_n(build_loss(1.0, 0.0), 3))
                .is_significantly_worse(2.0, 0.01)
        );
    }

    #[test]
    fn ignores_significant_difference_below_min_effect_size() {
        let candidate_estimate = MeanEstimate {
            mean: 0.105,
            standard_error: 0.0003,
        };
        let active_estimate = MeanEstimate {
            mean: 0.1,
            standard_error: 0.0004,
        };
        let comparison =
            LossComparison::from_unpaired_means(1 << 20, candidate_estimate, active_estimate);
        assert!((comparison.standard_error - 0.0005).abs() < 1e-12);
        assert!(
            comparison.is_significantly_worse(3.0, 0.0)
                && !comparison
                    .is_significantly_worse(3.0, comparison.min_effect_size(Task::Classification))
        );
    }
}
