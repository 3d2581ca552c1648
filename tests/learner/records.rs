use serde_json::json;
use termwise::Model;
use termwise::corpus::{Limits, ReadOptions, read_bytes};

use crate::support::*;

/// Trains a model in which `plan=free` implies the label `forum` regardless of the text. One row
/// has a unique `plan` value.
fn train_record_model() -> Model {
    let format_line = |(row_index, (text, label)): (usize, (String, String))| match row_index % 3 {
        _ if row_index == 0 => format!("Help,{text},quorvex,{label}\n"),
        0 => format!("Help,{text},Free,forum\n"),
        _ => format!(
            "About {},{text},pro,{label}\n",
            text.split(' ').next().unwrap()
        ),
    };
    let csv = "subject,body,plan,label\n".to_owned()
        + &generate_tickets(240, 2, 0)
            .into_iter()
            .enumerate()
            .map(format_line)
            .collect::<String>()
            .replace("Help,", "About my,");
    let options = ReadOptions {
        text_column: Some("subject,body".into()),
        field_columns: Some("plan".into()),
        ..ReadOptions::default()
    };
    let (corpus, _) = read_bytes(csv, &options, &Limits::default()).unwrap();
    Model::from_bytes(&try_train(&corpus, json!({})).unwrap().model.to_bytes()).unwrap()
}

#[test]
fn categorical_term_does_not_collide_with_words() {
    let model = train_record_model();
    let predict_record = |body, plan| {
        model.predict(
            &model
                .record(&[("subject", "About my"), ("body", body), ("plan", plan)])
                .unwrap(),
        )
    };
    let free_plan_prediction = predict_record("my invoice", " FREE ");
    let top_term = &free_plan_prediction.terms.unwrap()[0];
    assert_eq!(
        (
            free_plan_prediction.label,
            top_term.term.as_str(),
            top_term.field.as_deref()
        ),
        (Some("forum"), "plan=free", Some("plan"))
    );
    assert_eq!(
        predict_record("my invoice plan=free free", "pro").label,
        Some("billing")
    );
    assert!(!model_file_contains(&model, "quorvex"));
}

#[test]
fn terms_report_fields_and_sum_to_score() {
    let model = train_record_model();
    let cells = [
        ("Body", "é invoice <b>refund</b>\n\nRegards,\nPat"),
        ("subject", "Invoice"),
        ("plan", "pro"),
        ("id", "7"),
    ];
    let prediction = predict_with_options(&model, &model.record(&cells).unwrap(), |options| {
        options.top_terms = 50
    });
    let terms = prediction.terms.unwrap();
    let find_spans = |term: &str, field: &str| {
        terms
            .iter()
            .find(|candidate| candidate.term == term && candidate.field.as_deref() == Some(field))
            .unwrap()
            .spans
            .clone()
    };
    assert_eq!(
        [
            find_spans("invoice", "subject"),
            find_spans("invoice", "body"),
            find_spans("refund", "body")
        ],
        [[[0, 7]], [[2, 9]], [[13, 19]]]
    );
    let contribution_sum: f32 = terms.iter().map(|term| term.contribution).sum();
    assert_near(
        contribution_sum + prediction.bias.unwrap() + prediction.rest.unwrap(),
        prediction.score.unwrap().into(),
        1e-4,
    );
    assert_same_probabilities(
        &model,
        &model
            .record(&[("body", "invoice refund"), ("subject", "my")])
            .unwrap(),
        "my\ninvoice refund",
    );
}

#[test]
fn unknown_column_is_rejected() {
    let error = train_record_model()
        .record(&[("subject", "a"), ("bdy", "b"), ("plan", "pro")])
        .unwrap_err()
        .to_string();
    assert!(
        error.contains(r#"missing columns "body" and unknown columns "bdy""#),
        "error={error}"
    );
}
