//! Retraining from a model's stored options, rows and feedback.

use serde_json::json;

use crate::support::corpora::{
    BILLING_TEXT, Row, TICKET_LABELS, format_csv, generate_rows, generate_ticket_csv,
};
use crate::support::{ServerBuilder, wait_until};

#[test]
fn retraining_inherits_unspecified_options_from_the_active_version() {
    let server = ServerBuilder::default().start();
    server.train_model(
        &generate_ticket_csv(90, 1),
        "min_count=5&stem=english&penalty=2",
    );
    let retrain_and_get_options = |query_options: &str| {
        let job = server
            .post(
                &format!("/train?wait=true&source=examples&activate=always&{query_options}"),
                "",
            )
            .expect_status(200);
        server
            .get(&format!("/models/default/versions/{}", job["version"]))
            .expect_status(200)["options"]
            .take()
    };
    let options = retrain_and_get_options("ngrams=1&min_count=3");
    assert_eq!(
        [
            &options["ngrams"],
            &options["min_count"],
            &options["stem"],
            &options["penalty"]
        ],
        [&json!("1"), &json!(3), &json!("english"), &json!(2.0)]
    );
    let options = retrain_and_get_options("algorithm=logistic");
    assert_eq!(
        [&options["min_count"], &options["penalty"]],
        [&json!(3), &json!(null)]
    );
}

#[test]
fn mode_add_is_not_promoted_until_the_missing_rows_are_uploaded() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(200, 1), "keep_examples=false");
    let job = server.train_model(&generate_ticket_csv(300, 2), "mode=add");
    assert!(
        job["held_back"]
            .as_str()
            .unwrap()
            .contains("lacks 200 of the 200 training rows"),
        "job={job}"
    );
    server
        .post("/models/default/examples", generate_ticket_csv(200, 1))
        .expect_status(200);
    assert_eq!(
        server.train_model(&generate_ticket_csv(300, 2), "mode=add")["activated"],
        true
    );
}

#[test]
fn reimporting_an_export_with_escaped_cells_adds_no_rows() {
    let server = ServerBuilder::default().start();
    let convert_label_to_sign = |label: &str| if label == "billing" { "+" } else { "-" };
    let formula_like_rows =
        generate_rows(&TICKET_LABELS[..2], 60, 1)
            .into_iter()
            .map(|Row { text, label }| Row {
                text: format!("@help {text}"),
                label: convert_label_to_sign(&label).to_owned(),
            });
    server.train_model(&format_csv(&Vec::from_iter(formula_like_rows)), "");
    let export = server.get("/models/default/examples?format=csv").text();
    assert!(export.contains("'@help") && export.contains("'+"));
    let job = server.train_model(&export, "mode=add&activate=always");
    assert_eq!(job["corpus"]["labels"], json!({"+": 30, "-": 30}));
    assert_eq!(server.list_examples("")["total"], 60);
}

#[test]
fn misspelled_feedback_label_becomes_a_class_only_after_three_examples() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    for (feedback_count, expected_label_count, expects_warning) in
        [(1, 3, true), (2, 3, true), (3, 4, false)]
    {
        server.send_feedback(&format!("{BILLING_TEXT} {feedback_count}"), "biling");
        let job = server.retrain_model();
        let version = server
            .get(&format!("/models/default/versions/{}", job["version"]))
            .expect_status(200);
        let label_count = version["labels"].as_array().unwrap().len();
        let has_warning = job["warnings"]
            .to_string()
            .contains("differs from another label by one character");
        assert_eq!(
            (label_count, has_warning),
            (expected_label_count, expects_warning),
            "feedback_count={feedback_count}"
        );
    }
}

#[test]
fn evaluation_excludes_the_training_rows_of_the_version() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    assert_eq!(
        server
            .post("/evaluate", generate_ticket_csv(120, 1))
            .expect_status(200)["rows"],
        30
    );
    let training_set_evaluation = server
        .post("/evaluate", generate_ticket_csv(90, 1))
        .expect_status(200);
    assert!(
        training_set_evaluation["rows"] == 90
            && training_set_evaluation["warnings"]
                .to_string()
                .contains("optimistically biased"),
        "training_set_evaluation={training_set_evaluation}"
    );
}

#[test]
fn only_the_latest_automatically_retrained_versions_are_retained() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(30, 1), "");
    server
        .put_settings(json!({"retrain_after": 1}))
        .expect_status(200);
    for version in 2..=23 {
        server.send_feedback(&format!("{BILLING_TEXT} {version}"), "billing");
        wait_until("automatic retraining creates the next version", || {
            server.list_versions().contains(&version).then_some(())
        });
    }
    assert_eq!(
        server.list_versions(),
        Vec::from_iter([1].into_iter().chain(4..=23))
    );
}

#[test]
fn reimporting_an_export_changes_only_the_edited_rows() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(30, 1), "");
    for id in ["T-1", "T-2", "T-3"] {
        let feedback = json!({"id": id, "text": format!("@help {BILLING_TEXT}"), "label": "billing", "random_sample": true});
        server.post_json("/feedback", feedback).expect_status(200);
    }
    let get_feedback_state = || {
        (
            server.list_examples("origin=feedback"),
            server.get("/models/default/feedback").expect_status(200),
        )
    };
    let initial_state = get_feedback_state();
    let export_examples = |format| {
        server
            .get(&format!("/models/default/examples?format={format}"))
            .text()
    };
    for format in ["csv", "jsonl"] {
        assert_eq!(
            server
                .post("/models/default/examples", export_examples(format))
                .expect_status(200)["stored"],
            0
        );
        assert_eq!(get_feedback_state(), initial_state);
    }
    let edited_csv = export_examples("csv")
        .replacen(",billing,feedback,", ",login,feedback,", 1)
        .replace('\n', "\r\n")
        .replace(',', ";")
        .replacen("id;text", "ID;Text", 1);
    assert_eq!(
        server
            .post("/models/default/examples", format!("\u{feff}{edited_csv}"))
            .expect_status(200)["stored"],
        1
    );
    let edited_example = &server.list_examples("id=T-1")["examples"][0];
    assert_eq!(
        [&edited_example["label"], &edited_example["origin"]],
        ["login", "feedback"]
    );
}

#[test]
fn base_rates_equal_to_the_training_priors_preserve_probabilities_with_thousands_of_labels() {
    let server = ServerBuilder::default().start();
    let labels: Vec<_> = (0..2500).map(|index| format!("topic{index}x")).collect();
    server.train_model(
        &format_csv(&generate_rows(
            &Vec::from_iter(labels.iter().map(String::as_str)),
            12_500,
            1,
        )),
        "",
    );
    let get_probabilities = || server.predict_text("worda wordb")["probabilities"].take();
    let baseline_probabilities = get_probabilities();
    let base_rates: serde_json::Map<_, _> = labels[..20]
        .iter()
        .map(|label| (label.clone(), json!(1.0 / 2500.0)))
        .collect();
    server
        .put_settings(json!({"base_rates": base_rates}))
        .expect_status(200);
    let adjusted_probabilities = get_probabilities();
    for label in &labels[..20] {
        let ratio = adjusted_probabilities[label].as_f64().unwrap()
            / baseline_probabilities[label].as_f64().unwrap();
        assert!((0.8..1.25).contains(&ratio), "label={label}, ratio={ratio}");
    }
}
