//! Recommended thresholds, reported metrics and uncertainty flags must hold on unseen texts.

use serde_json::json;
use termwise::Corpus;
use termwise::corpus::Targets;
use termwise::model::UncertaintyReason;
use termwise::train::evaluate;
use termwise::train::report::ThresholdKind;

use crate::support::{
    assert_near, build_corpus, fit_model, generate_regression_corpus, generate_tickets,
    predict_with_options, try_train,
};

/// Generates a word by hashing `word_id`, so that its subwords carry no information about the ID.
fn generate_word(word_id: usize) -> String {
    let digits = ((word_id as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40).to_string();
    digits
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

/// Generates six-word texts. Each label has 100 words, with a skewed frequency distribution. A word
/// is drawn from the row's label with probability `signal_fraction`, and otherwise from any label.
fn generate_noisy_rows(
    row_count: usize,
    label_count: usize,
    signal_fraction: f64,
    seed: u64,
) -> Vec<(String, String)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate_row = |row_index: usize| {
        let sample_word = |_| {
            let label = if rng.f64() < signal_fraction {
                row_index % label_count
            } else {
                rng.usize(..label_count)
            };
            generate_word(100 * label + (100.0 * rng.f64().powi(4)) as usize)
        };
        (
            (0..6).map(sample_word).collect::<Vec<_>>().join(" "),
            (row_index % label_count).to_string(),
        )
    };
    (0..row_count).map(generate_row).collect()
}

#[test]
fn recommended_threshold_meets_target_precision_in_90_percent_of_runs() {
    let (mut recommendation_count, mut success_count) = (0, 0);
    for seed in 0..60 {
        let signal_fraction = [0.6, 0.75, 0.85][seed as usize % 3];
        let training_output = fit_model(
            generate_noisy_rows(100, 3, signal_fraction, seed),
            json!({"search": false}),
        );
        let test_data = generate_noisy_rows(2000, 3, signal_fraction, 1000);
        for recommendation in training_output
            .report
            .evaluation
            .thresholds
            .iter()
            .filter(|recommendation| recommendation.target_precision < 0.96)
        {
            let predictions = test_data
                .iter()
                .map(|(text, label)| (training_output.model.predict(text).probabilities[0], label));
            let accepted_predictions = predictions.filter(|((_, probability), _)| {
                f64::from(*probability) >= recommendation.point.threshold
            });
            let correct_indicators: Vec<_> = accepted_predictions
                .map(|((predicted_label, _), label)| f64::from(predicted_label == label))
                .collect();
            recommendation_count += 1;
            success_count += usize::from(
                correct_indicators.iter().sum::<f64>()
                    >= recommendation.target_precision * correct_indicators.len() as f64,
            );
        }
    }
    assert!(
        recommendation_count > 40 && 10 * success_count >= 9 * recommendation_count,
        "success_count={success_count}, recommendation_count={recommendation_count}"
    );
}

#[test]
fn binary_threshold_recommendation_states_assumed_prior() {
    let report = fit_model(generate_tickets(400, 2, 1), json!({})).report;
    let recommendation = report
        .evaluation
        .thresholds
        .iter()
        .find(|recommendation| recommendation.point.setting == ThresholdKind::Threshold)
        .unwrap();
    assert!(
        recommendation.assumed_prior == Some(0.5)
            && recommendation.advice.contains("50% of all texts"),
        "recommendation={recommendation:?}"
    );
}

#[test]
fn outlier_target_is_reported_and_does_not_degrade_fit() {
    let mut corpus = generate_regression_corpus(600, 1);
    let Targets::Values(values) = &mut corpus.targets else {
        panic!("expected regression targets")
    };
    values[41] = 300_000.0;
    let training_output = try_train(&corpus, json!({})).unwrap();
    let evaluation = &training_output.report.evaluation;
    assert!(
        evaluation.warnings.concat().contains("300000 on line 42"),
        "warnings={:?}",
        evaluation.warnings
    );
    assert!(evaluation.metrics.r2 > Some(0.9));
    assert!(
        evaluate(&training_output.model, &generate_regression_corpus(300, 2))
            .unwrap()
            .metrics
            .r2
            > Some(0.9)
    );
}

#[test]
fn value_is_clamped_to_training_range_and_contributions_sum_to_score() {
    let model = try_train(&generate_regression_corpus(300, 1), json!({}))
        .unwrap()
        .model;
    let prediction = model.predict("invoice refund charged payment receipt overdraft");
    let contribution_sum: f32 = prediction
        .terms
        .unwrap()
        .iter()
        .map(|term| term.contribution)
        .sum();
    assert!(
        prediction.score.unwrap() < 900.0 && prediction.value == Some(1000.0),
        "score={:?}",
        prediction.score
    );
    assert_near(
        contribution_sum + prediction.bias.unwrap() + prediction.rest.unwrap(),
        prediction.score.unwrap().into(),
        0.01,
    );
}

#[test]
fn per_label_thresholds_are_within_one_point_of_best_global_threshold() {
    // Labels with higher indices are rarer and have less informative words.
    let generate_corpus = |row_count: usize, seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let generate_row = |_| {
            let mut labels: Vec<_> = (0..2).map(|_| (28.0 * rng.f64().powi(2)) as u32).collect();
            labels.dedup();
            let sample_word = |index: usize| {
                let label = labels[index % labels.len()] as usize;
                generate_word(if rng.usize(..34) > label + 5 {
                    10 * label + rng.usize(..10)
                } else {
                    rng.usize(..280)
                })
            };
            (
                (0..5).map(sample_word).collect::<Vec<_>>().join(" "),
                labels,
            )
        };
        let (texts, rows): (Vec<_>, _) = (0..row_count).map(generate_row).unzip();
        build_corpus(
            texts,
            Targets::Labels {
                labels: (0..28).map(|label| label.to_string()).collect(),
                rows,
            },
        )
    };
    let (model, test_data) = (
        try_train(&generate_corpus(3000, 1), json!({}))
            .unwrap()
            .model,
        generate_corpus(3000, 2),
    );
    let Targets::Labels { rows, .. } = &test_data.targets else {
        panic!("expected multi-label targets")
    };
    let compute_micro_f1 = |threshold| {
        let (mut true_positive_count, mut total_label_count) = (0, 0);
        for (text, actual) in test_data.texts.iter().zip(rows) {
            let predicted_labels =
                predict_with_options(&model, text, |options| options.threshold = threshold)
                    .labels
                    .unwrap();
            true_positive_count += predicted_labels
                .iter()
                .filter(|label| actual.contains(&label.parse().unwrap()))
                .count();
            total_label_count += predicted_labels.len() + actual.len();
        }
        2.0 * true_positive_count as f64 / total_label_count as f64
    };
    let best_f1 = (1..10)
        .map(|tenths| compute_micro_f1(Some(tenths as f32 / 10.0)))
        .fold(0.0, f64::max);
    assert!(
        compute_micro_f1(None) > best_f1 - 0.01,
        "micro_f1={}, best_f1={best_f1}",
        compute_micro_f1(None)
    );
}

#[test]
fn learning_curve_rises_until_accuracy_saturates() {
    let compute_curve = |rows| fit_model(rows, json!({})).report.learning_curve;
    let (rising_curve, flat_curve) = (
        compute_curve(generate_noisy_rows(200, 20, 0.6, 1)),
        compute_curve(generate_tickets(600, 3, 1)),
    );
    assert_eq!(
        rising_curve
            .iter()
            .map(|point| point.rows)
            .collect::<Vec<_>>(),
        [40, 80, 160]
    );
    assert!(
        rising_curve[0].score + 0.05 < rising_curve[1].score
            && rising_curve[1].score + 0.02 < rising_curve[2].score,
        "rising_curve={rising_curve:?}"
    );
    assert_near(flat_curve[1].score, flat_curve[2].score, 0.01);
}

#[test]
fn search_validates_small_classes_on_labels_seen_in_training() {
    for rows_per_label in [2, 3, 5] {
        let training_output = fit_model(
            generate_noisy_rows(40 * rows_per_label, 40, 0.95, 1),
            json!({}),
        );
        assert!(
            training_output
                .report
                .trials
                .iter()
                .all(|trial| trial.score > 0.5),
            "trials={:?}",
            training_output.report.trials
        );
    }
}

#[test]
fn reported_and_served_accuracy_agree_with_a_thousand_labels() {
    let training_output = fit_model(
        generate_noisy_rows(10_000, 1000, 0.7, 1),
        json!({"search": false}),
    );
    let test_evaluation = evaluate(
        &training_output.model,
        &Corpus::from_pairs(generate_noisy_rows(4000, 1000, 0.7, 2)),
    )
    .unwrap();
    let [low, high] = training_output
        .report
        .evaluation
        .metrics
        .accuracy_interval
        .unwrap();
    let test_accuracy = test_evaluation.metrics.accuracy.unwrap();
    assert!(
        low - 0.01 < test_accuracy && test_accuracy < high + 0.02,
        "test accuracy {test_accuracy} is outside the reported interval [{low}, {high}]"
    );
}

#[test]
fn ood_text_is_uncertain_and_in_domain_text_rarely_is() {
    let model = fit_model(generate_noisy_rows(600, 6, 0.8, 1), json!({})).model;
    let uncertain_count = generate_noisy_rows(2000, 6, 0.8, 2)
        .iter()
        .filter(|(text, _)| model.predict(text).uncertain)
        .count();
    assert!(uncertain_count <= 120, "uncertain_count={uncertain_count}");
    // The text has enough known words to pass the coverage check, but they favour no single label.
    let ood_text = [
        generate_word(0),
        generate_word(100),
        generate_word(200),
        generate_word(300),
        generate_word(9000),
        generate_word(9001),
    ]
    .join(" ");
    let prediction = model.predict(&ood_text);
    assert_eq!(
        (prediction.uncertain, prediction.reason),
        (true, Some(UncertaintyReason::OffTopic))
    );
    assert_near(
        prediction
            .probabilities
            .iter()
            .map(|entry| entry.1)
            .sum::<f32>(),
        1.0,
        1e-4,
    );
    let in_domain_prediction =
        predict_with_options(&model, &generate_noisy_rows(1, 6, 1.0, 3)[0].0, |options| {
            options.min_confidence = Some(1.0)
        });
    assert_eq!(
        in_domain_prediction.reason,
        Some(UncertaintyReason::LowConfidence)
    );
}
