//! An ablation of the text cleaning steps on a sample of the corpus. Markup, quoted replies and
//! signatures are kept if they improve the validation score, as they can for spam.

use rayon::prelude::*;
use termwise_core::corpus::Corpus;
use termwise_core::text::{CleaningConfig, Tokens};
use xxhash_rust::xxh3::xxh3_64;

use super::validation_score::ValidationScore;
use super::{search, trial};
use crate::context::TrainingContext;
use crate::features::FeatureConfig;
use crate::options::ValidatedOptions;
use crate::solvers::Candidate;
use crate::vectorizer::{Dataset, Split};
use crate::{Control, TrainError, TrainOptions};

const MAX_SAMPLE_ROWS: usize = 2000;
const MAX_SAMPLE_BYTES: usize = 2_000_000;
/// The minimum sample size, which takes precedence over `MAX_SAMPLE_BYTES`.
const MIN_SAMPLE_ROWS: usize = 200;
/// A cleaning step is evaluated only if it changes more than this fraction of the rows.
const MIN_AFFECTED_FRACTION: f32 = 0.03;
const FOLD_COUNT: u64 = 3;
/// The number of standard errors by which an ablation must reduce the loss.
const CRITICAL_Z_SCORE: f64 = 2.0;

pub fn select_cleaning(
    corpus: &Corpus,
    options: &ValidatedOptions,
    control: &Control,
) -> Result<CleaningConfig, TrainError> {
    if options.raw_options.clean_mail.is_some() {
        return Ok(options.cleaning);
    }
    let full_cleaning = CleaningConfig::ALL;
    let rows = sample_rows(corpus);
    let ablations = [
        CleaningConfig {
            strips_markup: false,
            ..full_cleaning
        },
        CleaningConfig {
            strips_quotes: false,
            ..full_cleaning
        },
        CleaningConfig {
            strips_signatures: false,
            ..full_cleaning
        },
    ];
    let ablations: Vec<_> = ablations
        .into_par_iter()
        .filter(|&ablation| affects_enough_rows(corpus, &rows, ablation))
        .collect();
    if ablations.is_empty() {
        return Ok(full_cleaning);
    }
    let sample = corpus.select_rows(&rows);
    let validation_scores = ablations
        .par_iter()
        .chain([&full_cleaning])
        .map(|&cleaning| evaluate_cleaning(&sample, cleaning, control));
    let mut validation_scores: Vec<_> = match validation_scores.collect::<Result<Option<_>, _>>() {
        Ok(Some(validation_scores)) => validation_scores,
        // The sample can be too small or have only one label.
        _ => return control.check_cancelled().map(|()| full_cleaning),
    };
    let baseline_score = validation_scores
        .pop()
        .expect("the baseline is evaluated last");
    let better_ablations =
        ablations
            .iter()
            .zip(&validation_scores)
            .filter(|(_, validation_score)| {
                validation_score.has_better_score_and_loss(&baseline_score, CRITICAL_Z_SCORE)
            });
    Ok(
        better_ablations.fold(full_cleaning, |selected_cleaning, (ablation, _)| {
            CleaningConfig {
                strips_markup: selected_cleaning.strips_markup && ablation.strips_markup,
                strips_quotes: selected_cleaning.strips_quotes && ablation.strips_quotes,
                strips_signatures: selected_cleaning.strips_signatures
                    && ablation.strips_signatures,
            }
        }),
    )
}

/// Returns whether `ablation` changes the token count of more than `MIN_AFFECTED_FRACTION` of the
/// first `MIN_SAMPLE_ROWS` of `rows`.
fn affects_enough_rows(corpus: &Corpus, rows: &[usize], ablation: CleaningConfig) -> bool {
    let probe_rows = &rows[..rows.len().min(MIN_SAMPLE_ROWS)];
    let mut tokens = Tokens::default();
    let mut count_tokens = |cleaning: CleaningConfig, row: usize| {
        cleaning.tokenize(corpus.texts.get(row), &mut tokens);
        tokens.len()
    };
    let affected_count = probe_rows
        .iter()
        .filter(|&&row| count_tokens(ablation, row) != count_tokens(CleaningConfig::ALL, row))
        .count();
    affected_count as f32 > MIN_AFFECTED_FRACTION * probe_rows.len() as f32
}

/// Samples distinct texts by hash, so that the sample is independent of the row order.
fn sample_rows(corpus: &Corpus) -> Vec<usize> {
    let hash_row = |row: usize| (xxh3_64(corpus.texts.get(row).as_bytes()), row);
    let mut rows: Vec<_> = (0..corpus.len()).into_par_iter().map(hash_row).collect();
    if let Some(&(max_hash, _)) =
        (rows.len() > MAX_SAMPLE_ROWS).then(|| &*rows.select_nth_unstable(MAX_SAMPLE_ROWS).1)
    {
        rows.retain(|&(hash, _)| hash <= max_hash);
    }
    rows.sort_unstable();
    // Duplicates with conflicting labels are excluded: choosing one would depend on the row order.
    let consistent_groups = rows.chunk_by(|a, b| a.0 == b.0).filter(|duplicate_group| {
        let get_labels = |&(_, row): &(u64, usize)| corpus.targets.row_labels(row);
        duplicate_group
            .iter()
            .all(|duplicate| get_labels(duplicate) == get_labels(&duplicate_group[0]))
    });
    let mut total_bytes = 0;
    let rows_within_budget = consistent_groups
        .map(|duplicate_group| duplicate_group[0].1)
        .enumerate()
        .take_while(|&(row_count, row)| {
            total_bytes += corpus.texts.get(row).len();
            row_count < MIN_SAMPLE_ROWS || total_bytes <= MAX_SAMPLE_BYTES
        });
    rows_within_budget.map(|(_, row)| row).collect()
}

/// Cross-validates a unigram model with `cleaning`, or returns `None` if there are too few
/// validation rows. The folds and their row order are the same for every cleaning configuration.
fn evaluate_cleaning(
    corpus: &Corpus,
    cleaning: CleaningConfig,
    control: &Control,
) -> Result<Option<ValidationScore>, TrainError> {
    let raw_options = TrainOptions {
        search: Some(false),
        ngrams: Some("1".into()),
        subwords: Some(false),
        ..TrainOptions::default()
    };
    let options = &ValidatedOptions {
        cleaning,
        ..ValidatedOptions::parse(&raw_options)?
    };
    let dataset = &Dataset::with_auxiliary_texts(corpus, &Default::default(), options, 1, control)?;
    let context = TrainingContext {
        corpus,
        dataset,
        options,
        control,
        token_embeddings: None,
    };
    let algorithm = search::list_algorithms(options, dataset.ground_truth.task())[0];
    let feature_config = FeatureConfig::list_candidates(options, algorithm, Some(dataset))[0];
    let candidate = Candidate {
        feature_config,
        algorithm,
        penalty: search::list_penalties(context, algorithm, feature_config)[0],
    };
    let mut rows_in_corpus_order: Vec<_> = (0..dataset.len() as u32).collect();
    rows_in_corpus_order.sort_unstable_by_key(|&row| dataset.source_rows[row as usize]);
    let build_split = |fold: u64| {
        let (validation_rows, training_rows): (Vec<_>, Vec<_>) = rows_in_corpus_order
            .iter()
            .partition(|&&row| u64::from(dataset.source_rows[row as usize]) % FOLD_COUNT == fold);
        Split::from_rows(&training_rows, &validation_rows)
    };
    let splits: Vec<_> = (0..FOLD_COUNT).map(build_split).collect();
    trial::has_enough_validation_rows(context, &splits)
        .then(|| Ok(trial::evaluate_candidate(context, candidate, &splits)?.validation_score))
        .transpose()
}
