//! Out-of-distribution (OOD) detection: whether a text differs from the training distribution.

use serde::{Deserialize, Serialize};

use super::feature_extraction::ScoringBuffers;
use super::kernel::StoredWeight;
use super::{FIRST_WORD_ID, Model, UNKNOWN_ID, UncertaintyReason, math};

/// A linear detector: a text is out of distribution if `lexical_score + top_weight · top_score` is
/// below `threshold`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OodDetector {
    /// The weight of [`OodFeatures::top_score`] in the in-domain score.
    pub top_weight: f32,
    /// The minimum in-domain score of an in-distribution text.
    #[serde(rename = "cut")]
    pub threshold: f32,
    /// Whether [`OodFeatures::has_low_coverage`] makes a prediction uncertain. It is false if the
    /// corpus is so small that in-distribution texts often have low coverage.
    #[serde(rename = "trusts_coverage")]
    pub uses_coverage: bool,
}

/// The inputs of out-of-distribution detection for one text.
#[derive(Clone, Copy, Default)]
pub struct OodFeatures {
    /// The fraction of the text's words that occurred in the training rows.
    pub coverage: f32,
    /// Whether no word of the text is known, even from pretrained token embeddings, or the text is
    /// too obfuscated to read.
    pub has_no_known_terms: bool,
    /// Whether the text has far fewer known or common words than the training texts.
    pub has_low_coverage: bool,
    /// The sum of the tokens' in-domain log-odds, divided by the square root of the token count.
    pub lexical_score: f32,
    /// The highest score, before saturation.
    pub top_score: f32,
}

impl OodDetector {
    /// Returns the in-domain score, which is compared with `threshold`.
    #[inline]
    pub fn compute_in_domain_score(&self, features: &OodFeatures) -> f32 {
        features.lexical_score + self.top_weight * features.top_score
    }
}

impl OodFeatures {
    /// Returns the reason, if any, why the prediction is unreliable regardless of its probability.
    #[inline]
    pub fn get_uncertainty_reason(
        &self,
        detector: Option<&OodDetector>,
    ) -> Option<UncertaintyReason> {
        if self.has_no_known_terms
            || self.has_low_coverage && detector.is_none_or(|detector| detector.uses_coverage)
        {
            return Some(UncertaintyReason::NoEvidence);
        }
        detector
            .filter(|detector| detector.compute_in_domain_score(self) < detector.threshold)
            .map(|_| UncertaintyReason::OffTopic)
    }
}

impl ScoringBuffers {
    /// Returns whether a large fraction of the text is obfuscated words that are still unknown
    /// after cleaning.
    #[inline]
    fn is_obfuscated(&self) -> bool {
        const MAX_OBFUSCATED_FRACTION: f32 = 0.3;
        let count_token_bytes =
            |token_index: usize| self.tokens.word_bytes(token_index).len() as f32;
        let is_unknown = |&token_index: &usize| {
            self.word_ids[token_index + 1] == UNKNOWN_ID
                && self.get_oov_word(token_index).whole_word_id == UNKNOWN_ID
        };
        let obfuscated_bytes: f32 = self
            .tokens
            .iter_obfuscated()
            .filter(is_unknown)
            .map(count_token_bytes)
            .sum();
        obfuscated_bytes > 0.0
            && obfuscated_bytes
                > MAX_OBFUSCATED_FRACTION
                    * (0..self.tokens.len()).map(count_token_bytes).sum::<f32>()
    }
}

impl Model {
    #[inline]
    pub(super) fn compute_ood_features(&self, buffers: &ScoringBuffers) -> OodFeatures {
        let (coverage_baseline, terms) = (&self.header.coverage_baseline, &self.vocabulary.terms);
        let (word_count, ids) = (
            buffers.tokens.word_count(),
            &buffers.word_ids[1..=buffers.tokens.len()],
        );
        let common_ids = FIRST_WORD_ID..coverage_baseline.first_rare_word;
        let first_synthetic_id = coverage_baseline.first_synthetic_word.unwrap_or(u32::MAX);
        let get_log_odds = |index: usize| {
            self.domain_log_odds
                .get(index)
                .map_or(0.0, |log_odds| log_odds.to_f32())
        };
        let (mut lexical_score, mut uncommon_count, mut synthetic_count) = (0.0, 0, 0);
        for &id in ids {
            lexical_score += get_log_odds(id as usize);
            uncommon_count += usize::from(!common_ids.contains(&id));
            synthetic_count += usize::from(id >= first_synthetic_id);
        }
        let mut pretrained_count = synthetic_count;
        // The loop above counted each of these words with the log-odds of `UNKNOWN_ID`.
        for word in &buffers.oov_words.distinct_words {
            let word_log_odds = if word.is_punctuation {
                0.0
            } else if word.whole_word_id != UNKNOWN_ID {
                pretrained_count += word.count.occurrences() as usize;
                get_log_odds(terms.words.len() + word.whole_word_id as usize - 1)
            } else {
                continue;
            };
            lexical_score += word.count.occurrences() as f32
                * (word_log_odds - get_log_odds(UNKNOWN_ID as usize));
        }
        let known_count =
            word_count.saturating_sub(buffers.oov_words.occurrence_count + synthetic_count);
        let (feature_values, category_values) =
            buffers.values[buffers.first_feature_index..].split_at(self.features.len());
        let has_feature = feature_values.iter().any(|&value| value != 0.0)
            || word_count == 0 && !category_values.is_empty();
        OodFeatures {
            coverage: known_count as f32 / word_count.max(1) as f32,
            has_no_known_terms: known_count + pretrained_count == 0 && !has_feature
                || buffers.is_obfuscated(),
            has_low_coverage: !has_feature
                && coverage_baseline.is_low_coverage(
                    word_count,
                    known_count + pretrained_count,
                    word_count.saturating_sub(uncommon_count),
                ),
            lexical_score: lexical_score / (ids.len().max(1) as f32).sqrt(),
            top_score: math::max(&buffers.scores[..self.header.bias.len()])
                / buffers.saturation_factor,
        }
    }
}
