use serde_json::json;
use termwise::Corpus;
use termwise::train::{Algorithm, Control, TrainOptions, compare, evaluate, select_for_labelling};

use crate::support::{
    assert_near, fit_model, generate_multilabel_corpus, generate_regression_corpus,
    generate_tickets, predict_probability, try_train,
};

const ALGORITHMS: [&str; 5] = ["logistic", "svm", "linear", "naive_bayes", "naive_bayes_ir"];

#[test]
fn every_algorithm_learns_single_label_and_multilabel_tasks() {
    for algorithm in ALGORITHMS {
        let single_label_splits = [2, 3].map(|class_count| {
            [1, 2].map(|seed| Corpus::from_pairs(generate_tickets(150, class_count, seed)))
        });
        for [training_corpus, test_corpus] in single_label_splits.into_iter().chain([[
            generate_multilabel_corpus(300, 1),
            generate_multilabel_corpus(300, 2),
        ]]) {
            let training_output =
                try_train(&training_corpus, json!({"algorithm": algorithm})).unwrap();
            assert_eq!(training_output.report.algorithm.to_string(), algorithm);
            let macro_f1 = evaluate(&training_output.model, &test_corpus)
                .unwrap()
                .metrics
                .macro_f1
                .unwrap();
            assert!(
                macro_f1 > 0.9,
                "algorithm={algorithm}, task={}, macro_f1={macro_f1}",
                training_corpus.targets.task()
            );
        }
    }
}

#[test]
fn regression_predicts_in_target_units() {
    let training_output = try_train(&generate_regression_corpus(300, 1), json!({})).unwrap();
    assert!(training_output.report.evaluation.metrics.r2.unwrap() > 0.9);
    assert!(
        evaluate(&training_output.model, &generate_regression_corpus(300, 2))
            .unwrap()
            .metrics
            .rmse
            .unwrap()
            < 250.0
    );
    let error = try_train(
        &generate_regression_corpus(30, 1),
        json!({"algorithm": "svm"}),
    )
    .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("algorithm: svm predicts labels")
    );
}

#[test]
fn l1_penalty_or_max_terms_gives_sparse_model() {
    let count_weighted_terms = |options| {
        let model = fit_model(generate_tickets(300, 2, 1), options).model;
        assert_eq!(
            model.predict("invoice refund payment").label,
            Some("billing")
        );
        let terms = model.top_terms(usize::MAX).remove(0);
        terms.supporting.len() + terms.opposing.len()
    };
    assert!(count_weighted_terms(json!({"min_count": 1})) > 500);
    assert!(count_weighted_terms(json!({"l1_ratio": 1, "penalty": 1})) < 30);
    assert_eq!(count_weighted_terms(json!({"max_terms": 10})), 10);
}

#[test]
fn class_weights_scale_odds_by_their_ratio() {
    // The texts are uninformative, so the predicted probability equals the weighted class prior.
    let generate_rows = || {
        (0..400).map(|row_index| {
            (
                format!("note {}", row_index / 4),
                if row_index % 4 == 0 { "rare" } else { "usual" },
            )
        })
    };
    for (class_weights, expected) in [
        (None, 0.25),
        (Some("balanced"), 0.5),
        (Some(r#"{"RARE": 9}"#), 0.75),
    ] {
        let model = fit_model(generate_rows(), json!({"class_weights": class_weights})).model;
        assert_near(
            predict_probability(&model, "note 9999", "rare"),
            expected,
            0.05,
        );
    }
}

#[test]
fn search_varies_only_unset_hyperparameters() {
    let report = fit_model(
        generate_tickets(200, 2, 1),
        json!({"penalty": 0.5, "ngrams": "1", "subwords": false}),
    )
    .report;
    assert!(
        report
            .trials
            .iter()
            .all(|trial| trial.penalty == 0.5 && trial.feature_config.starts_with("words, "))
    );
    assert!(
        report
            .trials
            .iter()
            .any(|trial| trial.algorithm != report.algorithm)
    );
    assert!(
        report
            .trials
            .iter()
            .any(|trial| trial.feature_config != report.feature_config)
    );
    assert!(
        report.trials[0].is_selected && report.trials[0].feature_config == report.feature_config
    );
    assert!(
        fit_model(generate_tickets(200, 2, 1), json!({"search": false}))
            .report
            .trials
            .is_empty()
    );
}

#[test]
fn compare_lists_every_algorithm_best_first() {
    let corpus = Corpus::from_pairs(generate_tickets(90, 3, 1));
    let comparisons = compare(&corpus, &TrainOptions::default(), &Control::default()).unwrap();
    assert_eq!(comparisons.len(), ALGORITHMS.len());
    assert!(
        comparisons
            .iter()
            .any(|comparison| comparison.algorithm == Algorithm::NaiveBayesIr)
    );
    assert!(comparisons.is_sorted_by_key(|comparison| comparison.metrics.loss));
}

#[test]
fn active_learning_selects_uncertain_texts_without_duplicates() {
    let model = fit_model(generate_tickets(200, 2, 1), json!({})).model;
    let texts = [
        "invoice refund",
        "",
        "invoice courier",
        "Courier invoice",
        "parcel tracking",
    ];
    let selected_indices = select_for_labelling(&model, &texts, 10);
    std::assert_matches!(selected_indices[..], [2 | 3, 0 | 4, 0 | 4]);
}

#[test]
fn invalid_option_is_rejected_by_name() {
    let corpus = Corpus::from_pairs(generate_tickets(20, 2, 1));
    for (name, value) in [
        ("penalty", json!(-1)),
        ("l1_ratio", json!(2)),
        ("ngrams", json!("1-9")),
        ("stem", json!("klingon")),
        ("stop_words", json!("englsh")),
        ("class_weights", json!(r#"{"nobody": 2}"#)),
        ("positive_label", json!("nobody")),
        ("max_terms", json!(0)),
        ("features", json!(r#"[{"name": "x", "pattern": "("}]"#)),
    ] {
        let error = try_train(&corpus, json!({name: value}))
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(name), "error={error}");
    }
}
