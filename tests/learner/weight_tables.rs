use serde_json::json;
use termwise::Model;

use crate::support::{
    assert_near, collect_term_names, load_weight_table, predict_probability, predict_with_options,
};

#[test]
fn spam_table_matches_reference_probabilities() {
    let model = load_weight_table(
        json!({"labels": ["ham", "spam"], "bias": {"spam": 0.1}, "weights": {
        "viagra": {"spam": 2.0}, "mother": {"spam": -1.0}, "work": {"spam": -0.5}, "nigeria": {"spam": 3.0}}}),
    );
    for (text, expected) in [
        ("", 0.5250),
        ("Mother Nigeria", 0.8909),
        ("Mother Work Nigeria Mother", 0.6457),
    ] {
        assert_near(predict_probability(&model, text, "spam"), expected, 5e-5);
    }
}

#[test]
fn binary_score_is_difference_of_class_weights() {
    let model = load_weight_table(json!({"labels": ["Shakespeare", "Dickens"], "weights": {
        "a": {"Shakespeare": 1.31, "Dickens": -0.23}, "b": {"Shakespeare": 0.49, "Dickens": 0.72},
        "c": {"Shakespeare": -0.82, "Dickens": 0.1}}}));
    assert_near(
        predict_probability(&model, "a b b c", "Shakespeare"),
        0.5399,
        5e-5,
    );
    assert_near(model.predict("a b b c").score.unwrap(), 1.47 - 1.31, 1e-6);
}

#[test]
fn regression_table_predicts_a_value() {
    let model =
        load_weight_table(json!({"task": "regression", "bias": 1.0, "weights": {"x": 0.5}}));
    let prediction = model.predict("x x x x x");
    assert_eq!((prediction.value, prediction.label), (Some(3.5), None));
    assert_eq!(model.predict(&"x ".repeat(100_000)).value, Some(50_001.0));
}

#[test]
fn ngrams_of_any_length_match_without_partial_matches() {
    let model = load_weight_table(
        json!({"task": "multilabel", "labels": ["a", "b"], "bias": {"a": -1, "b": -1},
        "weights": {"Out of the office today": {"a": 2}, "$5": {"b": 3}}}),
    );
    let text = "I'm OUT of  the office today, out of luck";
    assert_eq!(model.predict(text).labels, Some(vec!["a"]));
    assert_eq!(
        collect_term_names(&model, text),
        ["out of the office today"]
    );
    assert_eq!(collect_term_names(&model, "only $5"), ["$5"]);
    assert_eq!(
        predict_with_options(&model, text, |options| options.threshold = Some(0.2)).labels,
        Some(vec!["a", "b"])
    );
}

#[test]
fn table_supports_stemming_term_presence_and_custom_features() {
    let model = load_weight_table(
        json!({"task": "regression", "stem": "english", "term_frequency": "presence",
        "features": [{"name": "digits", "pattern": "\\d+", "count": true}], "weights": {"running": 1, "digits": 10}}),
    );
    assert_eq!(model.predict("runs run 1 22").value, Some(21.0));
    assert_eq!(model.top_terms(5)[0].supporting[1].term, "running");
}

#[test]
fn binary_top_terms_are_symmetric() {
    let model = load_weight_table(
        json!({"labels": ["ham", "spam"], "weights": {"a": {"spam": 1}, "b c": {"spam": 2}, "d": {"ham": 4}}}),
    );
    assert_eq!(
        serde_json::to_value(model.top_terms(1)).unwrap(),
        json!([
            {"label": "ham", "for": [{"term": "d", "weight": 4.0}], "against": [{"term": "b c", "weight": -2.0}]},
            {"label": "spam", "for": [{"term": "b c", "weight": 2.0}], "against": [{"term": "d", "weight": -4.0}]},
        ])
    );
}

#[test]
fn table_with_bom_or_utf16_loads() {
    let json = r#"{"task": "regression", "weights": {"é": 2}}"#;
    let utf16: Vec<u8> = format!("\u{feff}{json}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [format!("\u{feff}{json}\r\n").into_bytes(), utf16] {
        assert_eq!(
            Model::from_bytes(&bytes).unwrap().predict("É").value,
            Some(2.0)
        );
    }
}

#[test]
fn invalid_table_is_rejected_with_cause() {
    for (invalid_json, cause) in [
        (r#"{"labels": ["a"], "weights": {}}"#, "two labels"),
        (r#"{"labels": ["a", "a"], "weights": {}}"#, "listed twice"),
        (
            r#"{"labels": ["a", "b"], "weights": {"x": {"c": 1}}}"#,
            "\"c\"",
        ),
        (r#"{"labels": ["a", "b"], "weights": {"x": 1}}"#, "by label"),
        (
            r#"{"labels": ["a", "b"], "weights": {"x": {"a": 1e30}}}"#,
            "1e18",
        ),
        (
            r#"{"labels": ["a", "b"], "weights": {" ": {"a": 1}}}"#,
            "no words",
        ),
        (
            r#"{"labels": ["a", "b"], "weights": {"x": {"a": 1}, "X": {"a": 2}}}"#,
            "same term",
        ),
        (
            r#"{"labels": ["a", "b"], "weights": {"x": {"a": 1}, "x": {"b": 2}}}"#,
            "same term",
        ),
        (r#"{"labels": ["a", "b"], "wieghts": {}}"#, "wieghts"),
    ] {
        let error = Model::from_bytes(invalid_json.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(cause),
            "invalid_json={invalid_json}, error={error}"
        );
    }
}
