//! Out-of-vocabulary (OOV) words, and the subwords and wordpieces that represent them.

use std::ops::Range;

use hashbrown::HashMap;

use super::scratch_buffer::ScratchBuffer;
use super::vocabulary::Vocabulary;
use super::{LEADING_TOKEN_COUNT, TermCount, UNKNOWN_ID};
use crate::text::{Subwords, Tokens, is_punctuation};

#[derive(Default)]
pub(super) struct OovWords {
    pub distinct_words: Vec<OovWord>,
    /// The total number of occurrences, excluding punctuation.
    pub occurrence_count: usize,
    index_by_key: HashMap<u64, usize>,
    /// The subwords of all distinct words, concatenated.
    subwords: ScratchBuffer<SubwordLookup>,
    wordpieces: Vec<u32>,
}

/// A pending hash table lookup whose slot has been prefetched.
#[derive(Clone, Copy, Default)]
struct SubwordLookup {
    key: u64,
    slot: u32,
}

pub(super) struct OovWord {
    pub count: TermCount,
    pub is_punctuation: bool,
    /// The id of the wordpiece that equals the whole word, or [`UNKNOWN_ID`].
    pub whole_word_id: u32,
    /// The range of `ScoringBuffers::rows` that holds this word's subwords and wordpieces.
    pub rows: Range<usize>,
    subwords: Range<usize>,
    wordpieces: Range<usize>,
}

impl OovWords {
    pub fn get_by_key(&self, key: u64) -> &OovWord {
        &self.distinct_words[self.index_by_key[&key]]
    }

    pub fn subunit_count(&self) -> usize {
        self.subwords.len() + self.wordpieces.len()
    }

    /// Collects the distinct words at the token indices `positions`, and prefetches their subwords.
    #[inline(always)]
    pub fn collect_words(&mut self, positions: &[u32], tokens: &Tokens, vocabulary: &Vocabulary) {
        self.distinct_words.clear();
        self.subwords.clear();
        self.wordpieces.clear();
        self.index_by_key.clear();
        self.occurrence_count = 0;
        for &position in positions {
            let next_index = self.distinct_words.len();
            let index = *self
                .index_by_key
                .entry(tokens.key(position as usize))
                .or_insert(next_index);
            if index == next_index {
                self.add_word(
                    tokens.word(position as usize),
                    position as usize,
                    vocabulary,
                );
            }
            let word = &mut self.distinct_words[index];
            word.count.increment();
            self.occurrence_count += usize::from(!word.is_punctuation);
        }
    }

    #[inline(always)]
    fn add_word(&mut self, surface_form: &str, position: usize, vocabulary: &Vocabulary) {
        let stem = vocabulary
            .stem_index
            .as_ref()
            .map(|stem_index| stem_index.stemmer.stem_word(surface_form));
        let word = stem.as_deref().unwrap_or(surface_form);
        let (first_subword, first_wordpiece) = (self.subwords.len(), self.wordpieces.len());

        if !vocabulary.terms.subwords.is_empty() {
            let table = vocabulary.subwords.as_view();
            let mut spare_slots = self
                .subwords
                .reserve_spare(Subwords::MAX_PER_WORD)
                .iter_mut();
            let subword_count = Subwords::for_each(
                word,
                #[inline(always)]
                |key, _| {
                    *spare_slots
                        .next()
                        .expect("subword count exceeds `MAX_PER_WORD`") = SubwordLookup {
                        key,
                        slot: table.prefetch_slot(key),
                    }
                },
            );
            self.subwords.advance_len(subword_count);
        }
        let whole_word_id = match vocabulary.terms.wordpieces.is_empty() {
            true => UNKNOWN_ID,
            false => vocabulary.wordpieces.split_word(word, &mut self.wordpieces),
        };
        self.distinct_words.push(OovWord {
            count: TermCount::new(0, position < LEADING_TOKEN_COUNT),
            is_punctuation: is_punctuation(surface_form),
            whole_word_id,
            rows: 0..0,

            subwords: first_subword..self.subwords.len(),
            wordpieces: first_wordpiece..self.wordpieces.len(),
        });
    }

    /// Appends the rows of all subwords and wordpieces. A word's value is distributed over its
    /// subwords, whereas each of its wordpieces is assigned the full value.
    #[inline(always)]
    pub fn append_subunit_rows(
        &mut self,
        vocabulary: &Vocabulary,
        compute_value: impl Fn(TermCount) -> f32,
        rows: &mut ScratchBuffer<u32>,
        values: &mut ScratchBuffer<f32>,
    ) {
        let (table, first_index, max_row_count) = (
            vocabulary.subwords.as_view(),
            rows.len(),
            self.subunit_count(),
        );
        let (new_rows, new_values, mut appended_count) = (
            rows.reserve_spare(max_row_count),
            values.reserve_spare(max_row_count),
            0,
        );
        let wordpiece_offset = vocabulary.terms.first_wordpiece_row() as u32 - 1;
        for word in &mut self.distinct_words {
            let (value, start) = (compute_value(word.count), appended_count);
            let subword_value = value * Subwords::compute_weight(word.subwords.len());
            for &SubwordLookup { key, slot } in &self.subwords[word.subwords.clone()] {
                let id = table.get_from_slot(slot, key);
                (new_rows[appended_count], new_values[appended_count]) = (id, subword_value);
                appended_count += usize::from(id != UNKNOWN_ID);
            }
            for &wordpiece_id in &self.wordpieces[word.wordpieces.clone()] {
                (new_rows[appended_count], new_values[appended_count]) =
                    (wordpiece_offset + wordpiece_id, value);
                appended_count += 1;
            }
            word.rows = first_index + start..first_index + appended_count;
        }
        rows.advance_len(appended_count);
        values.advance_len(appended_count);
    }
}
