//! Statistical functions shared by several metrics.

/// The predicted probability of a binary event, and whether the event occurred. The event is that a
/// row has a given label, or that its top label is correct.
#[derive(Clone, Copy)]
pub struct BinaryPrediction {
    pub probability: f32,
    pub is_positive: bool,
}

/// The confusion counts of one label, or their sum over all labels.
#[derive(Clone, Copy, Default)]
pub struct ConfusionCounts {
    pub true_positives: usize,
    pub predicted_positives: usize,
    pub actual_positives: usize,
}

impl ConfusionCounts {
    pub fn compute_f1(self) -> f64 {
        compute_fraction(
            2 * self.true_positives,
            self.predicted_positives + self.actual_positives,
        )
    }

    pub fn sum_counts(label_counts: impl Iterator<Item = Self>) -> Self {
        label_counts.fold(Self::default(), |sum, counts| Self {
            true_positives: sum.true_positives + counts.true_positives,
            predicted_positives: sum.predicted_positives + counts.predicted_positives,
            actual_positives: sum.actual_positives + counts.actual_positives,
        })
    }
}

pub struct MeanAndDeviation {
    pub mean: f64,
    /// The population standard deviation.
    pub deviation: f64,
}

pub fn compute_mean_and_deviation(
    values: impl ExactSizeIterator<Item = f64> + Clone,
) -> MeanAndDeviation {
    let count = values.len().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    MeanAndDeviation {
        mean,
        deviation: variance.sqrt(),
    }
}

/// Returns `numerator / denominator`, with 0 / 0 defined as 0.
pub fn compute_fraction(numerator: usize, denominator: usize) -> f64 {
    numerator as f64 / denominator.max(1) as f64
}

/// A confidence interval. It converts into the `[lower, upper]` array of the JSON responses.
#[derive(Clone, Copy, Debug)]
pub struct ConfidenceInterval {
    /// The lower bound.
    pub lower_bound: f64,
    /// The upper bound.
    pub upper_bound: f64,
}

impl From<ConfidenceInterval> for [f64; 2] {
    fn from(interval: ConfidenceInterval) -> Self {
        [interval.lower_bound, interval.upper_bound]
    }
}

/// Computes the 95% Wilson score interval of the proportion `rate`. Unlike the normal
/// approximation, it remains accurate near 0 and 1.
pub fn compute_wilson_interval(rate: f64, sample_size: f64) -> ConfidenceInterval {
    let correction = 1.959_964_f64.powi(2) / sample_size;
    let center = (rate + correction / 2.0) / (1.0 + correction);
    let half_width = (correction * rate * (1.0 - rate) + correction * correction / 4.0).sqrt()
        / (1.0 + correction);
    ConfidenceInterval {
        lower_bound: (center - half_width).clamp(0.0, rate),
        upper_bound: (center + half_width).clamp(rate, 1.0),
    }
}

/// Computes 1 − F1 of one row's labels, which equals the 0-1 loss for single labels.
pub fn compute_label_loss<L: PartialEq>(actual_labels: &[L], predicted_labels: &[L]) -> f32 {
    let correct_count = predicted_labels
        .iter()
        .filter(|label| actual_labels.contains(label))
        .count();
    let label_count = actual_labels.len() + predicted_labels.len();
    label_count.saturating_sub(2 * correct_count) as f32 / label_count.max(1) as f32
}
