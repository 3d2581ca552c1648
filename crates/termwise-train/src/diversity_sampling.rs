//! Diversity sampling: selects a subset of texts that covers the vocabulary of a collection.
//!
//! The objective `Σ importance(word) · coverage(word)` is submodular: each selected text covers a
//! fraction of the remaining importance of its words. Marginal gains therefore only decrease, so
//! the lazy greedy algorithm (Minoux, 1978) treats a stale gain as an upper bound and recomputes
//! few of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use termwise_core::text::{CleaningConfig, Tokens, is_punctuation};

/// Longer texts are truncated, because the leading tokens identify the topic.
const MAX_TOKENS_PER_TEXT: usize = 200;
/// The factor applied to a word's importance whenever a text that contains the word is selected.
const IMPORTANCE_DECAY: f32 = 0.3;
/// A text's gain is divided by its word count raised to this exponent. A smaller exponent selects
/// only long texts.
const LENGTH_PENALTY_EXPONENT: f32 = 0.75;
/// A text is selected if its gain reaches this fraction of the largest upper bound. The tolerance
/// avoids recomputing every gain after each selection.
const MIN_RELATIVE_GAIN: f32 = 0.97;

/// A heap entry, ordered by gain and then by lowest text index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MarginalGain {
    /// The bit pattern of a positive `f32`, which has the same order as the value.
    gain_bits: u32,
    text_index: Reverse<usize>,
}

impl MarginalGain {
    fn gain(&self) -> f32 {
        f32::from_bits(self.gain_bits)
    }
}

/// The texts as sets of word ids.
struct WordSets {
    word_ids_by_text: Vec<Vec<u32>>,
    /// The document frequency of each word, indexed by word id.
    document_frequencies: Vec<f32>,
}

impl WordSets {
    fn from_texts(texts: &[&str]) -> Self {
        let mut tokens = Tokens::default();
        let mut ids_by_key = HashMap::new();
        let mut document_frequencies = Vec::new();
        let extract_word_ids = |text: &&str| {
            CleaningConfig::ALL.tokenize(text, &mut tokens);
            let token_indices = (0..tokens.len().min(MAX_TOKENS_PER_TEXT))
                .filter(|&token_index| !is_punctuation(tokens.word(token_index)));
            let intern_token = |token_index| {
                let next_id = ids_by_key.len() as u32;
                *ids_by_key.entry(tokens.key(token_index)).or_insert(next_id)
            };
            let mut word_ids: Vec<_> = token_indices.map(intern_token).collect();
            word_ids.sort_unstable();
            word_ids.dedup();
            document_frequencies.resize(ids_by_key.len(), 0.0f32);
            for &word_id in &word_ids {
                document_frequencies[word_id as usize] += 1.0;
            }
            word_ids
        };
        let word_ids_by_text = texts.iter().map(extract_word_ids).collect();
        Self {
            word_ids_by_text,
            document_frequencies,
        }
    }
}

/// Returns the indices of up to `count` of `texts`, in order of selection. Texts without words are
/// excluded.
pub fn select_by_coverage(texts: &[&str], count: usize) -> Vec<usize> {
    let WordSets {
        word_ids_by_text,
        document_frequencies,
    } = WordSets::from_texts(texts);
    // Importance peaks at intermediate document frequencies: rare words cover few texts, and the
    // IDF factor discounts words that occur in most texts.
    let compute_importance = |document_frequency: f32| {
        (document_frequency - 0.9).sqrt() * ((texts.len() as f32 + 1.0) / document_frequency).ln()
    };
    let mut remaining_importance: Vec<_> = document_frequencies
        .into_iter()
        .map(compute_importance)
        .collect();
    let compute_gain = |text_index: usize, remaining_importance: &[f32]| {
        let word_ids = &word_ids_by_text[text_index];
        let importance_sum: f32 = word_ids
            .iter()
            .map(|&word_id| remaining_importance[word_id as usize])
            .sum();
        let gain = importance_sum / (word_ids.len() as f32).powf(LENGTH_PENALTY_EXPONENT);
        MarginalGain {
            gain_bits: gain.to_bits(),
            text_index: Reverse(text_index),
        }
    };
    let mut upper_bounds: BinaryHeap<_> = (0..texts.len())
        .filter(|&text_index| !word_ids_by_text[text_index].is_empty())
        .map(|text_index| compute_gain(text_index, &remaining_importance))
        .collect();
    let mut selected_indices = Vec::new();
    while selected_indices.len() < count
        && let Some(upper_bound) = upper_bounds.pop()
    {
        let Reverse(text_index) = upper_bound.text_index;
        let current_gain = compute_gain(text_index, &remaining_importance);
        if upper_bounds
            .peek()
            .is_some_and(|next_bound| MIN_RELATIVE_GAIN * next_bound.gain() > current_gain.gain())
        {
            upper_bounds.push(current_gain);
            continue;
        }
        selected_indices.push(text_index);
        for &word_id in &word_ids_by_text[text_index] {
            remaining_importance[word_id as usize] *= IMPORTANCE_DECAY;
        }
    }
    selected_indices
}
