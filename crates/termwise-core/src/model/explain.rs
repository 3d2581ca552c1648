//! Explanations: attributes a score to readable terms, each with its spans in the text.
//!
//! The contributions of all terms, plus the bias, sum to the score.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::feature_extraction::ScoringBuffers;
use super::field_spans::split_terms_by_field;
use super::spans::convert_spans;
use super::{Model, PredictOptions, Prediction, Term, UNKNOWN_ID, build_category_terms, math};
use crate::text::{PackedRecord, PiiKind};

pub(super) struct Explainer<'a, 'm> {
    pub model: &'m Model,
    pub buffers: &'a ScoringBuffers,
    pub record: PackedRecord<'a>,
    /// The base-rate adjustment of each output's score, which is reported as part of the bias.
    pub score_shifts: Option<&'a [f32]>,
}

impl<'m> Explainer<'_, 'm> {
    pub fn write_explanation(
        &self,
        label: usize,
        options: &PredictOptions,
        prediction: &mut Prediction<'m>,
    ) {
        let header = &self.model.header;
        let (output, sign) = match (header.is_binary(), label) {
            (true, 0) => (0, -1.0),
            (true, _) => (0, 1.0),
            (false, _) => (label, 1.0),
        };
        let contributions = self.compute_contributions(output);
        let factor = sign * self.buffers.saturation_factor;
        // Splitting a record's terms by field can change their order, so extra ones are selected.
        let candidate_count =
            options
                .top_terms
                .saturating_mul(if self.record.is_plain() { 1 } else { 2 });
        let entry_indices =
            dispatch!(Level::new(), _ => select_top_indices(&contributions, candidate_count));
        let build_unnamed_term = |&entry_index: &usize| Term {
            term: String::new(),
            field: None,
            contribution: factor * contributions[entry_index],
            spans: Vec::new(),
        };
        let mut terms: Vec<_> = entry_indices.iter().map(build_unnamed_term).collect();
        self.describe_terms(&entry_indices, &mut terms);
        if self.record.is_plain() {
            convert_spans(self.record.text, options.offsets, &mut terms);
        } else {
            terms = split_terms_by_field(self.record, terms, options);
        }

        let shift = self
            .score_shifts
            .map_or(0.0, |shifts| sign * shifts[output]);
        // Adding a shift of 0 also normalizes −0 to 0.
        let (bias, score) = (
            factor * header.bias[output] + shift,
            sign * self.buffers.scores[output] + shift,
        );
        let listed_sum: f64 = terms.iter().map(|term| f64::from(term.contribution)).sum();
        let is_exhaustive = terms.len() < options.top_terms && self.record.is_plain();
        prediction.rest = Some(if is_exhaustive {
            0.0
        } else {
            (f64::from(score) - f64::from(bias) - listed_sum) as f32
        });
        prediction.explained = header.labels.get(label).map(String::as_str);
        (prediction.terms, prediction.bias, prediction.score) =
            (Some(terms), Some(bias), Some(score));
    }

    /// Returns the contribution of each entry of [`ScoringBuffers::rows`] to `output`. The
    /// contributions of subwords and boundary n-grams are merged into entries that have a readable
    /// term.
    fn compute_contributions(&self, output: usize) -> Vec<f32> {
        let buffers = self.buffers;
        let mut contributions = Vec::with_capacity(buffers.rows.len());
        self.model.weights.append_products(
            &buffers.rows,
            &buffers.values,
            output,
            &mut contributions,
        );
        for word in buffers
            .oov_words
            .distinct_words
            .iter()
            .filter(|word| !word.rows.is_empty())
        {
            let subword_contributions = &mut contributions[word.rows.clone()];
            subword_contributions[0] = subword_contributions.iter_mut().map(std::mem::take).sum();
        }
        // An n-gram that includes a text boundary is merged into the term without the boundary.
        let last_token = buffers.tokens.len();
        for (ngram_order, ngram_range) in (2..)
            .zip(&buffers.ngram_ranges)
            .filter(|(_, ngram_range)| !ngram_range.is_empty())
        {
            for index in [ngram_range.start, ngram_range.end - 1] {
                let start = buffers.ngram_starts[index] as usize;
                let inner_range = start.max(1)..(start + ngram_order).min(last_token + 1);
                if inner_range.len() < ngram_order
                    && let Some(source_index) = self.find_entry_index(buffers.ngram_ids[index])
                    && let Some(target_index) = self
                        .find_term_id(inner_range)
                        .and_then(|term| self.find_entry_index(term))
                {
                    contributions[target_index] += std::mem::take(&mut contributions[source_index]);
                }
            }
        }
        contributions
    }

    fn find_entry_index(&self, term: u32) -> Option<usize> {
        self.buffers.rows[..self.buffers.term_row_count]
            .iter()
            .position(|&row| row == term)
    }

    /// Returns the id of the word or n-gram at `positions` of [`ScoringBuffers::word_ids`].
    fn find_term_id(&self, positions: Range<usize>) -> Option<u32> {
        let buffers = self.buffers;
        if positions.len() == 1 {
            return Some(buffers.word_ids[positions.start]);
        }
        let ngram_range = buffers
            .ngram_ranges
            .get(positions.len().checked_sub(2)?)?
            .clone();
        let index = buffers.ngram_starts[ngram_range.clone()]
            .binary_search(&(positions.start as u32))
            .ok()?;
        Some(buffers.ngram_ids[ngram_range.start + index])
    }

    /// Sets the text and the spans of each of `terms`, which correspond to `entry_indices`.
    fn describe_terms(&self, entry_indices: &[usize], terms: &mut [Term]) {
        let (buffers, tokens) = (self.buffers, &self.buffers.tokens);
        let mut rank_index = TermRankIndex::with_capacity(entry_indices.len());
        for (rank, (&entry_index, term)) in entry_indices.iter().zip(&mut *terms).enumerate() {
            if entry_index >= buffers.first_feature_index {
                self.describe_feature(
                    buffers.rows[entry_index] as usize - self.model.vocabulary.terms.row_count(),
                    term,
                );
            } else if entry_index < buffers.term_row_count {
                rank_index.insert(
                    TermKey {
                        id: buffers.rows[entry_index],
                        oov_entry: 0,
                    },
                    rank,
                );
            } else {
                rank_index.insert(
                    TermKey {
                        id: UNKNOWN_ID,
                        oov_entry: entry_index,
                    },
                    rank,
                );
            }
        }
        rank_index.terms.sort_unstable();

        let mut record_occurrence = |id: u32, oov_entry: usize, range: Range<usize>| {
            let Some(term) = rank_index
                .find_rank(TermKey { id, oov_entry })
                .map(|rank| &mut terms[rank])
            else {
                return;
            };
            if term.spans.is_empty() {
                term.term = self.format_term(range.clone());
            }
            term.spans.push([
                tokens.span(range.start).start,
                tokens.span(range.end - 1).end,
            ]);
        };
        for (token_index, &id) in buffers.word_ids[1..=tokens.len()]
            .iter()
            .enumerate()
            .filter(|&(_, &id)| rank_index.may_contain(id))
        {
            let oov_entry = if id == UNKNOWN_ID {
                buffers.get_oov_word(token_index).rows.clone().next()
            } else {
                Some(0)
            };
            oov_entry.into_iter().for_each(|entry_index| {
                record_occurrence(id, entry_index, token_index..token_index + 1)
            });
        }
        for (ngram_order, range) in (2..).zip(&buffers.ngram_ranges) {
            let occurrences = buffers.ngram_ids[range.clone()]
                .iter()
                .zip(&buffers.ngram_starts[range.clone()]);
            for (&id, &start) in occurrences.filter(|&(&id, _)| rank_index.may_contain(id)) {
                record_occurrence(
                    id,
                    0,
                    start.max(1) as usize - 1..(start as usize + ngram_order - 1).min(tokens.len()),
                );
            }
        }
    }

    fn describe_feature(&self, feature_index: usize, term: &mut Term) {
        let (model, record) = (self.model, self.record);
        model
            .header
            .get_feature_name(feature_index)
            .clone_into(&mut term.term);
        if feature_index < model.features.len() {
            let matches =
                model
                    .features
                    .find_matches(feature_index, record.text, &self.buffers.raw_tokens);
            term.spans
                .extend(matches.map(|span| [span.start, span.end]));
            term.spans.sort_unstable();
            term.spans.dedup();
        } else if let Some(((name, value), _)) = record
            .categories()
            .zip(build_category_terms(record))
            .find(|(_, category_term)| *category_term == term.term)
        {
            (term.field, term.spans) = (Some(name.to_owned()), vec![[0, value.len()]]);
        }
    }

    /// Joins the folded tokens, with a space wherever they are not adjacent in the text.
    fn format_term(&self, token_range: Range<usize>) -> String {
        let tokens = &self.buffers.tokens;
        let mut term_text = String::with_capacity(32);
        let mut follows_pii = false;
        for token_index in token_range.clone() {
            let word = tokens.word(token_index);
            let is_pii = PiiKind::from_placeholder(word).is_some();
            if token_index > token_range.start
                && (!tokens.is_attached(token_index) || is_pii || follows_pii)
            {
                term_text.push(' ');
            }
            term_text.push_str(PiiKind::to_display_text(word));
            follows_pii = is_pii;
        }
        term_text
    }
}

/// Identifies a term of the explanation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TermKey {
    id: u32,
    /// The entry index of an out-of-vocabulary word, since all of those have [`UNKNOWN_ID`]. It is
    /// 0 for other terms.
    oov_entry: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RankedTerm {
    key: TermKey,
    rank: usize,
}

/// Maps the selected terms to their ranks in the explanation.
struct TermRankIndex {
    /// Must be sorted before [`find_rank`](Self::find_rank) is called.
    terms: Vec<RankedTerm>,
    /// A filter indexed by the low bits of an id, which rejects most tokens without a search.
    filter: [bool; 512],
}

impl TermRankIndex {
    fn with_capacity(count: usize) -> Self {
        Self {
            terms: Vec::with_capacity(count),
            filter: [false; _],
        }
    }

    fn insert(&mut self, key: TermKey, rank: usize) {
        self.filter[key.id as usize % self.filter.len()] = true;
        self.terms.push(RankedTerm { key, rank });
    }

    fn may_contain(&self, id: u32) -> bool {
        self.filter[id as usize % self.filter.len()]
    }

    fn find_rank(&self, key: TermKey) -> Option<usize> {
        let index = self
            .terms
            .binary_search_by_key(&key, |term| term.key)
            .ok()?;
        Some(self.terms[index].rank)
    }
}

/// Returns the indices of the `count` values with the largest magnitude, in descending order.
#[inline(always)]
fn select_top_indices(values: &[f32], count: usize) -> Vec<usize> {
    const LANES: usize = 16;
    // The `count` largest lane maxima are `count` distinct elements, so the smallest of them is a
    // lower bound for the selection. The bound is computed without branches and leaves few values
    // to sort.
    let mut threshold = f32::MIN_POSITIVE;
    if count <= LANES && values.len() >= LANES {
        let mut maxima = [threshold; LANES];
        for chunk in values.as_chunks::<LANES>().0 {
            for (lane_max, value) in maxima.iter_mut().zip(chunk) {
                *lane_max = if value.abs() > *lane_max {
                    value.abs()
                } else {
                    *lane_max
                };
            }
        }
        let mut counts_above = [0u32; LANES];
        for other_max in maxima {
            counts_above
                .iter_mut()
                .zip(maxima)
                .for_each(|(count_above, lane_max)| {
                    *count_above += u32::from(other_max >= lane_max)
                });
        }
        let candidate_thresholds: [f32; LANES] = std::array::from_fn(|lane| {
            if counts_above[lane] >= count as u32 {
                maxima[lane]
            } else {
                threshold
            }
        });
        threshold = math::max(&candidate_thresholds);
    }
    let (mut sort_keys, mut selected_count) = (vec![0; values.len()], 0);
    for (index, value) in values.iter().enumerate() {
        sort_keys[selected_count] = u64::from(!value.abs().to_bits()) << 32 | index as u64;
        selected_count += usize::from(value.abs() >= threshold);
    }
    sort_keys.truncate(selected_count);
    sort_keys.sort_unstable();
    sort_keys
        .into_iter()
        .take(count)
        .map(|key| key as u32 as usize)
        .collect()
}
