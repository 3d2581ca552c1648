//! Gate rules about targets: missing, swapped or shuffled labels, a drop in one label's recall, and
//! a change in the scale of regression targets. Each `check_*` rule returns a rejection reason, or
//! `None` if the candidate passes.

use std::collections::BTreeMap;

use termwise_core::model::{Task, labels};

use super::comparison::ActiveTrainingRow;
use super::context::{GateContext, LENIENT_Z_THRESHOLD};
use super::significance_test::{LossComparison, MeanEstimate, PairedLoss};
use crate::examples::Target;

/// The largest accepted median change in regression targets, in multiples of the active RMSE.
const MAX_TARGET_SHIFT_IN_RMSE: f64 = 1.5;
/// Recall is tested once per label, so its z threshold is raised to correct for multiple testing.
const RECALL_Z_THRESHOLD: f64 = 3.5;
const MAX_RECALL_DROP: f64 = 0.25;

/// The active version's labels that the candidate lacks.
pub(super) struct MissingLabels<'a> {
    pub labels: Vec<&'a String>,
    /// Whether the labels were deleted from the examples, or had negligible support.
    pub is_exempt: bool,
}

impl GateContext<'_> {
    pub(super) fn find_missing_labels(&self) -> MissingLabels<'_> {
        let candidate_labels: hashbrown::HashSet<_> =
            self.candidate.model.labels().iter().collect();
        let labels = self.active_version.model.labels().iter();
        let missing_labels: Vec<_> = labels
            .filter(|&label| !candidate_labels.contains(&self.comparison.label_mapping[label]))
            .collect();
        let is_exempt = self.history().is_some_and(|history| {
            let has_examples = |label: &&&String| {
                let key = labels::normalize_label(&self.active_version.renames.apply(label));
                history
                    .retained_examples
                    .as_ref()
                    .is_none_or(|examples| examples.labels.contains(&key))
            };
            let get_support = |label: &&String| history.support.get(*label).copied().unwrap_or(0);
            let supports = missing_labels.iter().filter(has_examples).map(get_support);
            let (missing_support, total_support) = (
                supports.clone().sum::<usize>(),
                history.support.values().sum::<usize>(),
            );
            // Missing labels with very low support are label noise, such as a misspelt label that
            // has been corrected.
            let is_label_noise = missing_support <= 2
                && missing_support * history.support.len() * 3 <= total_support;
            is_label_noise || (missing_support * 500 <= total_support && supports.max() < Some(5))
        });
        MissingLabels {
            labels: missing_labels,
            is_exempt,
        }
    }

    /// Rejects regression targets that were rescaled or inverted.
    pub(super) fn check_target_scale(&self) -> Option<String> {
        let retained_pairs = self
            .iter_retained_rows()
            .map(|(row, current_target)| (&row.ground_truth, current_target));
        let held_out_pairs = self
            .comparison
            .held_out_rows
            .iter()
            .map(|row| (&row.active_prediction, &row.ground_truth));
        let pairs: Vec<_> = retained_pairs
            .chain(held_out_pairs)
            .filter_map(|(old_target, current_target)| {
                Some((old_target.value()?, current_target.value()?))
            })
            .collect();
        let mut differences: Vec<_> = pairs
            .iter()
            .map(|(old_target, current_target)| (old_target - current_target).abs())
            .collect();
        differences.sort_unstable_by(f64::total_cmp);
        let median = *differences
            .get(differences.len() / 2)
            .filter(|_| differences.len() >= 10)?;
        let active_rmse = self.history()?.metrics()?.loss.sqrt();
        (median > MAX_TARGET_SHIFT_IN_RMSE * active_rmse).then(|| {
            let old_mean =
                MeanEstimate::from_values(pairs.iter().map(|&(old_value, _)| old_value)).mean;
            let current_mean =
                MeanEstimate::from_values(pairs.iter().map(|&(_, current_value)| current_value))
                    .mean;
            format!(
                "the new targets have a different scale, or are inverted. Their median absolute \
                 difference from the targets of version {} is {median:.4}; expected at most \
                 {MAX_TARGET_SHIFT_IN_RMSE} times that version's RMSE of {active_rmse:.4}. Their \
                 mean is {current_mean:.4} versus {old_mean:.4}",
                self.active_version_number
            )
        })
    }

    /// Rejects a corpus in which most rows of one label have moved to another. Swapped labels are
    /// as learnable as correct ones, so no validation metric detects them.
    pub(super) fn check_swapped_labels(&self) -> Option<String> {
        let (mut label_counts, mut transition_counts) =
            (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
        for (row, current_target) in self.iter_retained_rows() {
            for old_label in row.ground_truth.labels() {
                *label_counts.entry(old_label).or_default() += 1;
                // A change to a label that the active version predicted is a correction.
                let was_predicted = |label| {
                    row.active_prediction
                        .as_ref()
                        .is_some_and(|active_prediction| active_prediction.labels().contains(label))
                };
                let added_labels = current_target.labels().iter().filter(|label| {
                    !row.ground_truth.labels().contains(label) && !was_predicted(*label)
                });
                for new_label in
                    added_labels.filter(|_| !current_target.labels().contains(old_label))
                {
                    *transition_counts.entry((old_label, new_label)).or_default() += 1;
                }
            }
        }
        transition_counts.retain(|(old_label, _), &mut row_count| {
            2 * row_count > label_counts[old_label]
                && row_count >= label_counts[old_label].clamp(2, 3)
        });
        let describe_transition =
            |&(old_label, new_label): &(&String, &String)| match transition_counts
                .contains_key(&(new_label, old_label))
            {
                true => (old_label < new_label)
                    .then(|| format!("{old_label:?} and {new_label:?} are swapped")),
                false => Some(format!(
                    "most rows of {old_label:?} are now labelled {new_label:?}"
                )),
            };
        let descriptions: Vec<_> = transition_counts
            .keys()
            .filter_map(describe_transition)
            .take(5)
            .collect();
        (!descriptions.is_empty()).then(|| {
            format!(
                "the new corpus contradicts version {} on their common rows, which suggests \
                 swapped labels: {}",
                self.active_version_number,
                descriptions.join("; ")
            )
        })
    }

    /// Rejects label changes that the rest of the corpus contradicts, using a sign test. The
    /// out-of-fold prediction tends to agree with a corrected label, but not with a shuffled one.
    pub(super) fn check_shuffled_labels(&self) -> Option<String> {
        let history = self.history().filter(|_| self.task != Task::Regression)?;
        let compared_rows: Vec<_> = self
            .iter_retained_rows()
            .filter_map(|(row, current_target)| {
                Some((
                    &row.ground_truth,
                    current_target,
                    row.candidate_prediction.as_ref()?,
                ))
            })
            .collect();
        let changed_rows: Vec<_> = compared_rows
            .iter()
            .filter(|(old_target, current_target, _)| old_target.compute_loss(current_target) > 0.0)
            .collect();
        let loss_differences =
            changed_rows
                .iter()
                .map(|(old_target, current_target, prediction)| {
                    current_target.compute_loss(prediction) - old_target.compute_loss(prediction)
                });
        let old_label_votes = loss_differences
            .clone()
            .filter(|&loss_difference| loss_difference > 0.0)
            .count() as f64;
        let new_label_votes = loss_differences
            .filter(|&loss_difference| loss_difference < 0.0)
            .count() as f64;
        // Without a validation record, the old labels are the active version's predictions, so some
        // of them differ from the new labels through prediction errors alone.
        let noise_rate = match history.validation {
            Some(_) => 0.0,
            None => history.metrics().map_or(0.15, |metrics| metrics.loss),
        };
        let vote_margin = old_label_votes - new_label_votes;
        let is_shuffled = old_label_votes > 3.0 * new_label_votes
            && vote_margin > LENIENT_Z_THRESHOLD * (old_label_votes + new_label_votes).sqrt()
            && vote_margin > (0.03 + noise_rate) * compared_rows.len() as f64;
        is_shuffled.then(|| {
            format!(
                "the label has changed in {:.0}% of the rows that both corpora contain, and the \
                 other rows of the new corpus support the labels of version {}, which suggests \
                 scrambled labels",
                100.0 * changed_rows.len() as f64 / compared_rows.len() as f64,
                self.active_version_number
            )
        })
    }

    /// Rejects a large drop in one label's recall, which overall accuracy can hide.
    pub(super) fn check_label_recall(&self) -> Option<String> {
        let recalls = compare_recalls(self.comparison.active_training_rows.iter());
        let (label, comparison) = recalls.iter().find(|(_, comparison)| {
            comparison.is_significantly_worse(RECALL_Z_THRESHOLD, MAX_RECALL_DROP)
        })?;
        Some(format!(
            "the new version is significantly worse than version {}: {}",
            self.active_version_number,
            describe_recall(label, comparison, &self.comparison.active_training_rows)
        ))
    }

    /// Formats a clause, starting with a semicolon, about the label with the largest significant
    /// drop in recall on `rows`. Returns an empty string if there is no such label.
    pub(super) fn describe_worst_label<'r>(
        &self,
        rows: impl Iterator<Item = &'r ActiveTrainingRow>,
    ) -> String {
        let recalls = compare_recalls(rows);
        let regressions = recalls
            .iter()
            .filter(|(_, comparison)| comparison.is_significantly_worse(LENIENT_Z_THRESHOLD, 0.0));
        let worst_regression = regressions.max_by(|(_, left), (_, right)| {
            left.loss_difference().total_cmp(&right.loss_difference())
        });
        worst_regression.map_or_else(String::new, |(label, comparison)| {
            format!(
                "; {}",
                describe_recall(label, comparison, &self.comparison.active_training_rows)
            )
        })
    }
}

/// Compares the two versions' false negative rates (1 - recall) for each label.
fn compare_recalls<'r>(
    rows: impl Iterator<Item = &'r ActiveTrainingRow>,
) -> BTreeMap<&'r String, LossComparison> {
    let mut false_negatives = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        let Some((candidate_prediction, active_prediction)) = row
            .candidate_prediction
            .as_ref()
            .zip(row.active_prediction.as_ref())
        else {
            continue;
        };
        for label in row.ground_truth.labels() {
            let compute_loss =
                |prediction: &Target| f64::from(!prediction.labels().contains(label));
            false_negatives.entry(label).or_default().push(PairedLoss {
                candidate_loss: compute_loss(candidate_prediction),
                active_loss: compute_loss(active_prediction),
            });
        }
    }
    let comparisons = false_negatives.into_iter().map(|(label, false_negatives)| {
        (
            label,
            LossComparison::from_paired_losses(false_negatives.into_iter()),
        )
    });
    comparisons.collect()
}

fn describe_recall(
    label: &String,
    comparison: &LossComparison,
    rows: &[ActiveTrainingRow],
) -> String {
    let mut confusions = BTreeMap::<_, usize>::new();
    for row in rows
        .iter()
        .filter(|row| row.ground_truth.labels().contains(label))
    {
        let predicted_labels = row.candidate_prediction.iter().flat_map(Target::labels);
        for confused_label in predicted_labels
            .filter(|confused_label| !row.ground_truth.labels().contains(confused_label))
        {
            *confusions.entry(confused_label).or_default() += 1;
        }
    }
    let confusion_clause = confusions
        .into_iter()
        .max_by_key(|&(_, row_count)| row_count)
        .map_or_else(String::new, |(confused_label, _)| {
            format!(", and that label is most often misclassified as {confused_label:?}")
        });
    format!(
        "recall for {label:?} is {:.0}% versus {:.0}%{confusion_clause}",
        100.0 * (1.0 - comparison.candidate_loss),
        100.0 * (1.0 - comparison.active_loss),
    )
}
