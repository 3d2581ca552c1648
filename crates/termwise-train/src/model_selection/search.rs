//! Selects the feature configuration, algorithm and penalty by validation loss.
//!
//! The first round evaluates each feature configuration with the default algorithm and penalty. The
//! second round evaluates the other algorithms and penalties with the best configurations only.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use termwise_core::model::{Norm, Task};

use super::search_state::SearchState;
use super::trial::{evaluate_candidates, has_enough_validation_rows};
use crate::context::TrainingContext;
use crate::features::{FeatureConfig, FeatureStatistics};
use crate::options::ValidatedOptions;
use crate::solvers::Candidate;
use crate::vectorizer::Split;
use crate::{Algorithm, TrainError};

/// A configuration reaches the second round only if its loss is within this factor of the lowest.
const MAX_LOSS_RATIO: f64 = 1.03;
/// With at least this many classes of short texts, softmax is a better default than one-vs-rest.
const MIN_CLASSES_FOR_SOFTMAX: usize = 25;

/// Lists the algorithms to evaluate. The first is the default.
pub fn list_algorithms(options: &ValidatedOptions, task: Task) -> Vec<Algorithm> {
    match (options.algorithm, task) {
        (Some(algorithm), _) => vec![algorithm],
        (None, Task::Regression) => vec![Algorithm::Linear],
        (None, _) if options.l1_ratio() > 0.0 => vec![Algorithm::Logistic],
        (None, _) if !options.is_search_enabled() => vec![Algorithm::Svm],
        (None, _) => vec![Algorithm::Svm, Algorithm::Logistic],
    }
}

/// Lists the penalties to evaluate. The first is the default.
pub fn list_penalties(
    context: TrainingContext,
    algorithm: Algorithm,
    feature_config: FeatureConfig,
) -> Vec<f32> {
    if let Some(penalty) = context.options.raw_options.penalty {
        return vec![penalty];
    }
    let grid: &[f32] = match algorithm {
        // On a larger corpus, logistic regression outperforms the SVM only with weak
        // regularization.
        Algorithm::Logistic
            if context.options.algorithm.is_none()
                && context.options.l1_ratio() == 0.0
                && !context.dataset.is_small() =>
        {
            &[0.04]
        }
        Algorithm::Logistic | Algorithm::Auto => &[0.15, 0.04, 0.6],
        Algorithm::Svm => &[3.0, 1.0, 9.0],
        Algorithm::Linear if context.dataset.ground_truth.task() == Task::Regression => {
            &[0.8, 0.25, 2.5, 8.0]
        }
        Algorithm::Linear => &[3.0, 1.0, 9.0],
        Algorithm::NaiveBayes => &[0.3, 0.05, 1.0],
        Algorithm::NaiveBayesIr => &[0.03, 0.005, 0.15],
    };
    // Unnormalized rows need a penalty that is proportional to their squared norm.
    let is_unnormalized = feature_config.norm == Norm::None && !algorithm.is_naive_bayes();
    let squared_norm = if is_unnormalized {
        (context.dataset.count_tokens() as f32 / context.dataset.len() as f32)
            .max(1.0)
            .round()
    } else {
        1.0
    };
    // An L1 penalty regularizes more strongly than an L2 penalty of the same value.
    let l1_factor = if context.options.l1_ratio() > 0.0 {
        0.25
    } else {
        1.0
    };
    let base_penalties = if context.options.is_search_enabled() {
        grid
    } else {
        &grid[..1]
    };
    base_penalties
        .iter()
        .map(|penalty| penalty * squared_norm * l1_factor)
        .collect()
}

/// Runs the search. Returns the default candidate without evaluating it if there is no alternative
/// or there are too few validation rows.
pub fn select_candidate(
    context: TrainingContext,
    algorithms: &[Algorithm],
    splits: &[Split],
) -> Result<SearchState, TrainError> {
    let (dataset, mut algorithms) = (context.dataset, algorithms.to_vec());
    if context.uses_sparse_one_vs_rest() {
        algorithms = vec![Algorithm::Svm];
    } else if dataset.is_small()
        && dataset.has_short_texts()
        && dataset.ground_truth.is_multiclass()
        && dataset.ground_truth.output_count() >= MIN_CLASSES_FOR_SOFTMAX
    {
        algorithms.reverse();
    }
    let build_candidates = |feature_config: FeatureConfig| -> Vec<_> {
        let build_for_algorithm = |&algorithm: &Algorithm| {
            list_penalties(context, algorithm, feature_config)
                .into_iter()
                .map(move |penalty| Candidate {
                    feature_config,
                    algorithm,
                    penalty,
                })
        };
        algorithms.iter().flat_map(build_for_algorithm).collect()
    };
    let feature_configs =
        FeatureConfig::list_candidates(context.options, algorithms[0], Some(context.dataset));
    let default_candidates = build_candidates(feature_configs[0]);
    let mut search_state = SearchState {
        candidate: default_candidates[0],
        trial_results: Vec::new(),
    };
    if feature_configs.len() * default_candidates.len() == 1
        || context.uses_sparse_one_vs_rest()
        || !has_enough_validation_rows(context, splits)
    {
        return Ok(search_state);
    }

    let statistics: Vec<_> = splits
        .par_iter()
        .map(|split| FeatureStatistics::new(context.dataset, split))
        .collect();
    let trial_counter = AtomicUsize::new(0);
    let run_trials = |candidates: &[Candidate]| {
        let trial_results = evaluate_candidates(context, candidates, splits, &statistics);
        let completed_count =
            trial_counter.fetch_add(candidates.len(), Ordering::Relaxed) + candidates.len();
        let progress =
            completed_count as f32 / (feature_configs.len() + 2 * default_candidates.len()) as f32;
        context
            .control
            .set_progress("searching", 0.25 + 0.15 * progress);
        trial_results
    };
    let first_round = feature_configs
        .par_iter()
        .with_max_len(1)
        .map(|&feature_config| run_trials(&build_candidates(feature_config)[..1]));
    search_state.trial_results.extend(
        first_round
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten(),
    );
    search_state
        .trial_results
        .sort_by(|a, b| a.validation_score.loss.total_cmp(&b.validation_score.loss));

    let best_results = search_state
        .trial_results
        .iter()
        .take(if dataset.is_small() { 2 } else { 1 });
    let best_results = best_results.filter(|trial_result| {
        default_candidates.len() > 1
            && trial_result.validation_score.loss
                <= MAX_LOSS_RATIO * search_state.trial_results[0].validation_score.loss
    });
    for feature_config in best_results
        .map(|trial_result| trial_result.candidate.feature_config)
        .collect::<Vec<_>>()
    {
        search_state
            .trial_results
            .extend(run_trials(&build_candidates(feature_config)[1..])?);
    }
    search_state.switch_to_better_candidate(context, |_| true);
    Ok(search_state)
}
