//! Computes each feature's scale from its statistics and a feature configuration.

use termwise_core::model::FIRST_WORD_ID;
use termwise_core::text::PiiKind;

use super::{FeatureConfig, FeatureStatistics};
use crate::pretrained::TokenEmbeddings;
use crate::vectorizer::Dataset;

/// The IDF is precomputed for row frequencies below this value, which covers most features.
const IDF_TABLE_SIZE: u32 = 256;

pub struct FeatureScales<'a, 's> {
    pub dataset: &'a Dataset,
    pub feature_config: FeatureConfig,
    statistics: &'s FeatureStatistics,
    idfs: Vec<f32>,
    /// Marks the words that are not stored because their document frequency is below `min_count`.
    /// Training treats them as out-of-vocabulary words.
    pub rare_word_mask: Vec<bool>,
}

fn apply_power(base: f32, power: f32) -> f32 {
    match power {
        0.0 => 1.0,
        0.5 => base.sqrt(),
        _ => base,
    }
}

impl<'a, 's> FeatureScales<'a, 's> {
    pub fn new(
        dataset: &'a Dataset,
        feature_config: FeatureConfig,
        statistics: &'s FeatureStatistics,
        token_embeddings: Option<&TokenEmbeddings>,
    ) -> Self {
        let is_rare_word = |(word, (word_text, &document_frequency)): (usize, (&str, &u16))| {
            let is_public = || {
                PiiKind::from_placeholder(word_text).is_some()
                    || token_embeddings.is_some_and(|token_embeddings| {
                        token_embeddings.find_whole_word(word_text).is_some()
                    })
            };
            feature_config.min_count > 1
                && word >= FIRST_WORD_ID as usize
                && document_frequency < feature_config.min_count
                && !is_public()
        };
        let compute_idf =
            |row_count| apply_power(statistics.compute_idf(row_count), feature_config.idf_power);
        Self {
            dataset,
            feature_config,
            statistics,
            idfs: (0..IDF_TABLE_SIZE).map(compute_idf).collect(),
            rare_word_mask: dataset
                .terms
                .words
                .iter()
                .zip(&*statistics.document_frequencies)
                .enumerate()
                .map(is_rare_word)
                .collect(),
        }
    }

    /// Returns whether the document frequency of `feature` is high enough for it to have a weight.
    #[inline]
    pub fn meets_min_count(&self, feature: usize) -> bool {
        match self.rare_word_mask.get(feature) {
            Some(is_rare_word) => !is_rare_word,
            None => {
                self.feature_config.min_count == 1
                    || self.statistics.document_frequencies[feature]
                        >= self.feature_config.min_count
            }
        }
    }

    /// Returns the scale of the column of `feature`, or 0 if the feature has no column.
    #[inline]
    pub fn compute_column_scale(&self, feature: usize, min_rows: u32) -> f32 {
        if self.meets_min_count(feature) {
            self.compute_feature_scale(feature, min_rows)
        } else {
            0.0
        }
    }

    /// Returns the scale of a word, n-gram or subword. The scale is 0 for a stop term, and for a
    /// feature that occurs in fewer than `min_rows` rows.
    #[inline]
    pub fn compute_feature_scale(&self, feature: usize, min_rows: u32) -> f32 {
        let row_count = self.statistics.row_frequencies[feature];
        if row_count < min_rows || self.dataset.stop_term_mask.get(feature) == Some(&true) {
            return 0.0;
        }
        if self.statistics.is_unseen_word(feature)
            || self.rare_word_mask.get(feature) == Some(&true)
        {
            return self.compute_unknown_word_scale();
        }
        self.compute_scale(row_count, self.statistics.log_count_ratios[feature])
    }

    /// Returns the scale of an out-of-vocabulary word, which is treated as having occurred once.
    pub fn compute_unknown_word_scale(&self) -> f32 {
        self.compute_scale(1, self.statistics.unseen_ratio)
    }

    #[inline]
    fn compute_scale(&self, row_count: u32, ratio: f32) -> f32 {
        let feature_config = &self.feature_config;
        let idf = self.idfs.get(row_count as usize).copied();
        idf.unwrap_or_else(|| {
            apply_power(
                self.statistics.compute_idf(row_count),
                feature_config.idf_power,
            )
        }) * apply_power(
            ratio + feature_config.ratio_floor,
            feature_config.ratio_power,
        )
    }
}
