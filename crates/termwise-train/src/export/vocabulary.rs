//! Selects the words, n-grams and subwords that a model stores, and renumbers them.

use std::sync::Arc;

use rayon::prelude::*;
use termwise_core::model::{Terms, UNKNOWN_ID};
use termwise_core::text::StringArena;

use super::pruning::PruningLevel;
use super::weight_folding::FoldedWeights;
use crate::vectorizer::Dataset;

/// The dataset indices of the retained features. Each list is in ascending order.
pub struct RetainedVocabulary {
    pub word_indices: Vec<usize>,
    ngram_indices: Vec<usize>,
    subword_indices: Vec<usize>,
    category_indices: Vec<usize>,
    /// The minimum document frequency of a stored surface form.
    min_count: u16,
    /// All wordpieces of the token embeddings. Removing one would change how words are segmented.
    wordpieces: Arc<StringArena>,
}

impl RetainedVocabulary {
    pub fn new(
        dataset: &Dataset,
        folded_weights: FoldedWeights,
        pruning_level: PruningLevel,
        is_known: impl Fn(usize) -> bool + Sync,
    ) -> Self {
        let is_stop_word = |word: usize| dataset.stop_term_mask.get(word) == Some(&true);
        let mut word_indices: Vec<_> = (0..dataset.terms.words.len())
            .filter(|&word| is_known(word) || is_stop_word(word))
            .collect();
        let subword_indices = select_subwords(
            dataset,
            folded_weights,
            &word_indices,
            pruning_level.compute_max_subwords(word_indices.len()),
        );
        word_indices
            .retain(|&word| !folded_weights.features.rare_word_mask[word] || is_stop_word(word));
        let categories = dataset.feature_count() + dataset.custom_feature_count
            ..dataset.first_wordpiece_feature();
        let mut scratch = Default::default();
        Self {
            category_indices: categories
                .filter(|&category| {
                    folded_weights.compute_squared_norm(category, &mut scratch) > 0.0
                })
                .collect(),
            min_count: folded_weights.features.min_count,
            ngram_indices: select_ngrams(&dataset.terms, folded_weights),
            subword_indices,
            wordpieces: folded_weights
                .features
                .token_embeddings
                .map(|token_embeddings| Arc::clone(&token_embeddings.index.wordpieces))
                .unwrap_or_default(),
            word_indices,
        }
    }

    /// Returns the dataset feature index for each row of the model's weight matrix.
    pub fn list_features(&self, dataset: &Dataset) -> Vec<usize> {
        let custom_features = (dataset.feature_count()..).take(dataset.custom_feature_count);
        let term_features = self
            .word_indices
            .iter()
            .chain(&self.ngram_indices)
            .chain(&self.subword_indices);
        term_features
            .copied()
            .chain((dataset.first_wordpiece_feature()..).take(self.wordpieces.len()))
            .chain(custom_features)
            .chain(self.category_indices.iter().copied())
            .collect()
    }

    pub fn list_categories(&self, dataset: &Dataset) -> Vec<String> {
        let first_feature = dataset.feature_count() + dataset.custom_feature_count;
        self.category_indices
            .iter()
            .map(|&feature| dataset.categories.terms[feature - first_feature].clone())
            .collect()
    }

    pub fn build_terms(&self, dataset: &Dataset) -> Terms {
        let source_terms = &dataset.terms;
        let mut ids = vec![UNKNOWN_ID; source_terms.term_count()];
        for (id, &term) in (0..).zip(self.word_indices.iter().chain(&self.ngram_indices)) {
            ids[term] = id;
        }
        let remap_ngram = |&ngram: &usize| {
            source_terms.ngrams[ngram - source_terms.words.len()]
                .map(|term_id| ids[term_id as usize])
        };
        let get_subword = |&feature: &usize| dataset.subwords.subwords.get(feature - ids.len());
        let stems = source_terms
            .form_stems
            .iter()
            .map(|&stem| ids[stem as usize]);
        let forms = source_terms
            .surface_forms
            .iter()
            .zip(stems)
            .zip(&dataset.form_document_frequencies)
            .filter(|&((_, stem), &document_frequency)| {
                stem != UNKNOWN_ID && (self.min_count == 1 || document_frequency >= self.min_count)
            })
            .map(|(form, _)| form);
        Terms {
            words: self
                .word_indices
                .iter()
                .map(|&word| source_terms.words.get(word))
                .collect(),
            ngrams: self.ngram_indices.iter().map(remap_ngram).collect(),
            subwords: self.subword_indices.iter().map(get_subword).collect(),
            wordpieces: self.wordpieces.clone(),
            surface_forms: forms.clone().map(|(form, _)| form).collect(),
            form_stems: forms.map(|(_, stem)| stem).collect(),
        }
    }
}

/// Selects the n-grams that have a nonzero weight, and their prefixes.
fn select_ngrams(terms: &Terms, folded_weights: FoldedWeights) -> Vec<usize> {
    let first_feature = terms.words.len();
    let mut is_retained: Vec<_> = (first_feature..terms.term_count())
        .into_par_iter()
        .map_init(Default::default, |scratch, term| {
            folded_weights.compute_squared_norm(term, scratch) > 0.0
        })
        .collect();
    for (ngram, &[prefix, _]) in terms.ngrams.iter().enumerate().rev() {
        if let Some(prefix) = (prefix as usize).checked_sub(first_feature) {
            is_retained[prefix] |= is_retained[ngram];
        }
    }
    let indexed_mask = (first_feature..).zip(is_retained);
    indexed_mask
        .filter_map(|(term, is_retained)| is_retained.then_some(term))
        .collect()
}

/// Selects up to `max_subwords` subwords, ranked by word count times squared weight norm.
///
/// Subword weights are folded into the weights of in-vocabulary words. Stored subwords serve only
/// out-of-vocabulary words, which most likely contain the subwords that many words share.
fn select_subwords(
    dataset: &Dataset,
    folded_weights: FoldedWeights,
    word_indices: &[usize],
    max_subwords: usize,
) -> Vec<usize> {
    let first_feature = dataset.terms.term_count();
    let mut word_counts = vec![0.0f32; dataset.subwords.subwords.len()];
    for &subword in word_indices
        .iter()
        .flat_map(|&word| dataset.subwords.get_ids(word))
    {
        word_counts[subword as usize] += 1.0;
    }
    let compute_importance = |scratch: &mut _, (subword, word_count): (usize, &f32)| {
        (
            word_count * folded_weights.compute_squared_norm(first_feature + subword, scratch),
            first_feature + subword,
        )
    };
    let ranked_features = word_counts
        .par_iter()
        .enumerate()
        .map_init(Default::default, compute_importance);
    let mut ranked_features: Vec<_> = ranked_features
        .filter(|&(importance, _)| importance > 0.0)
        .collect();
    if ranked_features.len() > max_subwords {
        ranked_features
            .select_nth_unstable_by(max_subwords, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        ranked_features.truncate(max_subwords);
    }
    let mut retained_features: Vec<_> = ranked_features
        .into_iter()
        .map(|(_, feature)| feature)
        .collect();
    retained_features.sort_unstable();
    retained_features
}
