//! Tests of the `train`, `evaluate`, `compare`, `terms` and `completions` commands.

use serde_json::json;

use crate::support::*;

#[test]
fn trained_model_predicts_and_evaluates() {
    let directory = TestDirectory::new();
    let train_output = directory.run_command("train tickets.csv --out model");
    assert!(
        !train_output.stderr.contains(['\r', '\x1b']),
        "expected no progress bar when stderr is a pipe, got {:?}",
        train_output.stderr
    );
    train_output.assert_stdout_contains(&[
        "60 used, 0 skipped",
        "Accuracy 100.0%",
        "billing 30 0 shipping 0 30",
        "Saved model",
    ]);
    assert_eq!(
        directory
            .run_with_stdin("predict --model model", "a lost parcel")
            .into_json()["label"],
        "shipping"
    );

    directory.write_file(
        "few.csv",
        "text,label\nmy refund,Billing\nthe courier,Billing\n",
    );
    let evaluation = directory
        .run_command("evaluate --model model few.csv --json")
        .into_json();
    assert_eq!(evaluation["metrics"]["accuracy"], 0.5);
    assert_eq!(evaluation["corpus"]["rows_used"], 2);
    directory
        .run_command("evaluate --model model few.csv --task regression")
        .assert_fails(&["--task", "classification"]);
}

#[test]
fn model_is_independent_of_file_format_and_thread_count() {
    let directory = TestDirectory::new();
    directory.write_tickets("rows.jsonl", "", |text, label| {
        json!({"body": text, "category": label}).to_string()
    });
    directory.write_tickets("rows.txt", "", |text, label| {
        format!("__label__{label} {text}")
    });
    directory.write_tickets(
        "excel.csv",
        "\u{feff}Tickets;\r\nTeam;Message\r",
        |text, label| format!("{label};{text}\r"),
    );
    directory
        .run_command("train tickets.csv --out plain --threads 1")
        .into_stdout();
    directory
        .run_command("train tickets.csv --out other --threads 2")
        .into_stdout();
    assert!(directory.read_file("other").unwrap() == directory.read_file("plain").unwrap());
    // Model files record their training column names, so compare predictions instead of bytes.
    let run_predict = |model| {
        directory
            .run_command(&format!("predict --model {model} tickets.csv"))
            .into_stdout()
            .to_owned()
    };
    for file in ["rows.jsonl", "rows.txt", "excel.csv"] {
        directory
            .run_command(&format!("train {file} --out other --threads 2"))
            .into_stdout();
        assert!(run_predict("other") == run_predict("plain"), "file={file}");
    }
}

#[test]
fn dry_run_prints_corpus_summary_and_saves_nothing() {
    let directory = TestDirectory::new();
    directory.write_file(
        "gaps.csv",
        "text,label\none two,a\nthree four,\nfive six,b\n",
    );
    directory
        .run_command("train gaps.csv --dry-run --out model")
        .assert_stdout_contains(&["2 used, 1 skipped", "3 no label", "4 b five six"]);
    assert_eq!(directory.read_file("model"), None);
    assert_eq!(
        directory
            .run_command("train gaps.csv --dry-run --json")
            .into_json()["corpus"]["labels"],
        json!({"a": 1, "b": 1})
    );
}

#[test]
fn test_file_replaces_validation_split() {
    let directory = TestDirectory::new();
    directory.write_file(
        "test.csv",
        "text,label\nan invoice,billing\na parcel,billing\na refund,billing\na courier,shipping\n",
    );
    let report = directory
        .run_command("train tickets.csv --test test.csv --out model --algorithm logistic --json")
        .into_json();
    assert_eq!(
        [&report["method"], &report["algorithm"]],
        ["test_file", "logistic"]
    );
    assert_eq!(report["metrics"]["accuracy"], 0.75);
}

#[test]
fn regression_and_multilabel_reports_have_task_specific_metrics() {
    let directory = TestDirectory::new();
    directory.write_tickets("hours.csv", "text;hours", |text, label| {
        format!("{text};{},5", label.len())
    });
    directory
        .run_command("train hours.csv --out model")
        .assert_stdout_contains(&["Task regression", "R²", "RMSE"]);
    directory.write_tickets("tags.csv", "text,tags", |text, label| {
        format!(
            "{text},{label}{}",
            if text.contains("today") {
                "|urgent"
            } else {
                ""
            }
        )
    });
    directory
        .run_command("train tags.csv --out model --label-separator |")
        .assert_stdout_contains(&["multilabel, 3 labels", "Micro F1"]);
}

#[test]
fn errors_name_the_flag_to_change() {
    let directory = TestDirectory::new();
    directory.write_tickets("two.csv", "text,team,priority", |text, label| {
        format!("{text},{label},p{}", text.len() % 3)
    });
    let cases: [(&str, &[&str]); 10] = [
        (
            "train two.csv --out model",
            &["two.csv", "set --label-column", "\"team\"", "\"priority\""],
        ),
        (
            "train tickets.csv --out model --text-column body",
            &["--text-column: the file has no column \"body\""],
        ),
        (
            "train tickets.csv --out model --l1-ratio 7",
            &["--l1-ratio:"],
        ),
        (
            "train tickets.csv --out model --max-labels 1",
            &["--max-labels"],
        ),
        (
            "train tickets.csv --out nowhere/model",
            &["--out", "does not exist"],
        ),
        (
            "train tickets.csv --out ./tickets.csv",
            &["--out", "also an input"],
        ),
        (
            "train tickets.csv --out model --test missing.csv",
            &["--test: missing.csv"],
        ),
        ("train tickets.csv", &["--out"]),
        (
            "evaluate --model tickets.csv tickets.csv",
            &["--model tickets.csv"],
        ),
        (
            "predict --model weights.json --min-confidence 2",
            &["--min-confidence:"],
        ),
    ];
    for (arguments, expected_messages) in cases {
        directory
            .run_command(arguments)
            .assert_fails(expected_messages);
    }
    assert_eq!(directory.read_file("model"), None);
}

#[test]
fn single_class_corpus_fails_and_preserves_existing_model() {
    let directory = TestDirectory::new();
    directory.write_tickets("one.csv", "text,label", |text, _| format!("{text},billing"));
    directory.write_file("model", "the old model");
    directory
        .run_command("train one.csv --out model")
        .assert_fails(&["billing", "only one class"]);
    assert_eq!(directory.read_file("model").unwrap(), b"the old model");
}

#[test]
fn control_characters_in_a_file_never_reach_the_terminal() {
    let directory = TestDirectory::new();
    directory.write_tickets("odd.csv", "text,label", |text, label| {
        format!("{text} \x1b[2J\u{9b}1m,{label}\x1b]0;x\u{202e}")
    });
    for arguments in [
        "train odd.csv --dry-run",
        "train odd.csv --dry-run --json",
        "train odd.csv --out model",
        "terms --model model",
        "train odd.csv --dry-run --label-column x",
    ] {
        let output = directory.run_command(arguments);
        let combined_output = output.stdout + &output.stderr;
        assert!(
            combined_output.contains("billing")
                && !combined_output.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "combined_output={combined_output:?}"
        );
    }
}

#[test]
fn compare_has_a_row_for_each_algorithm() {
    let directory = TestDirectory::new();
    directory
        .run_command("compare tickets.csv")
        .assert_stdout_contains(&[
            "Algorithm Accuracy",
            "logistic",
            "svm",
            "naive_bayes_ir",
            "linear",
        ]);
    assert_eq!(
        directory
            .run_command("compare tickets.csv --json")
            .into_json()[0]["metrics"]["accuracy"],
        1.0
    );
}

#[test]
fn terms_lists_top_positive_and_negative_weights() {
    let directory = TestDirectory::new();
    directory
        .run_command("terms --model weights.json")
        .assert_stdout_contains(&["For spam", "nigeria +3.000 mother -1.000"]);
    let labels = directory
        .run_command("terms --model weights.json --count 1 --json")
        .into_json();
    let spam_terms = labels
        .as_array()
        .unwrap()
        .iter()
        .find(|label| label["label"] == "spam")
        .unwrap();
    assert_eq!(
        spam_terms["for"],
        json!([{"term": "nigeria", "weight": 3.0}])
    );
}

#[test]
fn completions_cover_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        TestDirectory::new()
            .run_command(&format!("completions {shell}"))
            .assert_stdout_contains(&["label-column", "rollback"]);
    }
}

#[test]
fn evaluate_reports_metrics_at_requested_threshold() {
    let directory = TestDirectory::new();
    // The weight table assigns these rows P(spam) = 0.96, 0.89, 0.65 and 0.29.
    directory.write_file(
        "mail.csv",
        "text,label\nnigeria,spam\nviagra,ham\nviagra mother work,spam\nmother,ham\n",
    );
    let run_evaluation =
        |flags| directory.run_command(&format!("evaluate --model weights.json mail.csv {flags}"));
    let operating_point = &run_evaluation("--threshold 0.9 --json").into_json()["operating_point"];
    assert_eq!(
        [&operating_point["precision"], &operating_point["handled"]],
        [1.0, 0.5]
    );
    run_evaluation("--min-confidence 0.8")
        .assert_stdout_contains(&["precision is 50.0% and coverage is 50.0%"]);
    run_evaluation("--threshold 0.123").assert_fails(&["the nearest value is 0.12"]);
}

#[test]
fn training_stops_at_its_memory_limit() {
    let directory = TestDirectory::new();
    let rows = (0..200_000).map(|row_index| {
        format!(
            "word{row_index} and word{},{}\n",
            row_index * 7,
            row_index % 40
        )
    });
    directory.write_file(
        "large.csv",
        "text,label\n".to_owned() + &String::from_iter(rows),
    );
    let output = directory.run_command(
        "train large.csv --out large.model --task classification --training-memory-mb 100",
    );
    output.assert_fails(&["100 MB", "--training-memory-mb"]);
    assert!(directory.read_file("large.model").is_none());
}
