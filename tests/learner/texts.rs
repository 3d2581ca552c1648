//! Prediction on edge-case texts.

use std::sync::LazyLock;

use serde_json::json;
use termwise::Model;
use termwise::model::Offsets;

use crate::support::{
    assert_near, collect_term_names, fit_model, generate_tickets, load_weight_table,
    predict_with_options,
};

static MODEL: LazyLock<Model> =
    LazyLock::new(|| fit_model(generate_tickets(200, 2, 1), json!({})).model);

#[test]
fn all_whitespace_is_equivalent() {
    let expected = MODEL.predict("refund parcel").probabilities;
    for text in [
        "refund\nparcel",
        "refund parcel\n",
        "refund\u{a0}parcel",
        "refund\u{2009}parcel",
        "\tRefund\r\n PARCEL",
    ] {
        assert_eq!(MODEL.predict(text).probabilities, expected, "text={text:?}");
    }
}

#[test]
fn highly_repeated_word_gives_valid_probabilities() {
    let count_model =
        load_weight_table(json!({"labels": ["a", "b", "c"], "weights": {"refund": {"a": 50}}}));
    for model in [&*MODEL, &count_model] {
        let probabilities = model.predict(&"refund ".repeat(50_000)).probabilities;
        assert!(
            probabilities
                .iter()
                .all(|(_, probability)| (0.0..=1.0).contains(probability))
        );
        assert_near(
            probabilities
                .iter()
                .map(|(_, probability)| probability)
                .sum::<f32>(),
            1.0,
            1e-6,
        );
    }
}

#[test]
fn texts_without_known_features_are_uncertain() {
    for text in [
        "",
        " ",
        "?!",
        "qzxvk wpfj",
        "où est passé mon colis a Paris",
        "我的包裹在哪里",
    ] {
        assert!(MODEL.predict(text).uncertain, "text={text:?}");
    }
    let partial_coverage_prediction = MODEL.predict("Refund my gizmo, please!");
    assert_eq!(
        (
            partial_coverage_prediction.uncertain,
            partial_coverage_prediction.coverage
        ),
        (false, 0.75)
    );
    assert!(
        predict_with_options(&MODEL, "refund parcel", |options| options.min_confidence =
            Some(0.99))
        .uncertain
    );
}

#[test]
fn emoji_and_unspaced_characters_are_learned() {
    for (positive_symbol, negative_symbol, template) in [
        ("👍", "👎", "so it went{}then"),
        ("好", "差", "这家店很{}啊"),
    ] {
        let rows = (0..20).flat_map(|row_index| {
            [(positive_symbol, "up"), (negative_symbol, "down")].map(|(symbol, label)| {
                (
                    format!("{}{row_index}", template.replace("{}", symbol)),
                    label,
                )
            })
        });
        let model = fit_model(rows, json!({})).model;
        assert_eq!(
            model.predict(&format!("今天{positive_symbol}")).label,
            Some("up")
        );
        assert_eq!(
            model.predict(&format!("今天{negative_symbol}")).label,
            Some("down")
        );
    }
}

#[test]
fn word_with_combining_marks_is_one_term() {
    let model = fit_model([("हिन्दी", "hindi"), ("english", "english")], json!({})).model;
    assert_eq!(collect_term_names(&model, "हिन्दी"), ["हिन्दी"]);
}

#[test]
fn spans_use_requested_offset_unit() {
    let model = load_weight_table(
        json!({"labels": ["ham", "spam"], "weights": {"free": {"spam": 2}, "café": {"spam": 1}}}),
    );
    for (unit, free_span, cafe_span) in [
        (Offsets::Chars, [7, 11], [2, 6]),
        (Offsets::Utf16, [8, 12], [3, 7]),
        (Offsets::Bytes, [11, 15], [5, 10]),
    ] {
        let terms =
            predict_with_options(&model, "😀 café FREE", |options| options.offsets = unit)
                .terms
                .unwrap();
        assert_eq!(
            [&terms[0].spans[..], &terms[1].spans[..]],
            [[free_span], [cafe_span]],
            "unit={unit:?}"
        );
    }
}

#[test]
fn contributions_are_relative_to_predicted_class() {
    for (text, label) in [("invoice", "billing"), ("courier", "shipping")] {
        let prediction = MODEL.predict(text);
        let term = &prediction.terms.as_ref().unwrap()[0];
        assert_eq!((prediction.label, term.term.as_str()), (Some(label), text));
        assert!(term.contribution > 0.0 && prediction.score.unwrap() > 0.0);
    }
    let opposite_prediction = predict_with_options(&MODEL, "invoice", |options| {
        options.explain = Some("shipping".into())
    });
    assert_eq!(
        opposite_prediction.score,
        MODEL.predict("invoice").score.map(|score| -score)
    );
}

#[test]
fn unknown_word_is_scored_by_subwords_and_reported_as_one_term() {
    let prediction = MODEL.predict("invoicing");
    assert_eq!(
        (prediction.label, prediction.coverage),
        (Some("billing"), 0.0)
    );
    assert_eq!(collect_term_names(&MODEL, "invoicing"), ["invoicing"]);
    assert_eq!(MODEL.predict("couriers").label, Some("shipping"));
}

#[test]
fn threshold_sets_decision_boundary_of_positive_label() {
    let positive_label = MODEL.positive_label();
    assert_eq!(positive_label, Some("shipping"));
    assert_eq!(
        predict_with_options(&MODEL, "invoice", |options| options.threshold = Some(0.0)).label,
        positive_label
    );
    assert_eq!(
        predict_with_options(&MODEL, "courier invoice", |options| options.threshold =
            Some(1.0))
        .label,
        Some("billing")
    );
}
