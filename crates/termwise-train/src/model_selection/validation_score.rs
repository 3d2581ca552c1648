//! The validation loss and score by which candidates are ranked.

use termwise_core::corpus::Targets;
use termwise_core::model::math;

use crate::calibration::{CalibratedScores, HeldOutScores};
use crate::evaluation::statistics::{
    ConfusionCounts, MeanAndDeviation, compute_mean_and_deviation,
};
use crate::solvers::Candidate;
use crate::targets::EncodedTargets;
use crate::vectorizer::Dataset;

/// A candidate's performance on the validation rows.
pub struct ValidationScore {
    /// The Brier score, which is more robust to label noise than log loss. Classification adds a
    /// smoothed error rate, because sharper probabilities do not always mean higher accuracy.
    pub loss: f64,
    /// Accuracy, micro-F1 or R².
    pub score: f64,
    /// Each row's contribution to `loss`.
    row_losses: Vec<f32>,
}

impl ValidationScore {
    pub fn from_held_out(
        dataset: &Dataset,
        candidate: Candidate,
        held_out_scores: HeldOutScores,
    ) -> Self {
        let ground_truth = &dataset.ground_truth;
        let calibrated_scores = CalibratedScores::new(dataset, candidate, held_out_scores);
        let source_rows = &calibrated_scores.held_out_scores.source_rows;
        let evaluator = calibrated_scores.create_evaluator();
        let total_weight: f32 = source_rows
            .iter()
            .map(|&source_row| ground_truth.get_row_weight(source_row))
            .sum();
        let (mut row_losses, mut counts) = (Vec::new(), ConfusionCounts::default());
        for (index, &source_row) in source_rows.iter().enumerate() {
            let probabilities = calibrated_scores
                .compute_probabilities(calibrated_scores.held_out_scores.row(index));
            let labels = ground_truth.targets.row_labels(source_row as usize);
            let predicted_labels = evaluator.predict_labels(&probabilities);
            counts.true_positives += predicted_labels
                .iter()
                .filter(|label| labels.contains(label))
                .count();
            counts.predicted_positives += predicted_labels.len();
            counts.actual_positives += labels.len();
            row_losses.push(
                compute_row_loss(ground_truth, source_row, probabilities)
                    * ground_truth.get_row_weight(source_row)
                    / total_weight,
            );
        }
        let loss = row_losses.iter().copied().map(f64::from).sum();
        let score = match ground_truth.targets {
            Targets::Values(_) => 1.0 - loss,
            _ => counts.compute_f1(),
        };
        Self {
            loss,
            score,
            row_losses,
        }
    }

    /// Returns whether `self` has both a higher score and a
    /// [significantly lower loss](Self::has_significantly_lower_loss) than `other`.
    pub fn has_better_score_and_loss(&self, other: &Self, standard_errors: f64) -> bool {
        self.score > other.score && self.has_significantly_lower_loss(other, standard_errors)
    }

    /// Returns whether the loss is lower than that of `other` by more than `standard_errors`
    /// standard errors, in a paired test. Both must have been computed on the same rows.
    pub fn has_significantly_lower_loss(&self, other: &Self, standard_errors: f64) -> bool {
        let loss_differences = self
            .row_losses
            .iter()
            .zip(&other.row_losses)
            .map(|(row_loss, other_row_loss)| f64::from(other_row_loss - row_loss));
        let MeanAndDeviation { mean, deviation } = compute_mean_and_deviation(loss_differences);
        mean > standard_errors * deviation / (self.row_losses.len() as f64).sqrt()
    }
}

fn compute_row_loss(ground_truth: &EncodedTargets, source_row: u32, predictions: Vec<f32>) -> f32 {
    // The targets are subtracted from the predictions in place.
    let mut errors = predictions;
    let labels = ground_truth.targets.row_labels(source_row as usize);
    let mut smoothed_error = 0.0;
    match &ground_truth.targets {
        Targets::Values(values) => {
            errors[0] = ((f64::from(errors[0]) - values[source_row as usize])
                / ground_truth.standard_deviation) as f32;
        }
        Targets::Classes { .. } => {
            let true_class_probability = std::mem::take(&mut errors[labels[0] as usize]);
            smoothed_error = 2.0 / (1.0 + (true_class_probability / math::max(&errors)).powi(4));
            errors[labels[0] as usize] = true_class_probability;
        }
        Targets::Labels { .. } => {}
    }
    for &label in labels {
        errors[label as usize] -= 1.0;
    }
    smoothed_error + errors.iter().map(|error| error * error).sum::<f32>()
}

/// An evaluated candidate and its validation score.
pub struct TrialResult {
    pub candidate: Candidate,
    pub validation_score: ValidationScore,
}
