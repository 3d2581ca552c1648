//! Statistics of each feature's distribution over rows and labels.

use std::sync::Arc;

use prefetch_index::prefetch_index;
use rayon::prelude::*;

use crate::vectorizer::{Dataset, Split};

const SMOOTHING: f32 = 0.5;
/// The number of transfer rows that must contain a feature that no labelled row contains.
const MIN_TRANSFER_ROWS: u32 = 3;

/// Statistics of one split. The vectors are indexed by feature.
pub struct FeatureStatistics {
    pub row_count: usize,
    /// The number of rows that contain the feature. For a subword, this is the sum over its words.
    pub row_frequencies: Vec<u32>,
    /// The largest smoothed one-vs-rest naive Bayes log-count ratio of the feature, computed from
    /// the labelled training rows only. A feature that those rows lack has `unseen_ratio`.
    pub log_count_ratios: Vec<f32>,
    pub unseen_ratio: f32,
    /// The number of distinct texts that contain the feature.
    pub document_frequencies: Arc<Vec<u16>>,
    /// Marks the words that do not occur in the training rows.
    unseen_word_mask: Vec<bool>,
}

impl FeatureStatistics {
    pub fn new(dataset: &Dataset, split: &Split) -> Self {
        let training_rows = split.labelled_rows();
        let (labelled_frequencies, mut frequencies) = rayon::join(
            || count_row_frequencies(dataset, training_rows),
            || count_row_frequencies(dataset, split.validation_rows()),
        );
        frequencies
            .iter_mut()
            .zip(&labelled_frequencies)
            .for_each(|(total, labelled_frequency)| *total += labelled_frequency);
        let mut ratios = compute_log_count_ratios(dataset, training_rows, &labelled_frequencies);

        // The ratio of an unseen word is estimated from the words that occur in exactly one row.
        let singleton_words = dataset.ngram_ranges[0]
            .clone()
            .filter(|&word| labelled_frequencies[word] == 1);
        let (sum, count) = singleton_words.fold((0.5, 1.0), |(sum, count), word| {
            (sum + f64::from(ratios[word]), count + 1.0)
        });
        let unseen_ratio = (sum / count) as f32;
        ratios
            .iter_mut()
            .zip(&labelled_frequencies)
            .filter(|&(_, &row_count)| row_count == 0)
            .for_each(|(ratio, _)| *ratio = unseen_ratio);
        let mut statistics = Self {
            row_count: split.rows.len() - split.transfer_end,
            row_frequencies: frequencies,
            log_count_ratios: ratios,
            unseen_ratio,
            document_frequencies: dataset.compute_document_frequencies(split),
            unseen_word_mask: (0..dataset.terms.words.len())
                .map(|word| {
                    word >= dataset.ngram_ranges[0].start && labelled_frequencies[word] == 0
                })
                .collect(),
        };
        if split.transfer_end > 0 {
            statistics.add_transfer_features(
                dataset,
                &split.rows[..split.transfer_end],
                &labelled_frequencies,
            );
        }
        statistics
    }

    /// Adds, as rare features, the features that occur in at least `MIN_TRANSFER_ROWS` transfer
    /// rows and in no labelled row. The transfer set affects no other statistic.
    fn add_transfer_features(
        &mut self,
        dataset: &Dataset,
        transfer_rows: &[u32],
        labelled_frequencies: &[u32],
    ) {
        for (feature, row_count) in count_row_frequencies(dataset, transfer_rows)
            .into_iter()
            .enumerate()
        {
            if row_count > 0 && labelled_frequencies[feature] == 0 {
                let is_included = row_count >= MIN_TRANSFER_ROWS;
                self.row_frequencies[feature] = dataset.min_feature_rows * u32::from(is_included);
                if let Some(is_unseen) = self.unseen_word_mask.get_mut(feature) {
                    *is_unseen = !is_included;
                }
            }
        }
    }

    /// Returns whether `feature` is an out-of-vocabulary word for a model of the training rows.
    #[inline]
    pub fn is_unseen_word(&self, feature: usize) -> bool {
        self.unseen_word_mask.get(feature) == Some(&true)
    }

    pub fn compute_idf(&self, frequency: u32) -> f32 {
        1.0 + ((1 + self.row_count) as f32 / (1 + frequency) as f32)
            .ln()
            .max(0.0)
    }
}

fn count_row_frequencies(dataset: &Dataset, rows: &[u32]) -> Vec<u32> {
    let chunk_size = rows.len().div_ceil(rayon::current_num_threads()).max(1);
    let partial_results = rows.par_chunks(chunk_size).map(|rows| {
        let mut counter = FeatureCounter::new(dataset);
        counter.count_rows(dataset, rows);
        counter.counts
    });
    let sum = partial_results.reduce_with(|mut sum, partial_result| {
        sum.iter_mut()
            .zip(partial_result)
            .for_each(|(sum, count)| *sum += count);
        sum
    });
    sum.unwrap_or_else(|| vec![0; dataset.feature_count()])
}

fn compute_log_count_ratios(dataset: &Dataset, rows: &[u32], frequencies: &[u32]) -> Vec<f32> {
    let mut rows_by_class = vec![Vec::new(); dataset.ground_truth.class_count()];
    for &row in rows {
        let classes = dataset
            .ground_truth
            .get_classes(dataset.source_rows[row as usize]);
        classes
            .iter()
            .for_each(|&class| rows_by_class[class as usize].push(row));
    }
    let term_frequencies = &frequencies[..dataset.terms.term_count()];
    let entry_count = term_frequencies
        .iter()
        .map(|&row_count| f64::from(row_count))
        .sum::<f64>() as f32;
    let smoothing_total = SMOOTHING
        * term_frequencies
            .iter()
            .filter(|&&row_count| row_count > 0)
            .count()
            .max(1) as f32;
    let is_binary = rows_by_class.len() == 2;

    // Threads take classes from a shared queue, because class sizes can differ widely.
    let classes = parking_lot::Mutex::new(rows_by_class.iter());
    let take_next_class = || classes.lock().next();
    let partial_results = (0..rayon::current_num_threads().min(rows_by_class.len()))
        .into_par_iter()
        .map(|_| {
            let (mut counter, mut max_ratios) = (
                FeatureCounter::new(dataset),
                vec![0.0f32; frequencies.len()],
            );
            while let Some(rows) = take_next_class() {
                let class_entry_count = counter.count_rows(dataset, rows) as f32;
                let size_ratio = ((entry_count - class_entry_count).max(0.0) + smoothing_total)
                    / (class_entry_count + smoothing_total);
                for &feature in &counter.nonzero_features[..counter.nonzero_count] {
                    let count = std::mem::take(&mut counter.counts[feature as usize]);
                    let ratio = size_ratio * (count as f32 + SMOOTHING)
                        / ((frequencies[feature as usize] - count) as f32 + SMOOTHING);
                    let ratio = if is_binary {
                        ratio.max(ratio.recip())
                    } else {
                        ratio
                    };
                    max_ratios[feature as usize] = max_ratios[feature as usize].max(ratio);
                }
            }
            max_ratios
        });
    let mut max_ratios = partial_results
        .reduce_with(|mut max_ratios, partial_result| {
            max_ratios
                .iter_mut()
                .zip(partial_result)
                .for_each(|(max_ratio, ratio)| *max_ratio = max_ratio.max(ratio));
            max_ratios
        })
        .expect("the dataset has at least one class");
    max_ratios
        .par_iter_mut()
        .with_min_len(1 << 14)
        .for_each(|ratio| *ratio = ratio.max(1.0).ln());
    max_ratios
}

/// Dense per-feature counts, with a list of the features whose count is nonzero.
struct FeatureCounter {
    counts: Vec<u32>,
    nonzero_features: Vec<u32>,
    nonzero_count: usize,
}

impl FeatureCounter {
    fn new(dataset: &Dataset) -> Self {
        Self {
            counts: vec![0; dataset.feature_count()],
            nonzero_features: vec![0; dataset.feature_count() + 1],
            nonzero_count: 0,
        }
    }

    #[inline(always)]
    fn add_feature(&mut self, feature: usize, row_count: u32) {
        self.nonzero_features[self.nonzero_count] = feature as u32;
        self.nonzero_count += usize::from(self.counts[feature] == 0);
        self.counts[feature] += row_count;
    }

    /// Counts the features of `rows`, and returns the number of term entries in those rows.
    /// `self.counts` must be all zeros.
    fn count_rows(&mut self, dataset: &Dataset, rows: &[u32]) -> usize {
        self.nonzero_count = 0;
        let mut entry_count = 0;
        for &row in rows {
            let terms = dataset.term_counts.row(row as usize).columns;
            entry_count += terms.len();
            terms
                .iter()
                .for_each(|&term| prefetch_index(&self.counts, term as usize));
            terms
                .iter()
                .for_each(|&term| self.add_feature(term as usize, 1));
        }
        for index in 0..self.nonzero_count {
            let term = self.nonzero_features[index] as usize;
            for &subword in dataset.subwords.get_ids(term) {
                self.add_feature(
                    dataset.terms.term_count() + subword as usize,
                    self.counts[term],
                );
            }
        }
        entry_count
    }
}
