//! The inputs and thresholds that the gate's rules share.

use termwise_core::model::Task;

use super::active_version::TrainingHistory;
use super::comparison::{ActiveTrainingRow, VersionComparison};
use super::{ActiveVersion, CandidateVersion};
use crate::examples::Target;

/// The z threshold of the tests that apply to every retraining (one-sided p of about 1/700).
pub const STRICT_Z_THRESHOLD: f64 = 3.0;
/// The z threshold where there is other evidence of a mistake, such as dropped rows (one-sided p of
/// about 1/100).
pub const LENIENT_Z_THRESHOLD: f64 = 2.33;

pub struct GateContext<'a> {
    pub active_version: &'a ActiveVersion,
    pub candidate: &'a CandidateVersion,
    pub comparison: &'a VersionComparison,
    pub task: Task,
    pub active_version_number: u32,
}

impl GateContext<'_> {
    pub fn history(&self) -> Option<&TrainingHistory> {
        self.active_version.history.as_ref()
    }

    /// Tells the user how to add to the active version's rows instead of replacing them.
    pub fn format_add_mode_hint(&self) -> String {
        let version = self.active_version_number;
        match self
            .history()
            .and_then(|history| history.retained_examples.as_ref())
        {
            Some(_) => format!(
                "To add the file to the training rows of version {version}, upload it with mode=add"
            ),
            None => format!(
                "The training rows of version {version} are not stored. Upload the full corpus \
                 once; later uploads can then use mode=add"
            ),
        }
    }

    /// Rejects a `mode=add` candidate that lacks rows of the active version that were never stored.
    pub fn check_unstored_rows(&self) -> Option<String> {
        let history = self
            .history()
            .filter(|history| history.retained_examples.is_none())?;
        let missing_count = history
            .training_fingerprints
            .count_missing_from(&self.candidate.training_fingerprints);
        (missing_count > 0).then(|| {
            format!(
                "the new version lacks {missing_count} of the {} training rows that it was meant \
                 to extend. {}",
                history.training_fingerprints.len(),
                self.format_add_mode_hint()
            )
        })
    }

    /// Iterates over the active version's training rows that are in the candidate's corpus, with
    /// their current targets.
    pub fn iter_retained_rows(
        &self,
    ) -> impl Iterator<Item = (&ActiveTrainingRow, &Target)> + Clone {
        self.comparison
            .active_training_rows
            .iter()
            .filter_map(|row| Some((row, row.current_target.as_ref()?)))
    }
}
