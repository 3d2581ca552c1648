//! Prediction and feedback with records, for models that have several input columns.

use serde_json::{Value, json};

use crate::support::corpora::{self, Row};
use crate::support::{ServerBuilder, TestServer};

/// Builds a CSV corpus in which every ticket with `plan=free` has the label `forum`.
fn build_corpus() -> String {
    let format_row = |(row_index, Row { text, label }): (usize, Row)| match row_index % 3 {
        0 => format!("{row_index},ticket {row_index},{text},free,forum\n"),
        _ => format!("{row_index},ticket {row_index},{text},pro,{label}\n"),
    };
    "id,subject,body,plan,label\n".to_owned()
        + &corpora::generate_rows(&["billing", "shipping"], 180, 1)
            .into_iter()
            .enumerate()
            .map(format_row)
            .collect::<String>()
}

fn start_trained_server() -> TestServer {
    let server = ServerBuilder::default().start();
    server.train_model(&build_corpus(), "field_columns=plan");
    server
}

fn build_record(plan: &str) -> Value {
    json!({"subject": null, "body": corpora::generate_rows(&["billing"], 1, 9)[0].text, "plan": plan, "id": 7})
}

#[test]
fn record_prediction_uses_its_fields() {
    let server = start_trained_server();
    let prediction = server
        .post_json("/predict", json!({"record": build_record("Free")}))
        .expect_status(200);
    assert_eq!(
        (
            &prediction["label"],
            &prediction["terms"][0]["term"],
            &prediction["terms"][0]["field"]
        ),
        (&json!("forum"), &json!("plan=free"), &json!("plan"))
    );
    let batch_result = server
        .post_json(
            "/predict",
            json!({"records": [build_record("pro"), build_record("free")]}),
        )
        .expect_status(200);
    assert_eq!(
        [
            &batch_result["results"][0]["label"],
            &batch_result["results"][1]["label"]
        ],
        ["billing", "forum"]
    );
    server
        .post_json(
            "/predict",
            json!({"records": [build_record("pro"), {"title": "a"}]}),
        )
        .assert_error(400, "invalid_request", "index 1");
    server
        .post_json(
            "/predict",
            json!({"record": build_record("pro"), "text": "a"}),
        )
        .assert_error(400, "invalid_request", "exactly one");
    assert_eq!(
        server.get("/models/default").expect_status(200)["versions"][0]["columns"],
        json!(["subject", "body", "plan"])
    );
    assert_eq!(
        server.post("/evaluate", build_corpus()).expect_status(200)["metrics"]["accuracy"],
        1.0
    );
    server
        .post("/evaluate", build_corpus().replace(",plan,", ",tier,"))
        .assert_error(422, "ambiguous_corpus", "no column \"plan\"");
}

#[test]
fn records_are_stored_searched_exported_and_erased_by_field_value() {
    let server = start_trained_server();
    server
        .post_json(
            "/feedback",
            json!({"record": build_record("quorvex"), "label": "forum"}),
        )
        .expect_status(200);
    let search_result = server.list_examples("q=quorvex");
    assert_eq!(
        search_result["examples"][0]["record"],
        json!({"body": build_record("")["body"], "plan": "quorvex"})
    );
    assert_eq!(server.list_examples("q=subject")["total"], 0);
    let export = server.get("/models/default/examples?format=csv").text();
    assert!(
        export.starts_with("id,subject,body,plan,label,origin,time\n")
            && export.contains(",quorvex,forum,feedback,"),
        "export={export}"
    );
    assert_eq!(server.retrain_model()["state"], "succeeded");
    assert_eq!(
        server
            .post_json("/predict", json!({"record": build_record("free")}))
            .expect_status(200)["label"],
        "forum"
    );
    assert_eq!(
        server
            .post_json("/models/default/erase", json!({"contains": "quorvex"}))
            .expect_status(200)["erased"],
        1
    );
}

#[test]
fn columns_of_records_stored_before_the_first_version_are_resolved_in_training() {
    let server = ServerBuilder::default().start();
    let build_example = |(row_index, Row { text, .. }): (usize, Row)| json!({"record": {"body": text, "plan": (["free", "pro"][row_index % 2])}, "label": (["forum", "desk"][row_index % 2])});
    let examples: Vec<_> = corpora::generate_rows(&["billing"], 40, 1)
        .into_iter()
        .enumerate()
        .map(build_example)
        .collect();
    server
        .post_json("/models/default/examples", json!({"examples": examples}))
        .expect_status(200);
    server
        .post("/train?wait=true&source=examples&field_columns=tier", "")
        .assert_error(400, "invalid_option", "tier");
    server.train_model("", "source=examples&field_columns=plan");
    assert_eq!(
        server
            .post_json("/predict", json!({"record": build_record("free")}))
            .expect_status(200)["terms"][0]["term"],
        "plan=free"
    );
}

#[test]
fn corpus_with_splits_is_evaluated_on_its_test_split() {
    let server = ServerBuilder::default().start();
    let generate_pairs = |row_count, seed| {
        let rows = corpora::generate_rows(&["billing", "shipping"], row_count, seed);
        Vec::from_iter(rows.into_iter().map(|row| [row.text, row.label]))
    };
    let corpus = json!({"train": generate_pairs(60, 1), "test": generate_pairs(14, 2)}).to_string();
    server.train_model(&corpus, "");
    let report = &server.get("/models/default/versions/1").expect_status(200)["report"];
    assert_eq!(
        (&report["method"], &report["rows"], &report["rows_fitted"]),
        (&json!("test_file"), &json!(14), &json!(60))
    );
    assert_eq!(
        server.post("/evaluate", corpus).expect_status(200)["rows"],
        14
    );
}

#[test]
fn request_body_is_decoded_by_its_charset() {
    let server = ServerBuilder::default().start();
    server.import_model(
        "default",
        r#"{"labels": ["a", "b"], "weights": {"café": {"b": 2}}}"#,
    );
    let utf16_bytes: Vec<u8> = "café".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let post_body = |content_type, body: &[u8]| {
        server
            .with_header("content-type", content_type)
            .post("/predict", body)
    };
    for (content_type, body) in [
        ("text/plain; charset=iso-8859-1", &b"caf\xe9"[..]),
        ("text/plain;charset=\"ISO-8859-1\"", "café".as_bytes()),
        (
            "application/json; charset=windows-1252",
            b"{\"text\": \"caf\xe9\"}",
        ),
        ("text/plain; charset=utf-16le", &utf16_bytes),
        ("text/plain", &[&[0xff, 0xfe], &utf16_bytes[..]].concat()),
    ] {
        assert_eq!(
            post_body(content_type, body).expect_status(200)["terms"][0]["term"],
            "café",
            "content_type={content_type}"
        );
    }
    post_body("text/plain", b"c\0a\0f\0").assert_error(400, "invalid_request", "UTF-16");
    post_body("text/plain; charset=klingon", b"a").assert_error(400, "invalid_request", "klingon");
}
