//! Cross-validation of the selected candidate.
//!
//! Each fit is exported to a model, and that model scores the validation texts, so the metrics
//! include the effects of pruning and quantization.

use rayon::prelude::*;
use termwise_core::model::math;

use super::TrainError;
use super::calibration::{DecisionParameters, HeldOutScores};
use super::context::TrainingContext;
use super::distillation::Teacher;
use super::export::{FoldedWeights, ModelExporter, PruningLevel};
use super::features::{DesignMatrix, FeatureStatistics};
use super::solvers::{Candidate, LinearEstimator};
use super::targets::EncodedTargets;
use super::vectorizer::Split;

/// A candidate fitted, pruned and refitted on one split.
pub(super) struct FittedCandidate<'a> {
    context: TrainingContext<'a>,
    estimator: LinearEstimator<'a>,
    design_matrix: DesignMatrix<'a>,
    statistics: FeatureStatistics,
    /// The labelled dataset rows that `estimator` was fitted on.
    training_rows: Vec<u32>,
    includes_validation_rows: bool,
}

impl<'a> FittedCandidate<'a> {
    pub fn new(
        context: TrainingContext<'a>,
        candidate: Candidate,
        split: &Split,
        teacher: Option<&Teacher>,
    ) -> Result<Self, TrainError> {
        let TrainingContext {
            dataset, control, ..
        } = context;
        let statistics = FeatureStatistics::new(dataset, split);
        let mut design_matrix =
            DesignMatrix::new(context, candidate.feature_config, split, &statistics)?;
        let mut estimator = LinearEstimator::new(context, candidate, &design_matrix, split)?;
        if let Some(teacher) = teacher {
            let soft_targets = teacher.predict_soft_targets(
                context,
                split,
                estimator.compute_scores(&design_matrix, 0..split.transfer_end)?,
            )?;
            estimator.fit_soft_targets(&design_matrix, split, soft_targets)?;
        }
        control.set_progress("fitting", 0.78);
        estimator.prune_terms(&mut design_matrix, &statistics);
        estimator.run_epochs(&design_matrix, 0..split.training_end, 1)?;
        estimator.run_to_convergence(&design_matrix, 0..split.training_end)?;
        control.set_progress("fitting", 0.82);
        Ok(Self {
            context,
            estimator,
            design_matrix,
            statistics,
            training_rows: split.labelled_rows().to_vec(),
            includes_validation_rows: false,
        })
    }

    pub fn to_exporter(&self, pruning_level: PruningLevel) -> ModelExporter<'_> {
        let (weights, bias) = (self.estimator.coefficients(), self.estimator.bias());
        ModelExporter {
            context: self.context,
            folded_weights: FoldedWeights {
                features: &self.design_matrix.features,
                weights,
                bias,
            },
            statistics: &self.statistics,
            training_rows: &self.training_rows,
            includes_validation_rows: self.includes_validation_rows,
            pruning_level,
        }
    }

    /// Selects the most aggressive pruning level that preserves the validation accuracy of the
    /// unpruned fit.
    fn select_pruning_level(&self, split: &Split) -> Result<ValidationResult, TrainError> {
        let unpruned_scores = HeldOutScores::new(
            self.context
                .dataset
                .get_source_rows(split.validation_rows()),
            self.estimator
                .compute_scores(&self.design_matrix, split.validation_range())?,
        );
        let mut selection = None;
        for pruning_level in PruningLevel::LEVELS {
            let held_out_scores = self.compute_exported_model_scores(split, pruning_level)?;
            let is_accuracy_preserved = !is_accuracy_degraded(
                &self.context.dataset.ground_truth,
                &unpruned_scores,
                &held_out_scores,
            );
            selection = Some(ValidationResult {
                held_out_scores,
                pruning_level,
            });
            if is_accuracy_preserved {
                break;
            }
        }
        Ok(selection.expect("`PruningLevel::LEVELS` is not empty"))
    }

    fn compute_exported_model_scores(
        &self,
        split: &Split,
        pruning_level: PruningLevel,
    ) -> Result<HeldOutScores, TrainError> {
        let TrainingContext {
            corpus, dataset, ..
        } = self.context;
        let output_count = dataset.ground_truth.output_count();
        let model = self
            .to_exporter(pruning_level)
            .build_model(&DecisionParameters::identity(&dataset.ground_truth))?;
        let source_rows = dataset.get_source_rows(split.validation_rows());
        let mut scores = vec![0.0; source_rows.len() * output_count];
        let rows = scores.par_chunks_mut(output_count).zip(&source_rows);
        let score_row = |(scores, &source_row): (_, &u32)| {
            model.compute_scores(corpus.texts.get(source_row as usize), scores)
        };
        let ood_features = rows.with_min_len(64).map(score_row).collect();
        Ok(HeldOutScores {
            source_rows,
            scores,
            ood_features,
        })
    }

    /// Continues the fit with the validation rows added (a warm start), which costs far less than
    /// a new fit. Returns approximate leave-one-out scores for the original training rows.
    fn continue_on_validation_rows(&mut self, split: &Split) -> Result<HeldOutScores, TrainError> {
        let (dataset, matrix) = (self.context.dataset, &self.design_matrix);
        self.estimator
            .run_epochs(matrix, split.validation_range(), 1)?;
        self.estimator.run_epochs(matrix, 0..split.rows.len(), 1)?;
        self.estimator
            .run_to_convergence(matrix, 0..split.rows.len())?;
        self.training_rows.extend(split.validation_rows());
        self.includes_validation_rows = true;
        // The sparse one-vs-rest solver cannot subtract a row's own contribution to its score.
        if self.context.uses_sparse_one_vs_rest() {
            return Ok(HeldOutScores::default());
        }
        // Exclude the label-name samples, whose row indices follow those of the corpus rows.
        let corpus_rows = &split.labelled_rows()[..split
            .labelled_rows()
            .partition_point(|&row| (row as usize) < dataset.len())];
        Ok(HeldOutScores::new(
            dataset.get_source_rows(corpus_rows),
            self.estimator.compute_scores(
                matrix,
                split.transfer_end..split.transfer_end + corpus_rows.len(),
            )?,
        ))
    }
}

/// Whether the top-1 accuracy of `pruned_scores` is lower than that of `unpruned_scores` by more
/// than both `MAX_ACCURACY_DROP` and two standard errors (McNemar's test).
fn is_accuracy_degraded(
    ground_truth: &EncodedTargets,
    unpruned_scores: &HeldOutScores,
    pruned_scores: &HeldOutScores,
) -> bool {
    const MAX_ACCURACY_DROP: f32 = 0.003;
    let (mut net_loss_count, mut changed_count) = (0.0, 0.0);
    for (index, &source_row) in unpruned_scores.source_rows.iter().enumerate() {
        let labels = ground_truth.targets.row_labels(source_row as usize);
        let is_correct =
            |scores: &HeldOutScores| labels.contains(&(math::argmax(scores.row(index)) as u32));
        let accuracy_loss =
            f32::from(is_correct(unpruned_scores)) - f32::from(is_correct(pruned_scores));
        (net_loss_count, changed_count) = (
            net_loss_count + accuracy_loss,
            changed_count + accuracy_loss.abs(),
        );
    }
    net_loss_count
        > (MAX_ACCURACY_DROP * unpruned_scores.source_rows.len() as f32)
            .max(2.0 * f32::sqrt(changed_count))
}

/// The validation scores of an exported model, and the pruning level of the export.
pub(super) struct ValidationResult {
    pub held_out_scores: HeldOutScores,
    pub pruning_level: PruningLevel,
}

/// A candidate fitted on all rows, with its cross-validation scores.
pub(super) struct CrossValidationResult<'a> {
    pub final_fit: FittedCandidate<'a>,
    pub held_out_scores: HeldOutScores,
    pub pruning_level: PruningLevel,
    /// Approximate scores for the rows that were never held out, used only to detect label errors.
    pub leave_one_out_scores: HeldOutScores,
}

pub(super) fn cross_validate_and_fit<'a>(
    context: TrainingContext<'a>,
    candidate: Candidate,
    splits: &[Split],
    teacher: Option<&Teacher>,
) -> Result<CrossValidationResult<'a>, TrainError> {
    let add_transfer_rows = |split: &Split| {
        teacher.map_or_else(
            || split.clone(),
            |teacher| teacher.add_transfer_rows(context.dataset, split),
        )
    };
    let splits: Vec<_> = splits.iter().map(add_transfer_rows).collect();
    if let [split] = &splits[..] {
        let mut final_fit = FittedCandidate::new(context, candidate, split, teacher)?;
        let ValidationResult {
            held_out_scores,
            pruning_level,
        } = final_fit.select_pruning_level(split)?;
        let leave_one_out_scores = final_fit.continue_on_validation_rows(split)?;
        return Ok(CrossValidationResult {
            final_fit,
            held_out_scores,
            pruning_level,
            leave_one_out_scores,
        });
    }
    let (final_fit, validation_result) = rayon::join(
        || {
            FittedCandidate::new(
                context,
                candidate,
                &add_transfer_rows(&Split::from_all_rows(context.dataset)),
                teacher,
            )
        },
        || cross_validate(context, candidate, &splits, teacher),
    );
    let ValidationResult {
        held_out_scores,
        pruning_level,
    } = validation_result?;
    Ok(CrossValidationResult {
        final_fit: final_fit?,
        held_out_scores,
        pruning_level,
        leave_one_out_scores: HeldOutScores::default(),
    })
}

/// Returns the concatenated validation scores of `splits`, and their median pruning level.
pub(super) fn cross_validate(
    context: TrainingContext,
    candidate: Candidate,
    splits: &[Split],
    teacher: Option<&Teacher>,
) -> Result<ValidationResult, TrainError> {
    let validate_fold = |split: &Split| {
        let ValidationResult {
            held_out_scores,
            pruning_level,
        } = FittedCandidate::new(context, candidate, split, teacher)?
            .select_pruning_level(split)?;
        Ok((held_out_scores, pruning_level))
    };
    let fold_results = splits.par_iter().with_max_len(1).map(validate_fold);
    let (fold_scores, mut pruning_levels): (Vec<_>, Vec<_>) =
        fold_results.collect::<Result<_, TrainError>>()?;
    pruning_levels.sort_unstable();
    Ok(ValidationResult {
        held_out_scores: HeldOutScores::concat(fold_scores),
        pruning_level: pruning_levels[pruning_levels.len() / 2],
    })
}

#[cfg(test)]
mod tests;
