//! The feature block with one column per subword (character n-gram).

use super::block::{FeatureBlock, SparseEntry, SparseVector, WeightedRow, assign_columns};
use super::scales::FeatureScales;
use super::sparse_accumulator::SparseAccumulator;
use crate::vectorizer::{ChunkWriter, Dataset};

pub struct SubwordBlock<'a> {
    dataset: &'a Dataset,
    /// The column and scale of each subword. A scale of 0 means that the subword has no column.
    slots: Vec<SparseEntry>,
    first_column: u32,
    end_column: u32,
}

impl<'a> SubwordBlock<'a> {
    pub fn new(scales: &FeatureScales<'a, '_>, first_column: u32) -> Self {
        let dataset = scales.dataset;
        let build_slot = |subword| SparseEntry {
            column: 0,
            value: scales.feature_config.subword_scale
                * scales.compute_column_scale(subword, dataset.min_feature_rows),
        };
        let subwords = dataset.terms.term_count()..dataset.feature_count();
        let mut slots: Vec<_> = subwords.map(build_slot).collect();
        Self {
            dataset,
            end_column: assign_columns(&mut slots, first_column),
            first_column,
            slots,
        }
    }

    #[inline(always)]
    fn iter_subword_entries(&self, word: usize) -> impl Iterator<Item = SparseEntry> {
        let is_stop_word = self.dataset.stop_term_mask.get(word) == Some(&true);
        let subword_ids = if is_stop_word {
            &[]
        } else {
            self.dataset.subwords.get_ids(word)
        };
        let weight = self.dataset.subwords.weights[word];
        let slots = subword_ids
            .iter()
            .map(|&subword_id| self.slots[subword_id as usize]);
        slots.map(move |slot| SparseEntry {
            value: slot.value * weight,
            ..slot
        })
    }
}

impl FeatureBlock for SubwordBlock<'_> {
    fn end_column(&self) -> u32 {
        self.end_column
    }

    fn write_row(
        &self,
        row: &WeightedRow,
        output: &mut ChunkWriter<f32>,
        accumulator: &mut SparseAccumulator,
    ) {
        let is_split = |&(word_id, _): &(usize, f32)| word_id >= self.dataset.subwords.first_word;
        // A subword without a column has the index of the next column, which can be `end_column`.
        accumulator.ensure_capacity((self.end_column - self.first_column) as usize + 1);
        for (word_id, word_value) in row.iter_words().filter(is_split) {
            for subword_entry in self.iter_subword_entries(word_id) {
                accumulator.add(
                    (subword_entry.column - self.first_column) as usize,
                    word_value * subword_entry.value,
                );
            }
        }
        accumulator.drain(self.first_column, output);
    }

    fn project_feature(&self, feature: usize, entries: &mut SparseVector) {
        let terms = &self.dataset.terms;
        if feature < terms.words.len() {
            entries.extend(
                self.iter_subword_entries(feature)
                    .filter(|subword_entry| subword_entry.value > 0.0),
            );
        } else if let Some(subword) = feature.checked_sub(terms.term_count()) {
            entries.extend(
                self.slots
                    .get(subword)
                    .copied()
                    .filter(|slot| slot.value > 0.0),
            );
        }
    }
}
