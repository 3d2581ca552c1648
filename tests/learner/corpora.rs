//! Training on degenerate and edge-case corpora.

use serde_json::json;
use termwise::Corpus;
use termwise::train::report::EvaluationMethod;
use termwise::train::{Control, TrainError, TrainOptions, train};

use crate::support::{assert_near, fit_model, generate_sentence, generate_tickets, try_train};

#[derive(PartialEq)]
struct SerializedTraining {
    model_bytes: Vec<u8>,
    method: EvaluationMethod,
}

fn train_and_serialize(thread_count: usize, rows: &[(String, String)]) -> SerializedTraining {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build()
        .unwrap();
    let training_output = pool.install(|| fit_model(rows.iter().cloned(), json!({})));
    SerializedTraining {
        model_bytes: training_output.model.to_bytes(),
        method: training_output.report.method,
    }
}

/// Generates a corpus with so many features that training uses a hold-out split instead of
/// cross-validation.
fn generate_long_tickets() -> Vec<(String, String)> {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut pad_text =
        |text: String| (0..300).fold(text, |text, _| format!("{text} w{}", rng.u32(..900)));
    generate_tickets(9000, 3, 2)
        .into_iter()
        .map(|(text, label)| (pad_text(text), label))
        .collect()
}

#[test]
fn model_is_independent_of_row_order_and_thread_count() {
    for (mut rows, method) in [
        (
            generate_tickets(1500, 3, 1),
            EvaluationMethod::CrossValidation,
        ),
        (generate_long_tickets(), EvaluationMethod::HeldOut),
    ] {
        let baseline = train_and_serialize(2, &rows);
        assert_eq!(baseline.method, method);
        rows.sort_by(|a, b| b.1.cmp(&a.1));
        assert!(
            baseline == train_and_serialize(1, &rows),
            "the model changed with rows sorted by label and 1 thread"
        );
        fastrand::Rng::with_seed(3).shuffle(&mut rows);
        assert!(
            baseline == train_and_serialize(3, &rows),
            "the model changed with shuffled rows and 3 threads"
        );
    }
}

#[test]
fn label_is_returned_verbatim() {
    let model = fit_model(
        [("refund", "Billing / Refunds, EU"), ("crash", "Tech")],
        json!({}),
    )
    .model;
    assert_eq!(model.predict("refund").label, Some("Billing / Refunds, EU"));
}

#[test]
fn untrainable_corpus_is_rejected_with_cause() {
    let cases: [(&[(&str, &str)], &str); 3] = [
        (&[("a", "x"), ("b", "x")], "only one class"),
        (&[], "no rows"),
        (&[("", "x"), (" ", "y")], "the corpus contains no tokens"),
    ];
    for (rows, cause) in cases {
        let error = try_train(&Corpus::from_pairs(rows.iter().copied()), json!({}))
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "error={error}");
    }
}

#[test]
fn text_with_two_conflicting_labels_gets_equal_probabilities() {
    let training_output = fit_model([("same", "x"), ("same", "y")], json!({}));
    assert_near(
        training_output.model.predict("same").probabilities[0].1,
        0.5,
        0.1,
    );
}

#[test]
fn heavily_duplicated_texts_are_learned() {
    let texts = [
        "win cash",
        "see you",
        "parcel lost",
        "free prize",
        "lunch today",
        "courier late",
    ];
    for (text_count, class_count) in [(2, 2), (3, 3), (4, 2), (6, 2), (6, 3)] {
        let rows: Vec<_> = (0..text_count)
            .map(|index| (texts[index], (index % class_count).to_string()))
            .collect();
        let model = fit_model((0..500).flat_map(|_| rows.clone()), json!({})).model;
        for (text, label) in &rows {
            let (top_label, probability) = model.predict(text).probabilities[0];
            assert!(
                top_label == label && probability > 0.8,
                "{text_count} texts, {class_count} classes: {top_label} at {probability}"
            );
        }
    }
}

#[test]
fn single_row_class_trains_with_warning() {
    let mut rows = generate_tickets(40, 2, 1);
    rows.push(("my firmware will not reboot".into(), "technical".into()));
    let training_output = fit_model(rows, json!({}));
    assert_eq!(training_output.model.labels().len(), 3);
    assert!(
        training_output
            .report
            .evaluation
            .warnings
            .iter()
            .any(|warning| warning.contains("\"technical\" (1)"))
    );
}

#[test]
fn separable_rows_without_a_penalty_give_finite_weights() {
    for (algorithm, class_count) in [
        ("logistic", 2),
        ("logistic", 3),
        ("svm", 3),
        ("linear", 2),
        ("naive_bayes", 3),
    ] {
        let model = fit_model(
            generate_tickets(60, class_count, 1),
            json!({"algorithm": algorithm, "penalty": 0}),
        )
        .model;
        let terms = &model.top_terms(1)[0];
        assert!(terms.supporting[0].weight.is_finite() && terms.opposing[0].weight.is_finite());
        assert_eq!(
            model.predict("invoice refund").label,
            Some("billing"),
            "algorithm={algorithm}"
        );
    }
}

#[test]
fn ten_rows_give_a_small_model_that_fits_them() {
    let rows = generate_tickets(10, 3, 1);
    let model = fit_model(rows.clone(), json!({})).model;
    assert!(model.to_bytes().len() < 20_000);
    assert!(
        rows.iter()
            .all(|(text, label)| model.predict(text).label == Some(label))
    );
}

#[test]
fn random_labels_with_duplicates_are_reported_near_chance() {
    let mut rng = fastrand::Rng::with_seed(4);
    let rows: Vec<_> = (0..1500)
        .map(|_| {
            (
                generate_sentence(&mut rng, &[0, 1]),
                ["heads", "tails"][rng.usize(..2)],
            )
        })
        .collect();
    let evaluation = fit_model((0..5).flat_map(|_| rows.clone()), json!({}))
        .report
        .evaluation;
    assert_near(evaluation.metrics.accuracy.unwrap(), 0.5, 0.04);
    assert!(!evaluation.metrics.beats_baseline);
    assert!(
        evaluation
            .warnings
            .iter()
            .any(|warning| warning.contains("no better than the baseline"))
    );
}

#[test]
fn training_respects_cancellation_and_memory_limit() {
    let (corpus, options) = (
        Corpus::from_pairs(generate_tickets(100, 2, 1)),
        TrainOptions::default(),
    );
    let cancelled_control = Control::default();
    cancelled_control.cancel();
    std::assert_matches!(
        train(&corpus, None, &options, &cancelled_control),
        Err(TrainError::Cancelled)
    );
    let limited_result = train(&corpus, None, &options, &Control::with_memory_limit(50_000));
    std::assert_matches!(
        limited_result,
        Err(TrainError::TooLarge { limit: 50_000, .. })
    );
}
