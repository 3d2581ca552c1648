//! The feature block with one column per custom feature and per category.

use super::block::{FeatureBlock, SparseEntry, SparseVector, WeightedRow, assign_columns};
use super::scales::FeatureScales;
use super::sparse_accumulator::SparseAccumulator;
use crate::vectorizer::{ChunkWriter, Dataset};

/// The scale of each feature, relative to a text vector of unit norm.
const FEATURE_SCALE: f32 = 0.5;

pub struct CustomFeatureBlock<'a> {
    dataset: &'a Dataset,
    /// The column and scale of each feature. A scale of 0 means that the feature has no column.
    slots: Vec<SparseEntry>,
    end_column: u32,
}

impl<'a> CustomFeatureBlock<'a> {
    pub fn new(scales: &FeatureScales<'a, '_>, first_column: u32) -> Self {
        let dataset = scales.dataset;
        let build_slot = |feature| SparseEntry {
            column: 0,
            value: if scales.meets_min_count(feature) {
                FEATURE_SCALE
            } else {
                0.0
            },
        };
        let mut slots: Vec<_> = (dataset.feature_count()..dataset.first_wordpiece_feature())
            .map(build_slot)
            .collect();
        Self {
            dataset,
            end_column: assign_columns(&mut slots, first_column),
            slots,
        }
    }
}

impl FeatureBlock for CustomFeatureBlock<'_> {
    fn end_column(&self) -> u32 {
        self.end_column
    }

    fn write_row(
        &self,
        row: &WeightedRow,
        output: &mut ChunkWriter<f32>,
        _: &mut SparseAccumulator,
    ) {
        let (custom_slots, category_slots) = self.slots.split_at(self.dataset.custom_feature_count);
        let categories = self
            .dataset
            .get_category_ids(row.row)
            .iter()
            .map(|&id| (&category_slots[id as usize], &1.0));
        let values = custom_slots
            .iter()
            .zip(self.dataset.get_custom_feature_values(row.row))
            .chain(categories);
        for (slot, value) in values.filter(|&(slot, &value)| slot.value * value != 0.0) {
            output.columns.push(slot.column);
            output.values.push(slot.value * value);
        }
    }

    fn project_feature(&self, feature: usize, entries: &mut SparseVector) {
        let slot = self
            .slots
            .get(feature.wrapping_sub(self.dataset.feature_count()));
        entries.extend(slot.copied().filter(|slot| slot.value > 0.0));
    }
}
