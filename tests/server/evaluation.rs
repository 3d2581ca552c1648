//! Evaluation: metrics on selection-biased rows, test files and the evaluate route.

use serde_json::{Value, json};

use crate::promotion_gate::{
    ServerPair, assert_promoted, generate_team_rows, select_misclassified_rows,
};
use crate::support::ServerBuilder;
use crate::support::corpora::{Row, TICKET_LABELS, format_csv, generate_rows, generate_ticket_csv};

#[test]
fn selection_biased_rows_yield_an_unbiased_metric_or_a_warning() {
    for server in ServerPair::start(&generate_team_rows(600, 1)).into_servers() {
        let (mut extended_rows, mut job) = (generate_team_rows(600, 1), Value::Null);
        for seed in 2..7 {
            extended_rows.extend(select_misclassified_rows(
                &server,
                generate_team_rows(1500, seed),
            ));
            job = server.train_model(&format_csv(&extended_rows), "");
            assert_promoted(&server, &job);
        }
        assert_eq!(
            job["trained_on"]["examples"],
            json!({"upload": 600, "picked": extended_rows.len() - 600})
        );
        let evaluation = server
            .post("/evaluate", format_csv(&generate_team_rows(3000, 9)))
            .expect_status(200);
        let [reported_accuracy, test_accuracy] =
            [&job, &evaluation].map(|result| result["metrics"]["accuracy"].as_f64().unwrap());
        assert!(
            reported_accuracy < test_accuracy
                && job["warnings"]
                    .to_string()
                    .contains("use the other rows, and may be too low"),
            "job={job}"
        );
        assert_eq!(
            server.get("/models/default/versions/6").expect_status(200)["report"]["representative"],
            false
        );

        let mut slightly_biased_rows = generate_team_rows(600, 1);
        let baseline_job = server.train_model(&format_csv(&slightly_biased_rows), "model=few");
        slightly_biased_rows.extend_from_slice(&extended_rows[600..620]);
        let job = server.train_model(&format_csv(&slightly_biased_rows), "model=few");
        let [baseline_accuracy, new_accuracy] =
            [&baseline_job, &job].map(|result| result["metrics"]["accuracy"].as_f64().unwrap());
        assert!(
            job["warnings"]
                .to_string()
                .contains("for training but excluded from the metrics"),
            "job={job}"
        );
        assert!(
            new_accuracy > baseline_accuracy - 0.01,
            "accuracy dropped from {baseline_accuracy} to {new_accuracy}"
        );

        // A new model has no training history, but the row order still reveals the selection bias.
        let job_without_history = server.train_model(&format_csv(&extended_rows), "model=other");
        assert!(
            job_without_history["warnings"]
                .to_string()
                .contains("Accuracy drops from"),
            "warnings={}",
            job_without_history["warnings"]
        );
    }
}

#[test]
fn model_trained_only_on_corrections_reports_unrepresentative_metrics() {
    let server = ServerBuilder::default().start();
    let job = server.train_model(&format_csv(&generate_team_rows(200, 1)), "origin=picked");
    assert!(
        job["warnings"]
            .to_string()
            .contains("too few other rows remain for validation"),
        "job={job}"
    );
    let report = &server.get("/models/default/versions/1").expect_status(200)["report"];
    assert_eq!(
        (&report["representative"], &report["hard_rows"]),
        (&json!(false), &json!(200))
    );
}

#[test]
fn test_rows_that_overlap_the_corpus_are_counted_and_do_not_block_later_promotion() {
    let server = ServerBuilder::default().start();
    for (version, test_row_count, expected_method, expected_row_count) in [
        (1, 900, "test_file", 300),
        (2, 500, "cross_validation", 600),
    ] {
        let (corpus, test_corpus) = (
            format_csv(&generate_team_rows(600, 1)),
            format_csv(&generate_team_rows(test_row_count, 1)),
        );
        let job = server
            .post_form(
                "/train?wait=true",
                &[("file", &corpus), ("test", &test_corpus)],
            )
            .expect_status(200);
        assert!(job["metrics"]["accuracy"].as_f64().unwrap() < 0.95);
        assert!(
            job["warnings"]
                .to_string()
                .contains("also in the training corpus")
        );
        let report = &server
            .get(&format!("/models/default/versions/{version}"))
            .expect_status(200)["report"];
        assert_eq!(
            (&report["method"], &report["rows"]),
            (&json!(expected_method), &json!(expected_row_count))
        );
        assert_eq!(report["shared_test_rows"], test_row_count.min(600));
    }
    assert_promoted(
        &server,
        &server.train_model(&format_csv(&generate_team_rows(630, 1)), ""),
    );
}

#[test]
fn evaluate_reads_the_columns_that_the_model_was_trained_on() {
    let server = ServerBuilder::default().start();
    let build_corpus = |seed| {
        let rows = generate_rows(TICKET_LABELS, 90, seed)
            .into_iter()
            .zip(generate_rows(&["x"], 90, 5));
        let lines = rows.map(
            |(
                Row {
                    text: note,
                    label: team,
                },
                Row { text, .. },
            )| format!("{text},{note},{},{team}\n", text.len() % 2),
        );
        format!("text,note,label,team\n{}", lines.collect::<String>())
    };
    server.train_model(&build_corpus(1), "text_column=note&label_column=team");
    let evaluation = server.post("/evaluate", build_corpus(2)).expect_status(200);
    assert_eq!(
        (
            &evaluation["corpus"]["text_columns"],
            &evaluation["corpus"]["label_column"]
        ),
        (&json!(["note"]), &json!("team"))
    );
    assert!(evaluation["metrics"]["accuracy"].as_f64().unwrap() > 0.9);
    server
        .post("/evaluate", generate_ticket_csv(60, 3))
        .expect_status(200);
}
