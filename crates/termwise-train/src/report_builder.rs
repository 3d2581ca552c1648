//! Builds the training report of a final model.

use termwise_core::corpus::Corpus;
use termwise_core::text::{CleaningConfig, StringArena};

use super::TrainError;
use super::calibration::{CalibratedScores, HeldOutScores};
use super::compute_fingerprints;
use super::context::TrainingContext;
use super::evaluation::statistics::{ConfidenceInterval, compute_wilson_interval};
use super::evaluation::warnings::{self, IidFraction};
use super::evaluation::{self, EvaluationOutput, RowResult, label_errors};
use super::final_fit::FinalFit;
use super::model_selection::{SplitPlan, learning_curve};
use super::report::{Evaluation, EvaluationMethod, MailPart, Metrics, Report, Trial};
use super::vectorizer::Dataset;

/// The effective sample size of a small corpus, as a fraction of its rows. Cross-validation errors
/// are correlated, because each validation row is a training row of the other folds.
const EFFECTIVE_SAMPLE_FRACTION: f64 = 0.6;

/// The results on the validation rows of the training corpus, even if the report uses a test file.
pub struct HeldOutResults {
    /// The estimated score gain of the final model, which is fitted on all rows, over the models
    /// that produced `row_results`.
    pub expected_gain: f64,
    /// The metrics on the validation rows.
    pub metrics: Metrics,
    /// The prediction and the loss for each validation row.
    pub row_results: Vec<RowResult>,
}

/// The inputs of [`build_report`] that are not part of the training context or the final fit.
pub(super) struct ReportInputs<'a> {
    pub plan: &'a SplitPlan,
    pub trials: Vec<Trial>,
    pub test_corpus: Option<&'a Corpus>,
    pub biased_row_count: usize,
    pub ids: &'a StringArena,
}

pub(super) fn build_report(
    context: TrainingContext,
    final_fit: &FinalFit,
    inputs: ReportInputs,
) -> Result<(Report, HeldOutResults), TrainError> {
    let TrainingContext {
        corpus, dataset, ..
    } = context;
    let ReportInputs {
        plan,
        trials,
        test_corpus,
        biased_row_count,
        ids,
    } = inputs;
    let EvaluationOutput {
        mut evaluation,
        row_results,
    } = final_fit.calibrated_scores.evaluate();
    let expected_gain = learning_curve::estimate_full_data_gain(
        &final_fit.learning_curve,
        dataset,
        &plan.evaluation_splits,
    );
    evaluation.metrics.accuracy_interval = evaluation.metrics.accuracy.map(|accuracy| {
        compute_accuracy_interval(dataset, accuracy, evaluation.rows, expected_gain).into()
    });
    let metrics = evaluation.metrics.clone();
    let mut method = if plan.evaluation_splits.len() > 1 {
        EvaluationMethod::CrossValidation
    } else {
        EvaluationMethod::HeldOut
    };
    evaluation.warnings.extend(match biased_row_count {
        0 => warnings::check_row_order(&dataset.ground_truth.targets, corpus, &row_results),
        _ => Some(warnings::format_biased_rows_warning(
            biased_row_count,
            plan.iid_fraction,
        )),
    });
    let unseen_corpus = test_corpus.map(|test_corpus| select_unseen_rows(corpus, test_corpus));
    let overlap_count = test_corpus
        .zip(unseen_corpus.as_ref())
        .map_or(0, |(full_corpus, unseen_corpus)| {
            full_corpus.len() - unseen_corpus.len()
        });
    if let Some(unseen_corpus) = unseen_corpus.filter(|unseen_corpus| !unseen_corpus.is_empty()) {
        (method, evaluation) = (
            EvaluationMethod::TestFile,
            evaluation::evaluate(&final_fit.model, &unseen_corpus)?,
        );
    }
    evaluation.warnings.extend(
        (overlap_count > 0).then(|| warnings::format_test_overlap_warning(overlap_count, method)),
    );
    evaluation
        .warnings
        .extend(warnings::check_outliers(&dataset.ground_truth, corpus));
    add_corpus_diagnostics(
        context,
        ids,
        &final_fit.calibrated_scores,
        &row_results,
        &final_fit.leave_one_out_scores,
        &mut evaluation,
    );
    let report = Report {
        algorithm: final_fit.candidate.algorithm,
        feature_config: final_fit.candidate.feature_config.to_string(),
        penalty: final_fit.candidate.penalty,
        min_count: final_fit.candidate.feature_config.min_count,
        removed_mail_parts: list_removed_mail_parts(context.options.cleaning),
        training_row_count: corpus.len(),
        biased_row_count,
        shared_test_rows: overlap_count,
        representative: method == EvaluationMethod::TestFile
            || plan.iid_fraction == IidFraction::High,
        method,
        trials,
        pretrained: Some(final_fit.pretrained_usage.clone()),
        learning_curve: final_fit.learning_curve.clone(),
        evaluation,
    };
    Ok((
        report,
        HeldOutResults {
            expected_gain,
            metrics,
            row_results,
        },
    ))
}

/// Returns the Wilson interval for the effective sample size of `row_count` validation rows, with
/// the upper bound raised by `expected_gain`.
fn compute_accuracy_interval(
    dataset: &Dataset,
    accuracy: f64,
    row_count: usize,
    expected_gain: f64,
) -> ConfidenceInterval {
    let distinct_row_count = row_count as f64 * f64::from(dataset.distinct_fraction());
    let effective_fraction = if dataset.is_small() {
        EFFECTIVE_SAMPLE_FRACTION
    } else {
        1.0
    };
    let interval =
        compute_wilson_interval(accuracy, (distinct_row_count * effective_fraction).max(1.0));
    ConfidenceInterval {
        upper_bound: (interval.upper_bound + expected_gain).min(1.0),
        ..interval
    }
}

fn list_removed_mail_parts(cleaning: CleaningConfig) -> Vec<MailPart> {
    let parts = [
        (cleaning.strips_markup, MailPart::Markup),
        (cleaning.strips_quotes, MailPart::Quotes),
        (cleaning.strips_signatures, MailPart::Signatures),
    ];
    parts
        .into_iter()
        .filter_map(|(is_removed, part)| is_removed.then_some(part))
        .collect()
}

/// Returns the test rows whose texts are not in `corpus`. The other rows would measure only
/// memorization.
fn select_unseen_rows(corpus: &Corpus, test_corpus: &Corpus) -> Corpus {
    let training_fingerprints: hashbrown::HashSet<_> =
        compute_fingerprints(corpus).into_iter().collect();
    let rows = compute_fingerprints(test_corpus).into_iter().enumerate();
    let rows: Vec<_> = rows
        .filter(|(_, fingerprint)| !training_fingerprints.contains(fingerprint))
        .map(|(row, _)| row)
        .collect();
    test_corpus.select_rows(&rows)
}

/// Adds the suspected label errors, the label conflicts and the corpus warnings to `evaluation`.
fn add_corpus_diagnostics(
    TrainingContext {
        corpus, dataset, ..
    }: TrainingContext,
    ids: &StringArena,
    calibrated_scores: &CalibratedScores,
    row_results: &[RowResult],
    leave_one_out_scores: &HeldOutScores,
    evaluation: &mut Evaluation,
) {
    let evaluator = calibrated_scores.create_evaluator();
    let mut row_results = row_results.to_vec();
    row_results.extend(
        evaluator.find_suspected_errors(&leave_one_out_scores.source_rows, |index| {
            calibrated_scores.compute_probabilities(leave_one_out_scores.row(index))
        }),
    );
    label_errors::add_suspected_errors(&evaluator, corpus, ids, &row_results, evaluation);
    let duplicates = (dataset.duplicate_groups.iter())
        .filter(|group| group.len() > 1)
        .map(|group| &dataset.source_rows[group.start as usize..group.end as usize]);
    evaluation.conflicts = label_errors::find_conflicts(&evaluator, corpus, ids, duplicates);
    let warnings = warnings::check_corpus(dataset, &evaluation.conflicts);
    evaluation.warnings.extend(warnings);
}
