//! Runs the commands of the README and the tutorial offline, changing only the server's address.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::ServerBuilder;

const README: &str = include_str!("../../README.md");
const TUTORIAL: &str = include_str!("../../docs/tickets.md");

fn extract_code_blocks<'p>(markdown: &'p str, language: &str) -> impl Iterator<Item = &'p str> {
    let fenced_blocks = markdown.split("```").skip(1).step_by(2);
    fenced_blocks.filter_map(move |block| block.strip_prefix(language))
}

/// Runs the shell commands in `markdown` against a new server, and returns the JSON objects that
/// they print.
fn run_documented_commands<const OUTPUT_COUNT: usize>(markdown: &str) -> [Value; OUTPUT_COUNT] {
    let builder = ServerBuilder::default()
        .with_setting("starter", true)
        .with_setting("admin_token", "");
    let server = builder.start();
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_termwise")).parent().unwrap();
    let search_path = format!(
        "{}:{}",
        binary_directory.display(),
        std::env::var("PATH").unwrap()
    );
    let commands =
        extract_code_blocks(markdown, "sh\n").filter(|block| !block.starts_with("cargo "));
    let script = commands
        .collect::<String>()
        .replace("localhost:8080", &server.address);
    let output = Command::new("sh")
        .args([
            "-ec",
            &format!("curl() {{ command curl --fail-with-body \"$@\"; echo; }}\n{script}"),
        ])
        .current_dir(builder.resolve_path(""))
        .env_clear()
        .envs([
            ("PATH", &*search_path),
            ("HF_HOME", "hub-cache"),
            ("HF_HUB_OFFLINE", "1"),
        ])
        .output()
        .unwrap();
    assert!(output.status.success(), "output={output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let json_lines = stdout.lines().filter(|line| line.starts_with('{'));
    let json_outputs: Vec<Value> = json_lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    json_outputs.try_into().unwrap()
}

#[track_caller]
fn assert_prediction(prediction: &Value, expected_version: u64, expected_label: &str) {
    assert_eq!(prediction["version"], expected_version);
    assert_eq!(prediction["label"], expected_label);
}

#[test]
fn readme_commands_produce_the_documented_output() {
    let [
        starter_prediction,
        _,
        incorrect_prediction,
        _,
        _,
        corrected_prediction,
        cli_prediction,
    ] = run_documented_commands(README);
    let documented_prediction: Value =
        serde_json::from_str(extract_code_blocks(README, "json\n").next().unwrap()).unwrap();
    let list_field_names =
        |prediction: &Value| Vec::from_iter(prediction.as_object().unwrap().keys().cloned());
    assert_eq!(
        list_field_names(&starter_prediction),
        list_field_names(&documented_prediction)
    );
    for field in ["/starter", "/label", "/terms/0/term", "/terms/0/spans"] {
        assert_eq!(
            starter_prediction.pointer(field),
            documented_prediction.pointer(field),
            "field={field}"
        );
    }
    for field in [
        "/terms/0/contribution",
        "/terms/1/contribution",
        "/bias",
        "/rest",
        "/score",
    ] {
        let [actual, expected] = [&starter_prediction, &documented_prediction]
            .map(|prediction| prediction.pointer(field).unwrap().as_f64().unwrap());
        assert!(
            (actual - expected).abs() < 0.06,
            "{field} is {actual}; the README shows {expected}"
        );
    }
    assert_prediction(&incorrect_prediction, 1, "spam");
    assert_prediction(&corrected_prediction, 2, "ham");
    assert_eq!(cli_prediction["label"], "ham");
}

#[test]
fn tutorial_commands_produce_the_documented_output() {
    let [
        job,
        _,
        shipping_prediction,
        off_topic_prediction,
        created_key,
        _,
        _,
        corrected_prediction,
        _,
        _,
        rollback_result,
    ] = run_documented_commands(TUTORIAL);
    assert!(job["activated"] == true && created_key["key"].is_string());
    assert_prediction(&shipping_prediction, 1, "shipping");
    assert_prediction(&off_topic_prediction, 1, "triage");
    assert_prediction(&corrected_prediction, 2, "billing");
    assert_eq!(rollback_result["active"], 1);
}
