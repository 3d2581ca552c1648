//! Tunes the per-label decision thresholds of a multi-label model.

use termwise_core::corpus::Targets;

use crate::evaluation::histogram::ProbabilityHistogram;
use crate::evaluation::statistics::{BinaryPrediction, ConfusionCounts, compute_fraction};

/// Returns one threshold per label for a multi-label task, and an empty vector for other tasks.
///
/// A global threshold is tuned for micro-F1. The F1-optimal threshold of calibrated probabilities
/// is half the F1 that it achieves, so the threshold is then scaled by each label's relative F1.
/// Tuning each label independently would overfit its few validation rows. Lower thresholds add
/// false positives, so the scaling is damped until micro-F1 drops by at most `MAX_F1_DROP`.
pub fn tune_label_thresholds(
    ground_truth: &Targets,
    rows: &[u32],
    compute_probabilities: impl Fn(usize) -> Vec<f32>,
) -> Vec<f32> {
    const BIN_COUNT: usize = 100;
    const MAX_F1_DROP: f64 = 0.004;
    let Targets::Labels {
        labels,
        rows: actual_labels,
    } = ground_truth
    else {
        return Vec::new();
    };
    let mut histograms: Vec<_> = labels
        .iter()
        .map(|_| ProbabilityHistogram::new(BIN_COUNT))
        .collect();
    for (index, &row) in rows.iter().enumerate() {
        for ((label, probability), histogram) in
            (0..).zip(compute_probabilities(index)).zip(&mut histograms)
        {
            let is_positive = actual_labels[row as usize].contains(&label);
            histogram.add_prediction(BinaryPrediction {
                probability,
                is_positive,
            });
        }
    }
    let threshold_counts: Vec<_> = histograms
        .iter()
        .map(ProbabilityHistogram::compute_threshold_counts)
        .collect();
    let compute_micro_f1 = |bin: usize| {
        ConfusionCounts::sum_counts(
            threshold_counts
                .iter()
                .map(|threshold_counts| threshold_counts[bin]),
        )
        .compute_f1()
    };
    // The quadratic term breaks ties, as on separable rows, in favour of thresholds near 0.5.
    let score_bin = |bin: usize| {
        compute_micro_f1(bin) - 0.02 * (compute_fraction(bin, BIN_COUNT) - 0.5).powi(2)
    };
    let global_bin = (10..70)
        .max_by(|&a, &b| score_bin(a).total_cmp(&score_bin(b)))
        .expect("the range of candidate bins is not empty");
    const F1_SMOOTHING: f32 = 0.1;
    let compute_f1_ratio = |threshold_counts: &Vec<ConfusionCounts>| {
        (threshold_counts[global_bin].compute_f1() as f32 + F1_SMOOTHING)
            / (compute_micro_f1(global_bin) as f32 + F1_SMOOTHING)
    };
    let compute_label_bins = |exponent: f32| -> Vec<_> {
        let compute_label_bin = |threshold_counts| {
            (global_bin as f32 * compute_f1_ratio(threshold_counts).powf(exponent))
                .clamp(2.0, 70.0)
                .round() as usize
        };
        threshold_counts.iter().map(compute_label_bin).collect()
    };
    let is_within_tolerance = |bins: &Vec<usize>| {
        let counts = threshold_counts
            .iter()
            .zip(bins)
            .map(|(threshold_counts, &bin)| threshold_counts[bin]);
        ConfusionCounts::sum_counts(counts).compute_f1()
            >= compute_micro_f1(global_bin) - MAX_F1_DROP
    };
    let bins = [1.0, 0.7, 0.5, 0.3, 0.15]
        .into_iter()
        .map(compute_label_bins)
        .find(is_within_tolerance);
    let bins = bins.unwrap_or_else(|| compute_label_bins(0.0));
    bins.into_iter()
        .map(|bin| compute_fraction(bin, BIN_COUNT) as f32)
        .collect()
}
