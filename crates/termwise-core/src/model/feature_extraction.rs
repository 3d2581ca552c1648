//! Feature extraction: converts tokens to a sparse vector of weight rows and values, and scores it.
//!
//! Each step is a separate loop over the whole text, so that its cache misses are independent of
//! each other and can be prefetched.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::out_of_vocabulary::{OovWord, OovWords};
use super::perfect_hash::PerfectHashView;
use super::scratch_buffer::ScratchBuffer;
use super::vocabulary::pack_ngram_key;
use super::{
    BOUNDARY_ID, LEADING_TOKEN_COUNT, Model, TermCount, UNKNOWN_ID, build_category_terms,
    clamp_to_range, kernel, math,
};
use crate::text::{PackedRecord, Tokens, hash_word, strip_accents};

/// The extracted features and the scores of one text. The buffers are reused between texts.
#[derive(Default)]
pub(super) struct ScoringBuffers {
    pub tokens: Tokens,
    /// The tokens before cleaning. They are computed only if a custom feature needs them.
    pub raw_tokens: Tokens,
    /// [`BOUNDARY_ID`], the word id of each token, [`BOUNDARY_ID`], and [`UNKNOWN_ID`] as padding.
    pub word_ids: ScratchBuffer<u32>,
    /// The ids of the matched n-grams, in ascending n-gram order.
    pub ngram_ids: ScratchBuffer<u32>,
    /// The start index in `word_ids` of each entry of `ngram_ids`.
    pub ngram_starts: ScratchBuffer<u32>,
    /// The range of `ngram_ids` for each n-gram order, starting with bigrams.
    pub ngram_ranges: Vec<Range<usize>>,
    /// The active weight rows: the distinct words and n-grams, then the subwords and wordpieces of
    /// each out-of-vocabulary word, then the custom features and categories.
    pub rows: ScratchBuffer<u32>,
    /// The feature value for each entry of `rows`.
    pub values: ScratchBuffer<f32>,
    /// The number of leading entries of `rows` that are words and n-grams.
    pub term_row_count: usize,
    /// The index in `rows` of the first custom feature or category.
    pub first_feature_index: usize,
    pub oov_words: OovWords,
    pub scores: Vec<f32>,
    /// The factor by which calibration scaled this text's scores.
    pub saturation_factor: f32,
    pub probabilities: Vec<f32>,
    /// The occurrence counts, indexed by term id. All counts are zero between texts.
    term_counts: Vec<TermCount>,
    /// The indices of the out-of-vocabulary tokens.
    oov_positions: ScratchBuffer<u32>,
    feature_values: Vec<f32>,
}

impl ScoringBuffers {
    /// Returns the out-of-vocabulary word for a token whose id is [`UNKNOWN_ID`].
    pub fn get_oov_word(&self, token_index: usize) -> &OovWord {
        self.oov_words.get_by_key(self.tokens.key(token_index))
    }

    /// Estimates the memory for scoring and explaining `self.tokens`, including the allocations
    /// that are freed when a buffer grows.
    pub fn estimate_buffer_bytes(&mut self, model: &Model, text: &str) -> usize {
        const BYTES_PER_TOKEN: usize = 72;
        const BYTES_PER_NGRAM_ORDER: usize = 28;
        const BYTES_PER_SUBWORD: usize = 40;
        const BYTES_PER_OOV_WORD: usize = 128;
        // The estimate needs only the token and out-of-vocabulary counts, not the scores.
        self.lookup_words(model);
        self.oov_words
            .collect_words(&self.oov_positions, &self.tokens, &model.vocabulary);
        let ngram_order_count = model.vocabulary.max_ngram_order.saturating_sub(1);
        2 * text.len()
            + self.tokens.len() * (BYTES_PER_TOKEN + BYTES_PER_NGRAM_ORDER * ngram_order_count / 2)
            + self.oov_words.subunit_count() * BYTES_PER_SUBWORD
            + self.oov_words.distinct_words.len() * BYTES_PER_OOV_WORD
    }

    /// Extracts the features of `self.tokens`, which were read from `text`, and computes the
    /// scores.
    #[inline(always)]
    pub fn extract_and_score(&mut self, model: &Model, text: &str) {
        self.lookup_words(model);
        self.oov_words
            .collect_words(&self.oov_positions, &self.tokens, &model.vocabulary);
        self.lookup_ngrams(model);
        let norm_factor = self.count_words(model);
        self.count_ngrams(model);
        self.compute_term_values(model, norm_factor);
        self.first_feature_index = self.rows.len();
        if model.features.len() + model.categories.len() > 0 {
            self.extract_custom_features(model, PackedRecord::parse(text));
        }
        self.compute_output_scores(model);
    }

    #[inline(always)]
    fn lookup_words(&mut self, model: &Model) {
        let (token_count, table) = (self.tokens.len(), model.vocabulary.words.as_view());
        self.word_ids.clear();
        self.oov_positions.clear();
        let words = self.word_ids.extend_for_overwrite(token_count + 3);
        (words[0], words[token_count + 1], words[token_count + 2]) =
            (BOUNDARY_ID, BOUNDARY_ID, UNKNOWN_ID);
        let (oov_positions, mut oov_count) = (self.oov_positions.reserve_spare(token_count), 0);
        let (counts, scales, domain_log_odds) = (
            &self.term_counts[..],
            &model.word_scales[..],
            &model.domain_log_odds[..],
        );
        for (slot, key) in words[1..].iter_mut().zip(self.tokens.keys()) {
            *slot = table.prefetch_slot(key);
        }
        for ((word, key), position) in words[1..].iter_mut().zip(self.tokens.keys()).zip(0..) {
            let id = table.get_from_slot(*word, key);
            prefetch_index(counts, id as usize);
            prefetch_index(scales, id as usize);
            prefetch_index(domain_log_odds, id as usize);
            (*word, oov_positions[oov_count]) = (id, position);
            oov_count += usize::from(id == UNKNOWN_ID);
        }
        let should_strip_accents =
            model.header.cleaning.is_some() && self.tokens.may_have_accents();
        if should_strip_accents || model.vocabulary.stem_index.is_some() {
            for index in 0..std::mem::take(&mut oov_count) {
                let position = oov_positions[index] as usize;
                words[position + 1] =
                    lookup_normalized_form(self.tokens.word(position), should_strip_accents, model);
                oov_positions[oov_count] = position as u32;
                oov_count += usize::from(words[position + 1] == UNKNOWN_ID);
            }
        }
        self.oov_positions.advance_len(oov_count);
    }

    /// Counts the words and writes the distinct ones to `rows`. Returns the normalization factor.
    #[inline(always)]
    fn count_words(&mut self, model: &Model) -> f32 {
        let (weighting, term_count) =
            (&model.header.weighting, model.vocabulary.terms.term_count());
        if self.term_counts.len() < term_count {
            self.term_counts.resize(term_count, TermCount::default());
        }
        let (words, counts) = (
            &self.word_ids[1..=self.tokens.len()],
            &mut self.term_counts[..],
        );
        self.rows.clear();
        // A non-zero count keeps `UNKNOWN_ID` out of `rows` without a branch.
        counts[UNKNOWN_ID as usize].increment();
        count_ids(words, counts, &mut self.rows);
        if weighting.leading_token_boost != 1.0 {
            words
                .iter()
                .take(LEADING_TOKEN_COUNT)
                .for_each(|&word| counts[word as usize].mark_leading());
        }
        counts[UNKNOWN_ID as usize] = TermCount::default();
        model.weights.prefetch_rows(&self.rows);
        let (tf_table, scales) = (&model.tf_table, &model.word_scales[..]);
        let mut sum_of_squares = 0.0;
        for &word in &*self.rows {
            sum_of_squares +=
                (tf_table.get_value(counts[word as usize]) * scales[word as usize]).powi(2);
        }
        for word in &self.oov_words.distinct_words {
            sum_of_squares += (tf_table.get_value(word.count) * weighting.unknown_scale).powi(2);
        }
        weighting
            .norm
            .compute_factor(sum_of_squares, self.tokens.len())
    }

    /// Matches n-grams one order at a time, by extending each match of the previous order by one
    /// word.
    #[inline(always)]
    fn lookup_ngrams(&mut self, model: &Model) {
        let (table, words) = (model.vocabulary.ngrams.as_view(), &*self.word_ids);
        self.ngram_ids.clear();
        self.ngram_starts.clear();
        self.ngram_ranges.clear();
        let mut previous_order_start = 0;
        for ngram_order in 2..=model.vocabulary.max_ngram_order {
            let (prefix_ids, ids) = self.ngram_ids.split_at_spare(words.len());
            let (prefix_starts, starts) = self.ngram_starts.split_at_spare(words.len());
            let (first_index, last_word_ids) = (
                prefix_ids.len(),
                &words[(ngram_order - 1).min(words.len())..],
            );
            let match_count = if ngram_order == 2 {
                let pairs = words
                    .iter()
                    .zip(&last_word_ids[..last_word_ids.len() - 1])
                    .zip(0..);
                collect_known_ngrams(
                    table,
                    pairs.map(|((&first_word_id, &last_word_id), start)| NgramCandidate {
                        key: pack_ngram_key(first_word_id, last_word_id),
                        start,
                    }),
                    &self.term_counts,
                    ids,
                    starts,
                )
            } else {
                let prefixes = prefix_ids[previous_order_start..]
                    .iter()
                    .zip(&prefix_starts[previous_order_start..]);
                let candidate_ngrams = prefixes.map(|(&prefix, &start)| NgramCandidate {
                    key: pack_ngram_key(prefix, last_word_ids[start as usize]),
                    start,
                });
                collect_known_ngrams(table, candidate_ngrams, &self.term_counts, ids, starts)
            };
            model.weights.prefetch_rows(&ids[..match_count]);
            self.ngram_ids.advance_len(match_count);
            self.ngram_starts.advance_len(match_count);
            self.ngram_ranges
                .push(first_index..first_index + match_count);
            previous_order_start = first_index;
        }
    }

    #[inline(always)]
    fn count_ngrams(&mut self, model: &Model) {
        count_ids(&self.ngram_ids, &mut self.term_counts, &mut self.rows);
        self.term_row_count = self.rows.len();
        if model.header.weighting.leading_token_boost != 1.0 {
            for ngram_range in &self.ngram_ranges {
                let starts_in_leading_tokens =
                    |&index: &usize| self.ngram_starts[index] as usize <= LEADING_TOKEN_COUNT;
                for index in ngram_range.clone().take_while(starts_in_leading_tokens) {
                    self.term_counts[self.ngram_ids[index] as usize].mark_leading();
                }
            }
        }
    }

    /// Computes the values of the known terms, then appends the subwords and wordpieces of the
    /// out-of-vocabulary words.
    #[inline(always)]
    fn compute_term_values(&mut self, model: &Model, norm_factor: f32) {
        let (tf_table, counts) = (&model.tf_table, &mut self.term_counts[..]);
        self.values.clear();
        for (value, &row) in self
            .values
            .extend_for_overwrite(self.term_row_count)
            .iter_mut()
            .zip(&*self.rows)
        {
            *value = tf_table.get_value(std::mem::take(&mut counts[row as usize])) * norm_factor;
        }
        if !self.oov_words.distinct_words.is_empty() {
            let compute_value = |count| tf_table.get_value(count) * norm_factor;
            self.oov_words.append_subunit_rows(
                &model.vocabulary,
                compute_value,
                &mut self.rows,
                &mut self.values,
            );
            model
                .weights
                .prefetch_rows(&self.rows[self.term_row_count..]);
        }
    }

    fn extract_custom_features(&mut self, model: &Model, record: PackedRecord) {
        let (first_row, feature_values) = (
            model.vocabulary.terms.row_count() as u32,
            &mut self.feature_values,
        );
        feature_values.clear();
        model
            .features
            .append_values(record.text, &mut self.raw_tokens, feature_values);
        let category_indices =
            build_category_terms(record).filter_map(|term| model.categories.get(&term));
        let categories = category_indices.map(|category_index| {
            (
                first_row + feature_values.len() as u32 + category_index,
                1.0,
            )
        });
        for (row, value) in (first_row..)
            .zip(feature_values.iter().copied())
            .chain(categories)
        {
            (
                self.rows.extend_for_overwrite(1)[0],
                self.values.extend_for_overwrite(1)[0],
            ) = (row, value);
        }
    }

    #[inline(always)]
    fn compute_output_scores(&mut self, model: &Model) {
        let (header, output_count) = (&model.header, model.header.bias.len());
        self.scores
            .resize(kernel::compute_stride(output_count), 0.0);
        model
            .weights
            .accumulate_weighted_rows(&self.rows, &self.values, &mut self.scores);
        let scores = &mut self.scores[..output_count];
        for (score, bias) in scores.iter_mut().zip(&header.bias) {
            *score += bias;
        }
        self.saturation_factor = math::apply_saturation(scores, header.saturation);
        header
            .task
            .to_probabilities(scores, &mut self.probabilities);
        clamp_to_range(header.range, &mut self.probabilities);
    }
}

/// Returns the id of a word whose surface form is not in the vocabulary, by looking up its
/// unaccented form and then its stem.
fn lookup_normalized_form(word: &str, should_strip_accents: bool, model: &Model) -> u32 {
    let unaccented_word = should_strip_accents.then(|| strip_accents(word)).flatten();
    let id = unaccented_word.map_or(UNKNOWN_ID, |unaccented_word| {
        model.vocabulary.words.get(hash_word(&unaccented_word))
    });
    match &model.vocabulary.stem_index {
        Some(stem_index) if id == UNKNOWN_ID => stem_index
            .ids
            .get(hash_word(&stem_index.stemmer.stem_word(word))),
        _ => id,
    }
}

/// Increments the count of each of `ids`, and appends first occurrences to `distinct_ids`.
#[inline(always)]
fn count_ids(ids: &[u32], counts: &mut [TermCount], distinct_ids: &mut ScratchBuffer<u32>) {
    let (spare_capacity, mut distinct_count) = (distinct_ids.reserve_spare(ids.len()), 0);
    for &id in ids {
        let count = &mut counts[id as usize];
        spare_capacity[distinct_count] = id;
        distinct_count += usize::from(*count == TermCount::default());
        count.increment();
    }
    distinct_ids.advance_len(distinct_count);
}

/// An n-gram of the text that may be in the vocabulary.
struct NgramCandidate {
    key: u64,
    /// The index of the first word in [`ScoringBuffers::word_ids`].
    start: u32,
}

/// Writes the id and the start index of each of `ngrams` that is in `table`, and returns the number
/// of matches.
#[inline(always)]
fn collect_known_ngrams(
    table: PerfectHashView,
    ngrams: impl Iterator<Item = NgramCandidate> + Clone,
    counts: &[TermCount],
    ids: &mut [u32],
    starts: &mut [u32],
) -> usize {
    let (starts, mut match_count) = (&mut starts[..ids.len()], 0);
    for (slot, NgramCandidate { key, .. }) in ids.iter_mut().zip(ngrams.clone()) {
        *slot = table.prefetch_slot(key);
    }
    for (index, NgramCandidate { key, start }) in ngrams.enumerate() {
        let id = table.get_from_slot(ids[index], key);
        prefetch_index(counts, id as usize);
        (ids[match_count], starts[match_count]) = (id, start);
        match_count += usize::from(id != UNKNOWN_ID);
    }
    match_count
}
