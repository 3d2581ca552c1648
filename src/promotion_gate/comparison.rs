//! Pairs the predictions of the active and candidate versions row by row. All labels are mapped to
//! the candidate's label names.

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use termwise_core::model::labels::LabelIndex;
use termwise_train::compute_fingerprints;

use super::active_version::TrainingHistory;
use super::significance_test::PairedLoss;
use super::validation_record::{ValidationRecord, ValidationRow};
use super::{ActiveVersion, CandidateVersion};
use crate::examples::{LabelSchema, Target};

/// The largest fraction of the active version's training rows for which the candidate may predict a
/// new or merged label without those predictions counting as errors.
const MAX_NEW_LABEL_FRACTION: f64 = 0.1;

/// A row that the active version was fitted on.
pub struct ActiveTrainingRow {
    /// The target that the active version was trained with. If that target was not recorded, the
    /// active version's prediction approximates it.
    pub ground_truth: Target,
    /// The active version's out-of-fold prediction, if it was recorded.
    pub active_prediction: Option<Target>,
    /// The target in the candidate's corpus, or `None` if that corpus lacks the row.
    pub current_target: Option<Target>,
    /// The candidate's prediction, from a model that was not fitted on this row.
    pub candidate_prediction: Option<Target>,
}

impl ActiveTrainingRow {
    /// Returns `None` unless both versions have a prediction for the row.
    pub fn compute_losses(&self) -> Option<PairedLoss> {
        Some(PairedLoss {
            candidate_loss: self
                .ground_truth
                .compute_loss(self.candidate_prediction.as_ref()?),
            active_loss: self
                .ground_truth
                .compute_loss(self.active_prediction.as_ref()?),
        })
    }
}

/// A row that neither version was fitted on.
pub struct HeldOutRow {
    pub ground_truth: Target,
    pub active_prediction: Target,
    pub candidate_prediction: Target,
}

impl HeldOutRow {
    pub fn compute_losses(&self) -> PairedLoss {
        PairedLoss {
            candidate_loss: self.ground_truth.compute_loss(&self.candidate_prediction),
            active_loss: self.ground_truth.compute_loss(&self.active_prediction),
        }
    }
}

pub struct VersionComparison {
    /// Maps each label of the active version to its current name.
    pub label_mapping: HashMap<String, String>,
    /// The values of `label_mapping`.
    pub active_labels: HashSet<String>,
    pub active_training_rows: Vec<ActiveTrainingRow>,
    pub held_out_rows: Vec<HeldOutRow>,
    /// The fraction of the active version's training rows that the candidate's corpus contains.
    pub retained_fraction: f64,
}

impl VersionComparison {
    pub fn new(active_version: &ActiveVersion, candidate: &CandidateVersion) -> Self {
        let labels = candidate.model.labels();
        let label_index = LabelIndex::new(labels);
        let map_label = |old_label: &String| {
            let renamed_label = active_version.renames.apply(old_label);
            let label_position = label_index
                .find_index(&renamed_label)
                .or_else(|| label_index.find_index(old_label));
            (
                old_label.clone(),
                label_position.map_or(renamed_label, |index| labels[index].clone()),
            )
        };
        let label_mapping: HashMap<_, _> = active_version
            .model
            .labels()
            .iter()
            .map(map_label)
            .collect();
        let retained_fraction = active_version.history.as_ref().map_or(0.0, |history| {
            let retained_fingerprints = candidate
                .row_fingerprints
                .iter()
                .filter(|&&fingerprint| history.training_fingerprints.contains(fingerprint));
            retained_fingerprints.collect::<HashSet<_>>().len() as f64
                / history.training_fingerprints.len().max(1) as f64
        });
        let active_labels = label_mapping.values().cloned().collect();
        let mut comparison = Self {
            label_mapping,
            active_labels,
            active_training_rows: Vec::new(),
            held_out_rows: Vec::new(),
            retained_fraction,
        };
        comparison.active_training_rows =
            comparison.collect_active_training_rows(active_version, candidate);
        comparison.held_out_rows = comparison.collect_held_out_rows(active_version, candidate);
        comparison.exclude_new_label_rows();
        comparison
    }

    fn normalize_labels(&self, target: &Target) -> Target {
        target.map_labels(|label| {
            self.label_mapping
                .get(label)
                .map_or(label, String::as_str)
                .to_owned()
        })
    }

    fn has_only_active_labels(&self, target: &Target) -> bool {
        target
            .labels()
            .iter()
            .all(|label| self.active_labels.contains(label))
    }

    fn collect_active_training_rows(
        &self,
        active_version: &ActiveVersion,
        candidate: &CandidateVersion,
    ) -> Vec<ActiveTrainingRow> {
        let Some(history) = &active_version.history else {
            return Vec::new();
        };
        match &history.validation {
            Some(record) => self.collect_recorded_rows(record, history, candidate),
            None => self.reconstruct_active_training_rows(active_version, history, candidate),
        }
    }

    /// Builds the active version's training rows from its validation record.
    fn collect_recorded_rows(
        &self,
        record: &ValidationRecord,
        history: &TrainingHistory,
        candidate: &CandidateVersion,
    ) -> Vec<ActiveTrainingRow> {
        let row_indices: HashMap<_, _> = candidate
            .row_fingerprints
            .iter()
            .copied()
            .zip(0..)
            .collect();
        let validation_rows: HashMap<_, _> = candidate
            .validation
            .validation_rows
            .iter()
            .zip(&candidate.validation_row_indices)
            .map(|(row, &index)| (row.fingerprint, (index, &row.prediction)))
            .collect();
        let predict_target = Target::build_predictor(&candidate.model);
        let build_active_training_row = |row: &ValidationRow| {
            let validation_row = validation_rows.get(&row.fingerprint).copied();
            let row_index = validation_row
                .map(|(index, _)| index)
                .or_else(|| row_indices.get(&row.fingerprint).copied());
            let candidate_prediction = match (row_index, &history.retained_examples) {
                (Some(_), _) => validation_row.map(|(_, prediction)| prediction.clone()),
                // If the text is missing too, the example was deleted, and the row is skipped.
                (None, Some(examples)) => {
                    Some(predict_target(examples.texts.get(&row.fingerprint)?).0)
                }
                (None, None) => None,
            };
            Some(ActiveTrainingRow {
                ground_truth: self.normalize_labels(&row.ground_truth),
                active_prediction: Some(self.normalize_labels(&row.prediction)),
                current_target: row_index
                    .map(|index| Target::from_row(&candidate.corpus.targets, index)),
                candidate_prediction,
            })
        };
        record
            .validation_rows
            .par_iter()
            .filter_map(build_active_training_row)
            .collect()
    }

    /// Builds the training rows of an active version that has no validation record, from the
    /// candidate's validation rows that the active version was fitted on.
    fn reconstruct_active_training_rows(
        &self,
        active_version: &ActiveVersion,
        history: &TrainingHistory,
        candidate: &CandidateVersion,
    ) -> Vec<ActiveTrainingRow> {
        let predict_target = Target::build_predictor(&active_version.model);
        candidate
            .validation
            .validation_rows
            .par_iter()
            .zip(&candidate.validation_row_indices)
            .filter(|(row, _)| history.training_fingerprints.contains(row.fingerprint))
            .map(|(row, &index)| ActiveTrainingRow {
                ground_truth: self
                    .normalize_labels(&predict_target(candidate.corpus.texts.get(index)).0),
                active_prediction: None,
                current_target: Some(row.ground_truth.clone()),
                candidate_prediction: Some(row.prediction.clone()),
            })
            .collect()
    }

    /// Collects the candidate's validation and test rows that the active version was not fitted on.
    fn collect_held_out_rows(
        &self,
        active_version: &ActiveVersion,
        candidate: &CandidateVersion,
    ) -> Vec<HeldOutRow> {
        let is_unseen = |fingerprint| {
            !active_version
                .history
                .as_ref()
                .is_some_and(|history| history.training_fingerprints.contains(fingerprint))
        };
        let (predict_active, predict_candidate) = (
            Target::build_predictor(&active_version.model),
            Target::build_predictor(&candidate.model),
        );
        let build_row = |text: &str, ground_truth: Target, candidate_prediction| HeldOutRow {
            active_prediction: self.normalize_labels(&predict_active(text).0),
            ground_truth,
            candidate_prediction,
        };
        let validation_rows = candidate
            .validation
            .validation_rows
            .par_iter()
            .zip(&candidate.validation_row_indices);
        let mut rows: Vec<_> = validation_rows
            .filter(|(row, _)| is_unseen(row.fingerprint))
            .map(|(row, &index)| {
                build_row(
                    candidate.corpus.texts.get(index),
                    row.ground_truth.clone(),
                    row.prediction.clone(),
                )
            })
            .collect();
        if let Some(test_corpus) = &candidate.test_corpus {
            let label_schema = LabelSchema::from_model(&candidate.model);
            let fingerprints = compute_fingerprints(test_corpus)
                .into_par_iter()
                .enumerate();
            let held_out_fingerprints = fingerprints.filter(|&(_, fingerprint)| {
                is_unseen(fingerprint) && !candidate.training_fingerprints.contains(fingerprint)
            });
            rows.par_extend(held_out_fingerprints.filter_map(|(index, _)| {
                let (text, ground_truth) = (
                    test_corpus.texts.get(index),
                    Target::from_row(&test_corpus.targets, index),
                );
                Some(build_row(
                    text,
                    label_schema.normalize_target(&ground_truth).ok()?,
                    predict_candidate(text).0,
                ))
            }));
        }
        // The active version cannot predict a new label, so the candidate's gain on such rows would
        // mask a regression on the other rows.
        rows.retain(|row| self.has_only_active_labels(&row.ground_truth));
        rows
    }

    /// Excludes the rows that an added or merged label affects. Such a label is an intended change,
    /// and is expected to take some predictions from the other labels.
    fn exclude_new_label_rows(&mut self) {
        let (mut active_training_rows, mut held_out_rows) = (
            std::mem::take(&mut self.active_training_rows),
            std::mem::take(&mut self.held_out_rows),
        );
        let mut distinct_labels = HashSet::new();
        let merged_labels: HashSet<_> = self
            .label_mapping
            .values()
            .filter(|&name| !distinct_labels.insert(name))
            .collect();
        let avoids_new_labels = |ground_truth: &Target, prediction: &Target| {
            let is_merged =
                |label| merged_labels.contains(label) && !ground_truth.labels().contains(label);
            self.has_only_active_labels(prediction) && !prediction.labels().iter().any(is_merged)
        };
        let is_unaffected = |row: &ActiveTrainingRow| {
            row.candidate_prediction
                .iter()
                .all(|prediction| avoids_new_labels(&row.ground_truth, prediction))
        };
        active_training_rows.retain(|row| {
            row.current_target
                .iter()
                .all(|current_target| self.has_only_active_labels(current_target))
        });
        let affected_count = active_training_rows
            .iter()
            .filter(|row| !is_unaffected(row))
            .count();
        if affected_count as f64 <= MAX_NEW_LABEL_FRACTION * active_training_rows.len() as f64 {
            active_training_rows.retain(is_unaffected);
            held_out_rows
                .retain(|row| avoids_new_labels(&row.ground_truth, &row.candidate_prediction));
        }
        (self.active_training_rows, self.held_out_rows) = (active_training_rows, held_out_rows);
    }
}
