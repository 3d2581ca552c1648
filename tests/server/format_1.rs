//! Backward compatibility: every build must load a model file and a store in format version 1, and
//! return the same predictions.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Client, SPAM_MODEL_JSON, ServerBuilder, list_files};

fn resolve_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/format-1")
        .join(name)
}

fn read_corpus(file_name: &str) -> String {
    fs::read_to_string(resolve_fixture_path("corpora").join(file_name)).unwrap()
}

fn copy_directory(source_directory: &Path, target_directory: &Path) {
    for file_path in list_files(source_directory, "") {
        let target_path = target_directory.join(file_path.strip_prefix(source_directory).unwrap());
        fs::create_dir_all(target_path.parent().unwrap()).unwrap();
        fs::copy(file_path, target_path).unwrap();
    }
}

/// Compares JSON values. Numbers may differ by rounding, which depends on the processor, and
/// `actual` may have fields that were added after format 1.
fn is_approximately_equal(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(actual), Value::Number(expected)) => {
            (actual.as_f64().unwrap() - expected.as_f64().unwrap()).abs() < 1e-4
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| is_approximately_equal(actual, expected))
        }
        (Value::Object(_), Value::Object(expected)) => expected
            .iter()
            .all(|(key, expected)| is_approximately_equal(&actual[key], expected)),
        _ => actual == expected,
    }
}

fn read_recorded_cases() -> Vec<Value> {
    let lines = fs::read_to_string(resolve_fixture_path("predictions.jsonl")).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
fn assert_predictions_match(server: &Client, cases: &[Value]) {
    assert!(!cases.is_empty());
    for case in cases {
        let actual = server
            .post_json("/predict", case["request"].clone())
            .expect_status(200);
        assert!(
            is_approximately_equal(&actual, &case["answer"]),
            "actual prediction: {actual}\nexpected prediction: {}",
            case["answer"]
        );
    }
}

#[test]
fn model_file_returns_the_recorded_predictions() {
    let server = ServerBuilder::default()
        .with_setting("model", resolve_fixture_path("model.safetensors").display())
        .start();
    let mut cases = read_recorded_cases();
    cases.retain(|case| case["answer"]["model"] == "default" && case["answer"]["version"] == 1);
    assert_predictions_match(&server, &cases);
}

#[test]
fn store_returns_the_recorded_predictions_and_accepts_new_versions() {
    let builder = ServerBuilder::default();
    copy_directory(
        &resolve_fixture_path("store"),
        &builder.resolve_path("termwise-store"),
    );
    let server = builder.start();
    assert_predictions_match(&server, &read_recorded_cases());

    assert_eq!(server.list_versions(), [1, 2]);
    let version = server.get("/models/default/versions/1").expect_status(200);
    assert_eq!(version["report"]["task"], "classification");
    let jobs = server.get("/jobs").expect_status(200)["jobs"].take();
    assert_eq!(jobs.as_array().unwrap().len(), 4);

    // The promotion gate can match these rows to those of the active version only if it still
    // recognizes the stored fingerprints.
    let swapped_label_corpus = read_corpus("tickets.csv")
        .replace(",billing", ",was-billing")
        .replace(",shipping", ",billing")
        .replace(",was-billing", ",shipping");
    let job = server.train_model(&swapped_label_corpus, "");
    assert_eq!(job["version"], 4);
    assert!(
        job["held_back"]
            .as_str()
            .unwrap()
            .contains("on their common rows"),
        "job={job}"
    );
}

#[test]
fn migrated_store_keeps_its_history_and_is_rejected_by_the_previous_release() {
    /// The schema that a format 1 release uses to parse a log entry.
    #[derive(Debug, serde::Deserialize)]
    struct Format1Manifest {
        #[serde(rename = "versions")]
        _versions: std::collections::BTreeMap<u32, String>,
    }
    let builder = ServerBuilder::default();
    let store_directory = builder.resolve_path("termwise-store");
    copy_directory(&resolve_fixture_path("store"), &store_directory);
    let server = builder.start();
    assert_eq!(
        std::fs::read_to_string(store_directory.join("format.json")).unwrap(),
        r#"{"format":2}"#
    );
    for model in ["default", "ratings", "table", "!topics"] {
        let latest_entry_path =
            list_files(&store_directory.join("models").join(model).join("log"), "")
                .pop()
                .unwrap();
        let parse_error =
            serde_json::from_slice::<Format1Manifest>(&std::fs::read(latest_entry_path).unwrap())
                .unwrap_err();
        assert!(
            parse_error.to_string().contains("upgrade termwise"),
            "parse_error={parse_error}"
        );
    }

    // The fixture's log activates versions 1, 2 and 1. The last activation may have been a
    // rollback, so there is no rollback target.
    assert_eq!(server.list_examples("")["total"], 0);
    server
        .post("/models/default/rollback", "")
        .expect_status(409);
    let erase_result = server
        .post("/models/default/erase", r#"{"contains": "somebody"}"#)
        .expect_status(200);
    assert_eq!(erase_result["unchecked_versions"], json!([1, 2]));
    let corpus_subset: String = read_corpus("tickets.csv")
        .lines()
        .step_by(4)
        .map(|line| format!("{line}\n"))
        .collect();
    let job = server.train_model(&corpus_subset, "mode=add");
    assert!(
        job["held_back"]
            .as_str()
            .unwrap()
            .contains("Upload the full corpus once"),
        "job={job}"
    );
    assert_eq!(
        server.train_model(&read_corpus("tickets.csv"), "")["activated"],
        true
    );
    assert_eq!(server.list_examples("")["total"], 36);
}

/// Never run this test for a released format. See `tests/fixtures/README.md`.
#[test]
#[ignore = "writes the fixtures"]
fn write_fixtures() {
    assert!(
        !resolve_fixture_path("store").exists(),
        "tests/fixtures/format-1/store already exists and must not be overwritten"
    );
    let mut server = ServerBuilder::default().start();
    let features = r#"[{"name": "an order number", "pattern": "[0-9]{4,}"}]"#;
    let fields = [
        ("file", &*read_corpus("tickets.csv")),
        ("features", features),
    ];
    server
        .post_form("/train?wait=true&search=false", &fields)
        .expect_status(200);
    server.train_model(
        &read_corpus("tickets.csv"),
        "activate=always&stem=english&algorithm=svm",
    );
    server.import_model("default", SPAM_MODEL_JSON);
    server.activate_version(1).expect_status(200);
    server
        .delete("/models/default/versions/3")
        .expect_status(204);
    server.train_model(&read_corpus("topics.jsonl"), "model=Topics");
    server.train_model(&read_corpus("ratings.csv"), "model=ratings&task=regression");
    server.import_model("table", SPAM_MODEL_JSON);

    let model_versions = [
        ("default", None),
        ("default", Some(2)),
        ("Topics", None),
        ("ratings", None),
        ("table", None),
    ];
    let texts = [
        "",
        "My PARCEL 48213 was delivered late, please refund the payment!",
        "the deliverey was excelent, ｒｅｆｕｎｄ café 👍 退款",
        "Mother said the parcel from Nigeria was awful",
    ];
    let mut lines = String::new();
    for ((model, version), text) in model_versions
        .into_iter()
        .flat_map(|model_version| texts.map(|text| (model_version, text)))
    {
        let request = json!({"model": model, "version": version, "text": text, "top_terms": 2});
        let prediction = server
            .post_json("/predict", request.clone())
            .expect_status(200);
        lines += &format!("{}\n", json!({"request": request, "answer": prediction}));
    }
    fs::write(resolve_fixture_path("predictions.jsonl"), lines).unwrap();
    let model_file = server.get("/models/default/versions/1/file").body;
    fs::write(resolve_fixture_path("model.safetensors"), model_file).unwrap();
    server.send_sigterm();
    server.wait_for_exit();
    copy_directory(
        &server.builder.resolve_path("termwise-store"),
        &resolve_fixture_path("store"),
    );
}
