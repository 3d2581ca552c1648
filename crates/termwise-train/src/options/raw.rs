//! The training options. This definition is the source of the CLI flags, the query parameters and
//! the form fields.

use serde::{Deserialize, Serialize};
use termwise_core::model::TermFrequency;

/// Training options. An option that is set is fixed, and model selection chooses the others on the
/// validation rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TrainOptions {
    /// The learning algorithm: `logistic` (logistic regression), `svm` (linear support vector
    /// machine), `naive_bayes` (multinomial, on counts), `naive_bayes_ir` (on normalized tf-idf),
    /// `linear` (ridge regression) or `auto` (selected by validation loss). Default: `auto`.
    #[param(inline)]
    pub algorithm: Option<Algorithm>,
    /// Whether to run model selection. `false` trains with the default feature configuration and
    /// penalty. Default: `true`.
    pub search: Option<bool>,
    /// Transfer learning from the pretrained encoder: `auto` (token embeddings and distillation,
    /// each dropped if it lowers the validation score), `words` (token embeddings only, which is
    /// faster) or `none`. Default: `auto`.
    #[param(inline)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pretrained: Option<Pretrained>,
    /// The regularization strength, which is 1/C in scikit-learn. 0 means almost no regularization.
    /// For naive Bayes, this is the smoothing parameter.
    #[param(minimum = 0)]
    pub penalty: Option<f32>,
    /// The L1 fraction of the elastic-net penalty, from 0 (L2) to 1 (lasso). Higher values give
    /// sparser models. Default: 0.
    #[param(minimum = 0, maximum = 1)]
    pub l1_ratio: Option<f32>,
    /// The sample weight of each label's rows: `balanced`, or a JSON object that maps labels to
    /// weights, such as `{"spam": 3}`.
    pub class_weights: Option<String>,
    /// In binary classification, the label that thresholds apply to. Default: a label with a name
    /// such as `spam`, `yes` or `1`, or else the less frequent label.
    pub positive_label: Option<String>,
    /// The range of word n-gram lengths, from 1 to 3, such as `1`, `1-2` or `2-3`.
    pub ngrams: Option<String>,
    /// The term frequency weighting: `counts` (the raw count), `log` (1 + ln(count)) or `presence`
    /// (1 if the term occurs).
    #[param(inline)]
    pub term_frequency: Option<TermFrequency>,
    /// Whether to weight terms by their inverse document frequency.
    pub idf: Option<bool>,
    /// Whether to weight terms by their log-count ratio between labels.
    pub label_ratio: Option<bool>,
    /// Whether to scale each text's feature vector to unit Euclidean norm.
    pub normalize: Option<bool>,
    /// Whether to use character n-grams, which improve robustness to typos and inflections.
    pub subwords: Option<bool>,
    /// The language for Snowball stemming, such as `english`. Default: no stemming.
    pub stem: Option<String>,
    /// The stop words to ignore: a language such as `english`, or a comma-separated list of words.
    pub stop_words: Option<String>,
    /// Use only the relative frequencies of this many of the most common words, for authorship
    /// attribution. 0 excludes that feature configuration from the search.
    pub function_words: Option<usize>,
    /// Custom features, as a JSON list. Each has a `name` and one of `words` (a list), `pattern` (a
    /// regular expression) or `both` (the names of two earlier features). With `count: true`, the
    /// value is the number of matches instead of 0 or 1.
    pub features: Option<String>,
    /// The minimum document frequency of a stored word, n-gram or category. Words in the vocabulary
    /// of the token embeddings are exempt. Default: 2, or 1 for a small corpus on which 2 increases
    /// the validation loss too much.
    #[param(minimum = 1, maximum = 10000)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_count: Option<u16>,
    /// Whether to remove HTML markup, quoted replies and signatures. Default: remove each part,
    /// unless keeping it improves validation accuracy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clean_mail: Option<bool>,
    /// The maximum number of words and n-grams that have weights.
    #[param(minimum = 1)]
    pub max_terms: Option<usize>,
}

/// The kind of transfer learning from a pretrained encoder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Pretrained {
    /// Token embeddings and distillation. Each is dropped if it lowers the validation score.
    #[default]
    Auto,
    /// Token embeddings only, which is faster.
    Words,
    /// No transfer learning.
    None,
}

/// The algorithm that fits the linear model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Algorithm {
    /// Selects the algorithm by validation loss.
    Auto,
    /// Logistic regression; softmax with more than two classes.
    Logistic,
    /// One-vs-rest linear support vector machine with squared hinge loss.
    Svm,
    /// Multinomial naive Bayes on counts.
    NaiveBayes,
    /// Naive Bayes on length-normalized tf-idf.
    NaiveBayesIr,
    /// Least squares with a ridge penalty.
    Linear,
}

impl std::fmt::Display for Algorithm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
