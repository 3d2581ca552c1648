//! Each feature option has its documented effect on the model and appears in explanations.

use serde_json::{Value, json};
use termwise::Model;

use crate::support::{
    assert_near, collect_term_names, fit_model, generate_tickets, predict_with_options,
};

fn train_model(options: Value) -> Model {
    fit_model(generate_tickets(300, 2, 1), options).model
}

#[test]
fn ngram_range_bounds_term_length() {
    let text = &generate_tickets(1, 2, 1)[0].0;
    for (range, max_ngram_length) in [("1", 1), ("1-2", 2), ("1-3", 3)] {
        let names = collect_term_names(
            &train_model(json!({"ngrams": range, "algorithm": "linear", "min_count": 1})),
            text,
        );
        assert_eq!(
            names.iter().map(|name| name.split(' ').count()).max(),
            Some(max_ngram_length),
            "range={range}"
        );
    }
    assert!(
        collect_term_names(&train_model(json!({"ngrams": "2-3"})), "zzz invoice zzz").is_empty()
    );
}

#[test]
fn term_frequency_scales_repeated_terms() {
    for (kind, expected_ratio) in [("counts", 3.0), ("log", 1.0 + 3f64.ln()), ("presence", 1.0)] {
        let model = train_model(json!({"term_frequency": kind, "normalize": false, "ngrams": "1"}));
        let compute_contribution = |text| model.predict(text).terms.unwrap()[0].contribution;
        assert_near(
            compute_contribution("invoice invoice invoice") / compute_contribution("invoice"),
            expected_ratio,
            1e-4,
        );
    }
}

#[test]
fn normalization_scales_contributions_by_text_length() {
    for normalize in [true, false] {
        let model = train_model(json!({"normalize": normalize, "ngrams": "1"}));
        let compute_contribution = |text| model.predict(text).terms.unwrap()[0].contribution;
        assert_eq!(
            compute_contribution("invoice hello thanks") < compute_contribution("invoice"),
            normalize
        );
    }
}

#[test]
fn idf_and_label_ratio_can_be_toggled() {
    let describe_feature_config = |options| {
        fit_model(generate_tickets(60, 2, 1), options)
            .report
            .feature_config
    };
    assert!(!describe_feature_config(json!({"idf": false})).contains("idf"));
    assert!(!describe_feature_config(json!({"label_ratio": false})).contains("ratio"));
    assert!(
        describe_feature_config(json!({"idf": true, "algorithm": "naive_bayes"})).contains("idf")
    );
}

#[test]
fn stemming_merges_inflections_and_reports_surface_forms() {
    let model = train_model(json!({"stem": "english", "subwords": false}));
    let prediction = model.predict("Refunding");
    assert_eq!(
        (prediction.label, prediction.coverage),
        (Some("billing"), 1.0)
    );
    assert_eq!(collect_term_names(&model, "Refunding"), ["refunding"]);
    assert!(
        model.top_terms(20)[0]
            .supporting
            .iter()
            .any(|term| term.term == "invoice")
    );
}

#[test]
fn stop_words_are_excluded_from_ngrams() {
    let text = &generate_tickets(20, 2, 1)
        .into_iter()
        .map(|(text, _)| text)
        .collect::<String>();
    for (stop_words, stop_word) in [("english", "the"), ("Hello, invoice", "invoice")] {
        let names = collect_term_names(&train_model(json!({"stop_words": stop_words})), text);
        assert!(
            names.len() > 10
                && names
                    .iter()
                    .flat_map(|name| name.split(' '))
                    .all(|word| word != stop_word),
            "names={names:?}"
        );
    }
}

#[test]
fn function_word_rates_distinguish_authors_across_topics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut generate_essay = |upon_rate: f32, topic_word: &str| {
        let sample_word = |_| match rng.f32() {
            sample if sample < upon_rate => "upon",
            sample if sample < 0.3 => "on",
            sample if sample < 0.32 => topic_word,
            _ => ["the", "of", "and"][rng.usize(..3)],
        };
        (0..500).map(sample_word).collect::<Vec<_>>().join(" ")
    };
    let rows: Vec<_> = (0..40)
        .map(|row_index| {
            if row_index < 30 {
                (generate_essay(0.2, "taxes"), "first")
            } else {
                (generate_essay(0.1, "courts"), "second")
            }
        })
        .collect();
    let training_output = fit_model(rows, json!({"function_words": 5}));
    assert_eq!(
        training_output.report.feature_config,
        "frequencies of the 5 most common words"
    );
    let test_text = generate_essay(0.1, "taxes");
    assert_eq!(
        training_output.model.predict(&test_text).label,
        Some("second")
    );
    assert!(!collect_term_names(&training_output.model, &test_text).contains(&"taxes".to_owned()));
}

#[test]
fn custom_features_and_their_interaction_are_learned_and_explained() {
    let features = json!([
        {"name": "mentions a URL", "pattern": "https?://\\S+"},
        {"name": "urgency", "words": ["act now", "hurry"], "count": true},
        {"name": "urgent link", "both": ["mentions a URL", "urgency"]},
    ]);
    let rows = (0..200).map(|row_index| {
        let link = if row_index % 2 == 0 {
            format!("http://site{row_index}")
        } else {
            format!("site{row_index}")
        };
        let (urgency_word, is_spam) =
            [("hurry", row_index % 2 == 0), ("whenever", false)][row_index / 2 % 2];
        (
            format!("{link} and {urgency_word}"),
            if is_spam { "spam" } else { "ham" },
        )
    });
    let model = fit_model(
        rows,
        json!({"features": features.to_string(), "ngrams": "1"}),
    )
    .model;
    let terms = predict_with_options(&model, "ACT  now https://x.y/z", |options| {
        options.explain = Some("spam".into())
    })
    .terms
    .unwrap();
    assert_eq!(
        (terms[0].term.as_str(), &terms[0].spans[..]),
        ("urgent link", &[[0, 8], [9, 22]][..])
    );
    assert!(terms[0].contribution > 0.0);
    assert_eq!(
        collect_term_names(&model, "https://q")
            .iter()
            .filter(|name| name.contains("urgen"))
            .count(),
        0
    );
}
