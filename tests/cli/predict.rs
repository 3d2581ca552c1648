//! Tests of `termwise predict` with piped input and output.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use serde_json::json;

use crate::support::*;

#[test]
fn each_line_gets_a_prediction_with_explanation() {
    let results = TestDirectory::new()
        .run_with_stdin("predict --model weights.json", "Mother Nigeria\n\nmother")
        .into_json_lines();
    assert_eq!(results.len(), 3);
    assert!((results[0]["probabilities"]["spam"].as_f64().unwrap() - 0.8909).abs() < 1e-4);
    assert_eq!(
        results[0]["terms"][0],
        json!({"term": "nigeria", "contribution": 3.0, "spans": [[7, 14]]})
    );
    assert_eq!(results[1]["uncertain"], true);
    assert_eq!(results[2]["label"], "ham");
    assert_eq!(
        TestDirectory::new()
            .run_command("predict --model weights.json")
            .into_stdout(),
        ""
    );
}

#[test]
fn flags_apply_to_texts_passed_as_arguments() {
    let results = TestDirectory::new()
        .run_command("predict -m weights.json --top-terms 0 --threshold 0.9 viagra nigeria")
        .into_json_lines();
    assert_eq!(
        [&results[0]["label"], &results[1]["label"]],
        ["ham", "spam"]
    );
    assert_eq!(results[0].get("terms"), None);
}

#[test]
fn output_order_is_independent_of_thread_count() {
    let directory = TestDirectory::new();
    directory.write_file(
        "count.json",
        r#"{"task": "regression", "bias": 0.0, "weights": {"x": 1.0}}"#,
    );
    let generate_counts = || {
        (0..30_000).map(|line_index| {
            if line_index == 777 {
                200_000
            } else {
                line_index * 7 % 53
            }
        })
    };
    let input: String = generate_counts()
        .map(|count| "x ".repeat(count) + "\n")
        .collect();
    for thread_count in [1, 5] {
        let results = directory
            .run_with_stdin(
                &format!("predict -m count.json --top-terms 0 --threads {thread_count}"),
                &input,
            )
            .into_json_lines();
        assert!(
            results
                .iter()
                .map(|result| result["value"].as_f64().unwrap() as usize)
                .eq(generate_counts())
        );
    }
}

#[test]
fn bom_utf16_and_invalid_bytes_are_accepted() {
    let directory = TestDirectory::new();
    let predict_stdin = |input: &[u8]| {
        directory
            .run_with_stdin("predict -m weights.json", input)
            .into_json_lines()
    };
    let expected = predict_stdin(b"viagra\nmother\n");
    let utf16: Vec<_> = "\u{feff}viagra\r\nmother\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        predict_stdin("\u{feff}viagra\r\nmother\r\n".as_bytes()),
        expected
    );
    assert_eq!(predict_stdin(&utf16), expected);
    let invalid_utf8_results = predict_stdin(b"viagra \xff\xe2\nmother \0\n");
    assert_eq!(
        [
            &invalid_utf8_results[0]["label"],
            &invalid_utf8_results[1]["label"]
        ],
        ["spam", "ham"]
    );
}

#[test]
fn prediction_is_flushed_after_each_line() {
    let directory = TestDirectory::new();
    let mut child = directory
        .build_command("predict -m weights.json --threads 3")
        .spawn()
        .unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stdout)
            .lines()
            .try_for_each(|line| sender.send(line.unwrap()))
    });
    for (text, expected) in [
        ("", "\"uncertain\":true"),
        ("viagra", "\"label\":\"spam\""),
        ("mother", "\"label\":\"ham\""),
    ] {
        writeln!(stdin, "{text}").unwrap();
        assert_contains(
            &receiver.recv_timeout(Duration::from_secs(60)).unwrap(),
            &[expected],
        );
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn broken_pipe_exits_without_error() {
    let directory = TestDirectory::new();
    let mut child = directory
        .build_command("predict -m weights.json --threads 3")
        .spawn()
        .unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    std::thread::spawn(
        move || while stdin.write_all("viagra\n".repeat(1000).as_bytes()).is_ok() {},
    );
    assert_contains(
        &BufReader::new(stdout).lines().next().unwrap().unwrap(),
        &["spam"],
    );
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "output={output:?}"
    );
}

#[test]
fn oversized_line_fails_after_preceding_output() {
    let output = TestDirectory::new().run_with_stdin(
        "predict -m weights.json",
        "viagra\n".to_owned() + &"a".repeat(65 << 20),
    );
    assert_eq!(
        (output.is_success, output.stdout.lines().count()),
        (false, 1)
    );
    assert_contains(&output.stderr, &["longer than 64 MB"]);
}

#[test]
fn multi_column_model_accepts_fields_records_and_files() {
    let directory = TestDirectory::new();
    directory.write_tickets("plans.csv", "note,plan,label", |text, label| {
        format!("{text},{},{label}", &label[..1])
    });
    directory
        .run_command("train plans.csv -o m --text-column note --field-columns plan")
        .into_stdout();
    let flag_prediction = directory
        .run_command("predict -m m --field note=please --field plan=s")
        .into_json();
    assert_eq!(
        (
            &flag_prediction["label"],
            &flag_prediction["terms"][0]["term"]
        ),
        (&"shipping".into(), &"plan=s".into())
    );
    assert_eq!(
        directory
            .run_with_stdin(
                "predict -m m --records",
                r#"{"plan": "s", "note": "please"}"#
            )
            .into_json(),
        flag_prediction
    );
    directory
        .run_with_stdin(
            "label -m m",
            "text,note,plan\nmy invoice and refund,please,s\n",
        )
        .assert_stdout_contains(&["please,s,shipping"]);
}
