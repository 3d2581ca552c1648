//! Backward compatibility with model file format 2 and store format 2, as written by commit
//! bbf366a.

mod recording;
mod store_writer;
mod writer;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, ServerBuilder, TestServer, list_files};
use recording::{
    assert_recording_matches, configure_model_file_server, configure_store_server,
    get_fixture_path, read_corpus, read_fixture, read_recording, replay_exchange, swap_labels,
};

/// The recordings of the read routes. Replaying them does not modify the store.
const READ_RECORDINGS: [&str; 4] = ["models", "versions", "examples", "jobs"];
/// The standalone model files in `model-files/`.
const MODEL_FILES: [ModelFile; 8] = [
    ModelFile::new("binary", "Spam", 2),
    ModelFile::new("multiclass", "default", 2),
    ModelFile::new("stemmed", "default", 4),
    ModelFile::new("multilabel", "topics", 2),
    ModelFile::new("regression", "ratings", 1),
    ModelFile::new("records", "records", 1),
    ModelFile::new("distilled", "distilled", 2),
    ModelFile::new("weight-table", "imported", 2),
];

/// A model file's name, and the model and version that it was downloaded from.
struct ModelFile {
    name: &'static str,
    model: &'static str,
    version: u32,
}

impl ModelFile {
    const fn new(name: &'static str, model: &'static str, version: u32) -> Self {
        Self {
            name,
            model,
            version,
        }
    }
}

/// This name was erased from `Spam` before the store was saved.
const ERASED_NAME: &str = "Quillfeather";
/// This name occurs in two rows of `Spam` with conflicting labels, which its reports and jobs
/// quote.
const CONFLICTING_ROW_NAME: &str = "Marrowgate";
/// This text occurs in a row that the report of `records` quotes under `suspects`.
const LABEL_ISSUE_ROW_TEXT: &str = "I see an error in the export";
/// This name occurs in a cell that a skipped row of `ratings` quotes.
const SKIPPED_ROW_NAME: &str = "Thistlewick";
/// This name occurs in the error message of the failed job of `ratings`.
const FAILED_JOB_NAME: &str = "Pennywhistle";
/// This name occurs in an unlabelled text that version 2 of `distilled` was trained on.
const UNLABELLED_NAME: &str = "Brambleworth";

/// Lists the files and the read routes that contain `text`, ignoring case.
fn find_occurrences(server: &TestServer, text: &str) -> Vec<String> {
    let contains_text = |content: &str| content.to_lowercase().contains(&text.to_lowercase());
    let mut locations = Vec::new();
    for path in list_files(&server.builder.resolve_path(""), "") {
        // The server may remove an expired erasure record after the directory is listed.
        let content = fs::read(&path).unwrap_or_default();
        if contains_text(&String::from_utf8_lossy(&content)) {
            locations.push(path.display().to_string());
        }
    }
    for recorded_exchange in READ_RECORDINGS.into_iter().flat_map(read_recording) {
        if contains_text(&replay_exchange(server, &recorded_exchange)["response"].to_string()) {
            locations.push(recorded_exchange["path"].as_str().unwrap().to_owned());
        }
    }
    locations
}

#[track_caller]
fn assert_text_is_absent(server: &TestServer, text: &str) {
    let locations = find_occurrences(server, text);
    assert!(locations.is_empty(), "{text:?} occurs in {locations:#?}");
}

#[track_caller]
fn erase_text(client: &Client, model: &str, text: &str) -> Value {
    client
        .post_json(&format!("/models/{model}/erase"), json!({"contains": text}))
        .expect_status(200)
}

#[track_caller]
fn assert_version_is_distilled(client: &Client) {
    let version = client
        .get("/models/distilled/versions/2")
        .expect_status(200);
    let usage = &version["report"]["pretrained"];
    assert_eq!(usage["used"], "encoder", "usage={usage}");
    assert_eq!(usage["unlabelled"], 3, "usage={usage}");
    assert!(usage["made_up"].as_u64().unwrap() > 0, "usage={usage}");
}

/// Returns a client that authenticates with the entry `name` of `keys.json`.
fn create_key_client(client: &Client, name: &str) -> Client {
    let secrets: Value = serde_json::from_str(&read_fixture("keys.json")).unwrap();
    client.with_token(secrets[name].as_str().unwrap())
}

#[test]
fn model_files_return_the_recorded_predictions() {
    for ModelFile { name, .. } in MODEL_FILES {
        let server = configure_model_file_server(name).start();
        assert_recording_matches(&server, &format!("model-files/{name}"));
    }
}

#[test]
fn imported_model_files_return_the_recorded_predictions() {
    for ModelFile { name, .. } in MODEL_FILES {
        let server = ServerBuilder::default().start();
        let path = get_fixture_path(format!("model-files/{name}.safetensors"));
        server.import_model("default", fs::read(path).unwrap());
        assert_recording_matches(&server, &format!("model-files/{name}"));
    }
}

#[test]
fn store_returns_the_recorded_responses_on_the_first_and_second_start() {
    let builder = configure_store_server();
    for _ in 0..2 {
        let server = builder.start();
        for name in READ_RECORDINGS {
            assert_recording_matches(&server, name);
        }
        assert_recording_matches(&server, "predictions");
        assert_version_is_distilled(&server);
    }
}

#[test]
fn rollbacks_and_activations_restore_the_examples_of_each_version() {
    assert_recording_matches(&configure_store_server().start(), "activations");
}

#[test]
fn keys_keep_their_permissions_and_the_revoked_key_is_rejected() {
    let server = configure_store_server().start();
    let get_statuses = |client: &Client| {
        let request_prediction =
            |model| client.post_json("/predict", json!({"model": model, "text": "refund"}));
        let feedback = json!({"model": "records", "text": "refund", "label": "billing"});
        [
            request_prediction("records").status,
            request_prediction("no-examples").status,
            client.post_json("/feedback", feedback).status,
            client.get("/models/records/settings").status,
        ]
    };
    for (name, expected_statuses) in [
        ("predict", [200, 403, 403, 403]),
        ("teach", [200, 403, 200, 403]),
        ("admin", [200; 4]),
        ("revoked", [401; 4]),
    ] {
        let statuses = get_statuses(&create_key_client(&server, name));
        assert_eq!(statuses, expected_statuses, "key `{name}`");
    }
    assert_eq!(get_statuses(&server.without_token()), [401; 4]);
    server
        .without_token()
        .predict_text("`default` is not closed");

    for (name, has_terms) in [("predict", false), ("teach", true)] {
        let prediction = create_key_client(&server, name)
            .post_json("/predict", json!({"model": "records", "text": "refund"}))
            .expect_status(200);
        assert_eq!(prediction["terms"].is_array(), has_terms, "key `{name}`");
    }
}

#[test]
fn generated_admin_token_still_authorizes() {
    let server = configure_store_server()
        .without_setting("admin_token")
        .start();
    create_key_client(&server, "admin-token")
        .get("/keys")
        .expect_status(200);
}

#[test]
fn store_supports_feedback_retraining_and_rollback() {
    let server = configure_store_server().start();
    let example_count = server.list_examples("")["total"].as_u64().unwrap();
    let feedback = server.send_feedback("The voucher is not on my invoice", "billing");
    assert_eq!(feedback["version"], 2);
    // Feedback for a stored text replaces that example, which requires the same fingerprint.
    server.send_feedback("Send me a receipt for the last payment", "billing");
    assert_eq!(server.list_examples("")["total"], example_count + 1);

    // Version 5 was deleted, and its number is not reused.
    let job = server.retrain_model();
    assert_eq!(job["version"], 6, "job={job}");
    assert_eq!(job["activated"], true, "job={job}");

    let server = server.kill_and_restart();
    assert_eq!(server.list_examples("")["total"], example_count + 1);
    // The stored label rename and the stored named features both apply to the new version.
    let request = json!({"version": 6, "texts": ["I forgot my password", "12345"]});
    let results = server.post_json("/predict", request).expect_status(200)["results"].take();
    assert_eq!(results[0]["label"], "account");
    assert!(results[1]["terms"].to_string().contains("order number"));
    for expected_version in [2, 1] {
        server
            .post("/models/default/rollback", "")
            .expect_status(200);
        let model = server.get("/models/default").expect_status(200);
        assert_eq!(model["active"], expected_version);
    }
}

#[test]
fn every_task_retrains_from_its_stored_examples() {
    let server = configure_store_server().start();
    for model in ["Spam", "topics", "ratings", "records", "distilled"] {
        let get_json = |route: &str| {
            server
                .get(&format!("/models/{model}{route}"))
                .expect_status(200)
        };
        let previous_version = get_json(&format!("/versions/{}", get_json("")["active"]));
        let path = format!("/train?wait=true&source=examples&activate=never&model={model}");
        let job = server.post(&path, "").expect_status(200);
        let version = get_json(&format!("/versions/{}", job["version"]));
        for field in ["task", "labels", "columns", "field_columns"] {
            assert_eq!(
                version[field], previous_version[field],
                "model={model}, field={field}"
            );
        }
        let counts_by_origin = job["trained_on"]["examples"].as_object().unwrap();
        let row_count: u64 = counts_by_origin.values().filter_map(Value::as_u64).sum();
        assert_eq!(get_json("/labels")["labelled"], row_count, "model={model}");
    }
}

#[test]
fn version_numbers_of_the_deleted_model_are_not_reused() {
    let server = configure_store_server().start();
    let job = server.train_model(&read_corpus("notes.csv"), "model=deleted");
    assert_eq!(job["version"], 3);
}

#[test]
fn version_without_stored_examples_still_gates_its_successor() {
    let server = configure_store_server().start();
    assert_text_is_absent(&server, "Approve the annual leave");
    let (corpus, options) = (read_corpus("notes.csv"), "model=no-examples");
    let job = server.train_model(&swap_labels(&corpus, "leave", "payroll"), options);
    assert!(job["held_back"].is_string(), "job={job}");
    let job = server.train_model(&corpus, options);
    assert_eq!(job["activated"], true, "job={job}");
}

#[test]
fn erased_text_is_absent_and_only_admins_can_pin_its_version() {
    let server = configure_store_server().start();
    assert_text_is_absent(&server, ERASED_NAME);
    let pin_version = |client: &Client, version: u32| {
        let request = json!({"model": "Spam", "version": version, "text": "free prize"});
        client.post_json("/predict", request)
    };
    let response = pin_version(&server.without_token(), 1).expect_status(403);
    assert_eq!(response["error"]["code"], "forbidden");
    pin_version(&server.without_token(), 2).expect_status(200);
    pin_version(&server, 1).expect_status(200);
}

#[test]
fn erasure_removes_stored_examples_and_their_quotes() {
    let server = configure_store_server().start();
    let assert_erasure = |model, text, routes: &[&str], erased_count: u64, versions: &[u32]| {
        for route in routes {
            let body = server.get(route).text();
            assert!(body.contains(text), "{route} does not contain {text:?}");
        }
        let erasure = erase_text(&server, model, text);
        assert_eq!(
            erasure["erased"], erased_count,
            "text={text}, erasure={erasure}"
        );
        assert_eq!(
            erasure["versions"],
            json!(versions),
            "text={text}, erasure={erasure}"
        );
        assert_text_is_absent(&server, text);
    };
    let routes = [
        "/jobs",
        "/models/Spam/versions/1",
        "/models/Spam/versions/2",
    ];
    assert_erasure("Spam", CONFLICTING_ROW_NAME, &routes, 2, &[1, 2]);
    let routes = ["/models/records/versions/1"];
    assert_erasure("records", LABEL_ISSUE_ROW_TEXT, &routes, 1, &[1]);
    let routes = ["/jobs", "/models/ratings/versions/1"];
    assert_erasure("ratings", SKIPPED_ROW_NAME, &routes, 0, &[]);
    assert_erasure("ratings", FAILED_JOB_NAME, &["/jobs"], 0, &[]);
    let routes = ["/models/distilled/examples"];
    assert_erasure("distilled", UNLABELLED_NAME, &routes, 1, &[2]);
    // The stored fingerprints show that no version was trained on a text that is added now.
    let examples = json!({"examples": [{"text": "Larkspindle"}]});
    server.post_json(routes[0], examples).expect_status(200);
    assert_erasure("distilled", "Larkspindle", &routes, 1, &[]);

    // The job records are redacted, not deleted.
    let recorded_jobs = &read_recording("jobs")[0]["response"]["jobs"];
    for job in recorded_jobs.as_array().unwrap() {
        let path = format!("/jobs/{}", job["id"].as_str().unwrap());
        assert_eq!(server.get(&path).expect_status(200)["state"], job["state"]);
    }
}

#[test]
fn erasure_removes_a_cell_that_stored_warnings_quote() {
    const HEADER_CELL: &str = "What did you think of the room";
    let server = configure_store_server().start();
    // The cell is also a column name, which erasure keeps, so only the warnings are checked.
    let find_quotes = || {
        let version = server.get("/models/ratings/versions/1").expect_status(200);
        let job_path = format!("/jobs/{}", version["job"].as_str().unwrap());
        let job = server.get(&job_path).expect_status(200);
        [
            &job["warnings"],
            &job["corpus"]["warnings"],
            &job["corpus"]["warning_parts"],
            &version["corpus"]["warnings"],
            &version["corpus"]["warning_parts"],
        ]
        .map(|warnings| warnings.to_string().contains(HEADER_CELL))
    };
    assert_eq!(find_quotes(), [true; 5]);
    erase_text(&server, "ratings", HEADER_CELL);
    assert_eq!(find_quotes(), [false; 5]);
}
