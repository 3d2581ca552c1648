//! The promotion gate, which decides whether `activate=auto` activates a new version.

use serde_json::{Value, json};

use crate::support::corpora::{
    Row, TICKET_LABELS, add_label_noise, format_csv, generate_difficult_rows, generate_rows,
    generate_ticket_csv,
};
use crate::support::{ServerBuilder, TestServer};

const TEAM_LABELS: &[&str] = &["billing", "login", "returns", "sales", "shipping", "tax"];

pub fn generate_team_rows(row_count: usize, seed: u64) -> Vec<Row> {
    generate_difficult_rows(TEAM_LABELS, row_count, seed)
}

/// Two servers whose active version 1 was trained on the same rows. The promotion gate uses
/// different data on each.
pub struct ServerPair {
    /// This server stores the training rows.
    with_examples: TestServer,
    /// This server stores only the fingerprints of the training rows.
    without_examples: TestServer,
}

impl ServerPair {
    pub fn start(rows: &[Row]) -> Self {
        let start_server = |keep_examples: bool| {
            let server = ServerBuilder::default()
                .with_setting("keep_examples", keep_examples)
                .start();
            assert_eq!(server.train_model(&format_csv(rows), "")["activated"], true);
            server
        };
        Self {
            with_examples: start_server(true),
            without_examples: start_server(false),
        }
    }

    pub fn into_servers(self) -> [TestServer; 2] {
        [self.with_examples, self.without_examples]
    }
}

#[track_caller]
fn assert_not_promoted(server: &TestServer, job: &Value, expected_fragments: &[&str]) {
    assert_eq!(job["activated"], false, "metrics={}", job["metrics"]);
    let rejection_message = job["held_back"].as_str().unwrap();
    let version = server
        .get(&format!("/models/default/versions/{}", job["version"]))
        .expect_status(200);
    assert!(
        rejection_message.contains(version["held_back"].as_str().unwrap())
            && rejection_message.contains("PUT /models/default/active")
    );
    assert!(
        expected_fragments
            .iter()
            .all(|fragment| rejection_message.contains(fragment)),
        "rejection_message={rejection_message}"
    );
    assert_eq!(server.predict_text("a")["version"], 1);
}

#[track_caller]
fn assert_not_promoted_on_either_server(
    active_rows: &[Row],
    candidate_rows: &[Row],
    expected_fragments: &[&str],
) {
    for server in ServerPair::start(active_rows).into_servers() {
        assert_not_promoted(
            &server,
            &server.train_model(&format_csv(candidate_rows), ""),
            expected_fragments,
        );
    }
}

#[track_caller]
pub fn assert_promoted(server: &TestServer, job: &Value) {
    assert_eq!(job["activated"], true, "held_back={}", job["held_back"]);
    assert_eq!(server.predict_text("a")["version"], job["version"]);
}

fn rename_labels(mut rows: Vec<Row>, label_mapping: &[(&str, &str)]) -> Vec<Row> {
    for Row { label, .. } in &mut rows {
        if let Some((_, new_label)) = label_mapping
            .iter()
            .find(|(old_label, _)| old_label == label)
        {
            *label = (*new_label).to_owned();
        }
    }
    rows
}

/// Returns the rows that the active version misclassifies.
pub fn select_misclassified_rows(server: &TestServer, rows: Vec<Row>) -> Vec<Row> {
    let texts: Vec<_> = rows.iter().map(|row| &row.text).collect();
    let batch_result = server
        .post_json("/predict", json!({"texts": texts, "top_terms": 0}))
        .expect_status(200);
    let rows_with_predictions = rows
        .into_iter()
        .zip(batch_result["results"].as_array().unwrap());
    rows_with_predictions
        .filter(|(row, prediction)| prediction["label"] != row.label)
        .map(|(row, _)| row)
        .collect()
}

#[test]
fn sorted_and_truncated_corpus_is_not_promoted_because_labels_are_missing() {
    let mut sorted_rows = generate_team_rows(1200, 1);
    sorted_rows.sort_by(|left, right| left.label.cmp(&right.label));
    assert_not_promoted_on_either_server(
        &generate_team_rows(1200, 1),
        &sorted_rows[..300],
        &["no rows for", "shipping"],
    );
}

#[test]
fn corrections_are_promoted_only_when_added_to_the_existing_rows() {
    let ServerPair {
        with_examples: server,
        without_examples: server_without_examples,
    } = ServerPair::start(&generate_team_rows(1200, 1));
    let corrections_csv = format_csv(&select_misclassified_rows(
        &server,
        generate_team_rows(1200, 2),
    ));
    for server in [&server, &server_without_examples] {
        assert_not_promoted(
            server,
            &server.train_model(&corrections_csv, ""),
            &["mode=add"],
        );
    }
    assert_eq!(
        server.list_examples("")["total"],
        1200,
        "a version that is not promoted should not replace the stored examples"
    );
    assert_promoted(&server, &server.train_model(&corrections_csv, "mode=add"));
    assert_eq!(
        server.list_examples("")["total"],
        1200 + corrections_csv.lines().count() - 1
    );
}

#[test]
fn different_corpus_with_the_same_label_names_is_not_promoted() {
    assert_not_promoted_on_either_server(
        &generate_team_rows(1200, 1),
        &generate_rows(TEAM_LABELS, 1500, 2),
        &["version 1"],
    );
}

#[test]
fn rejection_reason_names_two_swapped_labels() {
    let swap_labels = |rows| rename_labels(rows, &[("login", "tax"), ("tax", "login")]);
    assert_not_promoted_on_either_server(
        &generate_team_rows(1200, 1),
        &swap_labels(generate_team_rows(1200, 1)),
        &["swapped", r#""login" and "tax""#],
    );
    let server = ServerPair::start(&generate_team_rows(1200, 1)).with_examples;
    assert_not_promoted(
        &server,
        &server.train_model(&format_csv(&swap_labels(generate_team_rows(1200, 2))), ""),
        &["login", "tax"],
    );
}

#[test]
fn shuffled_labels_are_not_promoted_despite_new_rows_but_can_be_activated_manually() {
    for noise_rate in [0.3, 1.0] {
        let candidate_rows = [
            add_label_noise(generate_rows(TICKET_LABELS, 600, 1), noise_rate),
            generate_rows(TICKET_LABELS, 40, 2),
        ]
        .concat();
        for server in ServerPair::start(&generate_rows(TICKET_LABELS, 600, 1)).into_servers() {
            assert_not_promoted(
                &server,
                &server.train_model(&format_csv(&candidate_rows), ""),
                &[],
            );
            server.activate_version(2).expect_status(200);
            assert_eq!(server.predict_text("a")["version"], 2);
        }
    }
}

#[test]
fn small_subset_of_the_rows_is_not_promoted() {
    assert_not_promoted_on_either_server(
        &generate_team_rows(3000, 1),
        &generate_team_rows(150, 1),
        &["150 texts", "3000"],
    );
}

#[test]
fn inverted_or_rescaled_regression_targets_are_not_promoted() {
    let generate_regression_rows = |transform_target: fn(f64) -> f64| -> Vec<Row> {
        let encode_label = |label: &str| {
            TEAM_LABELS.iter().position(|team| *team == label).unwrap() as f64 / 8.0 + 0.1
        };
        let rows = generate_rows(TEAM_LABELS, 600, 1).into_iter();
        rows.map(|Row { text, label }| Row {
            text,
            label: format!("{:.2}", transform_target(encode_label(&label))),
        })
        .collect()
    };
    for transform_target in [|value| 1.0 - value, |value| 100.0 * value + 0.5] {
        assert_not_promoted_on_either_server(
            &generate_regression_rows(|value| value),
            &generate_regression_rows(transform_target),
            &["different scale"],
        );
    }
}

#[test]
fn id_column_is_rejected_as_the_label_even_for_the_first_version() {
    let server = ServerBuilder::default().start();
    let rows_with_id_labels: Vec<Row> = generate_team_rows(800, 1)
        .into_iter()
        .enumerate()
        .map(|(index, row)| Row {
            text: row.text,
            label: format!("T-{index}"),
        })
        .collect();
    server
        .post("/train?wait=true", format_csv(&rows_with_id_labels))
        .assert_error(422, "ambiguous_corpus", "appears to be an id column");
}

#[test]
fn incrementally_growing_corpus_is_always_promoted() {
    for server in ServerPair::start(&generate_team_rows(400, 1)).into_servers() {
        for row_count in (0..25).map(|step| 400 + 20 * step) {
            assert_promoted(
                &server,
                &server.train_model(&format_csv(&generate_team_rows(row_count, 1)), ""),
            );
        }
    }
}

#[test]
fn corrected_labels_a_new_label_and_a_new_sample_are_promoted() {
    let mut noisy_rows = add_label_noise(generate_team_rows(1200, 1), 0.15);
    noisy_rows[0].label = "biling".into();
    let rows_with_new_label =
        generate_difficult_rows(&[TEAM_LABELS, &["press"]].concat(), 1400, 3).into_iter();
    let extended_rows = [
        generate_team_rows(1200, 1),
        rows_with_new_label
            .filter(|row| row.label == "press")
            .collect(),
    ]
    .concat();
    for server in ServerPair::start(&noisy_rows).into_servers() {
        let job = server.train_model(&format_csv(&generate_team_rows(1200, 1)), "");
        assert_promoted(&server, &job);
        assert!(job["warnings"].to_string().contains("biling"), "job={job}");
        assert_promoted(
            &server,
            &server.train_model(&format_csv(&generate_team_rows(1200, 2)), ""),
        );
        assert_promoted(
            &server,
            &server.train_model(&format_csv(&generate_team_rows(1200, 1)), ""),
        );
        assert_promoted(
            &server,
            &server.train_model(&format_csv(&extended_rows), ""),
        );
    }
}

#[test]
fn renamed_or_merged_labels_are_promoted_after_the_rename_is_declared() {
    let label_mapping = [("login", "account"), ("tax", "billing")];
    let candidate_csv = format_csv(&rename_labels(generate_team_rows(1200, 1), &label_mapping));
    for server in ServerPair::start(&generate_team_rows(1200, 1)).into_servers() {
        assert_not_promoted(
            &server,
            &server.train_model(&candidate_csv, ""),
            &["login", "tax", "/models/default/labels"],
        );
        let rename_request = json!({"rename": {"login": "account", "tax": "billing"}});
        server
            .post_json("/models/default/labels", rename_request)
            .expect_status(200);
        assert_promoted(&server, &server.train_model(&candidate_csv, ""));
    }
}

#[test]
fn rollback_restores_the_previously_active_version_and_its_rows() {
    let server = ServerBuilder::default().start();
    for (row_count, activation_mode) in [(60, "auto"), (90, "never"), (120, "always")] {
        server.train_model(
            &generate_ticket_csv(row_count, 1),
            &format!("activate={activation_mode}"),
        );
    }
    server.send_feedback("kept through it all", "billing");
    assert_eq!(
        server
            .post("/models/default/rollback", "")
            .expect_status(200)["active"],
        1
    );
    assert_eq!(server.predict_text("a")["version"], 1);
    server
        .post("/models/default/rollback", "")
        .assert_error(409, "no_earlier_version", "default");
    assert_eq!(
        server.retrain_model()["trained_on"]["examples"],
        json!({"upload": 60, "feedback": 1})
    );
}

#[test]
fn unrelated_corpus_is_not_promoted() {
    let server = ServerPair::start(&generate_rows(TICKET_LABELS, 600, 1)).with_examples;
    let unrelated_csv = format_csv(&generate_rows(&["sport", "weather"], 200, 2));
    assert_not_promoted(
        &server,
        &server.train_model(&unrelated_csv, ""),
        &["shares no label"],
    );
    let regression_rows = rename_labels(
        generate_rows(TICKET_LABELS, 200, 2),
        &[("billing", "1.5"), ("shipping", "2.5"), ("login", "3.5")],
    );
    assert_not_promoted(
        &server,
        &server.train_model(&format_csv(&regression_rows), "task=regression"),
        &["regression"],
    );
}

#[test]
fn options_that_reduce_accuracy_are_not_promoted() {
    for server in ServerPair::start(&generate_rows(TICKET_LABELS, 600, 1)).into_servers() {
        for seed in [1, 2] {
            assert_not_promoted(
                &server,
                &server.train_model(&generate_ticket_csv(900, seed), "max_terms=4"),
                &["accuracy"],
            );
        }
    }
}

#[test]
fn label_noise_in_new_rows_does_not_block_promotion() {
    let extended_rows = [
        generate_rows(TICKET_LABELS, 600, 1),
        add_label_noise(generate_rows(TICKET_LABELS, 600, 2), 0.15),
    ]
    .concat();
    for server in ServerPair::start(&generate_rows(TICKET_LABELS, 600, 1)).into_servers() {
        let job = server.train_model(&format_csv(&extended_rows), "");
        assert!(job["metrics"]["accuracy"].as_f64().unwrap() < 0.98);
        assert_promoted(&server, &job);
    }
}

#[test]
fn activate_always_and_never_bypass_the_promotion_gate() {
    let server = ServerPair::start(&generate_rows(TICKET_LABELS, 600, 1)).with_examples;
    let job = server.train_model(&generate_ticket_csv(900, 1), "activate=never");
    assert_eq!(
        (job["activated"].as_bool(), job.get("held_back")),
        (Some(false), None)
    );
    assert_eq!(server.predict_text("a")["version"], 1);
    assert_promoted(
        &server,
        &server.train_model(
            &format_csv(&generate_rows(&["sport", "weather"], 60, 2)),
            "activate=always",
        ),
    );
}
