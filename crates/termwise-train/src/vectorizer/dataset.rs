//! The vectorized corpus. Terms are counted once, and each candidate only reweights the counts.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use termwise_core::corpus::Corpus;
use termwise_core::model::{CoverageBaseline, FIRST_WORD_ID, Terms, kernel};
use termwise_core::text::StringArena;

use super::categories::CategoryIndex;
use super::document_frequency::{self, DEFAULT_MIN_COUNT};
use super::ngrams::{self, NgramLimits, PackedCount, TokenStream};
use super::row_order::{SortedRows, sort_rows};
use super::subwords::SubwordIndex;
use super::word_statistics::{
    build_stop_term_mask, estimate_coverage_baseline, find_first_split_word,
};
use super::words::{WordIndex, WordVocabulary};
use super::{CHUNK_ROWS, ChunkedCsrMatrix, Split};
use crate::options::ValidatedOptions;
use crate::targets::EncodedTargets;
use crate::{Control, TrainError};

/// A corpus with fewer tokens keeps the n-grams that occur only once.
const SMALL_CORPUS_TOKENS: usize = 200_000;
/// From this token count on, a model retains only very frequent n-grams, so fewer are counted.
const HUGE_CORPUS_TOKENS: usize = 30_000_000;
/// The maximum number of weights during fitting, for the n-grams of one length or for the subwords.
const MAX_WEIGHT_CELLS: usize = 1 << 24;

/// The term counts and targets of a corpus.
///
/// Rows are sorted by a hash of their tokens. That order shuffles the rows, keeps duplicates
/// adjacent, and is independent of the row order of the file.
pub struct Dataset {
    pub ground_truth: EncodedTargets,
    /// The corpus index of each row. The [`AuxiliaryTexts`] are numbered after the corpus's rows.
    pub source_rows: Vec<u32>,
    /// The ranges of consecutive rows that have identical tokens.
    pub duplicate_groups: Vec<Range<u32>>,
    pub token_counts: Vec<u32>,
    /// The words and n-grams. Feature indices number the terms first and then the subwords.
    pub terms: Terms,
    /// The range of term ids for each n-gram length, starting with unigrams.
    pub ngram_ranges: Vec<Range<usize>>,
    pub term_counts: ChunkedCsrMatrix<PackedCount>,
    pub subwords: SubwordIndex,
    /// Marks the stop words and the n-grams that contain one. The mask is empty if there are no
    /// stop words.
    pub stop_term_mask: Vec<bool>,
    /// The values of the custom features, in row-major order by corpus row.
    custom_feature_values: Vec<f32>,
    pub custom_feature_count: usize,
    pub categories: CategoryIndex,
    /// The rows whose texts are label names.
    pub label_name_rows: Range<u32>,
    /// The rows of the user's unlabelled texts, which follow `label_name_rows`.
    unlabelled_rows: Range<u32>,
    /// For each labelled row, whether it is a duplicate that document frequencies do not count.
    is_duplicate: Vec<bool>,
    /// The largest `min_count` that a candidate can use.
    max_min_count: u16,
    cached_document_frequencies: OnceLock<Arc<Vec<u16>>>,
    /// The document frequency of each entry of `terms.surface_forms`.
    pub form_document_frequencies: Vec<u16>,
    /// The minimum number of rows that must contain an n-gram or subword for it to be assigned a
    /// weight.
    pub min_feature_rows: u32,
    pub coverage_baseline: CoverageBaseline,
}

/// Training texts that are not rows of the corpus.
#[derive(Default)]
pub struct AuxiliaryTexts {
    /// The label names, followed by the user's unlabelled texts and then the augmented texts.
    pub texts: StringArena,
    /// The label id of each label name.
    pub label_name_ids: Vec<u32>,
    pub unlabelled_range: Range<usize>,
}

impl Dataset {
    pub fn new(
        corpus: &Corpus,
        options: &ValidatedOptions,
        max_ngram_length: usize,
        control: &Control,
    ) -> Result<Self, TrainError> {
        control.set_progress("counting", 0.1);
        Self::with_auxiliary_texts(
            corpus,
            &AuxiliaryTexts::default(),
            options,
            max_ngram_length,
            control,
        )
    }

    /// Vectorizes `corpus` and `auxiliary_texts`. Labelled rows have the same indices as in
    /// [`Self::new`].
    pub fn with_auxiliary_texts(
        corpus: &Corpus,
        auxiliary_texts: &AuxiliaryTexts,
        options: &ValidatedOptions,
        max_ngram_length: usize,
        control: &Control,
    ) -> Result<Self, TrainError> {
        let ground_truth =
            EncodedTargets::new(corpus, options)?.with_label_rows(&auxiliary_texts.label_name_ids);
        let texts = match auxiliary_texts.texts.is_empty() {
            true => Cow::Borrowed(&corpus.texts),
            false => Cow::Owned(
                corpus
                    .texts
                    .iter()
                    .chain(auxiliary_texts.texts.iter())
                    .collect(),
            ),
        };
        let is_unaugmented_row = |row: usize| {
            row.checked_sub(corpus.len()).is_none_or(|auxiliary_index| {
                auxiliary_texts.unlabelled_range.contains(&auxiliary_index)
            })
        };
        let mut index = WordIndex::new(&texts, &is_unaugmented_row, options, control)?;
        let token_count = index.vocabulary.counts.iter().sum::<u64>() as usize;
        if token_count == 0 {
            return Err(TrainError::UnusableCorpus(
                "the corpus contains no tokens; check that the text column is not empty".into(),
            ));
        }
        control.require_memory(corpus.texts.memory_bytes() + 8 * token_count)?;
        let categories = CategoryIndex::new(&texts);
        let SortedRows {
            mut source_rows,
            duplicate_groups,
        } = sort_rows(corpus, &index, &categories, &ground_truth);
        source_rows.extend(corpus.len() as u32..texts.len() as u32);
        let labelled_token_count: usize = (0..corpus.len() as u32)
            .map(|row| index.row(row).len())
            .sum();
        let token_counts: Vec<_> = source_rows
            .iter()
            .map(|&row| index.row(row).len() as u32)
            .collect();
        let mut streams: Vec<_> = source_rows
            .par_chunks(CHUNK_ROWS)
            .map(|rows| TokenStream::new(rows.iter().map(|&row| index.row(row))))
            .collect();
        let custom_feature_values = std::mem::take(&mut index.custom_feature_values);
        let WordVocabulary {
            mut terms,
            counts: word_counts,
        } = index.into_vocabulary();

        let ngram_limits = compute_ngram_limits(labelled_token_count, ground_truth.output_count());
        let first_split_word = if options.allows_subwords() {
            find_first_split_word(&word_counts, corpus.len())
        } else {
            word_counts.len()
        };
        let words = terms.words.clone();
        let mut ngram_ranges = vec![FIRST_WORD_ID as usize..words.len(); 1];
        let (subwords, term_counts) = rayon::join(
            || SubwordIndex::new(&words, first_split_word, ngram_limits.max_ngrams),
            || {
                while ngram_ranges.len() < max_ngram_length {
                    let first_term = terms.term_count();
                    ngrams::extend_ngrams(&mut streams, &mut terms, ngram_limits, control)?;
                    ngram_ranges.push(first_term..terms.term_count());
                }
                ChunkedCsrMatrix::build(
                    streams.into_par_iter(),
                    terms.term_count(),
                    control,
                    TokenStream::write_counts,
                )
            },
        );
        let to_row_index = |auxiliary_index: usize| (corpus.len() + auxiliary_index) as u32;
        let distinct_rows = duplicate_groups
            .iter()
            .map(|group| source_rows[group.start as usize])
            .chain(auxiliary_texts.unlabelled_range.clone().map(to_row_index));
        Ok(Self {
            form_document_frequencies: document_frequency::count_form_documents(
                &terms,
                distinct_rows.map(|source_row| texts.get(source_row as usize)),
                options,
            ),
            is_duplicate: document_frequency::mark_duplicates(&duplicate_groups, &token_counts),
            label_name_rows: to_row_index(0)..to_row_index(auxiliary_texts.label_name_ids.len()),
            unlabelled_rows: to_row_index(auxiliary_texts.unlabelled_range.start)
                ..to_row_index(auxiliary_texts.unlabelled_range.end),
            max_min_count: options.raw_options.min_count.unwrap_or(DEFAULT_MIN_COUNT),
            cached_document_frequencies: OnceLock::new(),
            categories,
            term_counts: term_counts?,
            stop_term_mask: build_stop_term_mask(&terms, options),
            coverage_baseline: estimate_coverage_baseline(&terms, &word_counts),
            custom_feature_count: options.features.len(),
            min_feature_rows: ngram_limits.min_count,
            ground_truth,
            source_rows,
            duplicate_groups,
            token_counts,
            terms,
            ngram_ranges,
            subwords,
            custom_feature_values,
        })
    }

    #[cfg(test)]
    pub fn from_corpus(corpus: &Corpus) -> Self {
        let options = Default::default();
        Self::new(
            corpus,
            &ValidatedOptions::parse(&options).unwrap(),
            1,
            &Control::default(),
        )
        .unwrap()
    }

    /// Returns the number of labelled rows, which excludes the auxiliary texts.
    pub fn len(&self) -> usize {
        self.duplicate_groups
            .last()
            .map_or(0, |last_group| last_group.end as usize)
    }

    /// Returns whether the corpus is so small that a difference of a few validation rows may be
    /// sampling noise.
    pub fn is_small(&self) -> bool {
        self.len() <= 2000
    }

    /// Returns whether the corpus has so few distinct texts, in total or per class, that it may
    /// need the features with a document frequency of 1.
    pub fn has_few_texts(&self) -> bool {
        self.duplicate_groups.len() <= (10 * self.ground_truth.class_count()).max(2000)
    }

    /// Returns the fraction of (text, word) pairs whose word has a document frequency of 1.
    pub fn compute_singleton_word_fraction(&self) -> f32 {
        let document_frequencies = &self.compute_document_frequencies(&Split::from_all_rows(self))
            [..self.terms.words.len()];
        let singleton_count = document_frequencies
            .iter()
            .filter(|&&frequency| frequency == 1)
            .count();
        singleton_count as f32
            / document_frequencies
                .iter()
                .map(|&frequency| f32::from(frequency))
                .sum::<f32>()
    }

    /// Returns whether the mean text length is at most 30 tokens, which is one or two sentences.
    pub fn has_short_texts(&self) -> bool {
        self.count_tokens() / self.len() <= 30
    }

    /// Returns the fraction of the rows that remains after deduplication.
    pub fn distinct_fraction(&self) -> f32 {
        self.duplicate_groups.len() as f32 / self.len() as f32
    }

    pub fn count_tokens(&self) -> usize {
        self.token_counts[..self.len()]
            .iter()
            .map(|&count| count as usize)
            .sum()
    }

    /// Returns the total number of words, n-grams and subwords.
    pub fn feature_count(&self) -> usize {
        self.terms.term_count() + self.subwords.subwords.len()
    }

    /// Returns the feature index of the first wordpiece of the token embeddings.
    pub fn first_wordpiece_feature(&self) -> usize {
        self.feature_count() + self.custom_feature_count + self.categories.terms.len()
    }

    /// Returns whether `row` is neither a duplicate nor an augmented text.
    pub(super) fn is_original_text(&self, row: u32) -> bool {
        match self.is_duplicate.get(row as usize) {
            Some(is_duplicate) => !is_duplicate,
            None => self.label_name_rows.contains(&row) || self.unlabelled_rows.contains(&row),
        }
    }

    /// Returns each feature's document frequency in the training rows of `split`.
    ///
    /// A large corpus counts the validation rows too, because they have little effect and may be
    /// added to the training rows later.
    pub fn compute_document_frequencies(&self, split: &Split) -> Arc<Vec<u16>> {
        let count_frequencies = |rows: &[u32]| {
            Arc::new(document_frequency::count_feature_documents(
                self,
                rows,
                self.max_min_count,
            ))
        };
        match self.has_few_texts() {
            true => count_frequencies(&split.rows[..split.training_end]),
            false => Arc::clone(self.cached_document_frequencies.get_or_init(|| {
                count_frequencies(&Vec::from_iter(0..self.source_rows.len() as u32))
            })),
        }
    }

    pub fn get_category_ids(&self, row: u32) -> &[u32] {
        self.categories.get_ids(self.source_rows[row as usize])
    }

    /// Returns a deterministic proxy for the duration of one epoch. A measured duration would make
    /// the model depend on the machine.
    pub fn estimate_epoch_cost(&self) -> f32 {
        let stride = kernel::compute_stride(self.ground_truth.output_count()) as f32;
        let cost_per_entry = if stride == 1.0 {
            1.0
        } else {
            1.5 + stride / 16.0
        };
        (self.term_counts.count_nonzeros() + self.count_tokens().min(300_000) * 8) as f32
            * cost_per_entry
    }

    pub fn get_custom_feature_values(&self, row: u32) -> &[f32] {
        &self.custom_feature_values
            [self.source_rows[row as usize] as usize * self.custom_feature_count..]
            [..self.custom_feature_count]
    }

    /// Maps dataset row indices to corpus row indices.
    pub fn get_source_rows(&self, rows: &[u32]) -> Vec<u32> {
        rows.iter()
            .map(|&row| self.source_rows[row as usize])
            .collect()
    }
}

fn compute_ngram_limits(token_count: usize, output_count: usize) -> NgramLimits {
    // N-grams that occur once carry much of the signal in a small corpus, but only add cost in a
    // large one.
    let min_count = if token_count < SMALL_CORPUS_TOKENS {
        1
    } else {
        2
    };
    let upper_bound = if token_count < HUGE_CORPUS_TOKENS {
        2_000_000
    } else {
        500_000
    };
    NgramLimits {
        min_count,
        max_ngrams: (MAX_WEIGHT_CELLS / kernel::compute_stride(output_count))
            .clamp(50_000, upper_bound),
    }
}
