//! Recording, validation and durability of feedback.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::corpora::{BILLING_TEXT, build_constant_model, generate_ticket_csv};
use crate::support::{Client, ServerBuilder, list_files, wait_until};

#[test]
fn feedback_records_the_active_prediction_and_only_random_samples_count_for_accuracy() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    let feedback_result = server.send_feedback(BILLING_TEXT, "Login");
    assert_eq!(
        (
            &feedback_result["answered"],
            &feedback_result["agreed"],
            &feedback_result["version"]
        ),
        (&json!("billing"), &json!(false), &json!(1))
    );
    assert_eq!(
        server.send_feedback("logina", "sign-in")["new_labels"],
        json!(["sign-in"])
    );
    let get_feedback_stats =
        || server.get("/models/default/feedback").expect_status(200)["versions"][0].take();
    assert_eq!(
        get_feedback_stats(),
        json!({"version": 1, "received": 2, "corrections": 2, "random_sample": 0})
    );

    for (id, label) in ["billing", "billing", "billing", "login"]
        .into_iter()
        .enumerate()
    {
        let sampled_feedback =
            json!({"id": id, "text": "billinga billingb", "label": label, "random_sample": true});
        server
            .post_json("/feedback", sampled_feedback)
            .expect_status(200);
    }
    assert_eq!(
        (
            &get_feedback_stats()["received"],
            &get_feedback_stats()["accuracy"]
        ),
        (&json!(6), &json!(0.75))
    );
    let job = server.retrain_model();
    assert!(
        job["warnings"]
            .to_string()
            .contains(r#"These labels occur only in feedback: \"sign-in\""#),
        "job={job}"
    );
}

#[test]
fn invalid_feedback_returns_an_error_with_the_cause() {
    let server = ServerBuilder::default().start_with_spam_model();
    server.import_model("rating", build_constant_model(3));
    for (feedback, expected_status, expected_fragment) in [
        (json!({"text": "a"}), 400, "`label`"),
        (json!({"text": "", "label": "ham"}), 400, "blank"),
        (
            json!({"text": "a", "labels": ["ham", "spam"]}),
            400,
            "classification",
        ),
        (
            json!({"text": "a", "label": "ham", "value": 1}),
            400,
            "only one",
        ),
        (
            json!({"text": "a", "label": "good", "model": "rating"}),
            400,
            "`value`",
        ),
        (
            json!({"text": "a", "label": "ham", "model": "defualt"}),
            404,
            "defualt",
        ),
    ] {
        let error = server
            .post_json("/feedback", feedback)
            .expect_status(expected_status);
        assert!(
            error["error"]["message"]
                .as_str()
                .unwrap()
                .contains(expected_fragment),
            "error={error}"
        );
    }
    let rating_response = server.post_json(
        "/feedback",
        json!({"text": "a", "value": 4, "model": "rating"}),
    );
    assert_eq!(rating_response.expect_status(200)["answered"], 3.0);
    assert_eq!(server.list_examples("")["total"], 0);
}

#[test]
fn small_edit_files_are_compacted() {
    let server = ServerBuilder::default().start_with_spam_model();
    (0..300).for_each(|index| drop(server.send_feedback(&format!("text {index}"), "ham")));
    let edit_directory = server
        .builder
        .resolve_path("termwise-store/models/default/edits");
    wait_until("the edit files are compacted", || {
        (list_files(&edit_directory, ".jsonl").len() < 110).then_some(())
    });
    assert_eq!(server.list_examples("")["total"], 300);
}

/// Sends feedback until the server stops responding, and returns the acknowledged IDs.
fn send_feedback_until_disconnected(client: &Client, id_prefix: &str) -> Vec<String> {
    let try_send_feedback = |id: String| {
        let body =
            json!({"id": id, "text": format!("the text of {id}"), "label": "ham"}).to_string();
        client
            .try_send_request("POST", "/feedback", body.as_bytes())
            .ok()?
            .expect_status(200);
        Some(id)
    };
    (0..5000)
        .map(|index| format!("{id_prefix}-{index}"))
        .map_while(try_send_feedback)
        .collect()
}

/// Kills two replicas alternately while several clients send feedback to them, and asserts that all
/// acknowledged feedback is stored.
pub fn assert_feedback_survives_fifty_kills(builder: &ServerBuilder) {
    let mut replicas = vec![builder.start_with_spam_model(), builder.start()];
    let (mut rng, mut acknowledged_ids) = (fastrand::Rng::with_seed(1), BTreeSet::new());
    let mut sender_threads = std::collections::VecDeque::new();
    let spawn_senders = |client: &Client, iteration: usize| {
        let spawn_sender = |thread_index| {
            let client = client.clone();
            std::thread::spawn(move || {
                send_feedback_until_disconnected(&client, &format!("{iteration}-{thread_index}"))
            })
        };
        [0, 1, 2].map(spawn_sender)
    };
    sender_threads.extend([
        spawn_senders(&replicas[0], 50),
        spawn_senders(&replicas[1], 51),
    ]);
    for iteration in 0..50 {
        std::thread::sleep(Duration::from_millis(rng.u64(20..200)));
        drop(replicas.remove(0));
        acknowledged_ids.extend(
            sender_threads
                .pop_front()
                .into_iter()
                .flatten()
                .flat_map(|thread| thread.join().unwrap()),
        );
        replicas.push(builder.start());
        sender_threads.push_back(spawn_senders(&replicas[1], iteration));
    }
    drop(replicas);
    acknowledged_ids.extend(
        sender_threads
            .into_iter()
            .flatten()
            .flat_map(|thread| thread.join().unwrap()),
    );

    let export = builder
        .start()
        .get("/models/default/examples?format=jsonl")
        .text();
    let parse_id = |line| {
        serde_json::from_str::<Value>(line).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let stored_ids: BTreeSet<_> = export.lines().map(parse_id).collect();
    assert_eq!(stored_ids.len(), export.lines().count());
    assert!(
        acknowledged_ids.len() > 200,
        "acknowledged_count={}",
        acknowledged_ids.len()
    );
    assert_eq!(acknowledged_ids.difference(&stored_ids).count(), 0);
    println!(
        "{} acknowledged, {} stored",
        acknowledged_ids.len(),
        stored_ids.len()
    );
}

#[test]
fn acknowledged_feedback_survives_fifty_kills_on_a_local_store() {
    assert_feedback_survives_fifty_kills(&ServerBuilder::default());
}
