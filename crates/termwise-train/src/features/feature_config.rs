//! Term weighting schemes. No single scheme is best on every corpus, so the search compares
//! several.

use std::fmt;

use termwise_core::model::{Norm, TermFrequency};

use crate::Algorithm;
use crate::options::{MAX_NGRAM_LENGTH, ValidatedOptions};
use crate::vectorizer::{DEFAULT_MIN_COUNT, Dataset};

/// A feature's value is `tf(count) · scale · idf^idf_power · (ratio + ratio_floor)^ratio_power`,
/// divided by the norm. `ratio` is the log-count ratio. Each power is 0, ½ or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FeatureConfig {
    pub term_frequency: TermFrequency,
    pub idf_power: f32,
    pub ratio_power: f32,
    /// Keeps a nonzero value for terms that several labels share, because such terms can still
    /// distinguish those labels from the others.
    pub ratio_floor: f32,
    /// The scales of unigrams, bigrams and trigrams.
    pub ngram_scales: [f32; MAX_NGRAM_LENGTH],
    pub subword_scale: f32,
    /// The norm of the embedding block, relative to the norm of the other blocks.
    pub embedding_scale: f32,
    pub norm: Norm,
    pub leading_token_boost: f32,
    /// If nonzero, the standardized relative frequencies of this many of the most frequent words
    /// replace the term features.
    pub function_word_count: usize,
    /// The minimum document frequency of a stored feature.
    pub min_count: u16,
}

/// The feature configuration for short texts, in which every word and its spelling are informative.
const TF_IDF_CONFIG: FeatureConfig = FeatureConfig {
    term_frequency: TermFrequency::Log,
    idf_power: 1.0,
    ratio_power: 0.0,
    ratio_floor: 0.4,
    ngram_scales: [1.0, 0.8, 0.0],
    subword_scale: 3.0,
    embedding_scale: 0.0,
    norm: Norm::Euclidean,
    leading_token_boost: 1.0,
    function_word_count: 0,
    min_count: 1,
};
/// The configuration for topic classification, which depends on rare words.
const TOPIC_CONFIG: FeatureConfig = FeatureConfig {
    ratio_power: 0.5,
    ngram_scales: [1.0, 0.6, 0.0],
    subword_scale: 1.3,
    ..TF_IDF_CONFIG
};
/// The best configuration on average, which is used when the search is disabled.
const DEFAULT_CONFIG: FeatureConfig = FeatureConfig {
    idf_power: 0.5,
    ngram_scales: [1.0, 0.7, 0.5],
    ..TOPIC_CONFIG
};
/// The default for a small corpus, whose model will receive many out-of-vocabulary words.
const SMALL_CORPUS_CONFIG: FeatureConfig = FeatureConfig {
    subword_scale: TF_IDF_CONFIG.subword_scale,
    ..DEFAULT_CONFIG
};
/// For questions and commands, whose leading tokens are the most informative.
const LEADING_TOKENS_CONFIG: FeatureConfig = FeatureConfig {
    leading_token_boost: 1.6,
    ..DEFAULT_CONFIG
};
/// The configuration for sentiment classification, which depends on frequent words and n-grams.
const SENTIMENT_CONFIG: FeatureConfig = FeatureConfig {
    idf_power: 0.5,
    ratio_power: 1.0,
    ratio_floor: 0.2,
    ngram_scales: [1.0; MAX_NGRAM_LENGTH],
    subword_scale: 0.7,
    ..TF_IDF_CONFIG
};
const RAW_COUNTS_CONFIG: FeatureConfig = FeatureConfig {
    term_frequency: TermFrequency::Counts,
    idf_power: 0.0,
    ngram_scales: [1.0, 1.0, 0.0],
    subword_scale: 0.0,
    norm: Norm::None,
    ..TF_IDF_CONFIG
};
/// The configuration for authorship attribution, which depends on the relative frequencies of
/// function words.
const STYLOMETRY_CONFIG: FeatureConfig = FeatureConfig {
    ngram_scales: [1.0, 0.0, 0.0],
    norm: Norm::Tokens,
    function_word_count: 150,
    ..RAW_COUNTS_CONFIG
};

/// The minimum mean token count per text for stylometry. Relative word frequencies are too noisy in
/// shorter texts.
const MIN_STYLOMETRY_TOKENS_PER_TEXT: usize = 400;
/// The minimum mean row count per class for stylometry. Below it, between-class variation is
/// indistinguishable from per-text variation.
const MIN_STYLOMETRY_ROWS_PER_CLASS: usize = 8;

fn is_stylometry_applicable(dataset: &Dataset) -> bool {
    dataset.count_tokens() >= MIN_STYLOMETRY_TOKENS_PER_TEXT * dataset.len()
        && dataset.len() >= MIN_STYLOMETRY_ROWS_PER_CLASS * dataset.ground_truth.class_count()
}

impl FeatureConfig {
    /// Lists the configurations to evaluate with `algorithm`, with `options` applied. The first is
    /// the default.
    pub fn list_candidates(
        options: &ValidatedOptions,
        algorithm: Algorithm,
        dataset: Option<&Dataset>,
    ) -> Vec<Self> {
        // For a small corpus, `SearchState::apply_min_document_frequency` selects `min_count` last.
        let default_min_count = if dataset.is_some_and(Dataset::has_few_texts) {
            1
        } else {
            DEFAULT_MIN_COUNT
        };
        let min_count = options.raw_options.min_count.unwrap_or(default_min_count);
        if let Some(function_word_count) = options.function_word_count() {
            return vec![Self {
                function_word_count,
                min_count,
                ..STYLOMETRY_CONFIG
            }];
        }
        let presets: &[Self] = match algorithm {
            Algorithm::NaiveBayes => &[RAW_COUNTS_CONFIG],
            Algorithm::NaiveBayesIr => &[Self {
                subword_scale: 0.0,
                ..TF_IDF_CONFIG
            }],
            _ if options.is_search_enabled() => &[
                DEFAULT_CONFIG,
                TF_IDF_CONFIG,
                TOPIC_CONFIG,
                SENTIMENT_CONFIG,
            ],
            _ => &[DEFAULT_CONFIG],
        };
        let is_small_dataset = dataset.is_some_and(Dataset::is_small) && presets.len() > 1;
        let mut feature_configs = Vec::new();
        for feature_config in is_small_dataset
            .then_some(&SMALL_CORPUS_CONFIG)
            .into_iter()
            .chain(presets)
            .map(|preset| preset.with_options(options))
        {
            if !feature_configs.contains(&feature_config) {
                feature_configs.push(feature_config);
            }
        }
        let raw_options = options.raw_options;
        let is_unconstrained = raw_options.function_words.is_none()
            && !raw_options.has_weighting_options()
            && raw_options.stop_words.is_none();
        match dataset.filter(|_| presets.len() > 1) {
            Some(dataset) if dataset.has_short_texts() && raw_options.term_frequency.is_none() => {
                feature_configs.push(LEADING_TOKENS_CONFIG.with_options(options))
            }
            Some(dataset) if is_unconstrained && is_stylometry_applicable(dataset) => {
                feature_configs.push(STYLOMETRY_CONFIG)
            }
            _ => {}
        }
        feature_configs
            .iter_mut()
            .for_each(|feature_config| feature_config.min_count = min_count);
        feature_configs
    }

    fn with_options(mut self, options: &ValidatedOptions) -> Self {
        let raw_options = options.raw_options;
        // A component that the user enables keeps this configuration's value, unless that is 0.
        let apply_override =
            |value: &mut f32, requested_value: Option<bool>, fallback: f32| match requested_value {
                Some(false) => *value = 0.0,
                Some(true) if *value == 0.0 => *value = fallback,
                _ => {}
            };
        apply_override(&mut self.idf_power, raw_options.idf, 1.0);
        apply_override(&mut self.ratio_power, raw_options.label_ratio, 0.5);
        apply_override(
            &mut self.subword_scale,
            if options.allows_subwords() {
                raw_options.subwords
            } else {
                Some(false)
            },
            1.0,
        );
        for (index, scale) in self.ngram_scales.iter_mut().enumerate() {
            apply_override(
                scale,
                options
                    .ngrams
                    .as_ref()
                    .map(|lengths| lengths.contains(&(index + 1))),
                DEFAULT_CONFIG.ngram_scales[index],
            );
        }
        self.term_frequency = raw_options.term_frequency.unwrap_or(self.term_frequency);
        self.norm = raw_options.normalize.map_or(self.norm, |requested_value| {
            if requested_value {
                Norm::Euclidean
            } else {
                Norm::None
            }
        });
        self
    }

    pub fn max_ngram_length(&self) -> usize {
        self.ngram_scales
            .iter()
            .rposition(|&scale| scale > 0.0)
            .map_or(1, |index| index + 1)
    }
}

impl fmt::Display for FeatureConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.function_word_count > 0 {
            return write!(
                f,
                "frequencies of the {} most common words",
                self.function_word_count
            );
        }
        let min_length = self
            .ngram_scales
            .iter()
            .position(|&scale| scale > 0.0)
            .map_or(1, |index| index + 1);
        match (min_length, self.max_ngram_length()) {
            (_, 1) => write!(f, "words")?,
            (min_length, max_length) if min_length == max_length => {
                write!(f, "{max_length}-grams")?
            }
            (min_length, max_length) => write!(f, "{min_length}-{max_length}-grams")?,
        }
        f.write_str(if self.subword_scale > 0.0 {
            " and subwords, "
        } else {
            ", "
        })?;
        f.write_str(match self.term_frequency {
            TermFrequency::Counts => "counts",
            TermFrequency::Log => "log counts",
            TermFrequency::Presence => "presence",
        })?;
        for (power, name) in [(self.idf_power, "idf"), (self.ratio_power, "label ratio")] {
            if power > 0.0 {
                write!(f, " × {}{name}", if power < 1.0 { "√" } else { "" })?;
            }
        }
        f.write_str(if self.leading_token_boost > 1.0 {
            ", leading tokens boosted"
        } else {
            ""
        })?;
        if self.min_count > 1 {
            write!(f, ", document frequency ≥ {}", self.min_count)?;
        }
        if self.embedding_scale > 0.0 {
            write!(f, ", token embeddings × {}", self.embedding_scale)?;
        }
        f.write_str(if self.norm == Norm::None {
            ", not normalized"
        } else {
            ""
        })
    }
}
