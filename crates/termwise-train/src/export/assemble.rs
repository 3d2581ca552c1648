//! Assembles a [`Model`] from the retained vocabulary and the folded weights.

use rayon::prelude::*;
use termwise_core::model::{
    CoverageBaseline, Header, Model, ModelParts, SparseWeights, SparseWeightsBuilder, math,
    round_to_bf16,
};

use super::domain_log_odds::compute_domain_log_odds;
use super::pruning::{PruningLevel, PruningThresholds};
use super::vocabulary::RetainedVocabulary;
use super::weight_folding::{FoldedWeights, FoldingBuffers};
use crate::TrainError;
use crate::calibration::DecisionParameters;
use crate::context::TrainingContext;
use crate::features::{FeatureStatistics, FeatureTransform};
use crate::vectorizer::Dataset;

/// The approximate number of weights that one parallel task folds.
const CELLS_PER_BATCH: usize = 1 << 17;

pub struct ModelExporter<'a> {
    pub context: TrainingContext<'a>,
    pub folded_weights: FoldedWeights<'a>,
    pub statistics: &'a FeatureStatistics,
    /// The labelled rows that the estimator was fitted on.
    pub training_rows: &'a [u32],
    /// Whether `training_rows` includes the split's validation rows. If it does not, the words that
    /// occur only in those rows are excluded from the vocabulary.
    pub includes_validation_rows: bool,
    pub pruning_level: PruningLevel,
}

impl ModelExporter<'_> {
    pub fn build_model(
        &self,
        decision_parameters: &DecisionParameters,
    ) -> Result<Model, TrainError> {
        let dataset = self.context.dataset;
        let first_synthetic_word = dataset
            .coverage_baseline
            .first_synthetic_word
            .unwrap_or(u32::MAX) as usize;
        let is_known = |word| {
            self.includes_validation_rows && word < first_synthetic_word
                || !self.statistics.is_unseen_word(word)
        };
        let vocabulary =
            RetainedVocabulary::new(dataset, self.folded_weights, self.pruning_level, is_known);
        let weights = self.build_weights(
            &vocabulary.list_features(dataset),
            decision_parameters.calibration.scale,
        )?;
        let scales = &self.folded_weights.features.word_scales;
        let word_scales = vocabulary
            .word_indices
            .iter()
            .map(|&word| scales[word])
            .collect();
        let header = self.build_header(&vocabulary, decision_parameters);
        let domain_log_odds = compute_domain_log_odds(
            dataset,
            self.folded_weights.features,
            self.training_rows,
            &vocabulary.word_indices,
        );
        Model::from_parts(ModelParts {
            header,
            terms: vocabulary.build_terms(dataset),
            word_scales,
            domain_log_odds,
            weights,
        })
        .map_err(|error| {
            TrainError::UnusableCorpus(format!(
                "training produced an invalid model ({error}); increase penalty"
            ))
        })
    }

    fn build_weights(&self, features: &[usize], scale: f32) -> Result<SparseWeights, TrainError> {
        let Self {
            context,
            folded_weights,
            ..
        } = *self;
        let thresholds = PruningThresholds::new(
            self.pruning_level,
            context.dataset,
            self.statistics,
            folded_weights,
            features,
        );
        let output_count = folded_weights.output_count();
        let fold_batch = |features: &[usize]| {
            context.control.check_cancelled()?;
            let mut scratch = FoldingBuffers::default();
            let mut rows = SparseWeightsBuilder::new(output_count);
            for &feature in features {
                let row = folded_weights.fold_feature(feature, &mut scratch);
                let threshold = thresholds.compute_threshold(feature, row);
                // The negated comparison retains NaN weights, so that model validation rejects
                // them.
                let retained_weights = row
                    .iter()
                    .enumerate()
                    .filter(|(_, weight)| !weight.abs().lt(&threshold));
                rows.push_row(
                    retained_weights
                        .map(|(output, weight)| (output, round_to_bf16(scale * weight))),
                );
            }
            Ok(rows)
        };
        let batches = features.par_chunks(CELLS_PER_BATCH.div_ceil(output_count + 64));
        let batches: Vec<_> = batches.map(fold_batch).collect::<Result<_, TrainError>>()?;
        let mut rows = SparseWeightsBuilder::new(output_count);
        batches.into_iter().for_each(|batch| rows.append(batch));
        Ok(rows.build())
    }

    fn build_header(
        &self,
        vocabulary: &RetainedVocabulary,
        decision_parameters: &DecisionParameters,
    ) -> Header {
        let calibration = decision_parameters.calibration;
        let TrainingContext {
            dataset, options, ..
        } = self.context;
        let mut bias = self.folded_weights.compute_uncentered_bias();
        bias.iter_mut()
            .for_each(|bias| *bias = calibration.apply(*bias));
        if dataset.ground_truth.is_multiclass() {
            math::subtract_mean(&mut bias);
        }
        let remap_word_id = |word_id: u32| {
            vocabulary
                .word_indices
                .partition_point(|&word| word < word_id as usize) as u32
        };
        Header {
            task: dataset.ground_truth.task(),
            labels: dataset.ground_truth.targets.labels().to_vec(),
            bias,
            thresholds: decision_parameters.thresholds.clone(),
            saturation: calibration.saturation,
            weighting: self.folded_weights.features.weighting,
            stem: options.raw_options.stem.clone(),
            features: options.feature_specs.clone(),
            categories: vocabulary.list_categories(dataset),
            cleaning: Some(options.cleaning),
            columns: None,
            ood_detector: decision_parameters.ood_detector,
            drift_baseline: None,
            range: calibration.range,
            coverage_baseline: CoverageBaseline {
                coverage: estimate_coverage(dataset, self.folded_weights.features),
                first_rare_word: remap_word_id(dataset.coverage_baseline.first_rare_word),
                first_synthetic_word: dataset
                    .coverage_baseline
                    .first_synthetic_word
                    .map(remap_word_id),
                ..dataset.coverage_baseline
            },
        }
    }
}

/// Estimates the vocabulary coverage of new texts: the corpus's baseline, minus the approximate
/// fraction of tokens whose words `min_count` excludes.
fn estimate_coverage(dataset: &Dataset, features: &FeatureTransform) -> f32 {
    let excluded_count = features
        .rare_word_mask
        .iter()
        .filter(|&&is_excluded| is_excluded)
        .count();
    let excluded_fraction = excluded_count as f32 * (f32::from(features.min_count) / 2.0)
        / dataset.count_tokens() as f32;
    (dataset.coverage_baseline.coverage - excluded_fraction).max(0.0)
}
