//! Gate rules about the candidate's loss: on its own validation rows, on the rows that its corpus
//! dropped, and on all comparable rows. Each `check_*` rule returns a rejection reason, or `None`
//! if the candidate passes.

use termwise_core::model::Task;

use super::active_version::TrainingHistory;
use super::comparison::{ActiveTrainingRow, HeldOutRow};
use super::context::{GateContext, LENIENT_Z_THRESHOLD, STRICT_Z_THRESHOLD};
use super::significance_test::{LossComparison, MeanEstimate};

/// Multiplies the minimum effect size if the active version was imported, because an imported model
/// may have been fitted on the rows of the comparison.
const IMPORTED_MODEL_TOLERANCE_FACTOR: f64 = 15.0;
/// The minimum number of rows for a reliable estimate of the mean loss.
const MIN_SAMPLE_SIZE: usize = 30;

/// One significance test of [`GateContext::check_loss_regression`].
struct LossTest {
    comparison: LossComparison,
    /// The correction that is subtracted from the candidate's loss before the test.
    holdout_bias: f64,
    /// Identifies the compared rows in the rejection reason.
    sample_description: String,
}

impl GateContext<'_> {
    /// Rejects a candidate that fails to beat the constant baseline, unless the active version
    /// failed too.
    pub(super) fn check_beats_baseline(&self) -> Option<String> {
        // On a small corpus, `beats_baseline` varies by chance, so an unchanged corpus is exempt.
        let unchanged_count = self
            .iter_retained_rows()
            .filter(|(row, current_target)| row.ground_truth.compute_loss(current_target) == 0.0)
            .count();
        let is_same_corpus = self.comparison.retained_fraction >= 0.9
            && unchanged_count * 10 >= self.iter_retained_rows().count() * 9;
        let active_beats_baseline = self
            .history()
            .and_then(TrainingHistory::metrics)
            .is_none_or(|metrics| metrics.beats_baseline);
        let metrics = &self.candidate.validation.metrics;
        (!metrics.beats_baseline && active_beats_baseline && !is_same_corpus).then(|| {
            let metrics_clause = match (metrics.accuracy, metrics.baseline_accuracy, metrics.r2) {
                (Some(accuracy), Some(baseline_accuracy), _) => format!(
                    ": accuracy {:.1}% versus {:.1}%",
                    100.0 * accuracy,
                    100.0 * baseline_accuracy
                ),
                (_, _, Some(r2)) => format!(": R² {r2:.3} versus 0"),
                _ => String::new(),
            };
            format!(
                "the new version is not significantly better than a baseline that ignores the \
                 text{metrics_clause}"
            )
        })
    }

    /// Rejects a candidate that is worse on the active version's rows that its corpus lacks.
    pub(super) fn check_dropped_rows(&self) -> Option<String> {
        let history = self.history()?;
        let iter_dropped_rows = || {
            self.comparison
                .active_training_rows
                .iter()
                .filter(|row| row.current_target.is_none())
        };
        let comparison = LossComparison::from_paired_losses(
            iter_dropped_rows().filter_map(ActiveTrainingRow::compute_losses),
        );
        let dropped_fraction = match history.retained_examples {
            Some(_) => {
                iter_dropped_rows().count() as f64
                    / self.comparison.active_training_rows.len().max(1) as f64
            }
            None => 1.0 - self.comparison.retained_fraction,
        };
        let (candidate_row_count, active_row_count) = (
            self.candidate.training_fingerprints.len(),
            history.training_fingerprints.len(),
        );
        let min_effect_size = comparison.min_effect_size(self.task);
        // A candidate with fewer than half as many rows must pass a non-inferiority test.
        let is_inconclusive = 2 * candidate_row_count < active_row_count
            && dropped_fraction > 0.5
            && (comparison.row_count < MIN_SAMPLE_SIZE
                || comparison.loss_difference() + 2.0 * comparison.standard_error
                    > min_effect_size);
        if !is_inconclusive
            && !comparison
                .is_significantly_worse(LENIENT_Z_THRESHOLD, min_effect_size / dropped_fraction)
        {
            return None;
        }
        let effect_clause = match comparison.row_count {
            0 => String::new(),
            _ => format!(
                ", and on those rows it has {}{}",
                comparison.format_metrics(self.task),
                self.describe_worst_label(iter_dropped_rows())
            ),
        };
        Some(format!(
            "the new version was trained on {candidate_row_count} texts, versus {active_row_count} \
             for version {}. It lacks {:.0}% of that version's rows{effect_clause}. {}",
            self.active_version_number,
            100.0 * dropped_fraction,
            self.format_add_mode_hint()
        ))
    }

    /// Rejects a mostly new corpus that the active version mispredicts. If the active version's
    /// texts are not stored, this is the only evidence that the corpus is unrelated.
    pub(super) fn check_distribution_shift(&self) -> Option<String> {
        let history = self.history().filter(|history| {
            history.retained_examples.is_none() && self.comparison.retained_fraction < 0.5
        })?;
        let baseline = history
            .metrics()
            .map(MeanEstimate::from_metrics)
            .unwrap_or_default();
        let losses = self
            .comparison
            .held_out_rows
            .iter()
            .map(|row| row.compute_losses().active_loss);
        let comparison = LossComparison::from_unpaired_means(
            self.comparison.held_out_rows.len(),
            MeanEstimate::from_values(losses),
            baseline,
        );
        let min_difference = match self.task {
            Task::Regression => history.metrics()?.loss,
            _ => 0.2,
        };
        (comparison.row_count >= 10
            && comparison.is_significantly_worse(STRICT_Z_THRESHOLD, min_difference))
        .then(|| {
            format!(
                "the new corpus is out of distribution for version {}: on the new rows, that \
                 version has {} on its own validation rows. {}",
                self.active_version_number,
                comparison.format_metrics(self.task),
                self.format_add_mode_hint()
            )
        })
    }

    /// Rejects a candidate whose loss is significantly higher than the active version's.
    pub(super) fn check_loss_regression(&self) -> Option<String> {
        let tolerance_factor = self
            .history()
            .map_or(IMPORTED_MODEL_TOLERANCE_FACTOR, |_| 1.0);
        let failed_test = self.build_loss_tests().into_iter().find(|test| {
            let adjusted_comparison = LossComparison {
                candidate_loss: test.comparison.candidate_loss - test.holdout_bias,
                ..test.comparison
            };
            adjusted_comparison.is_significantly_worse(
                STRICT_Z_THRESHOLD,
                tolerance_factor * test.comparison.min_effect_size(self.task),
            )
        })?;
        Some(format!(
            "the new version is significantly worse than version {} {}: {}{}",
            self.active_version_number,
            failed_test.sample_description,
            failed_test.comparison.format_metrics(self.task),
            self.describe_worst_label(self.comparison.active_training_rows.iter())
        ))
    }

    /// Builds paired tests on the active version's training rows and on all rows, and an unpaired
    /// test if one is needed.
    fn build_loss_tests(&self) -> Vec<LossTest> {
        let active_training_losses = self
            .comparison
            .active_training_rows
            .iter()
            .filter_map(ActiveTrainingRow::compute_losses);
        let held_out_losses = self
            .comparison
            .held_out_rows
            .iter()
            .map(HeldOutRow::compute_losses);
        let row_description = match self.history() {
            Some(_) => "that neither version was fitted on",
            None => "that the new version was not fitted on",
        };
        let build_paired_test = |comparison: LossComparison, holdout_bias| LossTest {
            comparison,
            holdout_bias,
            sample_description: format!("on {} rows {row_description}", comparison.row_count),
        };
        let combined_comparison = LossComparison::from_paired_losses(
            active_training_losses.clone().chain(held_out_losses),
        );
        // On held-out rows, the active version predicts with its final model, but the candidate's
        // predictions are out-of-fold, from models that were fitted on fewer rows.
        let holdout_bias = self.candidate.holdout_bias * self.comparison.held_out_rows.len() as f64
            / combined_comparison.row_count.max(1) as f64;
        let mut tests = vec![
            build_paired_test(
                LossComparison::from_paired_losses(active_training_losses),
                0.0,
            ),
            build_paired_test(combined_comparison, holdout_bias),
        ];
        tests.extend(self.compare_unpaired_metrics().map(|comparison| LossTest {
            comparison,
            holdout_bias: 0.0,
            sample_description: "on their respective validation rows".to_owned(),
        }));
        tests
    }

    /// Compares the versions' validation losses if there are too few rows for a paired test.
    fn compare_unpaired_metrics(&self) -> Option<LossComparison> {
        let paired_row_count = self
            .comparison
            .active_training_rows
            .iter()
            .filter_map(ActiveTrainingRow::compute_losses)
            .count();
        if paired_row_count >= MIN_SAMPLE_SIZE {
            return None;
        }
        let active_metrics = self.history()?.metrics()?;
        // New rows may have more label noise, so the rows common to both corpora are preferred.
        let retained_losses = self
            .iter_retained_rows()
            .filter_map(|(row, current_target)| {
                Some(current_target.compute_loss(row.candidate_prediction.as_ref()?))
            });
        let candidate_mean = match retained_losses.clone().count() {
            MIN_SAMPLE_SIZE.. => MeanEstimate::from_values(retained_losses),
            _ if self.comparison.held_out_rows.len() >= MIN_SAMPLE_SIZE => return None,
            _ => MeanEstimate::from_metrics(&self.candidate.validation.metrics),
        };
        Some(LossComparison::from_unpaired_means(
            0,
            candidate_mean,
            MeanEstimate::from_metrics(active_metrics),
        ))
    }
}
