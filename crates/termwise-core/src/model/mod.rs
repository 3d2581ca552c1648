//! The linear model: its vocabulary, scoring, explanations and files.
//!
//! For each output, `score = bias + Σ tf(count) · weight / norm + Σ value · weight`, where the
//! first sum is over the text's words and n-grams, and the second is over its custom features. With
//! more than two classes, calibration then scales all of a text's scores by one factor.

mod base_rates;
mod categories;
mod columns;
mod custom_features;
mod drift_baseline;
mod error;
mod explain;
mod feature_extraction;
mod field_spans;
mod header;
mod json_model;
pub mod kernel;
pub mod labels;
pub mod math;
mod out_of_distribution;
mod out_of_vocabulary;
mod perfect_hash;
mod prediction;
mod predictor;
mod scoring;
mod scratch_buffer;
mod serialization;
mod spans;
mod task;
mod top_terms;
mod vocabulary;
mod weighting;
mod weights;
mod wordpiece;

use std::io::Write;
use std::path::Path;

pub use base_rates::BaseRates;
pub use categories::build_category_terms;
pub use columns::Columns;
pub use custom_features::{CustomFeatures, FeatureSpec, SpecKind};
pub use drift_baseline::DriftBaseline;
pub use error::{ModelError, OptionError};
pub use header::{CoverageBaseline, Header, clamp_to_range, select_labels};
pub use out_of_distribution::{OodDetector, OodFeatures};
pub use perfect_hash::UNKNOWN_ID;
pub use prediction::{Offsets, PredictOptions, Prediction, Term, UncertaintyReason};
pub use predictor::Predictor;
pub use task::Task;
pub use top_terms::{LabelTerms, WeightedTerm};
pub use vocabulary::{BOUNDARY_ID, FIRST_WORD_ID, Terms};
pub use weighting::{
    LEADING_TOKEN_COUNT, Norm, TermCount, TermFrequency, TermFrequencyTable, Weighting,
};
pub use weights::{
    SparseWeights, SparseWeightsBuilder, accumulate_sparse_rows, round_to_bf16, to_bf16_exact,
};
pub use wordpiece::{CONTINUATION_PREFIX, WordpieceIndex};

use error::ensure_valid;
use kernel::StoredWeight;
use vocabulary::Vocabulary;
use weights::Weights;

use crate::atomic_file::AtomicFile;

/// A trained or imported model. A model is immutable, so threads can share it.
pub struct Model {
    header: Header,
    vocabulary: Vocabulary,
    tf_table: TermFrequencyTable,
    features: CustomFeatures,
    categories: hashbrown::HashMap<String, u32>,
    /// The factor of each word in the text's Euclidean norm.
    word_scales: Vec<f32>,
    /// The in-domain log-odds of each word and then of each wordpiece, as bfloat16. The list is
    /// empty if training did not compute them.
    domain_log_odds: Vec<u16>,
    /// One row for each word, n-gram, subword, wordpiece, custom feature and category, in that
    /// order.
    weights: Weights,
}

/// The unvalidated components of a [`Model`].
pub struct ModelParts {
    /// The metadata and parameters.
    pub header: Header,
    /// The vocabulary.
    pub terms: Terms,
    /// The factor of each word in the text's Euclidean norm.
    pub word_scales: Vec<f32>,
    /// The in-domain log-odds of each word and then of each wordpiece, as bfloat16. The list may be
    /// empty if the header has no out-of-distribution detector.
    pub domain_log_odds: Vec<u16>,
    /// One row for each word, n-gram, subword, wordpiece, custom feature and category.
    pub weights: SparseWeights,
}

impl ModelParts {
    /// Checks the shapes and values of the tensors. Messages use the model file's tensor names.
    fn validate_tensors(&self) -> Result<(), ModelError> {
        let Self {
            header,
            terms,
            word_scales,
            domain_log_odds,
            weights,
        } = self;
        let expected_shape = (
            terms.row_count() + header.features.len() + header.categories.len(),
            header.bias.len(),
        );
        ensure_valid!(
            weights.shape() == expected_shape,
            "the weight matrix has shape {:?}; expected {expected_shape:?} (rows, outputs)",
            weights.shape()
        );
        let word_count = terms.words.len();
        ensure_valid!(
            word_scales.len() == word_count,
            "tensor `word_scales` has {} elements; expected {word_count}",
            word_scales.len()
        );
        let log_odds_count = word_count + terms.wordpieces.len();
        ensure_valid!(
            domain_log_odds.len() == log_odds_count
                || domain_log_odds.is_empty() && header.ood_detector.is_none(),
            "tensor `topicalities` has {} elements; expected {log_odds_count}",
            domain_log_odds.len()
        );
        header::validate_magnitudes("weights", weights.data().iter().copied())?;
        header::validate_magnitudes("word_scales", word_scales.iter().copied())?;
        header::validate_magnitudes(
            "topicalities",
            domain_log_odds.iter().map(|log_odds| log_odds.to_f32()),
        )
    }
}

impl Model {
    /// Builds a model after validating that `parts` are consistent, so that scoring cannot fail.
    #[doc(hidden)]
    pub fn from_parts(parts: ModelParts) -> Result<Self, ModelError> {
        parts.header.validate()?;
        let features =
            CustomFeatures::compile(&parts.header.features).map_err(ModelError::Invalid)?;
        parts.validate_tensors()?;
        let ModelParts {
            header,
            terms,
            word_scales,
            domain_log_odds,
            weights,
        } = parts;
        Ok(Self {
            vocabulary: Vocabulary::from_terms(terms, &header)?,
            categories: categories::build_category_index(&header.categories),
            weights: Weights::from_sparse(weights),
            tf_table: TermFrequencyTable::new(header.weighting),
            header,
            features,
            word_scales,
            domain_log_odds,
        })
    }

    /// Reads a model file or a JSON weight table.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ModelError> {
        Self::from_bytes(&std::fs::read(path)?)
    }

    /// Parses and fully validates a model file or a JSON weight table.
    ///
    /// ```
    /// let table = r#"{"labels": ["ham", "spam"], "weights": {"free cash": {"spam": 2.0}}}"#;
    /// let model = termwise_core::Model::from_bytes(table.as_bytes())?;
    /// assert_eq!(model.predict("FREE cash today").label, Some("spam"));
    /// # Ok::<(), termwise_core::model::ModelError>(())
    /// ```
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelError> {
        if serialization::is_model_file(bytes) {
            serialization::deserialize_model(bytes)
        } else {
            json_model::parse_json_model(bytes)
        }
    }

    /// Serializes the model in the model file format.
    pub fn to_bytes(&self) -> Vec<u8> {
        serialization::serialize_model(self)
    }

    /// Writes the model file atomically: on failure, an existing file at `path` is left intact.
    pub fn save(&self, path: impl AsRef<Path>) -> std::io::Result<()> {
        let atomic_file = AtomicFile::create(path.as_ref())?;
        atomic_file.file().write_all(&self.to_bytes())?;
        atomic_file.commit()
    }

    /// Returns the prediction task.
    #[inline]
    pub fn task(&self) -> Task {
        self.header.task
    }

    /// Returns the labels. The slice is empty for regression.
    #[inline]
    pub fn labels(&self) -> &[String] {
        &self.header.labels
    }

    /// Returns the label that `threshold` refers to, if the model has two classes.
    pub fn positive_label(&self) -> Option<&str> {
        self.header
            .is_binary()
            .then(|| self.header.labels[1].as_str())
    }

    /// Returns the total number of words, n-grams, custom features and categories.
    pub fn term_count(&self) -> usize {
        self.vocabulary.terms.term_count() - FIRST_WORD_ID as usize
            + self.features.len()
            + self.categories.len()
    }

    /// Returns the model's approximate memory usage in bytes.
    pub fn memory_bytes(&self) -> usize {
        self.vocabulary.memory_bytes()
            + self.weights.memory_bytes()
            + size_of_val(&self.word_scales[..])
            + size_of_val(&self.domain_log_odds[..])
    }

    /// Returns the number of regular expression features, whose matching cost cannot be estimated
    /// from the length of a text.
    #[doc(hidden)]
    pub fn pattern_count(&self) -> usize {
        self.features.pattern_count()
    }

    /// Returns this model with `columns` as its column schema.
    #[doc(hidden)]
    pub fn with_columns(mut self, columns: Option<Columns>) -> Self {
        self.header.columns = columns;
        self
    }

    /// Returns the model's metadata and parameters.
    #[doc(hidden)]
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("task", &self.task())
            .field("terms", &self.term_count())
            .finish_non_exhaustive()
    }
}
