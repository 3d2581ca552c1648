//! Named models and their versions.

use serde_json::{Value, json};

use crate::support::corpora::{BILLING_TEXT, build_constant_model, generate_ticket_csv};
use crate::support::{Client, LoadGenerator, SPAM_MODEL_JSON, ServerBuilder, list_files};

fn predict_with_version(server: &Client, version: u64) -> crate::support::Response {
    server.post_json("/predict", json!({"text": "", "version": version}))
}

#[test]
fn versions_are_imported_pinned_activated_and_deleted() {
    let server = ServerBuilder::default().start();
    let first_response = server.post("/models/default/versions", build_constant_model(1));
    assert_eq!(
        first_response.expect_status(201),
        json!({"model": "default", "version": 1, "activated": true})
    );
    assert_eq!(first_response.header("location"), Some("versions/1"));
    let second_response = server.post_form(
        "/models/default/versions",
        &[("file", &build_constant_model(2))],
    );
    assert_eq!(second_response.expect_status(201)["activated"], false);
    assert_eq!(server.predict_text("")["value"], 1.0);
    assert_eq!(
        predict_with_version(&server, 2).expect_status(200)["value"],
        2.0
    );

    assert_eq!(server.activate_version(2).expect_status(200)["active"], 2);
    assert_eq!(server.predict_text("")["value"], 2.0);
    server.delete("/models/default/versions/2").assert_error(
        409,
        "version_active",
        "activate another",
    );
    server
        .activate_version(3)
        .assert_error(404, "version_not_found", "3");

    server.activate_version(1).expect_status(200);
    predict_with_version(&server, 2).expect_status(200);
    server
        .delete("/models/default/versions/2")
        .expect_status(204);
    predict_with_version(&server, 2).assert_error(404, "version_not_found", "2");
    assert_eq!(server.list_versions(), [1]);

    server.delete("/models/default").expect_status(204);
    server
        .get("/models/default")
        .assert_error(404, "model_not_found", "default");
    predict_with_version(&server, 1).assert_error(404, "model_not_found", "default");
    assert_eq!(
        server.get("/models").expect_status(200)["models"],
        json!([])
    );
    let remaining_files = list_files(&server.builder.resolve_path("termwise-store/models"), "");
    assert!(
        remaining_files
            .iter()
            .all(|file_path| file_path.parent().unwrap().ends_with("log")),
        "remaining_files={remaining_files:?}"
    );
    assert_eq!(
        server.import_model("default", build_constant_model(3)),
        3,
        "version numbers should not be reused"
    );
}

#[test]
fn version_exposes_its_report_top_terms_and_model_file() {
    let server = ServerBuilder::default().start();
    let job = server.train_model(&generate_ticket_csv(150, 1), "ngrams=1");
    let version = server.get("/models/default/versions/1").expect_status(200);
    assert_eq!(version["report"]["metrics"], job["metrics"]);
    assert_eq!(
        (&version["corpus"], &version["job"]),
        (&job["corpus"], &job["id"])
    );
    assert_eq!(version["options"]["ngrams"], "1");
    let model_list = server.get("/models").expect_status(200);
    assert_eq!(
        model_list["models"][0]["versions"][0]["metrics"],
        job["metrics"]
    );

    let terms = server
        .get("/models/default/versions/1/terms?count=2")
        .expect_status(200);
    assert_eq!(terms["labels"].as_array().unwrap().len(), 3);
    for label_terms in terms["labels"].as_array().unwrap() {
        let top_term = label_terms["for"][0]["term"].as_str().unwrap();
        assert!(
            top_term.starts_with(label_terms["label"].as_str().unwrap()),
            "label_terms={label_terms}"
        );
        assert_eq!(label_terms["for"].as_array().unwrap().len(), 2);
    }

    server.import_model("copy", server.get("/models/default/versions/1/file").body);
    let copy_response =
        server.post_json("/predict", json!({"text": BILLING_TEXT, "model": "copy"}));
    let mut expected_prediction = server.predict_text(BILLING_TEXT);
    expected_prediction["model"] = json!("copy");
    assert_eq!(copy_response.expect_status(200), expected_prediction);
}

#[test]
fn model_names_are_validated_and_case_sensitive() {
    let server = ServerBuilder::default().start();
    for model_name in [
        "..%2Fescape",
        ".hidden",
        "a%20b",
        "caf%C3%A9",
        "a%00",
        &"n".repeat(65),
    ] {
        let response = server.post(&format!("/models/{model_name}/versions"), SPAM_MODEL_JSON);
        response.assert_error(400, "invalid_request", "model name");
    }
    for (model_name, value) in [("Spam.v2", 1), ("spam.v2", 2)] {
        assert_eq!(
            server.import_model(model_name, build_constant_model(value)),
            1
        );
    }
    let server = server.kill_and_restart();
    for (model_name, value) in [("Spam.v2", 1.0), ("spam.v2", 2.0)] {
        let response = server.post_json("/predict", json!({"text": "", "model": model_name}));
        assert_eq!(response.expect_status(200)["value"], value);
    }
}

#[test]
fn pinned_version_cache_respects_its_memory_limit() {
    for (limit_mb, expected_loaded_count) in [(0, 2), (64, 5)] {
        let server = ServerBuilder::default()
            .with_setting("pinned_memory_mb", limit_mb)
            .start();
        for value in 1..=5 {
            server.import_model("default", build_constant_model(value));
        }
        for version in [1, 2, 3, 4, 1] {
            assert_eq!(
                predict_with_version(&server, version).expect_status(200)["value"],
                version as f64
            );
        }
        let metrics = server.get("/metrics").text();
        assert_eq!(
            metrics.matches("termwise_model_memory_bytes{").count(),
            expected_loaded_count
        );
    }
}

/// Asserts that a prediction is computed by a single version. Version `n` predicts the value `n`,
/// so a response that mixes two versions fails the assertion.
pub fn assert_value_matches_version(prediction: &Value) {
    assert_eq!(
        prediction["value"].as_f64(),
        prediction["version"].as_f64(),
        "prediction={prediction}"
    );
}

#[test]
fn twenty_activations_under_load_fail_no_request() {
    let server = ServerBuilder::default().start();
    server.import_model("default", build_constant_model(1));
    let load_generator = LoadGenerator::start(&[&*server; 4], "", assert_value_matches_version);
    for version in 2..=11 {
        server.import_model("default", build_constant_model(version));
        load_generator.wait_for_predictions(20);
        server.activate_version(version - 1).expect_status(200);
        load_generator.wait_for_predictions(20);
    }
    load_generator.stop_and_join();
}
