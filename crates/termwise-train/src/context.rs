//! The state shared by all stages of a training run.

use termwise_core::corpus::Corpus;

use super::options::ValidatedOptions;
use super::vectorizer::Dataset;
use super::{Algorithm, Control};
use crate::pretrained::TokenEmbeddings;

#[derive(Clone, Copy)]
pub(super) struct TrainingContext<'a> {
    pub corpus: &'a Corpus,
    pub dataset: &'a Dataset,
    pub options: &'a ValidatedOptions<'a>,
    pub control: &'a Control,
    /// The pretrained token embeddings, if they apply to the corpus.
    pub token_embeddings: Option<&'a TokenEmbeddings>,
}

impl TrainingContext<'_> {
    /// Whether to fit a sparse one-vs-rest model for each label. A joint fit stores a dense value
    /// for each label and each feature or row, which takes too much memory with many labels.
    pub fn uses_sparse_one_vs_rest(&self) -> bool {
        const MAX_DENSE_LABELS: usize = 1000;
        /// From this label count, `MAX_DENSE_CELLS` also limits a joint fit.
        const LARGE_LABEL_COUNT: usize = 200;
        const MAX_DENSE_CELLS: usize = 1 << 29;
        let (label_count, options) = (self.dataset.ground_truth.output_count(), self.options);
        let cell_count = label_count * (self.dataset.feature_count() + self.dataset.len());
        (label_count > MAX_DENSE_LABELS
            || label_count >= LARGE_LABEL_COUNT && cell_count > MAX_DENSE_CELLS)
            && options
                .algorithm
                .is_none_or(|algorithm| algorithm == Algorithm::Svm)
            && options.l1_ratio() == 0.0
            && options.raw_options.max_terms.is_none()
    }
}
