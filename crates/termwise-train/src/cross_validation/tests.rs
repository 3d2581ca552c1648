//! The design matrix and the exported model must compute the same scores for a text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use termwise_core::corpus::{Corpus, Targets};
use termwise_core::model::{Model, PredictOptions, Task};

use super::*;
use crate::features::FeatureConfig;
use crate::options::ValidatedOptions;
use crate::pretrained::TokenEmbeddings;
use crate::solvers::Coefficients;
use crate::vectorizer::{BatchedMatrix, ChunkedCsrMatrix, Dataset};
use crate::{Algorithm, Control, TrainOptions};

const ROW_COUNT: usize = 120;

/// Generates short texts with repeated words, digits, punctuation, inflections and words that occur
/// in only one row.
fn generate_corpus(task: Task, label_count: usize, seed: u64) -> Corpus {
    const COMMON_WORDS: [&str; 10] = [
        "the", "The", "a", "runs", "running", "150p", "!", "café", "好", "now",
    ];
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut generate_text = |row: usize| {
        let generate_word = |_| match rng.usize(..4) {
            0 => format!("topic{}x{}", row % label_count, rng.usize(..3)),
            1 => std::iter::repeat_with(|| rng.char('a'..='e'))
                .take(5)
                .collect(),
            _ => COMMON_WORDS[rng.usize(..COMMON_WORDS.len())].to_owned(),
        };
        (0..row % 13)
            .map(generate_word)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let corpus = Corpus::from_pairs(
        (0..ROW_COUNT).map(|row| (generate_text(row), (row % label_count).to_string())),
    );
    let build_label_pair = |row: usize| {
        let mut label_pair = vec![(row % label_count) as u32, (row / 3 % label_count) as u32];
        label_pair.dedup();
        label_pair
    };
    let targets = match task {
        Task::Classification => return corpus,
        Task::Multilabel => Targets::Labels {
            labels: corpus.targets.labels().to_vec(),
            rows: (0..ROW_COUNT).map(build_label_pair).collect(),
        },
        Task::Regression => Targets::Values(
            (0..ROW_COUNT)
                .map(|row| (row % label_count) as f64)
                .collect(),
        ),
    };
    Corpus { targets, ..corpus }
}

/// Builds embeddings in which some corpus words are single wordpieces, some are split into several,
/// and the rest are out of vocabulary.
fn build_token_embeddings() -> TokenEmbeddings {
    const EMBEDDING_DIMENSION: usize = 12;
    let wordpieces = "the run ##ning now topic ##x ##1 ##2 a b ab ##a ##b ##c ##dd ! 好".split(' ');
    let vocabulary: Vec<_> = wordpieces.map(String::from).zip(0..).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let vectors: Vec<_> = (0..vocabulary.len() * EMBEDDING_DIMENSION)
        .map(|_| rng.f32())
        .collect();
    TokenEmbeddings::new(&vocabulary, &vectors, EMBEDDING_DIMENSION, |_| true)
}

fn build_option_cases() -> Vec<TrainOptions> {
    let features = json!([
        {"name": "price", "pattern": r"\d+p", "count": true},
        {"name": "urgency", "words": ["runs now", "now"]},
        {"name": "both", "both": ["price", "urgency"]},
    ]);
    let options = json!([
        {},
        {"features": features.to_string()},
        {"function_words": 8, "features": features.to_string()},
        {"stem": "english", "stop_words": "the, a"},
        {"ngrams": "2-3", "term_frequency": "presence"},
        {"normalize": false, "term_frequency": "counts"},
        {"max_terms": 30, "l1_ratio": 0.5},
    ]);
    serde_json::from_value(options).unwrap()
}

/// Calls `assert_fit` with a fit of each feature configuration, and with the split, which holds out
/// every fifth row.
fn for_each_fit(
    corpus: &Corpus,
    options: &TrainOptions,
    algorithm: Algorithm,
    assert_fit: impl Fn(&FittedCandidate, &Split),
) {
    let (options, control) = (
        &ValidatedOptions::parse(options).unwrap(),
        &Control::default(),
    );
    let dataset = &Dataset::new(corpus, options, 3, control).unwrap();
    let context = TrainingContext {
        corpus,
        dataset,
        options,
        control,
        token_embeddings: Some(&build_token_embeddings()),
    };
    let split = Split::new(dataset, |row| row % 5 > 0, |row| row % 5 == 0);
    let mut feature_configs = FeatureConfig::list_candidates(options, algorithm, Some(dataset));
    if !algorithm.is_naive_bayes() {
        feature_configs.push(FeatureConfig {
            embedding_scale: 1.0,
            ..feature_configs[0]
        });
    }
    for feature_config in feature_configs {
        let candidate = Candidate {
            feature_config,
            algorithm,
            penalty: 1.0,
        };
        assert_fit(
            &FittedCandidate::new(context, candidate, &split, None).unwrap(),
            &split,
        );
    }
}

fn export_model(fitted_candidate: &FittedCandidate, pruning_level: PruningLevel) -> Model {
    fitted_candidate
        .to_exporter(pruning_level)
        .build_model(&DecisionParameters::identity(
            &fitted_candidate.context.dataset.ground_truth,
        ))
        .unwrap()
}

fn assert_scores_agree(fitted_candidate: &FittedCandidate, split: &Split) {
    let TrainingContext {
        corpus, dataset, ..
    } = fitted_candidate.context;
    let (model, Coefficients::Dense(weights), bias) = (
        export_model(fitted_candidate, PruningLevel::NONE),
        fitted_candidate.estimator.coefficients(),
        fitted_candidate.estimator.bias(),
    ) else {
        panic!("expected dense coefficients from a joint fit of all labels")
    };
    for (row, source_row) in dataset.get_source_rows(&split.rows).into_iter().enumerate() {
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        let mut copy_row = |matrix: &ChunkedCsrMatrix<f32>, _| {
            (columns, values) = (
                matrix.row(row).columns.to_vec(),
                matrix.row(row).values.to_vec(),
            );
            Ok(())
        };
        fitted_candidate
            .design_matrix
            .for_each_batch(row..row + 1, &mut copy_row)
            .unwrap();
        let (columns, values) = (&columns, &values);
        let (mut weighted_sums, mut magnitude_sums) =
            (vec![0.0; weights.stride()], vec![0.0; weights.stride()]);
        weights.accumulate_weighted_rows(columns, values, |weight| weight, &mut weighted_sums);
        let magnitudes: Vec<_> = values.iter().map(|value| value.abs()).collect();
        weights.accumulate_weighted_rows(columns, &magnitudes, f32::abs, &mut magnitude_sums);
        let mut expected_scores = bias.to_vec();
        let text = corpus.texts.get(source_row as usize);
        let mut actual_scores = vec![0.0; bias.len()];
        model.compute_scores(text, &mut actual_scores);
        expected_scores
            .iter_mut()
            .zip(&weighted_sums)
            .for_each(|(score, sum)| *score += sum);
        // A softmax is invariant to a common offset, which the export subtracts.
        if dataset.ground_truth.is_multiclass() {
            math::subtract_mean(&mut expected_scores);
            math::subtract_mean(&mut actual_scores);
        }
        // Stored weights are quantized to 8 bits.
        let tolerance = (math::max(&magnitude_sums) + 0.25) / 128.0;
        for (actual, expected) in actual_scores.iter().zip(expected_scores) {
            assert!(
                (actual - expected).abs() < tolerance,
                "the score for {text:?} is {actual}; expected {expected} ± {tolerance}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn design_matrix_and_exported_model_give_equal_scores(seed: u64) {
        use Algorithm::{Linear, Logistic, NaiveBayes, NaiveBayesIr, Svm};
        let cases = [
            (Task::Classification, Svm),
            (Task::Multilabel, Logistic),
            (Task::Regression, Linear),
        ];
        for (task, algorithm) in cases {
            for label_count in [2, 20] {
                let corpus = generate_corpus(task, label_count, seed);
                let option_cases = build_option_cases();
                for options in &option_cases {
                    for_each_fit(&corpus, options, algorithm, assert_scores_agree);
                }
                if task != Task::Regression {
                    for algorithm in [NaiveBayes, NaiveBayesIr] {
                        for_each_fit(&corpus, &option_cases[1], algorithm, assert_scores_agree);
                    }
                }
            }
        }
    }
}

#[test]
fn validation_only_words_are_out_of_vocabulary() {
    let corpus = generate_corpus(Task::Classification, 2, 1);
    for_each_fit(
        &corpus,
        &build_option_cases()[0],
        Algorithm::Svm,
        |fitted_candidate, split| {
            let model = export_model(fitted_candidate, PruningLevel::LEVELS[0]);
            let predictor = model.predictor(&PredictOptions::default()).unwrap();
            let count_rows_with_unknown_words = |rows: &[u32]| {
                let source_rows = fitted_candidate.context.dataset.get_source_rows(rows);
                let texts = source_rows
                    .iter()
                    .map(|&source_row| corpus.texts.get(source_row as usize));
                let alphabetic_texts = texts.filter(|text| text.contains(char::is_alphabetic));
                alphabetic_texts
                    .filter(|text| predictor.predict(text).coverage < 1.0)
                    .count()
            };
            assert_eq!(
                count_rows_with_unknown_words(&split.rows[..split.training_end]),
                0
            );
            assert!(count_rows_with_unknown_words(split.validation_rows()) > 10);
        },
    );
}

#[test]
fn pruning_drops_most_weights_and_changes_few_predictions() {
    let corpus = generate_corpus(Task::Classification, 110, 1);
    for_each_fit(
        &corpus,
        &build_option_cases()[0],
        Algorithm::Svm,
        |fitted_candidate, _| {
            let [pruned_model, unpruned_model] = [PruningLevel::LEVELS[0], PruningLevel::NONE]
                .map(|pruning_level| export_model(fitted_candidate, pruning_level));
            assert!(2 * pruned_model.to_bytes().len() < unpruned_model.to_bytes().len());
            let has_same_prediction = |text: &&str| {
                pruned_model.predict(text).label == unpruned_model.predict(text).label
            };
            assert!(corpus.texts.iter().filter(has_same_prediction).count() > ROW_COUNT * 8 / 10);
        },
    );
}
