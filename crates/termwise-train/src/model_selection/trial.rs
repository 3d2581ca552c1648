//! Evaluates candidates by fitting and scoring them on each split.

use rayon::prelude::*;

use super::validation_score::{TrialResult, ValidationScore};
use crate::TrainError;
use crate::calibration::HeldOutScores;
use crate::context::TrainingContext;
use crate::features::{DesignMatrix, FeatureStatistics};
use crate::solvers::{Candidate, LinearEstimator};
use crate::vectorizer::Split;

/// The minimum number of distinct validation rows for comparing candidates. Below it, comparisons
/// are too noisy and the default candidate is kept.
const MIN_VALIDATION_ROWS: usize = 20;

pub fn has_enough_validation_rows(context: TrainingContext, splits: &[Split]) -> bool {
    let validation_row_count: usize = splits
        .iter()
        .map(|split| split.validation_rows().len())
        .sum();
    validation_row_count.min(context.dataset.duplicate_groups.len()) >= MIN_VALIDATION_ROWS
}

/// Evaluates `candidates`, which must have the same feature configuration. They share one design
/// matrix per split, which is freed as soon as all of them are scored.
pub fn evaluate_candidates(
    context: TrainingContext,
    candidates: &[Candidate],
    splits: &[Split],
    statistics: &[FeatureStatistics],
) -> Result<Vec<TrialResult>, TrainError> {
    let scores_by_split = splits
        .par_iter()
        .zip(statistics)
        .map(|(split, statistics)| {
            let design_matrix =
                DesignMatrix::new(context, candidates[0].feature_config, split, statistics)?;
            let candidate_iter = candidates.par_iter().with_max_len(1);
            candidate_iter
                .map(|&candidate| fit_and_score(context, candidate, &design_matrix, split))
                .collect()
        });
    let mut fold_scores: Vec<_> = candidates.iter().map(|_| Vec::new()).collect();
    for scores in scores_by_split.collect::<Result<Vec<Vec<_>>, _>>()? {
        fold_scores
            .iter_mut()
            .zip(scores)
            .for_each(|(fold_scores, split_scores)| fold_scores.push(split_scores));
    }
    let build_result = |(fold_scores, &candidate): (Vec<_>, _)| TrialResult {
        candidate,
        validation_score: ValidationScore::from_held_out(
            context.dataset,
            candidate,
            HeldOutScores::concat(fold_scores),
        ),
    };
    Ok(fold_scores
        .into_par_iter()
        .zip(candidates)
        .map(build_result)
        .collect())
}

/// Evaluates one candidate, computing the feature statistics and design matrix of each split.
pub fn evaluate_candidate(
    context: TrainingContext,
    candidate: Candidate,
    splits: &[Split],
) -> Result<TrialResult, TrainError> {
    let held_out_scores = compute_held_out_scores(context, candidate, splits)?;
    Ok(TrialResult {
        candidate,
        validation_score: ValidationScore::from_held_out(
            context.dataset,
            candidate,
            held_out_scores,
        ),
    })
}

pub fn compute_held_out_scores(
    context: TrainingContext,
    candidate: Candidate,
    splits: &[Split],
) -> Result<HeldOutScores, TrainError> {
    let fold_scores = splits.par_iter().map(|split| {
        let design_matrix = DesignMatrix::new(
            context,
            candidate.feature_config,
            split,
            &FeatureStatistics::new(context.dataset, split),
        )?;
        fit_and_score(context, candidate, &design_matrix, split)
    });
    Ok(HeldOutScores::concat(
        fold_scores.collect::<Result<Vec<_>, _>>()?,
    ))
}

fn fit_and_score(
    context: TrainingContext,
    candidate: Candidate,
    design_matrix: &DesignMatrix,
    split: &Split,
) -> Result<HeldOutScores, TrainError> {
    // The optimal penalty grows slowly with the row count, so it is reduced for a subsample.
    let training_fraction = split.training_end as f32 / context.dataset.len() as f32;
    let candidate = Candidate {
        penalty: candidate.penalty * training_fraction.powf(0.3),
        ..candidate
    };
    let estimator = LinearEstimator::new(context, candidate, design_matrix, split)?;
    let source_rows = context.dataset.get_source_rows(split.validation_rows());
    Ok(HeldOutScores::new(
        source_rows,
        estimator.compute_scores(design_matrix, split.validation_range())?,
    ))
}
