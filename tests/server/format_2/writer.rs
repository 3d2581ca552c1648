//! Writes the fixtures: populates a store, restarts on a copy of it, and records the responses.

use std::fs;

use serde_json::{Value, json};

use super::recording::{
    STORE_DIRECTORY, configure_model_file_server, configure_store_server, copy_directory,
    get_fixture_path, read_fixture, record_exchange,
};
use super::store_writer::populate_store;
use super::{MODEL_FILES, ModelFile};
use crate::support::{Client, ServerBuilder};
use crate::tiny_encoder;

/// Inputs for every model. They cover the tokenizer, HTML and mail cleaning, and PII redaction.
const COMMON_TEXTS: [&str; 4] = [
    "",
    "URGENT: my parcel 48213 was delivered late, refund the payment right now!",
    "the deliverey was excelent, ｒｅｆｕｎｄ café 👍 退款",
    "<p>Mail <b>nobody@example.com</b> a free prize</p>\n\n> the room was dirty\n-- \nThe team",
];

/// Returns [`COMMON_TEXTS`] and texts that exercise the vocabulary and the settings of `model`.
fn list_texts(model: &str) -> Vec<&'static str> {
    let model_texts: &[&str] = match model {
        "default" => &[
            "I forgot the password of my account",
            "A bank dispute about my parcel",
            "Refund TRK-204",
            "The invoice for the parcel",
        ],
        "Spam" => &["Claim your free cash", "Click the meeting offer today"],
        "topics" => &["Rain stopped the match", "The soup on the menu"],
        "ratings" => &["An excellent clean room", "Awful rude service"],
        "distilled" => &["please reimburse", "reimbursements", "my postman", "glitch"],
        "no-examples" | "imported" => &["Mother Nigeria", "Tax on my holiday bonus"],
        _ => &[],
    };
    [&COMMON_TEXTS, model_texts].concat()
}

/// Returns `/predict` request bodies for `model`, with `options` added to each.
fn build_prediction_requests(model: &str, options: &Value) -> Vec<Value> {
    let mut requests = vec![json!({"texts": list_texts(model)})];
    if model == "records" {
        requests.push(json!({"records": [
            {"subject": "Refund", "body": "I was charged twice", "plan": "pro"},
            {"subject": "Refund", "body": "I was charged twice", "plan": "Free"},
            {"body": "The export has an error", "plan": "unknown"},
        ]}));
    }
    for request in &mut requests {
        // `watch=false` keeps the texts out of `collect` and the traffic statistics.
        request["watch"] = false.into();
        let fields = request.as_object_mut().unwrap();
        fields.extend(options.as_object().unwrap().clone());
    }
    requests
}

fn write_recording(name: &str, exchanges: impl IntoIterator<Item = Value>) {
    let path = get_fixture_path(format!("responses/{name}.jsonl"));
    let lines: String = exchanges
        .into_iter()
        .map(|exchange| format!("{exchange}\n"))
        .collect();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, lines).unwrap();
}

struct ModelVersions {
    model: String,
    versions: Vec<u64>,
}

/// Returns each model's name and version numbers.
fn list_models(client: &Client) -> Vec<ModelVersions> {
    let response = client.get("/models").expect_status(200);
    let parse_model = |model: &Value| {
        let versions = model["versions"].as_array().unwrap().iter();
        let version_numbers = versions.map(|version| version["version"].as_u64().unwrap());
        ModelVersions {
            model: model["name"].as_str().unwrap().to_owned(),
            versions: version_numbers.collect(),
        }
    };
    let models = response["models"].as_array().unwrap();
    models.iter().map(parse_model).collect()
}

fn record_read_routes(client: &Client) {
    let record_paths = |name, paths: Vec<String>| {
        let record_path = |path: &String| record_exchange(client, "GET", path, &Value::Null);
        write_recording(name, paths.iter().map(record_path));
    };
    let mut model_paths = Vec::from(
        [
            "/keys",
            "/models",
            "/models/deleted",
            "/models/default/versions/5",
        ]
        .map(String::from),
    );
    let mut example_paths = Vec::from(
        [
            "/models/default/examples?format=csv",
            "/models/default/examples?label=account",
            "/models/default/examples?origin=feedback",
            "/models/default/examples?labelled=false",
            "/models/default/examples?id=revised",
            "/models/default/examples?q=CAF%C3%89",
            "/models/records/examples?format=csv",
            "/models/topics/examples?format=jsonl",
        ]
        .map(String::from),
    );
    let mut version_paths = Vec::new();
    for ModelVersions { model, versions } in list_models(client) {
        let prefix = format!("/models/{model}");
        model_paths.extend(["", "/settings", "/live"].map(|route| format!("{prefix}{route}")));
        if !versions.is_empty() {
            model_paths.push(format!("/v2{prefix}"));
        }
        example_paths.extend(
            ["examples?limit=1000", "labels", "feedback"].map(|route| format!("{prefix}/{route}")),
        );
        for version in versions {
            version_paths.extend(
                ["", "/terms?count=3", "/file"]
                    .map(|route| format!("{prefix}/versions/{version}{route}")),
            );
        }
    }
    let mut job_paths = vec!["/jobs".to_owned()];
    // The list has every job in full. The 3 newest are cancelled, failed and succeeded.
    let newest_jobs = client.get("/jobs?limit=3").expect_status(200)["jobs"].take();
    for job in newest_jobs.as_array().unwrap() {
        job_paths.push(format!("/jobs/{}", job["id"].as_str().unwrap()));
    }
    record_paths("models", model_paths);
    record_paths("examples", example_paths);
    record_paths("versions", version_paths);
    record_paths("jobs", job_paths);
}

fn record_predictions(client: &Client) {
    let mut exchanges = Vec::new();
    for ModelVersions { model, versions } in list_models(client) {
        // A request with no `version` is subject to the canary.
        for version in versions.into_iter().map(Some).chain([None]) {
            let options = json!({"model": model, "version": version, "top_terms": 3});
            for request in build_prediction_requests(&model, &options) {
                exchanges.push(record_exchange(client, "POST", "/predict", &request));
            }
        }
    }
    write_recording("predictions", exchanges);
}

/// Records the rollback history, and the uploaded rows of the inactive versions.
fn record_activations(client: &Client) {
    let mut exchanges = Vec::new();
    for ModelVersions { model, versions } in list_models(client) {
        let mut record_route = |method, route, request| {
            let path = format!("/models/{model}/{route}");
            let exchange = record_exchange(client, method, &path, &request);
            exchanges.push_mut(exchange)["status"] == 200
        };
        while record_route("POST", "rollback", Value::Null) {}
        if versions.len() > 1 {
            for version in versions {
                assert!(record_route("PUT", "active", json!({"version": version})));
                record_route("GET", "examples?limit=1000", Value::Null);
            }
        }
    }
    write_recording("activations", exchanges);
}

fn write_model_files(client: &Client) {
    fs::create_dir_all(get_fixture_path("model-files")).unwrap();
    for ModelFile {
        name,
        model,
        version,
    } in MODEL_FILES
    {
        let response = client.get(&format!("/models/{model}/versions/{version}/file"));
        assert_eq!(response.status, 200, "body={}", response.text());
        let path = get_fixture_path(format!("model-files/{name}.safetensors"));
        fs::write(path, response.body).unwrap();
        let server = configure_model_file_server(name).start();
        let requests = build_prediction_requests(model, &json!({"top_terms": 3}));
        let record_request = |request| record_exchange(&server, "POST", "/predict", request);
        let recording = format!("model-files/{name}");
        write_recording(&recording, requests.iter().map(record_request));
    }
}

/// Format 2 is released, so do not regenerate its fixtures: see `tests/fixtures/README.md`.
#[test]
#[ignore = "writes the fixtures"]
fn write_fixtures() {
    let store_directory = get_fixture_path("store");
    assert!(
        !store_directory.exists(),
        "{} exists and must not be overwritten",
        store_directory.display()
    );
    // The encoder path is relative because reports and jobs store it.
    let builder = ServerBuilder::default()
        .with_pausable_jobs()
        .with_setting("encoder", "tiny-encoder");
    tiny_encoder::write_checkpoint(&builder.resolve_path("tiny-encoder"));
    // Without `admin_token`, the server generates a token file in the store.
    drop(builder.clone().without_setting("admin_token").start());
    let mut server = builder.start();
    let mut secrets = populate_store(&server);
    server.send_sigterm();
    assert!(
        server.wait_for_exit().success(),
        "log={}",
        server.read_log()
    );
    copy_directory(&builder.resolve_path(STORE_DIRECTORY), &store_directory);
    assert_eq!(read_fixture("store/format.json"), r#"{"format":2}"#);
    secrets["admin-token"] = read_fixture("store/admin-token").trim().into();
    fs::write(get_fixture_path("keys.json"), format!("{secrets:#}\n")).unwrap();

    let server = configure_store_server().start();
    record_read_routes(&server);
    record_predictions(&server);
    write_model_files(&server);
    record_activations(&server);
}
