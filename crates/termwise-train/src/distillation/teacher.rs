//! The teacher: an ensemble of the linear model and a linear probe on sentence embeddings.

use std::ops::Range;

use hashbrown::HashSet;
use termwise_core::model::{Task, math};

use super::linear_probe::SentenceEmbeddings;
use crate::TrainError;
use crate::context::TrainingContext;
use crate::solvers::Candidate;
use crate::vectorizer::{Dataset, Split};

/// The encoder's component of the teacher.
pub(super) struct WeightedProbe {
    pub embeddings: SentenceEmbeddings,
    /// The weight of the probe's scores in the ensemble, from 0 to 1.
    pub blend_weight: f32,
}

pub struct Teacher {
    pub(super) candidate: Candidate,
    /// The linear probe, or `None` for self-training, in which the linear model is the only
    /// teacher.
    pub(super) probe: Option<WeightedProbe>,
    /// The dataset rows of the label-name samples.
    pub(super) label_name_rows: Range<u32>,
    /// The dataset rows of the unlabelled texts. The rows of the augmented texts follow them.
    pub(super) unlabelled_rows: Range<u32>,
    /// For each augmented text, the dataset row of a source sample, which identifies its fold.
    pub(super) augmentation_source_rows: Vec<u32>,
}

impl Teacher {
    /// Returns `split` extended with the transfer rows and the label-name samples that do not leak
    /// its validation rows.
    pub fn add_transfer_rows(&self, dataset: &Dataset, split: &Split) -> Split {
        let augmented_rows = (self.unlabelled_rows.end..).zip(&self.augmentation_source_rows);
        let augmented_rows = augmented_rows
            .filter(|(_, source_row)| split.validation_rows().binary_search(source_row).is_err());
        let transfer_rows: Vec<_> = self
            .unlabelled_rows
            .clone()
            .chain(augmented_rows.map(|(row, _)| row))
            .collect();
        // The name of a label that occurs only in validation rows would leak into training.
        let get_classes = |row: u32| {
            dataset
                .ground_truth
                .get_classes(dataset.source_rows[row as usize])
        };
        let training_classes: HashSet<_> = split
            .labelled_rows()
            .iter()
            .flat_map(|&row| get_classes(row))
            .collect();
        let label_name_rows = self
            .label_name_rows
            .clone()
            .filter(|&row| training_classes.contains(&get_classes(row)[0]));
        let labelled_rows: Vec<_> = split
            .labelled_rows()
            .iter()
            .copied()
            .chain(label_name_rows)
            .collect();
        Split::with_transfer_rows(&transfer_rows, &labelled_rows, split.validation_rows())
    }

    /// Returns the soft targets for the transfer rows of `split`, given the `scores` of the linear
    /// model before distillation.
    pub fn predict_soft_targets(
        &self,
        context: TrainingContext,
        split: &Split,
        mut scores: Vec<f32>,
    ) -> Result<Vec<f32>, TrainError> {
        let (ground_truth, transfer_rows) = (
            &context.dataset.ground_truth,
            &split.rows[..split.transfer_end],
        );
        if let Some(WeightedProbe {
            embeddings,
            blend_weight,
        }) = &self.probe
        {
            blend_scores(
                &mut scores,
                &embeddings.compute_probe_scores(context, self.candidate, split, transfer_rows)?,
                *blend_weight,
            );
        }
        let gain = if context.dataset.is_small() { 2.0 } else { 1.2 };
        for (transfer_index, scores) in scores
            .chunks_exact_mut(ground_truth.output_count())
            .enumerate()
        {
            let is_natural_text = transfer_index < self.unlabelled_rows.len();
            match ground_truth.task() {
                Task::Regression => {}
                Task::Multilabel => rescale_scores(scores, 0.0, 1.0),
                // Unlike an augmented text, a natural text has one label, so sharpen its target.
                _ if ground_truth.is_multiclass() && is_natural_text => sharpen_scores(scores),
                _ if ground_truth.is_multiclass() => {
                    rescale_scores(scores, math::sum(scores) / scores.len() as f32, gain)
                }
                _ => rescale_scores(scores, 0.0, if is_natural_text { 2.0 * gain } else { gain }),
            }
        }
        Ok(scores)
    }
}

/// Maps `scores` to targets in [0, 1]. `gain` corrects the shrinkage towards `center` of a model
/// that was fitted on few rows.
fn rescale_scores(scores: &mut [f32], center: f32, gain: f32) {
    for score in scores {
        *score = (0.5 + 0.5 * (center + gain * (*score - center))).clamp(0.0, 1.0);
    }
}

/// Applies a low-temperature softmax, and truncates probabilities below `MIN_PROBABILITY` to 0.
fn sharpen_scores(scores: &mut [f32]) {
    const INVERSE_TEMPERATURE: f32 = 10.0;
    const MIN_PROBABILITY: f32 = 0.01;
    scores
        .iter_mut()
        .for_each(|score| *score *= INVERSE_TEMPERATURE);
    math::softmax(scores);
    scores.iter_mut().for_each(|probability| {
        *probability =
            ((*probability - MIN_PROBABILITY) / (1.0 - 2.0 * MIN_PROBABILITY)).clamp(0.0, 1.0)
    });
}

pub(super) fn blend_scores(scores: &mut [f32], other_scores: &[f32], blend_weight: f32) {
    scores
        .iter_mut()
        .zip(other_scores)
        .for_each(|(score, other_score)| *score += blend_weight * (other_score - *score));
}
