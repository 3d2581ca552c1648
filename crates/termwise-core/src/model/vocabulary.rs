//! A model's vocabulary and its lookup tables.

use std::sync::Arc;

use super::error::ensure_valid;
use super::perfect_hash::PerfectHashMap;
use super::{Header, ModelError, WordpieceIndex};
use crate::text::{PiiKind, Stemmer, StringArena, hash_word, is_unspaced, strip_accents};

/// The word id that represents the start or the end of a text in an n-gram.
pub const BOUNDARY_ID: u32 = 1;
/// The lowest id of a real word. Lower ids are reserved.
pub const FIRST_WORD_ID: u32 = 2;

/// The stored vocabulary. Weight rows are numbered consecutively over the words, the n-grams, the
/// subwords and the wordpieces.
#[derive(Default)]
pub struct Terms {
    /// The folded words or stems. The entries for [`UNKNOWN_ID`](super::UNKNOWN_ID) and
    /// [`BOUNDARY_ID`] are empty.
    pub words: StringArena,
    /// Each word n-gram as `[prefix_id, last_word_id]`, the layout of the model file. The prefix is
    /// a word or an earlier n-gram.
    pub ngrams: Vec<[u32; 2]>,
    /// The character n-grams and word shapes.
    pub subwords: StringArena,
    /// The vocabulary of the pretrained token embeddings, into which unknown words are split.
    pub wordpieces: Arc<StringArena>,
    /// The unstemmed words in descending order of frequency, if stemming is enabled. Known words
    /// are looked up here, which avoids stemming them.
    pub surface_forms: StringArena,
    /// The word id of the stem of each entry of `surface_forms`.
    pub form_stems: Vec<u32>,
}

impl Terms {
    /// Returns the number of words and n-grams, including the reserved ids.
    #[inline]
    pub fn term_count(&self) -> usize {
        self.words.len() + self.ngrams.len()
    }

    /// Returns the weight row of the first wordpiece.
    #[inline]
    pub(super) fn first_wordpiece_row(&self) -> usize {
        self.term_count() + self.subwords.len()
    }

    /// Returns the total number of words, n-grams, subwords and wordpieces.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.first_wordpiece_row() + self.wordpieces.len()
    }

    /// Returns the word ids of a word or n-gram, in text order.
    fn expand_word_ids(&self, mut term: u32) -> Vec<u32> {
        let mut word_ids = Vec::new();
        while let Some(ngram_index) = (term as usize).checked_sub(self.words.len()) {
            let [prefix, last_word_id] = self.ngrams[ngram_index];
            word_ids.push(last_word_id);
            term = prefix;
        }
        word_ids.push(term);
        word_ids.reverse();
        word_ids
    }

    /// Returns the display form of each word. A stem is replaced by its most frequent surface form.
    pub fn build_display_words(&self) -> Vec<&str> {
        let mut words: Vec<_> = self.words.iter().collect();
        for (index, &stem) in self.form_stems.iter().enumerate().rev() {
            words[stem as usize] = self.surface_forms.get(index);
        }
        words
    }

    /// Formats a word or n-gram for display. `display_words` is the result of
    /// [`build_display_words`](Self::build_display_words).
    pub(super) fn format_term(&self, term: u32, display_words: &[&str]) -> String {
        let mut name = String::new();
        let mut previous_word = None;
        let ids = self.expand_word_ids(term);
        for word in ids
            .iter()
            .filter(|&&id| id != BOUNDARY_ID)
            .map(|&id| display_words[id as usize])
        {
            if previous_word
                .is_some_and(|previous_word| !(is_unspaced(previous_word) && is_unspaced(word)))
            {
                name.push(' ');
            }
            name.push_str(PiiKind::to_display_text(word));
            name.extend(PiiKind::parse_shape(word).map(|digits| format!(" of {digits} digits")));
            previous_word = Some(word);
        }
        match (ids[0] == BOUNDARY_ID, ids[ids.len() - 1] == BOUNDARY_ID) {
            (true, true) => name + " (the whole text)",
            (true, false) => name + " (at the start)",
            (false, true) => name + " (at the end)",
            (false, false) => name,
        }
    }

    fn validate(&self) -> Result<(), ModelError> {
        let word_count = self.words.len() as u32;
        let is_word = |id: &u32| (FIRST_WORD_ID..word_count).contains(id);
        ensure_valid!(
            word_count >= FIRST_WORD_ID,
            "tensor `words` has {word_count} entries; expected at least {FIRST_WORD_ID}"
        );
        ensure_valid!(
            self.row_count() < 1 << 31,
            "the vocabulary has {} terms; expected fewer than 2^31",
            self.row_count()
        );
        for (id, &[prefix, last_word_id]) in (word_count..).zip(&self.ngrams) {
            ensure_valid!(
                (BOUNDARY_ID..id).contains(&prefix),
                "n-gram {id} in tensor `phrases` has prefix id {prefix}; \
                 expected an id in {BOUNDARY_ID}..{id}"
            );
            ensure_valid!(
                is_word(&last_word_id) || (last_word_id == BOUNDARY_ID && prefix != BOUNDARY_ID),
                "n-gram {id} in tensor `phrases` has last word id {last_word_id}; expected an id \
                 in {FIRST_WORD_ID}..{word_count}, or the boundary id {BOUNDARY_ID} after a word"
            );
        }
        ensure_valid!(
            self.form_stems.len() == self.surface_forms.len(),
            "tensor `form_stems` has {} elements; expected {}, one per entry of `forms`",
            self.form_stems.len(),
            self.surface_forms.len()
        );
        for stem_id in &self.form_stems {
            ensure_valid!(
                is_word(stem_id),
                "tensor `form_stems` contains word id {stem_id}; \
                 expected an id in {FIRST_WORD_ID}..{word_count}"
            );
        }
        Ok(())
    }

    /// Returns the number of words in the longest n-gram.
    fn compute_max_ngram_order(&self) -> usize {
        let mut lengths = vec![1; self.words.len()];
        for &[prefix, _] in &self.ngrams {
            lengths.push(lengths[prefix as usize] + 1u32);
        }
        lengths.into_iter().max().unwrap_or(1) as usize
    }
}

/// Bounds the cost of matching, which takes one pass over the text for each n-gram order.
const MAX_NGRAM_ORDER: usize = 32;

/// A stemmer, and the map from stems to word ids.
pub(super) struct StemIndex {
    pub stemmer: Stemmer,
    pub ids: PerfectHashMap,
}

/// The stored terms, with the hash tables that map token keys to their ids.
pub(super) struct Vocabulary {
    pub terms: Terms,
    pub max_ngram_order: usize,
    /// Maps surface forms to word ids. With cleaning, the unaccented form of a word maps to the
    /// same id, unless that form is itself in the vocabulary.
    pub words: PerfectHashMap,
    pub ngrams: PerfectHashMap,
    pub subwords: PerfectHashMap,
    pub wordpieces: Arc<WordpieceIndex>,
    pub stem_index: Option<StemIndex>,
}

impl Vocabulary {
    pub fn from_terms(mut terms: Terms, header: &Header) -> Result<Self, ModelError> {
        terms.validate()?;
        let wordpieces = WordpieceIndex::get_or_create_shared(terms.wordpieces);
        terms.wordpieces = Arc::clone(&wordpieces.wordpieces);
        let max_ngram_order = terms.compute_max_ngram_order();
        ensure_valid!(
            max_ngram_order <= MAX_NGRAM_ORDER,
            "the longest n-gram has {max_ngram_order} words; expected at most {MAX_NGRAM_ORDER}"
        );
        let build_id_map = |texts: &StringArena, skip_count: usize, first_id: usize| {
            PerfectHashMap::new(
                texts
                    .iter()
                    .enumerate()
                    .skip(skip_count)
                    .map(|(index, text)| (hash_word(text), (first_id + index) as u32)),
            )
        };
        let surface_forms: Vec<_> = match header.stem {
            None => terms
                .words
                .iter()
                .zip(0..)
                .skip(FIRST_WORD_ID as usize)
                .collect(),
            Some(_) => terms
                .surface_forms
                .iter()
                .zip(terms.form_stems.iter().copied())
                .collect(),
        };
        let mut keyed_words: Vec<_> = surface_forms
            .iter()
            .map(|&(word, id)| (hash_word(word), id))
            .collect();
        if header.cleaning.is_some() {
            keyed_words.extend(
                surface_forms
                    .iter()
                    .filter_map(|&(word, id)| Some((hash_word(&strip_accents(word)?), id))),
            );
        }
        let words = PerfectHashMap::new(keyed_words.into_iter());
        let stemmer = header
            .stem
            .as_deref()
            .map(Stemmer::new)
            .transpose()
            .map_err(ModelError::Invalid)?;
        let stem_index = stemmer.map(|stemmer| StemIndex {
            stemmer,
            ids: build_id_map(&terms.words, FIRST_WORD_ID as usize, 0),
        });
        let ngrams = terms.ngrams.iter().enumerate();
        Ok(Self {
            ngrams: PerfectHashMap::new(ngrams.map(|(index, &[prefix, last_word_id])| {
                (
                    pack_ngram_key(prefix, last_word_id),
                    (terms.words.len() + index) as u32,
                )
            })),
            subwords: build_id_map(&terms.subwords, 0, terms.term_count()),
            wordpieces,
            max_ngram_order,
            words,
            stem_index,
            terms,
        })
    }

    pub fn memory_bytes(&self) -> usize {
        let terms = &self.terms;
        let tables = [&self.words, &self.ngrams, &self.subwords]
            .into_iter()
            .chain(self.stem_index.as_ref().map(|stem_index| &stem_index.ids));
        tables.map(PerfectHashMap::memory_bytes).sum::<usize>()
            + self.wordpieces.memory_bytes()
            + [
                &terms.words,
                &terms.subwords,
                &*terms.wordpieces,
                &terms.surface_forms,
            ]
            .map(StringArena::memory_bytes)
            .iter()
            .sum::<usize>()
            + size_of_val(terms.ngrams.as_slice())
    }
}

/// Returns the lookup key of the n-gram that extends the word or n-gram `prefix` by one word.
#[inline(always)]
pub(super) fn pack_ngram_key(prefix: u32, last_word_id: u32) -> u64 {
    u64::from(prefix) << 32 | u64::from(last_word_id)
}
