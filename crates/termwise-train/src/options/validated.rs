//! Parses and validates the training options.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use termwise_core::model::{CustomFeatures, FeatureSpec, Task};
use termwise_core::text::{CleaningConfig, Stemmer};

use super::{Algorithm, TrainOptions};
use crate::TrainError;

pub const MAX_NGRAM_LENGTH: usize = 3;
const MAX_FUNCTION_WORDS: usize = 2000;

pub struct ValidatedOptions<'o> {
    pub raw_options: &'o TrainOptions,
    /// The requested algorithm, or `None` if the search selects the algorithm.
    pub algorithm: Option<Algorithm>,
    pub ngrams: Option<RangeInclusive<usize>>,
    pub class_weights: ClassWeights,
    pub stemmer: Option<Stemmer>,
    pub stop_words: Vec<String>,
    pub feature_specs: Vec<FeatureSpec>,
    pub features: CustomFeatures,
    /// The requested text cleaning, which the cleaning ablation may replace.
    pub cleaning: CleaningConfig,
}

pub enum ClassWeights {
    Uniform,
    Balanced,
    Explicit(BTreeMap<String, f32>),
}

impl TrainOptions {
    /// Validates the options, except for the constraints that depend on the corpus.
    pub fn validate(&self) -> Result<(), TrainError> {
        ValidatedOptions::parse(self).map(drop)
    }

    /// Returns these options with each unset field taken from `defaults`, and validates the result.
    pub fn merge_with_defaults(&self, defaults: &Self) -> Result<Self, TrainError> {
        let serialize_fields = |options| match serde_json::to_value(options) {
            Ok(serde_json::Value::Object(fields)) => fields,
            _ => unreachable!("`TrainOptions` serializes to a JSON object"),
        };
        let mut merged_options = serialize_fields(defaults);
        // The penalty scale differs between algorithms, so a different algorithm does not inherit
        // it.
        if self
            .algorithm
            .is_some_and(|algorithm| Some(algorithm) != defaults.algorithm)
        {
            merged_options.remove("penalty");
        }
        merged_options.extend(
            serialize_fields(self)
                .into_iter()
                .filter(|(_, value)| !value.is_null()),
        );
        let merged_options: Self = serde_json::from_value(merged_options.into())
            .expect("all fields were serialized from `TrainOptions`");
        merged_options.validate().map(|()| merged_options)
    }

    pub(crate) fn has_weighting_options(&self) -> bool {
        let flags = [self.idf, self.label_ratio, self.normalize, self.subwords];
        self.ngrams.is_some() || self.term_frequency.is_some() || flags.iter().any(Option::is_some)
    }
}

impl<'o> ValidatedOptions<'o> {
    pub fn parse(options: &'o TrainOptions) -> Result<Self, TrainError> {
        check_ranges(options)?;
        let feature_specs: Vec<FeatureSpec> = match &options.features {
            Some(json) => serde_json::from_str(json)
                .map_err(|error| TrainError::invalid_option("features", error))?,
            None => Vec::new(),
        };
        let stemmer = options.stem.as_deref().map(Stemmer::new).transpose();
        let validated_options = Self {
            raw_options: options,
            algorithm: options
                .algorithm
                .filter(|&algorithm| algorithm != Algorithm::Auto),
            ngrams: options.ngrams.as_deref().map(parse_ngrams).transpose()?,
            class_weights: parse_class_weights(options.class_weights.as_deref())?,
            stemmer: stemmer.map_err(|message| TrainError::invalid_option("stem", message))?,
            stop_words: options
                .stop_words
                .as_deref()
                .map_or(Ok(Vec::new()), parse_stop_words)?,
            features: CustomFeatures::compile(&feature_specs)
                .map_err(|message| TrainError::invalid_option("features", message))?,
            feature_specs,
            cleaning: CleaningConfig::with_mail_cleaning(options.clean_mail.unwrap_or(true)),
        };
        if validated_options
            .algorithm
            .is_some_and(Algorithm::is_naive_bayes)
        {
            if validated_options.l1_ratio() > 0.0 {
                return Err(TrainError::invalid_option(
                    "l1_ratio",
                    "naive Bayes does not support an L1 penalty; set algorithm to logistic",
                ));
            }
            if validated_options.function_word_count().is_some() {
                return Err(TrainError::invalid_option(
                    "function_words",
                    "naive Bayes does not support function word frequencies; \
                     set algorithm to logistic",
                ));
            }
        }
        Ok(validated_options)
    }

    pub fn check_task(&self, task: Task) -> Result<(), TrainError> {
        if task != Task::Regression {
            return Ok(());
        }
        if let Some(algorithm) = self
            .algorithm
            .filter(|&algorithm| algorithm != Algorithm::Linear)
        {
            let message = format!(
                "{algorithm} predicts labels, but the corpus has numeric targets; set algorithm to \
                 linear, or set task to classification"
            );
            return Err(TrainError::invalid_option("algorithm", message));
        }
        match self.class_weights {
            ClassWeights::Uniform => Ok(()),
            _ => Err(TrainError::invalid_option(
                "class_weights",
                "class weights do not apply to regression; omit the option",
            )),
        }
    }

    pub fn is_search_enabled(&self) -> bool {
        self.raw_options.search.unwrap_or(true)
    }

    pub fn l1_ratio(&self) -> f32 {
        self.raw_options.l1_ratio.unwrap_or(0.0)
    }

    /// Returns the number of function words, if the user requested function word features.
    pub fn function_word_count(&self) -> Option<usize> {
        self.raw_options.function_words.filter(|&count| count > 0)
    }

    /// Returns whether token embeddings and distillation may be used. They assign a weight to every
    /// word and add training time, so they require a dense model, and either the search or an
    /// explicit `pretrained` option.
    pub fn allows_transfer_learning(&self) -> bool {
        let is_requested = self.raw_options.pretrained.is_some();
        let is_naive_bayes = self.algorithm.is_some_and(Algorithm::is_naive_bayes);
        self.allows_dense_weights() && !is_naive_bayes && (is_requested || self.is_search_enabled())
    }

    /// Returns whether subwords may be used. They assign a weight to every word, so they are
    /// disabled by default if the options require a sparse model.
    pub fn allows_subwords(&self) -> bool {
        self.raw_options
            .subwords
            .unwrap_or(self.allows_dense_weights())
    }

    fn allows_dense_weights(&self) -> bool {
        let requires_sparsity = self.l1_ratio() > 0.0 || self.raw_options.max_terms.is_some();
        let has_unigrams = self
            .ngrams
            .as_ref()
            .is_none_or(|lengths| lengths.contains(&1));
        has_unigrams && !requires_sparsity && self.function_word_count().is_none()
    }
}

impl Algorithm {
    pub(crate) fn is_naive_bayes(self) -> bool {
        matches!(self, Self::NaiveBayes | Self::NaiveBayesIr)
    }
}

fn check_ranges(options: &TrainOptions) -> Result<(), TrainError> {
    let check_range = |option, value: Option<f32>, range: RangeInclusive<f32>| match value {
        Some(value) if !range.contains(&value) => Err(TrainError::invalid_option(
            option,
            format!(
                "expected a value from {} to {}, got {value}",
                range.start(),
                range.end()
            ),
        )),
        _ => Ok(()),
    };
    check_range("penalty", options.penalty, 0.0..=1e6)?;
    check_range("l1_ratio", options.l1_ratio, 0.0..=1.0)?;
    check_range(
        "function_words",
        options.function_words.map(|count| count as f32),
        0.0..=MAX_FUNCTION_WORDS as f32,
    )?;
    check_range(
        "min_count",
        options.min_count.map(f32::from),
        1.0..=10_000.0,
    )?;
    if options.max_terms == Some(0) {
        return Err(TrainError::invalid_option(
            "max_terms",
            "expected a value of at least 1, got 0",
        ));
    }
    if options.function_words.is_some_and(|count| count > 0) && options.has_weighting_options() {
        let message = "function word frequencies replace the other features; omit ngrams, \
                       term_frequency, idf, label_ratio, normalize and subwords";
        return Err(TrainError::invalid_option("function_words", message));
    }
    Ok(())
}

fn parse_ngrams(text: &str) -> Result<RangeInclusive<usize>, TrainError> {
    let (min_length, max_length) = text.split_once(['-', ',']).unwrap_or((text, text));
    match (min_length.trim().parse(), max_length.trim().parse()) {
        (Ok(min_length @ 1..), Ok(max_length @ ..=MAX_NGRAM_LENGTH))
            if min_length <= max_length =>
        {
            Ok(min_length..=max_length)
        }
        _ => Err(TrainError::invalid_option(
            "ngrams",
            format!("expected a range within 1-{MAX_NGRAM_LENGTH}, such as 1-2, got {text:?}"),
        )),
    }
}

fn parse_class_weights(text: Option<&str>) -> Result<ClassWeights, TrainError> {
    match text.map(str::trim) {
        None => Ok(ClassWeights::Uniform),
        Some("balanced") => Ok(ClassWeights::Balanced),
        Some(json) => serde_json::from_str::<BTreeMap<String, f32>>(json)
            .ok()
            .filter(|weights| {
                weights
                    .values()
                    .all(|weight| (0.001..=1000.0).contains(weight))
            })
            .map(ClassWeights::Explicit)
            .ok_or_else(|| {
                let message = format!(
                    "expected `balanced` or a JSON object that maps labels to weights from 0.001 \
                     to 1000, such as {{\"spam\": 3}}, got `{json}`"
                );
                TrainError::invalid_option("class_weights", message)
            }),
    }
}

/// Parses a language or a word list. A list must contain a comma, so that a misspelled language is
/// rejected instead of being treated as a stop word.
fn parse_stop_words(text: &str) -> Result<Vec<String>, TrainError> {
    const LANGUAGES: [(&str, &str); 20] = [
        ("arabic", "ar"),
        ("danish", "da"),
        ("dutch", "nl"),
        ("english", "en"),
        ("finnish", "fi"),
        ("french", "fr"),
        ("german", "de"),
        ("greek", "el"),
        ("hungarian", "hu"),
        ("indonesian", "id"),
        ("italian", "it"),
        ("nepali", "ne"),
        ("norwegian", "no"),
        ("portuguese", "pt"),
        ("romanian", "ro"),
        ("russian", "ru"),
        ("slovenian", "sl"),
        ("spanish", "es"),
        ("swedish", "sv"),
        ("turkish", "tr"),
    ];
    if text.contains(',') {
        return Ok(text
            .split(',')
            .flat_map(|word| CleaningConfig::ALL.tokenize_to_strings(word))
            .collect());
    }
    let requested_language = text.trim().to_lowercase();
    let language = LANGUAGES
        .iter()
        .find(|(name, code)| requested_language == *name || requested_language == *code);
    let list = language
        .and_then(|(_, code)| stop_words::lookup(code))
        .ok_or_else(|| {
            let names = LANGUAGES.map(|(name, _)| name).join(", ");
            TrainError::invalid_option(
                "stop_words",
                format!(
                    "no stop word list exists for {text:?}; expected a comma-separated list of \
                     words, or one of {names}"
                ),
            )
        })?;
    Ok(list
        .iter()
        .flat_map(|word| CleaningConfig::ALL.tokenize_to_strings(word))
        .collect())
}
