use serde_json::json;
use termwise::Corpus;
use termwise::train::report::{EvaluationMethod, ThresholdKind};
use termwise::train::{Control, TrainOptions, evaluate, train};

use crate::support::{
    assert_near, fit_model, generate_sentence, generate_tickets, predict_with_options,
};

/// Generates texts that mix two topics in a random ratio. The label is sampled from a logistic
/// function of that ratio.
fn generate_noisy_rows(row_count: usize, seed: u64) -> Vec<(String, &'static str)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate_row = |_| {
        let topics: Vec<_> = (0..4).map(|_| rng.usize(..2)).collect();
        let log_odds = 2.5 * (topics.iter().sum::<usize>() as f32 - 2.0);
        (
            generate_sentence(&mut rng, &topics),
            if rng.f32() < 1.0 / (1.0 + (-log_odds).exp()) {
                "spam"
            } else {
                "ham"
            },
        )
    };
    (0..row_count).map(generate_row).collect()
}

#[test]
fn reported_metrics_match_test_metrics() {
    let (training_output, test_rows) = (
        fit_model(generate_noisy_rows(3000, 1), json!({})),
        generate_noisy_rows(6000, 2),
    );
    let reported_evaluation = &training_output.report.evaluation;
    let test_metrics = evaluate(
        &training_output.model,
        &Corpus::from_pairs(test_rows.clone()),
    )
    .unwrap()
    .metrics;
    assert_near(
        reported_evaluation.metrics.accuracy.unwrap(),
        test_metrics.accuracy.unwrap(),
        0.025,
    );
    assert!(test_metrics.calibration_error.unwrap() < 0.04);

    let recommendation = reported_evaluation
        .thresholds
        .iter()
        .find(|recommendation| recommendation.point.setting == ThresholdKind::Threshold)
        .unwrap();
    assert!(
        recommendation
            .advice
            .starts_with("At 90% precision use threshold 0."),
        "advice={}",
        recommendation.advice
    );
    let threshold = Some(recommendation.point.threshold as f32);
    let is_flagged = |text: &str| {
        predict_with_options(&training_output.model, text, |options| {
            options.threshold = threshold
        })
        .label
            == Some("spam")
    };
    let flagged_rows: Vec<_> = test_rows
        .iter()
        .filter(|(text, _)| is_flagged(text))
        .collect();
    assert_near(
        flagged_rows
            .iter()
            .filter(|(_, label)| *label == "spam")
            .count() as f64
            / flagged_rows.len() as f64,
        0.925,
        0.025,
    );
}

#[test]
fn wrong_labels_and_conflicting_duplicates_are_listed_by_line() {
    let mut rows = generate_tickets(300, 3, 1);
    for line in [10, 103, 250] {
        rows[line - 1].1 = "shipping".into();
    }
    rows.push((rows[2].0.to_uppercase(), "billing".into()));
    let evaluation = fit_model(rows, json!({})).report.evaluation;
    let mut lines: Vec<_> = evaluation
        .suspects
        .iter()
        .take(4)
        .map(|label_issue| label_issue.line)
        .collect();
    lines.sort_unstable();
    assert_eq!(lines, [10, 103, 250, 301]);
    let conflict = &evaluation.conflicts[0];
    assert_eq!(
        (evaluation.conflicts.len(), &conflict.lines[..]),
        (1, &[3, 301][..])
    );
    assert_eq!(conflict.labels, ["technical", "billing"]);
}

#[test]
fn label_leakage_is_reported() {
    let collect_warnings = |rows: Vec<(String, String)>| {
        fit_model(rows, json!({}))
            .report
            .evaluation
            .warnings
            .join(" ")
    };
    assert_eq!(collect_warnings(generate_tickets(200, 2, 1)), "");
    let leaking_rows = generate_tickets(200, 2, 1)
        .into_iter()
        .map(|(text, label)| (format!("{text} [{label}]"), label));
    assert!(
        collect_warnings(leaking_rows.collect())
            .contains("leaks the label: \"billing\" for \"billing\"")
    );
}

#[test]
fn test_file_replaces_validation_split() {
    let test_corpus = Corpus::from_pairs([
        ("invoice", "BILLING"),
        ("parcel", "billing"),
        ("crash", "technical"),
    ]);
    let report = train(
        &Corpus::from_pairs(generate_tickets(100, 2, 1)),
        Some(&test_corpus),
        &TrainOptions::default(),
        &Control::default(),
    )
    .unwrap()
    .report;
    assert_eq!(
        (report.method, report.evaluation.rows),
        (EvaluationMethod::TestFile, 3)
    );
    assert_near(report.evaluation.metrics.accuracy.unwrap(), 1.0 / 3.0, 1e-9);
    assert!(
        report
            .evaluation
            .warnings
            .iter()
            .any(|warning| warning.contains("has no label \"technical\""))
    );
}

#[test]
fn corpus_with_disjoint_labels_is_rejected() {
    let model = fit_model(generate_tickets(20, 2, 1), json!({})).model;
    let error = evaluate(
        &model,
        &Corpus::from_pairs([("invoice", "0"), ("parcel", "1")]),
    )
    .unwrap_err();
    assert!(error.to_string().contains("no label of the corpus"));
}
