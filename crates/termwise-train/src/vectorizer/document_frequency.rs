//! Document frequencies: the number of distinct texts that contain each feature. Storing a feature
//! with a low document frequency would reveal the content of those texts.

use std::ops::Range;

use hashbrown::HashMap;
use termwise_core::model::Terms;
use termwise_core::text::{StringArena, Tokens, hash_word};

use super::Dataset;
use crate::options::ValidatedOptions;

/// The default `min_count`.
pub const DEFAULT_MIN_COUNT: u16 = 2;

/// Returns, for each row, whether it is a duplicate that document frequencies do not count.
///
/// A short text that is repeated often, such as `STOP`, is written by many authors, so it counts as
/// one document per `DUPLICATES_PER_DOCUMENT` rows.
pub fn mark_duplicates(groups: &[Range<u32>], token_counts: &[u32]) -> Vec<bool> {
    const DUPLICATES_PER_DOCUMENT: usize = 10;
    const MAX_SHORT_TEXT_TOKENS: u32 = 8;
    let is_duplicate = |(position, row): (usize, u32)| {
        position > 0
            && (position % DUPLICATES_PER_DOCUMENT != 0
                || token_counts[row as usize] > MAX_SHORT_TEXT_TOKENS)
    };
    groups
        .iter()
        .flat_map(|group| group.clone().enumerate().map(is_duplicate))
        .collect()
}

/// Returns the document frequency in `rows` of every feature except the wordpieces.
///
/// Duplicates count once, and augmented texts are not counted. A subword's frequency is exact only
/// up to `max_exact_count`.
pub fn count_feature_documents(dataset: &Dataset, rows: &[u32], max_exact_count: u16) -> Vec<u16> {
    let mut document_frequencies = vec![0u16; dataset.first_wordpiece_feature()];
    let original_rows: Vec<_> = rows
        .iter()
        .copied()
        .filter(|&row| dataset.is_original_text(row))
        .collect();
    let first_category = dataset.feature_count() + dataset.custom_feature_count;
    document_frequencies[dataset.feature_count()..first_category].fill(u16::MAX);
    for &row in &original_rows {
        // The model stores the label names in any case, so their terms need no protection.
        let increment = if dataset.label_name_rows.contains(&row) {
            max_exact_count
        } else {
            1
        };
        let terms = dataset
            .term_counts
            .row(row as usize)
            .columns
            .iter()
            .map(|&term| term as usize);
        for feature in terms.chain(
            dataset
                .get_category_ids(row)
                .iter()
                .map(|&id| first_category + id as usize),
        ) {
            document_frequencies[feature] = document_frequencies[feature].saturating_add(increment);
        }
    }
    let (term_frequencies, subword_frequencies) =
        document_frequencies.split_at_mut(dataset.terms.term_count());
    let split_words = dataset.subwords.first_word as u32..dataset.terms.words.len() as u32;
    let mut last_rows = vec![u32::MAX; dataset.subwords.subwords.len()];
    for &row in &original_rows {
        let words = dataset
            .term_counts
            .row(row as usize)
            .columns
            .iter()
            .take_while(|&&word| word < split_words.end);
        for &word in words.filter(|&word| {
            split_words.contains(word) && term_frequencies[*word as usize] < max_exact_count
        }) {
            for &subword in dataset.subwords.get_ids(word as usize) {
                let is_new = std::mem::replace(&mut last_rows[subword as usize], row) != row;
                subword_frequencies[subword as usize] =
                    subword_frequencies[subword as usize].saturating_add(is_new.into());
            }
        }
    }
    for word in split_words.filter(|&word| term_frequencies[word as usize] >= max_exact_count) {
        dataset
            .subwords
            .get_ids(word as usize)
            .iter()
            .for_each(|&subword| subword_frequencies[subword as usize] = u16::MAX);
    }
    document_frequencies
}

/// Returns the document frequency of each surface form. The term counts contain only stems, so
/// this function tokenizes `texts` again.
pub fn count_form_documents<'t>(
    terms: &Terms,
    texts: impl Iterator<Item = &'t str>,
    options: &ValidatedOptions,
) -> Vec<u16> {
    if terms.surface_forms == StringArena::default() {
        return Vec::new();
    }
    let (mut tokens, mut counts) = (Tokens::default(), HashMap::<u64, (u16, usize)>::new());
    for (row, text) in texts.enumerate() {
        options.cleaning.tokenize(text, &mut tokens);
        for key in tokens.keys() {
            let (count, last_row) = counts.entry(key).or_insert((0, usize::MAX));
            *count = count.saturating_add((std::mem::replace(last_row, row) != row).into());
        }
    }
    terms
        .surface_forms
        .iter()
        .map(|form| counts.get(&hash_word(form)).map_or(0, |entry| entry.0))
        .collect()
}
