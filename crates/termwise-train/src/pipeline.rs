//! The training pipeline: vectorization, model selection, the final fit and the report.

use termwise_core::corpus::Corpus;
use termwise_core::model::{Columns, Model, kernel};
use termwise_core::text::StringArena;
use tracing::info_span;

use super::context::TrainingContext;
use super::features::FeatureConfig;
use super::final_fit::fit_final_model;
use super::model_selection::{SplitPlan, search, select_cleaning};
use super::options::ValidatedOptions;
use super::report::Report;
use super::report_builder::{HeldOutResults, ReportInputs, build_report};
use super::targets::validate_corpus;
use super::vectorizer::Dataset;
use super::{Control, TrainError, TrainOptions};

/// The result of [`train`].
#[derive(Debug)]
#[non_exhaustive]
pub struct TrainingOutput {
    /// The model, fitted on all rows.
    pub model: Model,
    /// The model selection results and the evaluation metrics.
    pub report: Report,
}

/// Trains a model on the current rayon thread pool.
///
/// The result is independent of the thread count and of the row order. With `test_corpus`, the
/// report's metrics are computed on the test rows that are not in `corpus`. Transfer learning
/// requires an encoder from [`Control::with_encoder`].
///
/// ```
/// use termwise_train::{Control, TrainOptions, train};
///
/// let corpus = termwise_core::Corpus::from_pairs([
///     ("I was charged twice", "billing"),
///     ("Please refund my invoice", "billing"),
///     ("The app crashes on start", "technical"),
///     ("I get an error when the app saves", "technical"),
/// ]);
/// let output = train(&corpus, None, &TrainOptions::default(), &Control::default())?;
/// assert_eq!(output.model.predict("Can I have a refund?").label, Some("billing"));
/// # Ok::<(), termwise_train::TrainError>(())
/// ```
pub fn train(
    corpus: &Corpus,
    test_corpus: Option<&Corpus>,
    options: &TrainOptions,
    control: &Control,
) -> Result<TrainingOutput, TrainError> {
    train_with_unlabelled(
        corpus,
        &StringArena::default(),
        test_corpus,
        options,
        control,
    )
}

/// Trains a model like [`train`], and uses `unlabelled_texts` for distillation or self-training.
pub fn train_with_unlabelled(
    corpus: &Corpus,
    unlabelled_texts: &StringArena,
    test_corpus: Option<&Corpus>,
    options: &TrainOptions,
    control: &Control,
) -> Result<TrainingOutput, TrainError> {
    let input = TrainingInput {
        corpus,
        unlabelled_texts,
        test_corpus,
        is_biased: &[],
        ids: &StringArena::default(),
        columns: None,
    };
    Ok(run_training_pipeline(input, options, control)?.0)
}

/// The data for [`run_training_pipeline`].
pub struct TrainingInput<'a> {
    /// The labelled training rows.
    pub corpus: &'a Corpus,
    /// The labelled rows for the report's metrics, in place of validation rows from `corpus`.
    pub test_corpus: Option<&'a Corpus>,
    /// Unlabelled texts, to which the teacher assigns soft targets.
    pub unlabelled_texts: &'a StringArena,
    /// Whether each row is selection-biased: a correction, or selected by active learning. Such
    /// rows are used for training but not for validation. The slice is empty if no row is biased.
    pub is_biased: &'a [bool],
    /// The example id of each row. The arena is empty if the rows are not stored examples.
    pub ids: &'a StringArena,
    /// The input columns of the source file, which are stored in the model.
    pub columns: Option<Columns>,
}

/// Trains a model like [`train`], and also returns the per-row validation results for the promotion
/// gate.
pub fn run_training_pipeline(
    input: TrainingInput,
    options: &TrainOptions,
    control: &Control,
) -> Result<(TrainingOutput, HeldOutResults), TrainError> {
    let TrainingInput {
        corpus,
        test_corpus,
        is_biased,
        ids,
        columns,
        unlabelled_texts,
    } = input;
    test_corpus.map(validate_corpus).transpose()?;
    validate_corpus(corpus)?;
    let mut options = ValidatedOptions::parse(options)?;
    options.cleaning =
        info_span!("cleaning").in_scope(|| select_cleaning(corpus, &options, control))?;
    let options = &options;
    let algorithms = search::list_algorithms(options, corpus.targets.task());
    let feature_configs = FeatureConfig::list_candidates(options, algorithms[0], None);
    let max_ngram_length = feature_configs
        .iter()
        .map(FeatureConfig::max_ngram_length)
        .max();
    let dataset = &info_span!("counting")
        .in_scope(|| Dataset::new(corpus, options, max_ngram_length.unwrap_or(1), control))?;
    let context = TrainingContext {
        corpus,
        dataset,
        options,
        control,
        token_embeddings: None,
    };
    control.require_memory(estimate_min_memory_bytes(context))?;
    let mut plan = SplitPlan::new(dataset, is_biased);
    if context.uses_sparse_one_vs_rest() {
        // A subsample of the corpus would have less than one row per label.
        plan.selection_splits.clone_from(&plan.evaluation_splits);
    }

    control.set_progress("searching", 0.25);
    let mut search_state = info_span!("searching")
        .in_scope(|| search::select_candidate(context, &algorithms, &plan.selection_splits))?;
    let final_fit = info_span!("fitting")
        .in_scope(|| fit_final_model(context, &mut search_state, &plan, unlabelled_texts))?;
    control.set_progress("reporting", 0.88);
    let report_inputs = ReportInputs {
        plan: &plan,
        trials: search_state.build_trial_reports(
            plan.selection_splits
                .first()
                .map_or(0, |split| split.training_end),
        ),
        test_corpus,
        biased_row_count: is_biased
            .iter()
            .filter(|&&is_biased_row| is_biased_row)
            .count(),
        ids,
    };
    let (report, held_out_results) =
        info_span!("reporting").in_scope(|| build_report(context, &final_fit, report_inputs))?;
    control.set_progress("reporting", 0.95);
    Ok((
        TrainingOutput {
            model: final_fit
                .model
                .with_columns(columns.or_else(|| Columns::infer_from_records(corpus.texts.iter()))),
            report,
        },
        held_out_results,
    ))
}

/// Returns a lower bound on the memory of the final fit: the texts, the document-term matrix, the
/// feature statistics and the dense weights.
fn estimate_min_memory_bytes(context: TrainingContext) -> usize {
    let TrainingContext {
        corpus, dataset, ..
    } = context;
    let stride = if context.uses_sparse_one_vs_rest() {
        0
    } else {
        kernel::compute_stride(dataset.ground_truth.output_count())
    };
    corpus.texts.memory_bytes()
        + 6 * dataset.term_counts.count_nonzeros()
        + 32 * dataset.feature_count()
        + 4 * stride * dataset.terms.words.len()
}
