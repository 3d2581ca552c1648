//! Magnitude pruning. With many labels, most of a term's weights are negligible.

use super::weight_folding::{FoldedWeights, FoldingBuffers};
use crate::features::FeatureStatistics;
use crate::vectorizer::Dataset;

const MIN_OUTPUTS_TO_PRUNE: usize = 8;
const MIN_CELLS_TO_PRUNE: usize = 200_000;
const MIN_SAMPLED_FEATURES: usize = 2000;
/// At the default level, a model retains on average the lower of this fraction of its weights and
/// `RETAINED_WEIGHTS_PER_TERM` weights per term.
const MAX_RETAINED_FRACTION: f32 = 0.3;
const RETAINED_WEIGHTS_PER_TERM: f32 = 10.0;
/// Token embeddings contribute a small weight to every label, so wordpieces retain all of their
/// weights, up to about this many per model.
const MAX_WORDPIECE_WEIGHTS: usize = 2_500_000;
/// Subword weights have less effect because prediction uses them only for out-of-vocabulary words.
const SUBWORD_IMPORTANCE: f32 = 0.25;

/// The number of weights that a model retains, as a multiple of the default.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PruningLevel(usize);

impl PruningLevel {
    /// The levels in ascending order of model size.
    pub const LEVELS: [Self; 4] = [Self(1), Self(3), Self(9), Self(27)];
    #[cfg(test)]
    pub const NONE: Self = Self(1 << 16);

    pub fn compute_max_subwords(self, word_count: usize) -> usize {
        (2 * word_count).clamp(15_000, 60_000) * self.0
    }

    /// Returns the fraction of the weights that is retained.
    fn compute_retained_fraction(self, output_count: usize) -> f32 {
        (RETAINED_WEIGHTS_PER_TERM / output_count as f32).min(MAX_RETAINED_FRACTION) * self.0 as f32
    }
}

/// The magnitude below which each feature's weights are pruned.
pub struct PruningThresholds<'a> {
    dataset: &'a Dataset,
    statistics: &'a FeatureStatistics,
    /// The minimum value of `|weight| · compute_importance(feature)` for a retained weight.
    min_importance: f32,
    weights_per_wordpiece: usize,
}

impl<'a> PruningThresholds<'a> {
    /// Estimates the thresholds from a sample of `features`.
    pub fn new(
        pruning_level: PruningLevel,
        dataset: &'a Dataset,
        statistics: &'a FeatureStatistics,
        folded_weights: FoldedWeights,
        features: &[usize],
    ) -> Self {
        let (wordpieces, features): (Vec<usize>, Vec<usize>) = features
            .iter()
            .partition(|&&feature| feature >= dataset.first_wordpiece_feature());
        let weight_budget = pruning_level.0 * MAX_WORDPIECE_WEIGHTS / wordpieces.len().max(1);
        // A sparse row also stores output indices, which doubles the size per weight.
        let weights_per_wordpiece = if weight_budget >= folded_weights.output_count() {
            weight_budget
        } else {
            weight_budget / 2
        };
        let mut thresholds = Self {
            dataset,
            statistics,
            min_importance: 0.0,
            weights_per_wordpiece,
        };
        let output_count = folded_weights.output_count();
        let cell_count = features.len() * output_count;
        let retained_fraction = pruning_level.compute_retained_fraction(output_count);
        if retained_fraction >= 1.0
            || output_count < MIN_OUTPUTS_TO_PRUNE
            || cell_count < MIN_CELLS_TO_PRUNE
        {
            return thresholds;
        }
        let step =
            (cell_count / MIN_CELLS_TO_PRUNE).min(features.len().div_ceil(MIN_SAMPLED_FEATURES));
        let (mut magnitudes, mut scratch) = (Vec::new(), FoldingBuffers::default());
        for &feature in features.iter().step_by(step) {
            let row = folded_weights.fold_feature(feature, &mut scratch);
            let importance = thresholds.compute_importance(feature);
            magnitudes.extend(
                row.iter()
                    .filter(|&&weight| weight != 0.0)
                    .map(|weight| weight.abs() * importance),
            );
        }
        let retained_count =
            (features.len().div_ceil(step) * output_count) as f32 * retained_fraction;
        if let Some(pruned_count) = magnitudes.len().checked_sub(retained_count.ceil() as usize) {
            thresholds.min_importance = *magnitudes
                .select_nth_unstable_by(pruned_count, f32::total_cmp)
                .1;
        }
        thresholds
    }

    pub fn compute_threshold(&self, feature: usize, weights: &[f32]) -> f32 {
        if feature < self.dataset.first_wordpiece_feature() {
            return self.min_importance / self.compute_importance(feature);
        }
        weights
            .len()
            .checked_sub(self.weights_per_wordpiece)
            .map_or(0.0, |pruned_count| {
                let mut magnitudes: Vec<_> = weights.iter().map(|weight| weight.abs()).collect();
                *magnitudes
                    .select_nth_unstable_by(pruned_count, f32::total_cmp)
                    .1
            })
    }

    /// Estimates the effect of a unit weight of `feature` on the scores of the corpus.
    fn compute_importance(&self, feature: usize) -> f32 {
        // Custom features and categories are never pruned.
        let Some(&row_count) = self.statistics.row_frequencies.get(feature) else {
            return f32::MAX;
        };
        let is_subword = feature >= self.dataset.terms.term_count();
        (row_count.max(1) as f32).sqrt() * if is_subword { SUBWORD_IMPORTANCE } else { 1.0 }
    }
}
