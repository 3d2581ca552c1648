//! `POST /predict` and `POST /worth-labelling`.

use serde_json::{Value, json};

use crate::support::{SPAM_MODEL_JSON, ServerBuilder, corpora};

fn to_f64(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn imported_model_returns_term_contributions_that_sum_to_the_score() {
    let server = ServerBuilder::default().start_with_spam_model();
    for (text, expected_spam_probability) in [
        ("", 0.5250),
        ("Mother Nigeria", 0.8909),
        ("Mother Work Nigeria Mother", 0.6457),
    ] {
        let prediction = server.without_token().predict_text(text);
        assert!(
            (to_f64(&prediction["probabilities"]["spam"]) - expected_spam_probability).abs() < 1e-4,
            "prediction={prediction}"
        );
    }

    let prediction = server.predict_text("Mother Work Nigeria Mother");
    assert_eq!(
        (&prediction["model"], &prediction["version"]),
        (&json!("default"), &json!(1))
    );
    assert_eq!(prediction.get("starter"), None);
    assert_eq!(
        prediction["terms"],
        json!([
            {"term": "nigeria", "contribution": 3.0, "spans": [[12, 19]]},
            {"term": "mother", "contribution": -2.0, "spans": [[0, 6], [20, 26]]},
            {"term": "work", "contribution": -0.5, "spans": [[7, 11]]},
        ])
    );
    let contribution_sum = to_f64(&prediction["bias"]) + 0.5 + to_f64(&prediction["rest"]);
    assert!((contribution_sum - to_f64(&prediction["score"])).abs() < 1e-5);
}

#[test]
fn every_request_option_affects_the_prediction() {
    let server = ServerBuilder::default().start_with_spam_model();
    let predict_with_options = |options: Value| {
        let mut request = json!({"text": "😀 é mother nigeria"});
        request
            .as_object_mut()
            .unwrap()
            .extend(options.as_object().unwrap().clone());
        server.post_json("/predict", request).expect_status(200)
    };
    for (offset_unit, expected_span) in [
        ("chars", [11, 18]),
        ("utf16", [12, 19]),
        ("bytes", [15, 22]),
    ] {
        assert_eq!(
            predict_with_options(json!({"offsets": offset_unit}))["terms"][0]["spans"],
            json!([expected_span])
        );
    }
    assert_eq!(
        predict_with_options(json!({"top_terms": 1}))["terms"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        predict_with_options(json!({"top_terms": 1.0})),
        predict_with_options(json!({"top_terms": 1}))
    );
    assert_eq!(
        predict_with_options(json!({"top_terms": 0})).get("terms"),
        None
    );
    assert_eq!(
        predict_with_options(json!({"top_labels": 1}))["probabilities"].get("ham"),
        None
    );
    assert_eq!(
        predict_with_options(json!({"explain": "ham"}))["terms"][0]["contribution"],
        -3.0
    );
    assert_eq!(
        predict_with_options(json!({"threshold": 0.95}))["label"],
        "ham"
    );
    assert_eq!(
        predict_with_options(json!({"min_confidence": 0.5}))["uncertain"],
        false
    );
    assert_eq!(
        predict_with_options(json!({"min_confidence": 0.95}))["uncertain"],
        true
    );
    assert_eq!(
        predict_with_options(json!({"model": null, "top_terms": null})),
        predict_with_options(json!({}))
    );
}

#[test]
fn batch_predictions_match_single_predictions_at_any_batch_size() {
    let server = ServerBuilder::default().start_with_spam_model();
    let texts = ["mother", "", "viagra"];
    let single_predictions = texts.map(|text| {
        let mut prediction = server.predict_text(text);
        prediction
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "model" && key != "version");
        prediction
    });
    // The sizes cover batches that run inline, a batch with a small body but a high processing
    // cost, and a batch with a large body.
    for batch_size in [0, 3, 3_000, 30_000] {
        let batch: Vec<_> = texts.iter().cycle().take(batch_size).collect();
        let batch_result = server
            .post_json("/predict", json!({"texts": batch}))
            .expect_status(200);
        let results = batch_result["results"].as_array().unwrap();
        assert_eq!(
            (results.len(), &batch_result["version"]),
            (batch_size, &json!(1))
        );
        assert!(
            results
                .iter()
                .zip(single_predictions.iter().cycle())
                .all(|(actual, expected)| actual == expected)
        );
    }
}

#[test]
fn request_body_is_parsed_for_common_content_types() {
    let server = ServerBuilder::default().start_with_spam_model();
    let expected = server.predict_text("{nigeria");
    let json_body = r#"{"text": "{nigeria"}"#;
    for (content_type, body) in [
        ("application/x-www-form-urlencoded", json_body),
        ("application/json", &format!("\u{feff} {json_body}\r\n")),
        ("text/plain;charset=UTF-8", json_body),
        ("Text/Plain", "{nigeria"),
    ] {
        let response = server
            .with_header("content-type", content_type)
            .post("/predict", body);
        assert_eq!(
            response.expect_status(200),
            expected,
            "content_type={content_type}"
        );
    }
    let plain_text_client = server.with_header("content-type", "text/plain");
    plain_text_client
        .post("/predict", r#"{"txet": "a"}"#)
        .assert_error(400, "invalid_request", "txet");
    plain_text_client
        .post("/predict", b"caf\xe9")
        .assert_error(400, "invalid_request", "UTF-8");
}

#[test]
fn unpaired_surrogates_are_accepted_and_preserve_span_offsets() {
    let server = ServerBuilder::default().start_with_spam_model();
    let body = r#"{"text": "\ude00 viagra \ud83d", "offsets": "utf16"}"#;
    let prediction = server.post("/predict", body).expect_status(200);
    assert_eq!(prediction["terms"][0]["spans"], json!([[2, 8]]));
    let plain_text_client = server.with_header("content-type", "text/plain");
    assert_eq!(
        plain_text_client.post("/predict", body).expect_status(200),
        prediction
    );
}

#[test]
fn invalid_request_error_names_the_field() {
    let server = ServerBuilder::default().start_with_spam_model();
    let deeply_nested_body = format!(r#"{{"texts": {}"#, "[".repeat(100_000));
    for (body, expected_code, expected_fragment) in [
        (
            r#"{"text": "a", "top_term": 1}"#,
            "invalid_request",
            "top_term",
        ),
        (r#"{"text": 5}"#, "invalid_request", "text:"),
        (r#"{"text": [104, 105]}"#, "invalid_request", "text:"),
        (r#"{"texts": ["a", null]}"#, "invalid_request", "texts[1]"),
        (
            r#"{"text": "a", "top_terms": -1}"#,
            "invalid_request",
            "top_terms",
        ),
        (
            r#"{"text": "a", "offsets": "utf8"}"#,
            "invalid_request",
            "offsets",
        ),
        (
            r#"{"text": "a", "texts": []}"#,
            "invalid_request",
            "exactly one",
        ),
        ("{}", "invalid_request", "exactly one"),
        (r#"["a"]"#, "invalid_request", "JSON object"),
        ("", "invalid_request", "JSON object"),
        (r#"{"text": "a""#, "invalid_request", "not valid JSON"),
        (&deeply_nested_body, "invalid_request", "texts[0]"),
        (
            r#"{"text": "a", "threshold": 2}"#,
            "invalid_option",
            "threshold",
        ),
        (
            r#"{"text": "a", "explain": "eggs"}"#,
            "invalid_option",
            "explain",
        ),
    ] {
        server
            .post("/predict", body)
            .assert_error(400, expected_code, expected_fragment);
    }
    let valid_body = r#"{"text": "a"}"#;
    server
        .post("/predict?top_terms=1", valid_body)
        .assert_error(400, "invalid_option", "top_terms");
    server
        .post("/predict", b"{\"text\": \"caf\xe9\"}")
        .assert_error(400, "invalid_request", "UTF-8");
    server
        .post("/predict", r#"{"text": "a", "model": "nope"}"#)
        .assert_error(404, "model_not_found", "nope");
    server
        .post("/predict", r#"{"text": "a", "version": 9}"#)
        .assert_error(404, "version_not_found", "9");
    server
        .post("/predicts", valid_body)
        .assert_error(404, "not_found", "route");
    let response = server.get("/predict");
    response.assert_error(405, "method_not_allowed", "Allow");
    assert_eq!(response.header("allow"), Some("POST"));
}

#[test]
fn request_limit_errors_name_the_setting() {
    let builder = ServerBuilder::default()
        .with_setting("max_texts", 2)
        .with_setting("max_request_mb", 1);
    let server = builder.start_with_spam_model();
    server
        .post_json("/predict", json!({"texts": ["a", "b"]}))
        .expect_status(200);
    let response = server.post_json("/predict", json!({"texts": ["a", "b", "c"]}));
    response.assert_error(413, "too_large", "max_texts");
    assert_eq!(
        server.predict_text(&"viagra ".repeat(140_000))["label"],
        "spam"
    );
    let response = server.post_json("/predict", json!({"text": "viagra ".repeat(160_000)}));
    response.assert_error(413, "too_large", "max_request_mb");
}

#[test]
fn starter_model_is_flagged_and_replaced_by_the_first_trained_model() {
    let server = ServerBuilder::default()
        .with_setting("starter", true)
        .start();
    let prediction = server.predict_text("I was charged twice, please refund the payment");
    assert_eq!(
        (&prediction["label"], &prediction["starter"]),
        (&json!("billing"), &json!(true))
    );
    let batch_response = server.post_json("/predict", json!({"texts": ["a"]}));
    assert_eq!(batch_response.expect_status(200)["starter"], true);
    let hugging_face_response = server.post_json("/hf/default", json!({"inputs": "a"}));
    assert_eq!(
        hugging_face_response.expect_status(200)[0][0]["starter"],
        true
    );
    assert_eq!(
        server.get("/models").expect_status(200),
        json!({"models": [], "starter": true})
    );

    // This corpus has different labels and chance-level accuracy, so its model is promoted only
    // because the active model is the starter.
    let random_label_rows =
        corpora::add_label_noise(corpora::generate_rows(&["x", "y"], 60, 1), 1.0);
    assert_eq!(
        server.train_model(&corpora::format_csv(&random_label_rows), "")["activated"],
        true
    );
    assert_eq!(server.predict_text("a").get("starter"), None);

    server.delete("/models/default").expect_status(204);
    let server = server.kill_and_restart();
    server
        .post_json("/predict", json!({"text": "a"}))
        .assert_error(404, "model_not_found", "/train");
}

#[test]
fn fixed_model_has_no_store_and_no_admin_routes() {
    let builder = ServerBuilder::default().with_file("table.json", SPAM_MODEL_JSON);
    let server = builder.with_flag("--model", "table.json").start();
    assert_eq!(server.predict_text("viagra")["label"], "spam");
    server.get("/ready").expect_status(200);
    server
        .get("/models")
        .assert_error(404, "not_found", "route");
    server
        .post("/train", "a")
        .assert_error(404, "not_found", "route");
    assert!(!server.builder.resolve_path("termwise-store").exists());
}

#[test]
fn active_learning_selects_the_most_uncertain_text() {
    let server = ServerBuilder::default().start_with_spam_model();
    let texts = [
        "viagra nigeria",
        "viagra mother mother",
        "mother mother mother work",
    ];
    let response = server.post_json("/worth-labelling", json!({"texts": texts, "count": 1}));
    assert_eq!(
        response.expect_status(200)["results"],
        json!([{"index": 1, "text": texts[1]}])
    );
    let empty_response = server.post_json("/worth-labelling", json!({"texts": []}));
    assert_eq!(empty_response.expect_status(200)["results"], json!([]));
}
