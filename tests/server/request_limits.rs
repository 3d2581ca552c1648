//! Requests whose processing cost or response size is much larger than the request body.

use serde_json::json;

use crate::support::ServerBuilder;

#[test]
fn text_over_the_size_limit_is_rejected_on_every_route() {
    let server = ServerBuilder::default()
        .with_setting("max_text_mb", 1)
        .start_with_spam_model();
    let max_length_text = "x".repeat(1 << 20);
    server.predict_text(&max_length_text);
    let texts = json!(["a", max_length_text + "x"]);
    let tensor = json!({"name": "text", "datatype": "BYTES", "shape": [2], "data": texts});
    for (path, request) in [
        ("/predict", json!({"texts": texts})),
        ("/worth-labelling", json!({"texts": texts})),
        ("/hf/default", json!({"inputs": texts})),
        ("/v2/models/default/infer", json!({"inputs": [tensor]})),
    ] {
        let error = server
            .post_json(path, request)
            .expect_status(413)
            .to_string();
        assert!(error.contains("index 1") && error.contains("max_text_mb"));
    }
}

#[test]
fn response_over_the_memory_budget_is_rejected() {
    let builder = ServerBuilder::default().with_setting("max_request_mb", 1);
    let server = builder.with_setting("batch_memory_mb", 2).start();
    let labels = ["a".repeat(1000), "b".repeat(1000)];
    let model_json = json!({"labels": labels, "weights": {"x": {&labels[0]: 1}}});
    server.import_model("default", model_json.to_string());
    let post_batch =
        |text_count| server.post_json("/predict", json!({"texts": vec!["x"; text_count]}));
    post_batch(400).expect_status(200);
    post_batch(600).assert_error(413, "too_large", "batch_memory_mb");
}

#[test]
fn all_terms_of_a_large_text_can_be_requested() {
    let server = ServerBuilder::default().start_with_spam_model();
    let request = json!({"text": "work ".repeat(200_000), "top_terms": u32::MAX});
    assert_eq!(
        server.post_json("/predict", request).expect_status(200)["rest"],
        0.0
    );
}

#[test]
fn error_message_truncates_a_large_value() {
    let server = ServerBuilder::default().start_with_spam_model();
    let large_value = "é".repeat(100_000);
    let predict_response =
        server.post_json("/predict", json!({"text": "a", "explain": large_value}));
    predict_response.assert_error(400, "invalid_option", "explain");
    let train_response = server.post_form("/train", &[("algorithm", &large_value), ("file", "a")]);
    train_response.assert_error(400, "invalid_option", "naive_bayes");
    assert!(predict_response.body.len().max(train_response.body.len()) < 2000);
}
