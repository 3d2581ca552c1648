//! The feature block for authorship attribution: the standardized relative frequencies of the most
//! frequent words.

use termwise_core::text::is_punctuation;

use super::block::{FeatureBlock, SparseEntry, SparseVector, WeightedRow, assign_columns};
use super::scales::FeatureScales;
use super::sparse_accumulator::SparseAccumulator;
use crate::vectorizer::{ChunkWriter, SparseRow, Split};

pub struct FunctionWordBlock {
    /// The column and scale of each word, up to the last function word. A scale of 0 means that the
    /// word has no column.
    slots: Vec<SparseEntry>,
    column_means: Vec<f32>,
}

impl FunctionWordBlock {
    /// Standardizes the frequencies on the rows of `split`, so that rows have about unit norm.
    pub fn new(scales: &FeatureScales, split: &Split) -> Self {
        let dataset = scales.dataset;
        let is_word = |&word: &usize| {
            scales.compute_column_scale(word, 1) > 0.0
                && !is_punctuation(dataset.terms.words.get(word))
        };
        let words = dataset.ngram_ranges[0].clone().filter(is_word);
        let function_words: Vec<_> = words
            .take(scales.feature_config.function_word_count)
            .collect();
        let mut moments =
            vec![(0.0, 0.0); function_words.last().map_or(0, |last_word| last_word + 1)];
        for &row in &split.rows {
            let SparseRow {
                columns: terms,
                values: counts,
            } = dataset.term_counts.row(row as usize);
            let token_count = f64::from(dataset.token_counts[row as usize]);
            for (&term, &count) in terms.iter().zip(counts) {
                let Some((sum, square_sum)) = moments.get_mut(term as usize) else {
                    break;
                };
                let frequency = f64::from(count.unpack().occurrences()) / token_count;
                (*sum, *square_sum) = (*sum + frequency, *square_sum + frequency * frequency);
            }
        }
        let row_count = split.rows.len() as f64;
        let mut slots = vec![SparseEntry::default(); moments.len()];
        let column_means = function_words.iter().map(|&word| {
            let (mean, mean_square) = (moments[word].0 / row_count, moments[word].1 / row_count);
            let variance = (mean_square - mean * mean).max(1e-10);
            let scale = (variance * function_words.len() as f64).sqrt().recip();
            slots[word].value = scale as f32;
            (mean * scale) as f32
        });
        let column_means = column_means.collect();
        assign_columns(&mut slots, 0);
        Self {
            slots,
            column_means,
        }
    }

    fn get_slot(&self, word: usize) -> Option<&SparseEntry> {
        self.slots.get(word).filter(|slot| slot.value > 0.0)
    }
}

impl FeatureBlock for FunctionWordBlock {
    fn end_column(&self) -> u32 {
        self.column_means.len() as u32
    }

    fn write_row(
        &self,
        row: &WeightedRow,
        output: &mut ChunkWriter<f32>,
        _: &mut SparseAccumulator,
    ) {
        let first_entry = output.values.len();
        output.columns.extend(0..self.end_column());
        output
            .values
            .extend(self.column_means.iter().map(|mean| -mean));
        for (word, value) in row.iter_words() {
            if let Some(slot) = self.get_slot(word) {
                output.values[first_entry + slot.column as usize] += value * slot.value;
            }
        }
    }

    fn project_feature(&self, feature: usize, entries: &mut SparseVector) {
        entries.extend(self.get_slot(feature).copied());
    }

    fn column_means(&self) -> Vec<SparseEntry> {
        SparseEntry::from_dense_values(0, &self.column_means)
    }
}
