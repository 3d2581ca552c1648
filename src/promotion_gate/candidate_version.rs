//! The newly trained version that the promotion gate evaluates.

use termwise_core::model::{Model, Task};
use termwise_corpus::Corpus;
use termwise_train::HeldOutResults;

use super::validation_record::{Fingerprints, ValidationRecord, ValidationRow};
use crate::examples::Target;

/// Limits the validation record. More rows would add no useful statistical power.
const MAX_VALIDATION_ROWS: usize = 50_000;
/// Caps `holdout_bias`, because the learning curve of a small corpus is a noisy estimate.
const MAX_HOLDOUT_BIAS: f64 = 0.03;

/// The data that a candidate version was trained and tested on.
pub struct CandidateData {
    pub corpus: Corpus,
    pub test_corpus: Option<Corpus>,
    /// The fingerprint of each row of `corpus`.
    pub row_fingerprints: Vec<u64>,
}

pub struct CandidateVersion {
    pub model: Model,
    pub corpus: Corpus,
    pub test_corpus: Option<Corpus>,
    /// The fingerprint of each row of `corpus`.
    pub row_fingerprints: Vec<u64>,
    pub training_fingerprints: Fingerprints,
    pub validation: ValidationRecord,
    /// The estimated accuracy that the out-of-fold predictions lose because their models were
    /// fitted on fewer rows than `model`.
    pub holdout_bias: f64,
    /// The index in `corpus` of each row of `validation.validation_rows`.
    pub validation_row_indices: Vec<usize>,
}

impl CandidateVersion {
    /// `is_biased` marks the rows of `data.corpus` that are selection-biased.
    pub fn new(
        model: Model,
        data: CandidateData,
        is_biased: &[bool],
        results: HeldOutResults,
    ) -> Self {
        let CandidateData {
            corpus,
            test_corpus,
            row_fingerprints,
        } = data;
        let mut row_results = results.row_results;
        // Duplicates of a text are not independent observations.
        row_results.sort_by_key(|row_result| row_fingerprints[row_result.row as usize]);
        row_results.dedup_by_key(|row_result| row_fingerprints[row_result.row as usize]);
        row_results.truncate(MAX_VALIDATION_ROWS);
        let validation_rows = row_results.iter().map(|row_result| {
            let prediction = match model.task() {
                Task::Regression => Target::Value(row_result.value.into()),
                task => {
                    Target::from_label_indices(task, model.labels(), &row_result.predicted_labels)
                }
            };
            let row = row_result.row as usize;
            ValidationRow {
                fingerprint: row_fingerprints[row],
                ground_truth: Target::from_row(&corpus.targets, row),
                prediction,
            }
        });
        let confidences = row_results
            .iter()
            .map(|row_result| f64::from(row_result.value));
        let biased_rows = row_fingerprints
            .iter()
            .zip(is_biased)
            .filter(|(_, is_biased)| **is_biased);
        Self {
            validation: ValidationRecord {
                metrics: results.metrics,
                mean_confidence: confidences.sum::<f64>() / row_results.len().max(1) as f64,
                validation_rows: validation_rows.collect(),
                biased_rows: biased_rows.map(|(&fingerprint, _)| fingerprint).collect(),
            },
            holdout_bias: match model.task() {
                Task::Regression => 0.0,
                _ => results.expected_gain.min(MAX_HOLDOUT_BIAS),
            },
            validation_row_indices: row_results
                .iter()
                .map(|row_result| row_result.row as usize)
                .collect(),
            training_fingerprints: row_fingerprints.iter().copied().collect(),
            model,
            corpus,
            test_corpus,
            row_fingerprints,
        }
    }
}
