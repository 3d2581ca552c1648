//! The feature block with one column per word and per n-gram.

use prefetch_index::prefetch_index;

use super::block::{FeatureBlock, SparseEntry, SparseVector, WeightedRow, assign_columns};
use super::scales::FeatureScales;
use super::sparse_accumulator::SparseAccumulator;
use crate::vectorizer::ChunkWriter;

pub struct TermBlock {
    /// The column and scale of each term. A scale of 0 means that the term has no column.
    slots: Vec<SparseEntry>,
    end_column: u32,
}

impl TermBlock {
    pub fn new(scales: &FeatureScales) -> Self {
        let (dataset, feature_config) = (scales.dataset, &scales.feature_config);
        let mut slots = vec![SparseEntry::default(); dataset.terms.term_count()];
        for (length, (terms, scale)) in
            (1..).zip(dataset.ngram_ranges.iter().zip(feature_config.ngram_scales))
        {
            let min_rows = if length == 1 {
                1
            } else {
                dataset.min_feature_rows
            };
            for term in terms.clone().filter(|_| scale > 0.0) {
                slots[term].value = scale * scales.compute_column_scale(term, min_rows);
            }
        }
        // An unsplit word is scaled up to compensate partly for the norm that subwords would add.
        let compensation = (feature_config.subword_scale * 0.5).hypot(1.0);
        for slot in &mut slots[..dataset.subwords.first_word] {
            slot.value *= compensation;
        }
        Self {
            end_column: assign_columns(&mut slots, 0),
            slots,
        }
    }
}

impl FeatureBlock for TermBlock {
    fn end_column(&self) -> u32 {
        self.end_column
    }

    fn write_row(
        &self,
        row: &WeightedRow,
        output: &mut ChunkWriter<f32>,
        _: &mut SparseAccumulator,
    ) {
        for &term in row.terms {
            prefetch_index(&self.slots, term as usize);
        }
        // Writing every term and advancing conditionally avoids an unpredictable branch.
        let (first_entry, mut retained_count) = (output.columns.len(), 0);
        output.columns.resize(first_entry + row.terms.len(), 0);
        output.values.resize(first_entry + row.terms.len(), 0.0);
        let (columns, values) = (
            &mut output.columns[first_entry..],
            &mut output.values[first_entry..],
        );
        for (&term, value) in row.terms.iter().zip(row.values) {
            let slot = self.slots[term as usize];
            (columns[retained_count], values[retained_count]) = (slot.column, value * slot.value);
            retained_count += usize::from(slot.value > 0.0);
        }
        output.columns.truncate(first_entry + retained_count);
        output.values.truncate(first_entry + retained_count);
    }

    fn project_feature(&self, feature: usize, entries: &mut SparseVector) {
        entries.extend(
            self.slots
                .get(feature)
                .copied()
                .filter(|slot| slot.value > 0.0),
        );
    }
}
