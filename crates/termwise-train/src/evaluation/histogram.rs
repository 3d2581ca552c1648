//! A histogram of binary predictions by probability.

use super::statistics::{BinaryPrediction, ConfusionCounts};

#[derive(Clone, Copy, Default)]
pub struct HistogramBin {
    pub prediction_count: usize,
    pub positive_count: usize,
    /// The expected value of `positive_count` if the probabilities are calibrated.
    pub probability_sum: f64,
}

/// Predictions counted in bins of equal width over [0, 1].
pub struct ProbabilityHistogram {
    pub bins: Vec<HistogramBin>,
}

impl ProbabilityHistogram {
    pub fn new(bin_count: usize) -> Self {
        Self {
            bins: vec![HistogramBin::default(); bin_count],
        }
    }

    pub fn from_predictions(
        predictions: impl Iterator<Item = BinaryPrediction>,
        bin_count: usize,
    ) -> Self {
        let mut histogram = Self::new(bin_count);
        predictions.for_each(|prediction| histogram.add_prediction(prediction));
        histogram
    }

    pub fn add_prediction(&mut self, prediction: BinaryPrediction) {
        let (probability, bin_count) = (f64::from(prediction.probability), self.bins.len());
        let bin = &mut self.bins[((probability * bin_count as f64) as usize).min(bin_count - 1)];
        bin.prediction_count += 1;
        bin.positive_count += usize::from(prediction.is_positive);
        bin.probability_sum += probability;
    }

    /// Returns the confusion counts for a threshold at the lower bound of each bin.
    pub fn compute_threshold_counts(&self) -> Vec<ConfusionCounts> {
        let initial_counts = ConfusionCounts {
            actual_positives: self.bins.iter().map(|bin| bin.positive_count).sum(),
            ..ConfusionCounts::default()
        };
        let cumulative_counts = self.bins.iter().rev().scan(initial_counts, |counts, bin| {
            counts.predicted_positives += bin.prediction_count;
            counts.true_positives += bin.positive_count;
            Some(*counts)
        });
        let mut threshold_counts: Vec<_> = cumulative_counts.collect();
        threshold_counts.reverse();
        threshold_counts
    }
}
