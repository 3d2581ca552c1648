//! The interface that each type of feature implements.

use super::sparse_accumulator::SparseAccumulator;
use crate::vectorizer::ChunkWriter;

/// One entry of a sparse row.
#[derive(Clone, Copy, Default)]
pub struct SparseEntry {
    pub column: u32,
    pub value: f32,
}

impl SparseEntry {
    /// Assigns `values` to consecutive columns that start at `first_column`.
    pub fn from_dense_values(first_column: u32, values: &[f32]) -> Vec<Self> {
        (first_column..)
            .zip(values)
            .map(|(column, &value)| Self { column, value })
            .collect()
    }
}

/// A sparse vector, stored as parallel arrays.
#[derive(Default)]
pub struct SparseVector {
    pub columns: Vec<u32>,
    pub values: Vec<f32>,
}

impl SparseVector {
    pub fn extend(&mut self, entries: impl IntoIterator<Item = SparseEntry>) {
        for entry in entries {
            self.columns.push(entry.column);
            self.values.push(entry.value);
        }
    }

    pub fn clear(&mut self) {
        self.columns.clear();
        self.values.clear();
    }
}

/// The terms of one row, with the values that the exported model computes for them.
pub struct WeightedRow<'a> {
    /// The row index in the dataset.
    pub row: u32,
    /// The term ids in ascending order, so words precede n-grams.
    pub terms: &'a [u32],
    pub values: &'a [f32],
    pub word_count: usize,
}

impl WeightedRow<'_> {
    pub fn iter_words(&self) -> impl Iterator<Item = (usize, f32)> {
        let words = self.terms[..self.word_count].iter().zip(self.values);
        words.map(|(&word, &value)| (word as usize, value))
    }
}

/// A contiguous range of design matrix columns that is an affine function of the features. A row's
/// entries are `Σ value · project_feature(feature) − column_means`.
///
/// Feature indices are ordered as words, n-grams, subwords, custom features, categories and
/// wordpieces.
pub trait FeatureBlock: Send + Sync {
    /// Returns the exclusive end of the block's column range.
    fn end_column(&self) -> u32;

    /// Appends the entries of `row` to `output` in ascending order of column.
    fn write_row(
        &self,
        row: &WeightedRow,
        output: &mut ChunkWriter<f32>,
        scratch: &mut SparseAccumulator,
    );

    /// Appends to `entries` the contribution of `feature` when its value is 1.
    fn project_feature(&self, feature: usize, entries: &mut SparseVector);

    /// Returns the values that are subtracted from the columns to centre them.
    fn column_means(&self) -> Vec<SparseEntry> {
        Vec::new()
    }
}

/// Assigns consecutive columns from `first_column` on to the `slots` that have a positive value.
/// Returns the exclusive end of the assigned range.
pub fn assign_columns(slots: &mut [SparseEntry], first_column: u32) -> u32 {
    slots.iter_mut().fold(first_column, |column, slot| {
        slot.column = column;
        column + u32::from(slot.value > 0.0)
    })
}
