//! Weight folding: composes the feature transform with the per-column coefficients, which yields
//! per-feature weights.

use termwise_core::model::math;

use crate::features::{FeatureTransform, SparseVector};
use crate::solvers::Coefficients;

/// A view of fitted coefficients that computes each feature's weights on demand.
#[derive(Clone, Copy)]
pub struct FoldedWeights<'a> {
    pub features: &'a FeatureTransform<'a>,
    pub weights: Coefficients<'a>,
    pub bias: &'a [f32],
}

impl FoldedWeights<'_> {
    pub fn output_count(&self) -> usize {
        self.bias.len()
    }

    /// Returns the contribution of `feature` to each score when its value is 1.
    pub fn fold_feature<'s>(
        &self,
        feature: usize,
        scratch: &'s mut FoldingBuffers,
    ) -> &'s mut [f32] {
        self.features.project_feature(feature, &mut scratch.entries);
        self.compute_weighted_sum(scratch)
    }

    /// Returns the squared norm of the folded weights of `feature`.
    pub fn compute_squared_norm(&self, feature: usize, scratch: &mut FoldingBuffers) -> f32 {
        math::compute_squared_norm(self.fold_feature(feature, scratch))
    }

    /// Returns the bias with the column centring folded in, which is the score of an empty text.
    pub fn compute_uncentered_bias(&self) -> Vec<f32> {
        let mut scratch = FoldingBuffers::default();
        scratch.entries.extend(self.features.iter_column_means());
        let mean_scores = self.compute_weighted_sum(&mut scratch);
        self.bias
            .iter()
            .zip(mean_scores)
            .map(|(bias, mean_score)| bias - *mean_score)
            .collect()
    }

    fn compute_weighted_sum<'s>(
        &self,
        FoldingBuffers { entries, row }: &'s mut FoldingBuffers,
    ) -> &'s mut [f32] {
        row.resize(self.weights.stride(), 0.0);
        self.weights
            .compute_weighted_sum(&entries.columns, &entries.values, row);
        &mut row[..self.output_count()]
    }
}

#[derive(Default)]
pub struct FoldingBuffers {
    entries: SparseVector,
    row: Vec<f32>,
}
