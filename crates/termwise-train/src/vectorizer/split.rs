//! A division of dataset rows into training rows and validation rows.

use std::ops::Range;

use super::Dataset;

#[derive(Clone)]
pub struct Split {
    /// The transfer set for distillation, followed by the labelled training rows and then the
    /// validation rows.
    pub rows: Vec<u32>,
    /// The exclusive end index of the transfer set in `rows`.
    pub transfer_end: usize,
    /// The exclusive end index of the training rows in `rows`.
    pub training_end: usize,
}

impl Split {
    pub fn from_all_rows(dataset: &Dataset) -> Self {
        Self::new(dataset, |_| true, |_| false)
    }

    pub fn new(
        dataset: &Dataset,
        is_training_row: impl Fn(usize) -> bool,
        is_validation_row: impl Fn(usize) -> bool,
    ) -> Self {
        let filter_rows = |predicate: &dyn Fn(usize) -> bool| {
            (0..dataset.len() as u32)
                .filter(|&row| predicate(row as usize))
                .collect::<Vec<_>>()
        };
        Self::from_rows(
            &filter_rows(&is_training_row),
            &filter_rows(&is_validation_row),
        )
    }

    pub fn from_rows(labelled_rows: &[u32], validation_rows: &[u32]) -> Self {
        Self::with_transfer_rows(&[], labelled_rows, validation_rows)
    }

    pub fn with_transfer_rows(
        transfer_rows: &[u32],
        labelled_rows: &[u32],
        validation_rows: &[u32],
    ) -> Self {
        Self {
            rows: [transfer_rows, labelled_rows, validation_rows].concat(),
            transfer_end: transfer_rows.len(),
            training_end: transfer_rows.len() + labelled_rows.len(),
        }
    }

    pub fn labelled_rows(&self) -> &[u32] {
        &self.rows[self.transfer_end..self.training_end]
    }

    pub fn validation_rows(&self) -> &[u32] {
        &self.rows[self.training_end..]
    }

    /// Returns the index range of the validation rows in `rows`.
    pub fn validation_range(&self) -> Range<usize> {
        self.training_end..self.rows.len()
    }
}
