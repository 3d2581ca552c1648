//! Decides whether distillation applies, and builds the transfer set and its teacher.

use hashbrown::HashSet;
use rayon::prelude::*;
use termwise_core::text::{StringArena, fingerprint};

use super::augmentation::{AugmentedText, SourceSample, generate_augmented_texts};
use super::label_name_samples::{self, LabelNameSample};
use super::linear_probe::SentenceEmbeddings;
use super::teacher::{Teacher, WeightedProbe, blend_scores};
use super::token_budget::{MIN_TOKENS_PER_TEXT, TokenBudget};
use crate::calibration::HeldOutScores;
use crate::compute_fingerprints;
use crate::context::TrainingContext;
use crate::model_selection::{SplitPlan, ValidationScore, search, trial};
use crate::pretrained::Encoder;
use crate::solvers::Candidate;
use crate::vectorizer::{AuxiliaryTexts, Dataset, Split};
use crate::{Algorithm, TrainError};

const MAX_UNLABELLED_TEXTS: usize = 20_000;
/// A small corpus is augmented with this many texts per distinct row, up to
/// `TARGET_AUGMENTED_TEXTS` in total, and a large corpus with two per row. More texts add no
/// information.
const AUGMENTED_TEXTS_PER_ROW: usize = 50;
const TARGET_AUGMENTED_TEXTS: usize = 11_000;
/// The maximum number of soft targets (transfer rows × outputs) that one fit stores.
const MAX_SOFT_TARGETS: usize = 2_000_000;

/// The number of texts of each kind that distillation adds to the corpus.
#[derive(Clone, Copy, Default)]
pub struct SampleCounts {
    pub label_names: usize,
    pub unlabelled_count: usize,
    pub augmented_count: usize,
}

/// A dataset that includes the transfer texts, and the teacher that assigns their soft targets.
pub struct TransferSet {
    pub dataset: Dataset,
    pub teacher: Teacher,
}

impl TransferSet {
    /// Returns the student's configuration, or `None` if distillation does not apply. Soft targets
    /// are real-valued scores, so the student must use a squared loss.
    pub fn select_student_config(
        context: TrainingContext,
        selected_candidate: Candidate,
    ) -> Option<Candidate> {
        match (selected_candidate.algorithm, context.options.algorithm) {
            _ if context.uses_sparse_one_vs_rest() => None,
            _ if !context.options.allows_transfer_learning()
                || selected_candidate.feature_config.function_word_count > 0 =>
            {
                None
            }
            (Algorithm::Svm | Algorithm::Linear, _) => Some(selected_candidate),
            (_, Some(_)) => None,
            (_, None) => {
                let penalty = search::list_penalties(
                    context,
                    Algorithm::Svm,
                    selected_candidate.feature_config,
                )[0];
                Some(Candidate {
                    algorithm: Algorithm::Svm,
                    penalty,
                    ..selected_candidate
                })
            }
        }
    }

    /// Returns `None` if there are neither unlabelled nor augmented texts.
    pub fn build(
        context: TrainingContext,
        candidate: Candidate,
        plan: &SplitPlan,
        encoder: Option<&Encoder>,
        unlabelled_texts: &StringArena,
    ) -> Result<Option<Self>, TrainError> {
        let TrainingContext {
            corpus,
            dataset,
            options,
            control,
            ..
        } = context;
        let corpus_texts: Vec<_> = dataset
            .source_rows
            .iter()
            .map(|&source_row| corpus.texts.get(source_row as usize))
            .collect();
        let mut budget =
            encoder.and_then(|encoder| TokenBudget::new(encoder, context, &corpus_texts));
        let mut probe = match &mut budget {
            Some(budget) => build_probe(context, candidate, plan, &corpus_texts, budget)?,
            None => None,
        };
        let max_unlabelled_texts = compute_max_transfer_rows(dataset).min(MAX_UNLABELLED_TEXTS);
        let mut texts = TransferTexts {
            unlabelled_texts: sample_unseen_texts(context, unlabelled_texts, max_unlabelled_texts),
            ..TransferTexts::default()
        };
        if let (Some(budget), Some(probe)) = (&mut budget, &mut probe) {
            texts.add_label_names(context, budget, &mut probe.embeddings)?;
            let source_samples =
                collect_source_samples(dataset, &corpus_texts, &plan.evaluation_splits);
            texts.augment_and_embed(context, &source_samples, budget, &mut probe.embeddings)?;
        }
        if texts.unlabelled_texts.is_empty() && texts.augmented_texts.is_empty() {
            return Ok(None);
        }
        let auxiliary_texts = texts.to_auxiliary_texts();
        let unlabelled_range = &auxiliary_texts.unlabelled_range;
        let to_row_index = |auxiliary_index: usize| (dataset.len() + auxiliary_index) as u32;
        let teacher = Teacher {
            candidate,
            probe,
            label_name_rows: to_row_index(0)..to_row_index(texts.label_names.len()),
            unlabelled_rows: to_row_index(unlabelled_range.start)
                ..to_row_index(unlabelled_range.end),
            augmentation_source_rows: texts
                .augmented_texts
                .iter()
                .map(|sample| sample.source_row)
                .collect(),
        };
        let dataset = Dataset::with_auxiliary_texts(
            corpus,
            &auxiliary_texts,
            options,
            candidate.feature_config.max_ngram_length(),
            control,
        )?;
        Ok(Some(Self { dataset, teacher }))
    }

    pub fn has_encoder(&self) -> bool {
        self.teacher.probe.is_some()
    }

    pub fn sample_counts(&self) -> SampleCounts {
        SampleCounts {
            label_names: self.teacher.label_name_rows.len(),
            unlabelled_count: self.teacher.unlabelled_rows.len(),
            augmented_count: self.teacher.augmentation_source_rows.len(),
        }
    }
}

/// The texts that are appended to the corpus. Their dataset rows and their embeddings both follow
/// the order of these fields.
#[derive(Default)]
struct TransferTexts<'t> {
    label_names: Vec<LabelNameSample>,
    unlabelled_texts: Vec<&'t str>,
    augmented_texts: Vec<AugmentedText>,
}

impl TransferTexts<'_> {
    /// Builds the label-name samples, and appends their embeddings to `embeddings`.
    fn add_label_names(
        &mut self,
        context: TrainingContext,
        budget: &TokenBudget,
        embeddings: &mut SentenceEmbeddings,
    ) -> Result<(), TrainError> {
        let ground_truth = &context.dataset.ground_truth;
        if let Some(token_embeddings) = context.token_embeddings
            && ground_truth.output_count() > 1
        {
            self.label_names =
                label_name_samples::build_samples(ground_truth.targets.labels(), token_embeddings);
        }
        let token_ids: Vec<_> = self
            .label_names
            .iter()
            .map(|sample| budget.encoder.tokenize(&sample.text, MIN_TOKENS_PER_TEXT))
            .collect();
        embeddings.append_label_names(&budget.embed_texts(&token_ids)?);
        Ok(())
    }

    /// Retains the unlabelled texts that fit in `budget`, generates augmented texts with the
    /// remaining tokens, and appends the embeddings of both to `embeddings`.
    fn augment_and_embed(
        &mut self,
        context: TrainingContext,
        source_samples: &[SourceSample],
        budget: &mut TokenBudget,
        embeddings: &mut SentenceEmbeddings,
    ) -> Result<(), TrainError> {
        let mut token_ids = budget.tokenize_within_budget(self.unlabelled_texts.iter().copied());
        self.unlabelled_texts.truncate(token_ids.len());
        let target_count = (AUGMENTED_TEXTS_PER_ROW * source_samples.len())
            .min(TARGET_AUGMENTED_TEXTS)
            .max(2 * source_samples.len());
        let augmented_count = (compute_max_transfer_rows(context.dataset)
            - self.unlabelled_texts.len())
        .min(target_count)
        .min(budget.remaining_tokens / 5);
        self.augmented_texts = generate_augmented_texts(
            source_samples,
            context.token_embeddings,
            context.options.cleaning,
        )
        .take(augmented_count)
        .collect();
        let augmented_texts = self
            .augmented_texts
            .iter()
            .map(|sample| sample.text.as_str());
        token_ids.extend(budget.tokenize_within_budget(augmented_texts));
        self.augmented_texts
            .truncate(token_ids.len() - self.unlabelled_texts.len());
        embeddings.append_texts(&budget.embed_texts(&token_ids)?);
        Ok(())
    }

    fn to_auxiliary_texts(&self) -> AuxiliaryTexts {
        let label_name_count = self.label_names.len();
        AuxiliaryTexts {
            texts: (self.label_names.iter().map(|sample| sample.text.as_str()))
                .chain(self.unlabelled_texts.iter().copied())
                .chain(
                    self.augmented_texts
                        .iter()
                        .map(|sample| sample.text.as_str()),
                )
                .collect(),
            label_name_ids: self
                .label_names
                .iter()
                .map(|sample| sample.label_id)
                .collect(),
            unlabelled_range: label_name_count..label_name_count + self.unlabelled_texts.len(),
        }
    }
}

fn compute_max_transfer_rows(dataset: &Dataset) -> usize {
    MAX_SOFT_TARGETS / dataset.ground_truth.output_count()
}

/// Embeds `corpus_texts`. Returns `None` if the linear model validates better without the probe.
fn build_probe(
    context: TrainingContext,
    candidate: Candidate,
    plan: &SplitPlan,
    corpus_texts: &[&str],
    budget: &mut TokenBudget,
) -> Result<Option<WeightedProbe>, TrainError> {
    let token_ids = budget.tokenize_within_budget(corpus_texts.iter().copied());
    let embeddings = SentenceEmbeddings::new(
        budget.embed_texts(&token_ids)?,
        budget.encoder.embedding_dimension(),
    );
    let blend_weight =
        select_blend_weight(&embeddings, context, candidate, &plan.selection_splits)?;
    Ok(blend_weight.map(|blend_weight| WeightedProbe {
        embeddings,
        blend_weight,
    }))
}

/// Selects the probe's weight in the teacher's ensemble: the first candidate weight, unless another
/// is significantly better on the validation rows. Returns `None` if the selected weight is 0.
fn select_blend_weight(
    embeddings: &SentenceEmbeddings,
    context: TrainingContext,
    candidate: Candidate,
    splits: &[Split],
) -> Result<Option<f32>, TrainError> {
    let blend_weights = [0.6, 0.3, 0.85, 0.0];
    if !trial::has_enough_validation_rows(context, splits) {
        return Ok(Some(blend_weights[0]));
    }
    let student_scores = trial::compute_held_out_scores(context, candidate, splits)?;
    let probe_scores = splits.par_iter().map(|split| {
        embeddings.compute_probe_scores(context, candidate, split, split.validation_rows())
    });
    let probe_scores = probe_scores.collect::<Result<Vec<_>, _>>()?.concat();
    let validation_scores = blend_weights.map(|blend_weight| {
        let mut scores = student_scores.scores.clone();
        blend_scores(&mut scores, &probe_scores, blend_weight);
        (
            blend_weight,
            ValidationScore::from_held_out(
                context.dataset,
                candidate,
                HeldOutScores::new(student_scores.source_rows.clone(), scores),
            ),
        )
    });
    let better_scores = validation_scores.iter().filter(|(_, validation_score)| {
        validation_score.has_better_score_and_loss(&validation_scores[0].1, 1.0)
    });
    let (blend_weight, _) = better_scores
        .min_by(|a, b| a.1.loss.total_cmp(&b.1.loss))
        .unwrap_or(&validation_scores[0]);
    Ok(Some(*blend_weight).filter(|&blend_weight| blend_weight > 0.0))
}

/// Returns up to `max_count` distinct texts that are not in the corpus. They are sorted by
/// fingerprint, which is a deterministic shuffle.
fn sample_unseen_texts<'t>(
    context: TrainingContext,
    texts: &'t StringArena,
    max_count: usize,
) -> Vec<&'t str> {
    if texts.is_empty() {
        return Vec::new();
    }
    let mut seen_fingerprints: HashSet<_> =
        compute_fingerprints(context.corpus).into_iter().collect();
    let fingerprinted_texts = (0..texts.len())
        .into_par_iter()
        .map(|index| (fingerprint(texts.get(index)), texts.get(index)));
    let mut fingerprinted_texts: Vec<_> = fingerprinted_texts.collect();
    fingerprinted_texts.par_sort_unstable();
    fingerprinted_texts
        .into_iter()
        .filter(|&(text_fingerprint, _)| seen_fingerprints.insert(text_fingerprint))
        .map(|(_, text)| text)
        .take(max_count)
        .collect()
}

fn collect_source_samples<'t>(
    dataset: &Dataset,
    texts: &[&'t str],
    splits: &[Split],
) -> Vec<SourceSample<'t>> {
    let build_sample = |row: u32| SourceSample {
        text: texts[row as usize],
        row,
        fold: splits
            .iter()
            .position(|split| split.validation_rows().binary_search(&row).is_ok())
            .unwrap_or(splits.len()),
    };
    dataset
        .duplicate_groups
        .iter()
        .map(|group| build_sample(group.start))
        .collect()
}
