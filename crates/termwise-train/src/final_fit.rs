//! Builds the final model from the selected candidate: transfer learning, cross-validation,
//! calibration and a fit on all rows.

use termwise_core::model::Model;
use termwise_core::text::StringArena;

use super::TrainError;
use super::calibration::{CalibratedScores, HeldOutScores};
use super::context::TrainingContext;
use super::cross_validation::{CrossValidationResult, cross_validate_and_fit};
use super::distillation::TransferSet;
use super::model_selection::{SearchState, SplitPlan, ValidationScore, learning_curve, trial};
use super::report::{LearningCurvePoint, PretrainedUse};
use super::solvers::Candidate;
use super::transfer::{
    DistillationSummary, EmbeddingSummary, PretrainedResources, PretrainedUsage,
};
use super::vectorizer::Split;

/// The final model, and the validation results for its report.
pub(super) struct FinalFit<'a> {
    pub model: Model,
    pub candidate: Candidate,
    pub calibrated_scores: CalibratedScores<'a>,
    /// See [`CrossValidationResult::leave_one_out_scores`].
    pub leave_one_out_scores: HeldOutScores,
    pub pretrained_usage: PretrainedUse,
    pub learning_curve: Vec<LearningCurvePoint>,
}

/// The result of comparing a distilled student with the baseline, which is the selected candidate
/// without distillation.
struct DistillationTrial<'a> {
    baseline_score: f64,
    /// The distilled student, or `None` if the baseline is retained.
    accepted_student: Option<StudentFit<'a>>,
}

struct StudentFit<'a> {
    candidate: Candidate,
    cross_validation: CrossValidationResult<'a>,
    summary: DistillationSummary,
}

pub(super) fn fit_final_model<'a>(
    base_context: TrainingContext<'a>,
    search_state: &mut SearchState,
    plan: &SplitPlan,
    unlabelled_texts: &StringArena,
) -> Result<FinalFit<'a>, TrainError> {
    let (dataset, splits) = (base_context.dataset, &plan.evaluation_splits);
    let mut resources =
        PretrainedResources::load_if_applicable(base_context, search_state.candidate)?;
    let encoder = resources
        .as_mut()
        .ok()
        .and_then(|resources| resources.encoder.take());
    let context = TrainingContext {
        token_embeddings: resources
            .as_ref()
            .ok()
            .and_then(|resources| resources.token_embeddings.as_ref()),
        ..base_context
    };
    let embeddings = try_token_embeddings(context, search_state, plan)?;
    search_state.apply_min_document_frequency(context, &plan.selection_splits)?;
    let student = TransferSet::select_student_config(context, search_state.candidate);
    let transfer_set = student.map(|student| {
        TransferSet::build(context, student, plan, encoder.as_ref(), unlabelled_texts)
    });
    let transfer_set = transfer_set.transpose()?.flatten();
    drop(encoder);

    context.control.set_progress("fitting", 0.75);
    let baseline = search_state.candidate;
    let distillation_trial = student
        .zip(transfer_set.as_ref())
        .map(|(student, transfer_set)| {
            try_distillation(context, baseline, student, transfer_set, splits)
        })
        .transpose()?;
    let baseline_score = distillation_trial
        .as_ref()
        .map(|trial| trial.baseline_score);
    let accepted_student = distillation_trial.and_then(|trial| trial.accepted_student);
    let (candidate, cross_validation, distillation) = match accepted_student {
        Some(student) => (
            student.candidate,
            student.cross_validation,
            Some(student.summary),
        ),
        None => (
            baseline,
            cross_validate_and_fit(context, baseline, splits, None)?,
            None,
        ),
    };
    let score = baseline_score
        .unwrap_or_else(|| compute_validation_score(context, candidate, &cross_validation).score);
    let CrossValidationResult {
        final_fit,
        held_out_scores,
        pruning_level,
        leave_one_out_scores,
    } = cross_validation;
    let calibrated_scores = CalibratedScores::new(dataset, candidate, held_out_scores);
    let (model, curve) = rayon::join(
        || {
            final_fit
                .to_exporter(pruning_level)
                .build_model(&calibrated_scores.decision_parameters)
        },
        || learning_curve::compute_learning_curve(context, baseline, splits, score),
    );
    Ok(FinalFit {
        model: model?.with_drift_baseline(calibrated_scores.compute_drift_baseline()),
        candidate,
        calibrated_scores,
        leave_one_out_scores,
        pretrained_usage: PretrainedUsage {
            embeddings,
            distillation,
        }
        .build_report(&resources),
        learning_curve: curve?,
    })
}

fn compute_validation_score(
    context: TrainingContext,
    candidate: Candidate,
    cross_validation: &CrossValidationResult,
) -> ValidationScore {
    ValidationScore::from_held_out(
        context.dataset,
        candidate,
        cross_validation.held_out_scores.exclude_rows(0..0),
    )
}

/// Extends the search to candidates with token embeddings. Returns `None` if none is selected.
fn try_token_embeddings(
    context: TrainingContext,
    search_state: &mut SearchState,
    plan: &SplitPlan,
) -> Result<Option<EmbeddingSummary>, TrainError> {
    if context.token_embeddings.is_none() {
        return Ok(None);
    }
    context.control.set_progress("searching", 0.44);
    let baseline = search_state.candidate;
    search_state.search_embedding_scales(context, &plan.selection_splits)?;
    let validation_scores = search_state
        .find_validation_score(search_state.candidate)
        .zip(search_state.find_validation_score(baseline));
    let gain =
        validation_scores.map(|(with_embeddings, baseline)| with_embeddings.score - baseline.score);
    Ok((search_state.candidate != baseline).then_some(EmbeddingSummary { gain }))
}

/// Fits `student` to the teacher's soft targets, and decides whether it replaces `baseline`.
fn try_distillation<'a>(
    context: TrainingContext<'a>,
    baseline: Candidate,
    student: Candidate,
    transfer_set: &'a TransferSet,
    splits: &[Split],
) -> Result<DistillationTrial<'a>, TrainError> {
    let transfer_context = TrainingContext {
        dataset: &transfer_set.dataset,
        ..context
    };
    let cross_validation = cross_validate_and_fit(
        transfer_context,
        student,
        splits,
        Some(&transfer_set.teacher),
    )?;
    let student_validation = compute_validation_score(context, student, &cross_validation);
    let baseline_validation =
        trial::evaluate_candidate(context, baseline, splits)?.validation_score;
    let has_enough_rows = trial::has_enough_validation_rows(context, splits);
    // Distillation from an encoder almost always improves accuracy, so it is accepted unless the
    // baseline is significantly better. Self-training is accepted only if it reduces the loss.
    let is_accepted = if transfer_set.has_encoder() {
        !has_enough_rows || !baseline_validation.has_better_score_and_loss(&student_validation, 1.0)
    } else {
        has_enough_rows
            && student_validation.has_significantly_lower_loss(&baseline_validation, 0.0)
    };
    let summary = DistillationSummary {
        has_encoder: transfer_set.has_encoder(),
        sample_counts: transfer_set.sample_counts(),
        gain: has_enough_rows.then_some(student_validation.score - baseline_validation.score),
    };
    Ok(DistillationTrial {
        baseline_score: baseline_validation.score,
        accepted_student: is_accepted.then_some(StudentFit {
            candidate: student,
            cross_validation,
            summary,
        }),
    })
}
