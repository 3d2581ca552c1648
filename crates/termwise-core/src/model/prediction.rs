//! Prediction options and results.

use serde::{Deserialize, Serialize, Serializer};

/// Prediction options. [`Model::predictor`](super::Model::predictor) validates them for a model.
#[derive(Clone, Debug, PartialEq)]
pub struct PredictOptions {
    /// The maximum number of terms to list. 0 disables the explanation. Default: 5.
    pub top_terms: usize,
    /// The maximum number of probabilities to list. Default: all.
    pub top_labels: Option<usize>,
    /// The label to explain. Default: the predicted label.
    pub explain: Option<String>,
    /// The decision threshold for the positive label of a two-class model, or for every label of a
    /// multi-label model.
    pub threshold: Option<f32>,
    /// A prediction whose confidence is below this value is marked `uncertain`.
    pub min_confidence: Option<f32>,
    /// The unit of span offsets. Default: [`Offsets::Chars`].
    pub offsets: Offsets,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self {
            top_terms: 5,
            top_labels: None,
            explain: None,
            threshold: None,
            min_confidence: None,
            offsets: Offsets::Chars,
        }
    }
}

impl PredictOptions {
    /// Returns the fastest options: the top label only, with no explanation.
    pub fn without_explanation() -> Self {
        Self {
            top_terms: 0,
            top_labels: Some(1),
            ..Self::default()
        }
    }
}

/// The unit of span offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Offsets {
    /// Unicode code points, as in Python strings.
    #[default]
    Chars,
    /// UTF-16 code units, as in JavaScript strings.
    Utf16,
    /// UTF-8 bytes, as in Rust and Go strings.
    Bytes,
}

/// A model's prediction for one text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Prediction<'m> {
    /// The predicted label of a classification model.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub label: Option<&'m str>,
    /// The predicted labels of a multi-label model, most probable first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub labels: Option<Vec<&'m str>>,
    /// The prediction of a regression model: its `score`, clamped to the range of the training
    /// targets.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub value: Option<f32>,
    /// Each label's probability, highest first. A regression model has none.
    #[serde(
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "serialize_as_map"
    )]
    #[schema(value_type = std::collections::HashMap<String, f32>, required = false)]
    pub probabilities: Vec<(&'m str, f32)>,
    /// The label that `terms`, `bias`, `rest` and `score` refer to.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub explained: Option<&'m str>,
    /// The terms with the largest absolute contributions to the score, in descending order.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub terms: Option<Vec<Term>>,
    /// The part of the score that is independent of the terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub bias: Option<f32>,
    /// The sum of the contributions of all unlisted terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub rest: Option<f32>,
    /// `bias` + the listed contributions + `rest`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub score: Option<f32>,
    /// The fraction of the text's words that occurred in the training data.
    pub coverage: f32,
    /// Whether the prediction needs human review.
    pub uncertain: bool,
    /// The reason why the prediction is uncertain.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<UncertaintyReason>,
    /// The name of the server rule that overrode the label. The probabilities and the terms are
    /// still those of the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub rule: Option<&'m str>,
}

/// The reason why a prediction is uncertain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UncertaintyReason {
    /// Almost none of the text's words are in the vocabulary, or the text is too obfuscated to
    /// read.
    NoEvidence,
    /// The text is out of distribution: it differs from the training data.
    OffTopic,
    /// The prediction's confidence is below `min_confidence`.
    LowConfidence,
}

impl std::fmt::Display for UncertaintyReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A word, n-gram or custom feature, with its contribution to the score.
#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Term {
    /// The case-folded term. PII is replaced by a description, such as `a phone number`.
    pub term: String,
    /// The column that contains the term, if the input is a record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The amount added to the score. A positive value supports the explained label, and a negative
    /// value opposes it.
    pub contribution: f32,
    /// The `[start, end)` offsets of each occurrence in the original text, or in the value of
    /// `field`.
    pub spans: Vec<[usize; 2]>,
}

fn serialize_as_map<S: Serializer>(
    pairs: &[(&str, f32)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}
