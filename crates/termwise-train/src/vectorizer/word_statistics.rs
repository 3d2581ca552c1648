//! Values that are derived from the vocabulary and its word counts.

use hashbrown::HashSet;
use termwise_core::model::{CoverageBaseline, FIRST_WORD_ID, Terms};
use termwise_core::text::is_punctuation;

use crate::options::ValidatedOptions;

/// Returns the id of the most frequent word that is split into subwords.
///
/// Splitting multiplies a word's cost by about 15, and a frequent word occurs in enough rows to be
/// learned without subwords. Words are therefore split in ascending order of frequency until their
/// occurrences exceed a budget.
pub fn find_first_split_word(word_counts: &[u64], row_count: usize) -> usize {
    const OCCURRENCES_PER_ROW: usize = 5;
    let budget = (OCCURRENCES_PER_ROW * row_count).clamp(300_000, 3_000_000) as u64;
    let mut occurrence_count = 0;
    let last_unsplit_word = word_counts.iter().rposition(|&count| {
        occurrence_count += count;
        occurrence_count > budget
    });
    last_unsplit_word.map_or(0, |word| word + 1)
}

/// Marks the stop words and the n-grams that contain one. Returns an empty mask if there are no
/// stop words.
pub fn build_stop_term_mask(terms: &Terms, options: &ValidatedOptions) -> Vec<bool> {
    if options.stop_words.is_empty() {
        return Vec::new();
    }
    let stop_words: HashSet<_> = (options.stop_words.iter())
        .map(|word| {
            options
                .stemmer
                .as_ref()
                .map_or(word.into(), |stemmer| stemmer.stem_word(word))
        })
        .collect();
    let mut stop_term_mask: Vec<_> = terms
        .words
        .iter()
        .map(|word| stop_words.contains(word))
        .collect();
    for &[prefix, last_word] in &terms.ngrams {
        stop_term_mask.push(stop_term_mask[prefix as usize] || stop_term_mask[last_word as usize]);
    }
    stop_term_mask
}

/// Estimates the vocabulary coverage of new texts. The out-of-vocabulary rate is the fraction of
/// tokens whose word occurs exactly once (the Good–Turing estimate).
pub fn estimate_coverage_baseline(terms: &Terms, word_counts: &[u64]) -> CoverageBaseline {
    const COMMON_WORD_FRACTION: f64 = 0.9;
    let counts: Vec<_> = terms
        .words
        .iter()
        .zip(word_counts)
        .map(|(word, &count)| if is_punctuation(word) { 0 } else { count })
        .collect();
    let total = counts.iter().sum::<u64>().max(1) as f64;
    let singleton_count = counts.iter().filter(|&&count| count == 1).count() as f64;
    let (mut first_rare_word, mut common_count) = (0, 0);
    for &count in &counts {
        if common_count as f64 >= COMMON_WORD_FRACTION * total {
            break;
        }
        common_count += if count > 1 { count } else { 0 };
        first_rare_word += 1;
    }
    CoverageBaseline {
        coverage: (1.0 - singleton_count / total) as f32,
        first_rare_word,
        common_word_fraction: (common_count as f64 / total) as f32,
        first_synthetic_word: (FIRST_WORD_ID..word_counts.len() as u32)
            .find(|&word| word_counts[word as usize] == 0),
    }
}
