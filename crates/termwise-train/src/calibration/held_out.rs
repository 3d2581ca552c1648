//! The validation scores on which calibration is fitted.

use std::ops::Range;

use termwise_core::model::OodFeatures;

/// The scores of rows that were excluded from the fit.
#[derive(Default)]
pub struct HeldOutScores {
    pub source_rows: Vec<u32>,
    /// A row-major matrix with one column per output.
    pub scores: Vec<f32>,
    /// One entry per row if an exported model computed the scores, and otherwise empty.
    pub ood_features: Vec<OodFeatures>,
}

impl HeldOutScores {
    pub fn new(source_rows: Vec<u32>, scores: Vec<f32>) -> Self {
        Self {
            source_rows,
            scores,
            ood_features: Vec::new(),
        }
    }

    /// Returns a copy without the rows at the indices `rows`, and without `ood_features`.
    pub fn exclude_rows(&self, rows: Range<usize>) -> Self {
        let output_count = self.scores.len() / self.source_rows.len();
        let (mut source_rows, mut scores) = (self.source_rows.clone(), self.scores.clone());
        scores.drain(rows.start * output_count..rows.end * output_count);
        source_rows.drain(rows);
        Self::new(source_rows, scores)
    }

    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        parts
            .into_iter()
            .fold(Self::default(), |mut combined_scores, part| {
                combined_scores.source_rows.extend(part.source_rows);
                combined_scores.scores.extend(part.scores);
                combined_scores.ood_features.extend(part.ood_features);
                combined_scores
            })
    }

    pub fn row(&self, index: usize) -> &[f32] {
        let output_count = self.scores.len() / self.source_rows.len();
        &self.scores[index * output_count..][..output_count]
    }
}
