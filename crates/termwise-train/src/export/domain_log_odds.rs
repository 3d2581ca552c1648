//! In-domain log-odds for out-of-distribution detection: the log ratio of each word's frequency in
//! the corpus to its background frequency in the language.

use termwise_core::model::{UNKNOWN_ID, round_to_bf16, to_bf16_exact};
use termwise_core::text::is_punctuation;

use crate::features::FeatureTransform;
use crate::pretrained::TokenEmbeddings;
use crate::vectorizer::{Dataset, SparseRow};

/// Bounds the influence of any single word.
const MAX_LOG_ODDS: f32 = 5.0;
/// The assumed out-of-vocabulary rate of an out-of-distribution text.
const OOD_UNKNOWN_WORD_RATE: f32 = 0.3;
/// Real texts contain unseen words, even if the corpus was generated from a template.
const MIN_UNSEEN_WORD_RATE: f32 = 0.025;

/// Returns the log-odds, as bfloat16 bits, of each of `words` and then of each wordpiece. In-domain
/// frequencies are estimated from `rows`.
pub fn compute_domain_log_odds(
    dataset: &Dataset,
    features: &FeatureTransform,
    rows: &[u32],
    words: &[usize],
) -> Vec<u16> {
    let (vocabulary, token_embeddings) = (&dataset.terms.words, features.token_embeddings);
    let mut counts = vec![0u32; vocabulary.len()];
    let mut document_frequencies = vec![0u32; vocabulary.len()];
    for &row in rows {
        let SparseRow {
            columns: terms,
            values: term_counts,
        } = dataset.term_counts.row(row as usize);
        let row_words = terms
            .iter()
            .zip(term_counts)
            .take_while(|&(&term, _)| (term as usize) < vocabulary.len());
        for (&word, count) in row_words {
            counts[word as usize] += count.unpack().occurrences();
            document_frequencies[word as usize] += 1;
        }
    }
    let total = counts
        .iter()
        .map(|&count| f64::from(count))
        .sum::<f64>()
        .max(1.0) as f32;
    let background = token_embeddings.map_or_else(Vec::new, estimate_background_frequencies);
    let get_background_frequency = |word: usize| {
        Some(background[token_embeddings?.find_whole_word(vocabulary.get(word))? as usize])
    };
    // The Good–Turing estimate: the words that occur once determine the probability of unseen
    // words.
    let singleton_words: Vec<_> = (0..counts.len())
        .filter(|&word| counts[word] == 1)
        .collect();
    let pretrained_singleton_count = singleton_words
        .iter()
        .filter(|&&word| get_background_frequency(word).is_some())
        .count();
    let [unseen_rate, unknown_rate] = [
        pretrained_singleton_count,
        singleton_words.len() - pretrained_singleton_count,
    ]
    .map(|count| ((count as f32 + 0.5) / total).max(MIN_UNSEEN_WORD_RATE));
    let compute_log_ratio = |in_domain_frequency: f32, background: f32| {
        round_to_bf16(
            (in_domain_frequency / background)
                .ln()
                .clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS),
        )
    };
    let unknown_log_odds = compute_log_ratio(unknown_rate, OOD_UNKNOWN_WORD_RATE + unknown_rate);
    // An unseen word's in-domain frequency is capped at half an occurrence in the corpus.
    let compute_unseen_log_odds = |background: f32| {
        compute_log_ratio(
            (unseen_rate / OOD_UNKNOWN_WORD_RATE)
                .min(1.0)
                .min(0.5 / (total * background)),
            1.0,
        )
    };
    let compute_word_log_odds =
        |&word: &usize| match (counts[word] as f32, get_background_frequency(word)) {
            _ if word == UNKNOWN_ID as usize => unknown_log_odds,
            _ if is_punctuation(vocabulary.get(word)) => 0.0,
            (0.0, background) => background.map_or(unknown_log_odds, compute_unseen_log_odds),
            (count, Some(background)) => compute_log_ratio((count - 0.5) / total, background),
            // The word reached `min_count` only through a validation row, so it would be out of
            // vocabulary in a new text.
            (_, None) if document_frequencies[word] < features.min_count.into() => unknown_log_odds,
            (count, None) if token_embeddings.is_some() => compute_log_ratio(count + 0.5, 1.0),
            (_, None) => compute_log_ratio(1.0, 1.0 - OOD_UNKNOWN_WORD_RATE),
        };
    let wordpiece_log_odds = background
        .iter()
        .skip(1)
        .map(|&background| compute_unseen_log_odds(background));
    to_bf16_exact(&Vec::from_iter(
        words
            .iter()
            .map(compute_word_log_odds)
            .chain(wordpiece_log_odds),
    ))
    .expect("every log-odds value is rounded to bfloat16")
}

/// Estimates each wordpiece's relative frequency in the language from its rank, by Zipf's law.
fn estimate_background_frequencies(token_embeddings: &TokenEmbeddings) -> Vec<f32> {
    const ZIPF_CONSTANT: f32 = 0.1;
    // WordPiece vocabularies do not rank single characters by frequency, and some are common words.
    let get_default_frequency = |wordpiece: &str| {
        if wordpiece.len() == 1 {
            ZIPF_CONSTANT / 50.0
        } else {
            ZIPF_CONSTANT / 5000.0
        }
    };
    let mut frequencies: Vec<_> = [""]
        .into_iter()
        .chain(token_embeddings.index.wordpieces.iter())
        .map(get_default_frequency)
        .collect();
    for (rank, (wordpiece, _)) in token_embeddings.iter_words().enumerate() {
        frequencies[wordpiece as usize] = ZIPF_CONSTANT / (rank + 2) as f32;
    }
    frequencies
}
