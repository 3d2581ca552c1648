//! The full and the partial area under the ROC curve (AUC).

use rayon::prelude::*;
use termwise_core::corpus::Targets;

use super::row_result::SampledRow;
use super::statistics::BinaryPrediction;
use crate::report::Metrics;

const LOW_FALSE_POSITIVE_RATE: f64 = 0.1;
/// The number of standard errors by which the AUC must exceed 0.5 to be better than chance.
const CRITICAL_Z_SCORE: f64 = 4.0;

struct RocAreas {
    auc: f64,
    partial_auc: f64,
    /// The variance of `auc` under the null hypothesis of a random ranking.
    null_variance: f64,
}

pub fn compute_metrics(
    ground_truth: &Targets,
    sample: &[SampledRow],
    distinct_fraction: f64,
    metrics: &mut Metrics,
) {
    let label_count = sample
        .first()
        .map_or(0, |sampled_row| sampled_row.probabilities.len() as u32);
    let is_binary = matches!(ground_truth, Targets::Classes { .. }) && label_count == 2;
    let areas: Vec<_> = (u32::from(is_binary)..label_count)
        .into_par_iter()
        .filter_map(|label| {
            compute_roc_areas(sample.iter().map(|sampled_row| {
                BinaryPrediction {
                    probability: sampled_row.probabilities[label as usize],
                    is_positive: ground_truth
                        .row_labels(sampled_row.row as usize)
                        .contains(&label),
                }
            }))
        })
        .collect();
    if areas.is_empty() {
        return;
    }
    let compute_mean = |get_metric: fn(&RocAreas) -> f64| {
        areas.iter().map(get_metric).sum::<f64>() / areas.len() as f64
    };
    let auc = compute_mean(|areas| areas.auc);
    (metrics.roc_auc, metrics.roc_auc_low_fpr) =
        (Some(auc), Some(compute_mean(|areas| areas.partial_auc)));
    // With imbalanced classes, a model can rank rows usefully without exceeding baseline accuracy.
    let standard_error =
        (compute_mean(|areas| areas.null_variance) / areas.len() as f64 / distinct_fraction).sqrt();
    metrics.beats_baseline |= auc > 0.5 + CRITICAL_Z_SCORE * standard_error;
}

/// Returns `None` unless `predictions` has both a positive and a negative row.
fn compute_roc_areas(predictions: impl Iterator<Item = BinaryPrediction>) -> Option<RocAreas> {
    // The bits of a non-negative float sort in numeric order. Shifting out the unused sign bit
    // frees the lowest bit for the ground truth.
    let mut keys: Vec<_> = predictions
        .map(|prediction| prediction.probability.to_bits() << 1 | u32::from(prediction.is_positive))
        .collect();
    keys.sort_unstable();
    let count_positives = |keys: &[u32]| keys.iter().filter(|&key| key & 1 == 1).count() as f64;
    let positive_count = count_positives(&keys);
    let negative_count = keys.len() as f64 - positive_count;
    if positive_count == 0.0 || negative_count == 0.0 {
        return None;
    }
    let (mut false_positive_rate, mut true_positive_rate, mut auc, mut partial_auc) =
        (0.0, 0.0, 0.0, 0.0);
    for tied_keys in keys.chunk_by(|a, b| a >> 1 == b >> 1).rev() {
        let (width, height) = (
            (tied_keys.len() as f64 - count_positives(tied_keys)) / negative_count,
            count_positives(tied_keys) / positive_count,
        );
        auc += width * (true_positive_rate + height / 2.0);
        let clipped_width = width.min(LOW_FALSE_POSITIVE_RATE - false_positive_rate);
        if clipped_width > 0.0 {
            partial_auc +=
                clipped_width * (true_positive_rate + height * clipped_width / width / 2.0);
        }
        false_positive_rate += width;
        true_positive_rate += height;
    }
    let null_variance =
        (positive_count + negative_count + 1.0) / (12.0 * positive_count * negative_count);
    Some(RocAreas {
        auc: auc.min(1.0),
        partial_auc: (partial_auc / LOW_FALSE_POSITIVE_RATE).min(1.0),
        null_variance,
    })
}
