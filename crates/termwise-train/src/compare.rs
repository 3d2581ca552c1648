//! Compares algorithms on the same splits, after a separate hyperparameter search for each.

use std::time::Instant;

use serde::Serialize;
use termwise_core::corpus::Corpus;
use termwise_core::model::Task;

use super::calibration::CalibratedScores;
use super::context::TrainingContext;
use super::cross_validation::cross_validate;
use super::model_selection::{SplitPlan, search, select_cleaning};
use super::options::{MAX_NGRAM_LENGTH, ValidatedOptions};
use super::report::Metrics;
use super::targets::validate_corpus;
use super::vectorizer::Dataset;
use super::{Algorithm, Control, TrainError, TrainOptions};

/// The result of one algorithm in a comparison.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The evaluated algorithm.
    pub algorithm: Algorithm,
    /// A description of the selected feature configuration.
    #[serde(rename = "recipe")]
    pub feature_config: String,
    /// The selected regularization strength.
    pub penalty: f32,
    /// The metrics on the validation rows.
    pub metrics: Metrics,
    /// The duration of the hyperparameter search and the evaluation, in seconds.
    pub seconds: f64,
}

/// Evaluates each algorithm that applies to `corpus` and `options`, and returns the results in
/// ascending order of loss.
pub fn compare(
    corpus: &Corpus,
    options: &TrainOptions,
    control: &Control,
) -> Result<Vec<Comparison>, TrainError> {
    use Algorithm::{Linear, Logistic, NaiveBayes, NaiveBayesIr, Svm};
    let mut options = ValidatedOptions::parse(options)?;
    validate_corpus(corpus)?;
    options.cleaning = select_cleaning(corpus, &options, control)?;
    let algorithms = match (options.algorithm, corpus.targets.task()) {
        (Some(algorithm), _) => vec![algorithm],
        (None, Task::Regression) => vec![Linear],
        (None, _) if options.l1_ratio() > 0.0 || options.function_word_count().is_some() => {
            vec![Logistic, Svm, Linear]
        }
        (None, _) => vec![Logistic, Svm, Linear, NaiveBayes, NaiveBayesIr],
    };
    let dataset = Dataset::new(corpus, &options, MAX_NGRAM_LENGTH, control)?;
    let context = TrainingContext {
        corpus,
        dataset: &dataset,
        options: &options,
        control,
        token_embeddings: None,
    };
    let plan = SplitPlan::new(&dataset, &[]);
    let mut comparisons = Vec::new();
    for algorithm in algorithms {
        let start_time = Instant::now();
        let candidate =
            search::select_candidate(context, &[algorithm], &plan.selection_splits)?.candidate;
        let held_out_scores =
            cross_validate(context, candidate, &plan.evaluation_splits, None)?.held_out_scores;
        let evaluation = CalibratedScores::new(&dataset, candidate, held_out_scores)
            .evaluate()
            .evaluation;
        comparisons.push(Comparison {
            algorithm,
            feature_config: candidate.feature_config.to_string(),
            penalty: candidate.penalty,
            metrics: evaluation.metrics,
            seconds: start_time.elapsed().as_secs_f64(),
        });
    }
    comparisons.sort_by(|a, b| a.metrics.loss.total_cmp(&b.metrics.loss));
    Ok(comparisons)
}
