//! The learning curve: a candidate's validation score as a function of the training set size.

use rayon::prelude::*;

use super::trial;
use crate::TrainError;
use crate::context::TrainingContext;
use crate::report::LearningCurvePoint;
use crate::solvers::Candidate;
use crate::vectorizer::{Dataset, Split};

/// Evaluates `candidate` on two subsamples of the training rows, and appends `score` as the point
/// for all training rows.
pub fn compute_learning_curve(
    context: TrainingContext,
    candidate: Candidate,
    splits: &[Split],
    score: f64,
) -> Result<Vec<LearningCurvePoint>, TrainError> {
    if context.uses_sparse_one_vs_rest() {
        return Ok(Vec::new());
    }
    // With cross-validation the curve is cheap, and the promotion gate needs it to correct for the
    // rows that each fold holds out.
    if !context.options.is_search_enabled() && splits.len() == 1
        || !trial::has_enough_validation_rows(context, splits)
    {
        return Ok(Vec::new());
    }
    // A corpus that is too large for cross-validation uses smaller subsamples to limit the cost.
    let steps = if splits.len() > 1 { [4, 2] } else { [16, 4] };
    let compute_mean_row_count = |splits: &[Split]| {
        splits.iter().map(|split| split.training_end).sum::<usize>() / splits.len()
    };
    let compute_point = |step: usize| {
        let subsampled_splits: Vec<_> = splits
            .iter()
            .map(|split| subsample_split(step, context.dataset, split))
            .collect();
        let score = trial::evaluate_candidate(context, candidate, &subsampled_splits)?
            .validation_score
            .score;
        Ok(LearningCurvePoint {
            rows: compute_mean_row_count(&subsampled_splits),
            score,
        })
    };
    let mut points: Vec<_> = steps
        .into_par_iter()
        .map(compute_point)
        .collect::<Result<_, TrainError>>()?;
    points.push(LearningCurvePoint {
        rows: compute_mean_row_count(splits),
        score,
    });
    Ok(points)
}

/// Returns a stratified subsample of `split` that keeps one in `step` training rows.
fn subsample_split(step: usize, dataset: &Dataset, split: &Split) -> Split {
    let mut rows = split.labelled_rows().to_vec();
    rows.sort_by_key(|&row| {
        dataset
            .ground_truth
            .get_classes(dataset.source_rows[row as usize])
            .first()
    });
    let mut rows: Vec<_> = rows.into_iter().step_by(step).collect();
    rows.sort_unstable();
    Split::from_rows(&rows, split.validation_rows())
}

/// Extrapolates `curve` to estimate the score gain of the final model, which is trained on all
/// rows, over the evaluated models, which lacked the validation rows of each class.
pub fn estimate_full_data_gain(
    curve: &[LearningCurvePoint],
    dataset: &Dataset,
    splits: &[Split],
) -> f64 {
    let [.., previous_point, last_point] = curve else {
        return 0.0;
    };
    let gain_per_doubling = (last_point.score - previous_point.score)
        / (last_point.rows as f64 / previous_point.rows as f64)
            .log2()
            .max(0.5);
    let validation_fraction = splits[0].validation_rows().len() as f64 / dataset.len() as f64;
    let compute_weighted_doublings = |&row_count: &usize| {
        let validation_count = (validation_fraction * row_count as f64).max(1.0);
        row_count as f64
            * (row_count as f64 / (row_count as f64 - validation_count).max(0.5)).log2()
    };
    let support = &dataset.ground_truth.support;
    gain_per_doubling.max(0.0) * support.iter().map(compute_weighted_doublings).sum::<f64>()
        / support.iter().sum::<usize>().max(1) as f64
}
