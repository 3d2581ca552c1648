//! The Prometheus metrics at `GET /metrics`.

use serde_json::json;

use crate::support::ServerBuilder;
use crate::support::corpora::generate_ticket_csv;

#[test]
fn requests_predictions_and_jobs_are_counted() {
    let server = ServerBuilder::default().start_with_spam_model();
    server.predict_text("viagra");
    server.post_json(
        "/predict",
        json!({"texts": ["nigeria", "mother"], "min_confidence": 0.9}),
    );
    server.post("/predict", "{");
    server.get("/jobs/a-name-that-must-not-become-a-series");
    server.train_model(&generate_ticket_csv(30, 1), "model=tickets");

    let version_labels = r#"model="default",version="1""#;
    for (series, expected_value) in [
        (
            r#"requests_total{route="/predict",status="200"}"#.to_owned(),
            2.0,
        ),
        (
            r#"requests_total{route="/predict",status="400"}"#.to_owned(),
            1.0,
        ),
        (
            r#"requests_total{route="/jobs/{id}",status="404"}"#.to_owned(),
            1.0,
        ),
        (
            r#"request_duration_seconds_count{route="/predict"}"#.to_owned(),
            3.0,
        ),
        (
            format!(r#"predictions_total{{{version_labels},label="spam"}}"#),
            2.0,
        ),
        (
            format!(r#"predictions_total{{{version_labels},label="ham"}}"#),
            1.0,
        ),
        (
            format!("uncertain_predictions_total{{{version_labels}}}"),
            1.0,
        ),
        (
            format!("prediction_coverage_count{{{version_labels}}}"),
            3.0,
        ),
        (r#"active_version{model="tickets"}"#.to_owned(), 1.0),
        (r#"jobs_ended_total{state="succeeded"}"#.to_owned(), 1.0),
        (r#"jobs{state="running"}"#.to_owned(), 0.0),
        ("store_reachable".to_owned(), 1.0),
    ] {
        assert_eq!(
            server.get_metric(&format!("termwise_{series}")),
            Some(expected_value),
            "series={series}"
        );
    }
}

#[test]
fn coverage_metric_reflects_out_of_vocabulary_words() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(300, 1), "");
    server.post_json(
        "/predict",
        json!({"texts": ["billinga logina", "billinga qzxvk", "qzxvk"]}),
    );
    let coverage_sum =
        server.get_metric(r#"termwise_prediction_coverage_sum{model="default",version="1"}"#);
    assert_eq!(coverage_sum, Some(1.5));
}

#[test]
fn label_values_are_escaped() {
    let server = ServerBuilder::default().start();
    let label = "a\"} 9\nforged\\";
    server.import_model(
        "default",
        json!({"labels": ["b", label], "weights": {"x": {label: 5}}}).to_string(),
    );
    server.predict_text("x");
    let series =
        r#"termwise_predictions_total{model="default",version="1",label="a\"} 9\nforged\\"}"#;
    assert_eq!(server.get_metric(series), Some(1.0));
}
