//! A linear probe: a linear model fitted on the encoder's sentence embeddings.

use rayon::prelude::*;

use crate::TrainError;
use crate::context::TrainingContext;
use crate::solvers::{Candidate, LinearEstimator};
use crate::vectorizer::{CHUNK_ROWS, ChunkedCsrMatrix, Split};

const PROBE_PENALTY: f32 = 2.0;

/// The centred and scaled sentence embeddings of the rows of a transfer set.
pub struct SentenceEmbeddings {
    dimension: usize,
    values: Vec<f32>,
    centroid: Vec<f32>,
    scale: f32,
}

impl SentenceEmbeddings {
    /// Stores the `embeddings` of the corpus rows. These and all appended rows are centred on the
    /// corpus centroid, and scaled so that the corpus rows have a mean squared norm of 1.
    pub fn new(embeddings: Vec<f32>, dimension: usize) -> Self {
        let center = compute_centroid(&embeddings, dimension);
        let squared_norm: f32 = center.iter().map(|component| component * component).sum();
        let mut sentence_embeddings = Self {
            dimension,
            values: Vec::new(),
            centroid: center,
            scale: (1.0 - squared_norm).max(1e-4).sqrt().recip(),
        };
        sentence_embeddings.append_texts(&embeddings);
        sentence_embeddings
    }

    pub fn append_texts(&mut self, embeddings: &[f32]) {
        self.append_centered(embeddings, &self.centroid.clone());
    }

    /// Centres label names on their own centroid, because their common offset from the corpus texts
    /// carries no information about the labels.
    pub fn append_label_names(&mut self, embeddings: &[f32]) {
        self.append_centered(embeddings, &compute_centroid(embeddings, self.dimension));
    }

    fn append_centered(&mut self, embeddings: &[f32], center: &[f32]) {
        let value_center_pairs = embeddings.iter().zip(center.iter().cycle());
        self.values.extend(
            value_center_pairs.map(|(component, center)| (component - center) * self.scale),
        );
    }

    fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.dimension..][..self.dimension]
    }

    /// Fits the probe on the labelled rows of `split`, and returns its scores for `rows`.
    pub fn compute_probe_scores(
        &self,
        context: TrainingContext,
        candidate: Candidate,
        split: &Split,
        rows: &[u32],
    ) -> Result<Vec<f32>, TrainError> {
        let columns: Vec<_> = (0..self.dimension as u32).collect();
        let split = Split::from_rows(split.labelled_rows(), split.validation_rows());
        let matrix = ChunkedCsrMatrix::build(
            split.labelled_rows().par_chunks(CHUNK_ROWS),
            self.dimension,
            context.control,
            |rows, chunk| {
                for &row in rows {
                    chunk.columns.extend(&columns);
                    chunk.values.extend(self.row(row));
                    chunk.end_row();
                }
            },
        )?;
        let estimator = LinearEstimator::new(
            context,
            Candidate {
                penalty: PROBE_PENALTY,
                ..candidate
            },
            &matrix,
            &split,
        )?;
        let (weights, bias) = (estimator.coefficients(), estimator.bias());
        let (mut sums, mut scores) = (vec![0.0; weights.stride()], Vec::new());
        for &row in rows {
            weights.compute_weighted_sum(&columns, self.row(row), &mut sums);
            scores.extend(sums.iter().zip(bias).map(|(sum, bias)| sum + bias));
        }
        Ok(scores)
    }
}

fn compute_centroid(embeddings: &[f32], dimension: usize) -> Vec<f32> {
    let (mut mean, row_count) = (vec![0.0; dimension], (embeddings.len() / dimension) as f32);
    for row in embeddings.chunks_exact(dimension) {
        mean.iter_mut()
            .zip(row)
            .for_each(|(mean, component)| *mean += component / row_count);
    }
    mean
}
