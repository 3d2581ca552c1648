//! Evaluates a trained model on a labelled corpus.

use rayon::prelude::*;
use termwise_core::corpus::{Corpus, Targets};
use termwise_core::model::{Model, Task};
use termwise_core::text::StringArena;

use super::metrics::{EvaluationOutput, RowPrediction};
use super::row_result::RowEvaluator;
use super::{label_errors, warnings};
use crate::compute_fingerprints;
use crate::report::Evaluation;
use crate::{TrainError, targets};

/// Evaluates `model` on the labelled rows of `corpus`. Label matching ignores case and spacing.
pub fn evaluate(model: &Model, corpus: &Corpus) -> Result<Evaluation, TrainError> {
    let ground_truth = align_targets(model, corpus)?;
    let (known_labels, unknown_labels) = ground_truth.labels().split_at(model.labels().len());
    let has_known_label = |row| {
        ground_truth
            .row_labels(row)
            .iter()
            .any(|&label| (label as usize) < known_labels.len())
    };
    if !unknown_labels.is_empty() && !(0..corpus.len()).any(has_known_label) {
        let (corpus_labels, model_labels) = (
            warnings::format_quoted_list(unknown_labels.iter()),
            warnings::format_quoted_list(known_labels.iter()),
        );
        return Err(TrainError::UnusableCorpus(format!(
            "no label of the corpus ({corpus_labels}) matches a label of the model \
             ({model_labels}); check the label column"
        )));
    }
    let evaluator = RowEvaluator::new(&ground_truth, &model.header().thresholds);
    let rows: Vec<_> = (0..corpus.len() as u32).collect();
    let EvaluationOutput {
        mut evaluation,
        row_results,
    } = evaluator.evaluate(&rows, 1.0, |row| RowPrediction {
        probabilities: model.predict_probabilities(corpus.texts.get(row)),
        thresholds: &model.header().thresholds,
    });
    let ids = &StringArena::default();
    label_errors::add_suspected_errors(&evaluator, corpus, ids, &row_results, &mut evaluation);

    let mut fingerprinted_rows: Vec<_> = compute_fingerprints(corpus)
        .into_iter()
        .zip(0u32..)
        .collect();
    fingerprinted_rows.par_sort_unstable();
    let duplicate_groups = fingerprinted_rows
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|group| group.len() > 1)
        .map(|group| group.iter().map(|&(_, row)| row).collect::<Vec<_>>());
    evaluation.conflicts = label_errors::find_conflicts(&evaluator, corpus, ids, duplicate_groups);
    if !unknown_labels.is_empty() {
        evaluation.warnings.push(format!(
            "The model has no label {}, so those rows count as errors.",
            warnings::format_quoted_list(unknown_labels.iter())
        ));
    }
    Ok(evaluation)
}

/// Returns the targets of `corpus`, remapped to the label indices of `model`.
fn align_targets(model: &Model, corpus: &Corpus) -> Result<Targets, TrainError> {
    targets::validate_corpus(corpus)?;
    match (
        model.task(),
        targets::remap_labels(&corpus.targets, model.labels()),
    ) {
        (Task::Multilabel, Targets::Classes { labels, rows }) => Ok(Targets::Labels {
            labels,
            rows: rows.into_iter().map(|label| vec![label]).collect(),
        }),
        (task, targets) if task == targets.task() => Ok(targets),
        (task, targets) => Err(TrainError::UnusableCorpus(format!(
            "the model's task is {task}, but the corpus's task is {}",
            targets.task()
        ))),
    }
}
