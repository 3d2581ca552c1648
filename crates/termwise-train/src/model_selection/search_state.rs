//! The results of the search, and the rules for replacing the selected candidate.

use rayon::prelude::*;

use super::trial::{evaluate_candidate, has_enough_validation_rows};
use super::validation_score::{TrialResult, ValidationScore};
use crate::TrainError;
use crate::context::TrainingContext;
use crate::report::Trial;
use crate::solvers::Candidate;
use crate::vectorizer::{DEFAULT_MIN_COUNT, Split};

/// The number of standard errors by which an alternative must outperform the default candidate on a
/// small corpus.
const CRITICAL_Z_SCORE: f64 = 1.5;

/// Above this fraction of singleton words, a corpus depends mostly on them, and the validation rows
/// cannot measure the cost of removing them.
const MAX_SINGLETON_WORD_FRACTION: f32 = 0.35;

/// Returns the loss increase that is accepted for the privacy benefit of `min_count`. The loss is
/// about three times the error rate.
///
/// The true cost of `min_count` decreases as a corpus grows, so a larger increase on a larger
/// corpus is most likely sampling noise.
fn compute_loss_tolerance(row_count: usize) -> f64 {
    0.003 + 0.02 * (row_count.min(2000) as f64 / 1000.0).powi(2)
}

/// The selected candidate and the results of all evaluated candidates.
pub struct SearchState {
    pub candidate: Candidate,
    pub trial_results: Vec<TrialResult>,
}

impl SearchState {
    pub fn find_validation_score(&self, candidate: Candidate) -> Option<&ValidationScore> {
        let matched_result = self
            .trial_results
            .iter()
            .find(|trial_result| trial_result.candidate == candidate);
        matched_result.map(|trial_result| &trial_result.validation_score)
    }

    /// Lists the trials for the report: the selected candidate, then the others by ascending loss.
    pub fn build_trial_reports(&self, row_count: usize) -> Vec<Trial> {
        let build_trial = |TrialResult {
                               candidate,
                               validation_score,
                           }: &TrialResult| Trial {
            algorithm: candidate.algorithm,
            feature_config: candidate.feature_config.to_string(),
            penalty: candidate.penalty,
            rows: row_count,
            loss: validation_score.loss,
            score: validation_score.score,
            is_selected: *candidate == self.candidate,
        };
        let mut trials: Vec<_> = self.trial_results.iter().map(build_trial).collect();
        trials.sort_by(|a, b| {
            b.is_selected
                .cmp(&a.is_selected)
                .then(a.loss.total_cmp(&b.loss))
        });
        trials
    }

    /// Evaluates the selected candidate with token embeddings at several scales, and selects one of
    /// those scales or no embeddings.
    pub fn search_embedding_scales(
        &mut self,
        context: TrainingContext,
        splits: &[Split],
    ) -> Result<(), TrainError> {
        let baseline = self.candidate;
        let with_embeddings = |embedding_scale| {
            let mut candidate = baseline;
            candidate.feature_config.embedding_scale = embedding_scale;
            candidate
        };
        let is_small_dataset = context.dataset.is_small();
        // The sum of the embeddings is less discriminative for a long text.
        let scales: &[f32] = match (is_small_dataset, context.dataset.has_short_texts()) {
            (true, true) => &[1.0, 0.5],
            (true, false) => &[0.5, 1.0],
            (false, _) if context.dataset.count_tokens() <= 100 * context.dataset.len() => &[0.5],
            (false, _) => &[0.25],
        };
        self.candidate = with_embeddings(scales[0]);
        if !has_enough_validation_rows(context, splits) {
            return Ok(());
        }
        let unevaluated_baseline = self
            .find_validation_score(baseline)
            .is_none()
            .then_some(baseline);
        let candidates: Vec<_> = scales
            .iter()
            .copied()
            .map(with_embeddings)
            .chain(unevaluated_baseline)
            .collect();
        let trial_results = candidates
            .into_par_iter()
            .with_max_len(1)
            .map(|candidate| evaluate_candidate(context, candidate, splits));
        self.trial_results
            .extend(trial_results.collect::<Result<Vec<_>, _>>()?);
        let alternatives: Vec<_> = scales[1..]
            .iter()
            .copied()
            .map(with_embeddings)
            .chain([baseline])
            .collect();
        self.switch_to_better_candidate(context, |alternative| alternatives.contains(&alternative));
        Ok(())
    }

    /// Raises `min_count` to [`DEFAULT_MIN_COUNT`], unless that increases the validation loss by
    /// more than the tolerance.
    pub fn apply_min_document_frequency(
        &mut self,
        context: TrainingContext,
        splits: &[Split],
    ) -> Result<(), TrainError> {
        let (baseline, mut filtered_candidate) = (self.candidate, self.candidate);
        filtered_candidate.feature_config.min_count = DEFAULT_MIN_COUNT;
        if context.options.raw_options.min_count.is_some()
            || filtered_candidate == baseline
            || !has_enough_validation_rows(context, splits)
        {
            return Ok(());
        }
        if context.dataset.compute_singleton_word_fraction() > MAX_SINGLETON_WORD_FRACTION {
            return Ok(());
        }
        let unevaluated_baseline = self
            .find_validation_score(baseline)
            .is_none()
            .then_some(baseline);
        let trial_results = unevaluated_baseline
            .into_par_iter()
            .chain([filtered_candidate])
            .map(|candidate| evaluate_candidate(context, candidate, splits));
        self.trial_results
            .extend(trial_results.collect::<Result<Vec<_>, _>>()?);
        let [baseline_loss, filtered_loss] = [baseline, filtered_candidate].map(|candidate| {
            self.find_validation_score(candidate)
                .expect("both candidates were evaluated")
                .loss
        });
        if filtered_loss
            <= baseline_loss + compute_loss_tolerance(context.dataset.duplicate_groups.len())
        {
            self.candidate = filtered_candidate;
        }
        if !context.options.is_search_enabled() && context.token_embeddings.is_none() {
            self.trial_results.clear();
        }
        Ok(())
    }

    /// Selects the best alternative that outperforms the current candidate, if there is one. On a
    /// small corpus, the improvement must be statistically significant.
    pub(super) fn switch_to_better_candidate(
        &mut self,
        context: TrainingContext,
        is_alternative: impl Fn(Candidate) -> bool,
    ) {
        let reference = self
            .find_validation_score(self.candidate)
            .expect("the selected candidate was evaluated");
        // The margin corrects for multiple comparisons among similar candidates. There is only one
        // stylometry configuration, so it needs no margin.
        let is_better_result =
            |TrialResult {
                 candidate,
                 validation_score,
             }: &TrialResult| match context.dataset.is_small() {
                true if candidate.feature_config.function_word_count == 0 => {
                    validation_score.has_better_score_and_loss(reference, CRITICAL_Z_SCORE)
                }
                true => validation_score.has_better_score_and_loss(reference, 0.0),
                false => validation_score.loss < reference.loss,
            };
        let better_results = self.trial_results.iter().filter(|trial_result| {
            is_alternative(trial_result.candidate) && is_better_result(trial_result)
        });
        let Some(best_result) = better_results
            .clone()
            .min_by(|a, b| a.validation_score.loss.total_cmp(&b.validation_score.loss))
        else {
            return;
        };
        // Penalties are evaluated starting with the default. The first one whose loss is within one
        // standard error of the lowest is selected, because a smaller difference is noise.
        let is_equivalent_to_best = |trial_result: &&TrialResult| {
            let (best_candidate, other_candidate) = (best_result.candidate, trial_result.candidate);
            (best_candidate.feature_config, best_candidate.algorithm)
                == (other_candidate.feature_config, other_candidate.algorithm)
                && !best_result
                    .validation_score
                    .has_significantly_lower_loss(&trial_result.validation_score, 1.0)
        };
        self.candidate = better_results
            .clone()
            .find(is_equivalent_to_best)
            .unwrap_or(best_result)
            .candidate;
    }
}
