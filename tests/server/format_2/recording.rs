//! Recorded HTTP exchanges: their file format, and the comparison with a later build's responses.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Client, Response, ServerBuilder, list_files};

/// The server's default store, relative to its working directory.
pub const STORE_DIRECTORY: &str = "termwise-store";
/// Predictions are computed in `f32`, and rounding differs between processors.
const PREDICTION_TOLERANCE: f64 = 1e-4;
/// Some read routes derive floating-point values, such as term weights and confidence intervals.
const READ_TOLERANCE: f64 = 1e-6;

pub fn get_fixture_path(relative_path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/format-2")
        .join(relative_path)
}

pub fn read_fixture(relative_path: &str) -> String {
    fs::read_to_string(get_fixture_path(relative_path)).unwrap()
}

pub fn read_corpus(file_name: &str) -> String {
    read_fixture(&format!("corpora/{file_name}"))
}

/// Exchanges two labels in a CSV corpus whose last column is the label.
pub fn swap_labels(corpus: &str, first_label: &str, second_label: &str) -> String {
    let [first_cell, second_cell] = [first_label, second_label].map(|label| format!(",{label}\n"));
    let parts: Vec<_> = corpus
        .split(&first_cell)
        .map(|part| part.replace(&second_cell, &first_cell))
        .collect();
    parts.join(&second_cell)
}

/// Copies file contents only. Git preserves no empty directories, permissions or modification times.
pub fn copy_directory(source_directory: &Path, target_directory: &Path) {
    for source in list_files(source_directory, "") {
        let target = target_directory.join(source.strip_prefix(source_directory).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(target, fs::read(source).unwrap()).unwrap();
    }
}

/// Configures a server on a temporary copy of the fixture store.
pub fn configure_store_server() -> ServerBuilder {
    let builder = ServerBuilder::default();
    copy_directory(
        &get_fixture_path("store"),
        &builder.resolve_path(STORE_DIRECTORY),
    );
    builder
}

/// Configures a server that serves `model-files/{name}.safetensors` without a store.
pub fn configure_model_file_server(name: &str) -> ServerBuilder {
    let path = get_fixture_path(format!("model-files/{name}.safetensors"));
    ServerBuilder::default().with_setting("model", path.display())
}

fn parse_json_lines(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Reads `responses/{name}.jsonl`, which has one result of [`record_exchange`] per line.
pub fn read_recording(name: &str) -> Vec<Value> {
    let exchanges = parse_json_lines(&read_fixture(&format!("responses/{name}.jsonl")));
    assert!(!exchanges.is_empty(), "recording `{name}` is empty");
    exchanges
}

/// Sends a request, with no body if `request` is null, and returns it together with the response.
pub fn record_exchange(client: &Client, method: &str, path: &str, request: &Value) -> Value {
    let body = match request {
        Value::Null => String::new(),
        _ => request.to_string(),
    };
    let response = client.send_request(method, path, body);
    json!({"method": method, "path": path, "request": request,
        "status": response.status, "response": decode_body(&response)})
}

/// Represents a response body as JSON. A model file becomes the path of the byte-identical file in
/// the fixture store, or null if there is none.
fn decode_body(response: &Response) -> Value {
    match response.header("content-type").unwrap_or_default() {
        "application/json" => serde_json::from_slice(&response.body).unwrap(),
        "application/x-ndjson" => parse_json_lines(&response.text()).into(),
        "application/octet-stream" => {
            let store_directory = get_fixture_path("store");
            let model_file = list_files(&store_directory, ".safetensors")
                .into_iter()
                .find(|path| fs::read(path).unwrap() == response.body);
            json!({"identical_to": model_file.as_ref().map(|path| path.strip_prefix(&store_directory).unwrap())})
        }
        _ => response.text().into(),
    }
}

/// Removes the values that are generated at read time. Stored messages, such as a job's `error`, remain.
fn normalize_exchange(mut exchange: Value) -> Value {
    let is_error = exchange["status"].as_u64().unwrap() >= 400;
    let path = exchange["path"].as_str().unwrap();
    let is_live_route = path.ends_with("/live");
    let has_base_rates = path.starts_with("/models/Spam/versions/");
    let response = &mut exchange["response"];
    if is_error {
        *response = json!({"error": {"code": response["error"]["code"]}});
    } else if is_live_route {
        response["dormant"] = json!(response["dormant"].as_array().map(Vec::len));
        // The per-minute traffic counts depend on the current time.
        response["minutes"].take();
    } else if has_base_rates
        && let Some(Value::Array(warnings)) = response.pointer_mut("/report/warnings")
        && let Some(warning) = warnings.last_mut()
    {
        // The `base_rates` setting appends one warning to the stored ones.
        *warning = warning.is_string().into();
        // It also regenerates the threshold recommendations, so only their numbers are compared.
        if let Some(Value::Array(recommendations)) = response.pointer_mut("/report/thresholds") {
            for recommendation in recommendations {
                let recommendation_text = &mut recommendation["advice"];
                *recommendation_text = extract_numbers(recommendation_text.as_str().unwrap());
            }
        }
    }
    exchange
}

fn extract_numbers(text: &str) -> Value {
    text.split(' ')
        .filter(|word| word.starts_with(|character: char| character.is_ascii_digit()))
        .collect()
}

/// Appends a description of each value of `expected` that differs in `actual`. Objects in `actual`
/// may have additional fields. `tolerance` applies to floating-point numbers only.
fn collect_differences(
    actual: &Value,
    expected: &Value,
    pointer: &str,
    tolerance: f64,
    differences: &mut Vec<String>,
) {
    match (actual, expected) {
        (Value::Object(actual_fields), Value::Object(expected_fields)) => {
            for (name, expected) in expected_fields {
                let pointer = format!("{pointer}/{name}");
                match actual_fields.get(name) {
                    Some(actual) => {
                        collect_differences(actual, expected, &pointer, tolerance, differences);
                    }
                    None => differences.push(format!("{pointer} is missing; expected {expected}")),
                }
            }
        }
        (Value::Array(actual_items), Value::Array(expected_items))
            if actual_items.len() == expected_items.len() =>
        {
            for (index, (actual, expected)) in actual_items.iter().zip(expected_items).enumerate() {
                let pointer = format!("{pointer}/{index}");
                collect_differences(actual, expected, &pointer, tolerance, differences);
            }
        }
        (Value::Number(actual), Value::Number(expected))
            if expected.is_f64()
                && (actual.as_f64().unwrap() - expected.as_f64().unwrap()).abs() <= tolerance => {}
        _ if actual == expected => {}
        _ => differences.push(format!("{pointer} is {actual}; expected {expected}")),
    }
}

/// Sends the request of a recorded exchange again.
pub fn replay_exchange(client: &Client, recorded_exchange: &Value) -> Value {
    let [method, path] = ["method", "path"].map(|field| recorded_exchange[field].as_str().unwrap());
    record_exchange(client, method, path, &recorded_exchange["request"])
}

/// Replays the recording `name` in order, and reports every recorded field whose value has changed.
#[track_caller]
pub fn assert_recording_matches(client: &Client, name: &str) {
    let mut differences = Vec::new();
    for (index, recorded_exchange) in read_recording(name).into_iter().enumerate() {
        let actual = normalize_exchange(replay_exchange(client, &recorded_exchange));
        let expected = normalize_exchange(recorded_exchange);
        let tolerance = match expected["method"].as_str() {
            Some("GET") => READ_TOLERANCE,
            _ => PREDICTION_TOLERANCE,
        };
        let location = format!("{name}.jsonl:{} {} ", index + 1, expected["path"]);
        collect_differences(&actual, &expected, &location, tolerance, &mut differences);
    }
    assert!(
        differences.is_empty(),
        "differences={}",
        differences.join("\n")
    );
}
