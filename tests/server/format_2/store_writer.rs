//! The requests that populated the fixture store. Only the fixture writer calls them.

use serde_json::{Value, json};

use super::recording::{STORE_DIRECTORY, read_corpus, swap_labels};
use super::{ERASED_NAME, FAILED_JOB_NAME, UNLABELLED_NAME};
use crate::support::corpora::generate_topic_csv;
use crate::support::{Client, SPAM_MODEL_JSON, TestServer, list_files, wait_until};

/// Returns the secrets of the API keys, by key name.
pub fn populate_store(server: &TestServer) -> Value {
    create_multiclass_versions(server);
    edit_multiclass_examples(server);
    create_binary_model(server);
    create_multilabel_model(server);
    create_distilled_model(server);
    create_remaining_models(server);
    create_unsuccessful_jobs(server);
    create_keys(server)
}

#[track_caller]
fn put_settings(client: &Client, model: &str, settings: Value) {
    let path = format!("/models/{model}/settings");
    client
        .send_request("PUT", &path, settings.to_string())
        .expect_status(200);
}

#[track_caller]
fn add_example(client: &Client, model: &str, example: Value) {
    let path = format!("/models/{model}/examples");
    client
        .post_json(&path, json!({"examples": [example]}))
        .expect_status(200);
}

#[track_caller]
fn send_feedback(client: &Client, model: &str, mut feedback: Value) {
    feedback["model"] = model.into();
    client.post_json("/feedback", feedback).expect_status(200);
}

#[track_caller]
fn rename_label(client: &Client, model: &str, old_label: &str, new_label: &str) {
    let request = json!({"rename": {old_label: new_label}});
    client
        .post_json(&format!("/models/{model}/labels"), request)
        .expect_status(200);
}

fn has_segments(server: &TestServer, model_directory: &str, tier: usize) -> bool {
    let directory = format!("{STORE_DIRECTORY}/models/{model_directory}/edits/{tier}");
    let directory = server.builder.resolve_path(directory);
    directory.exists() && !list_files(&directory, ".jsonl").is_empty()
}

/// Version 2 ends up active, 3 is rejected by the promotion gate, 4 is rolled back and 5 is
/// deleted.
fn create_multiclass_versions(server: &TestServer) {
    let ticket_corpus = read_corpus("tickets.csv");
    let features = json!([
        {"name": "order number", "pattern": "[0-9]{4,}"},
        {"name": "urgency", "words": ["urgent", "right now"], "count": true},
        {"name": "urgent order", "both": ["order number", "urgency"]},
    ]);
    let fields = [
        ("file", &*ticket_corpus),
        ("features", &features.to_string()),
    ];
    server
        .post_form("/train?wait=true&search=false&mode=replace", &fields)
        .expect_status(200);
    server.send_feedback("The courier charged a fee at the door", "shipping");
    let job = server.train_model(&read_corpus("tickets-added.jsonl"), "mode=add");
    assert_eq!(job["activated"], true, "job={job}");
    let job = server.train_model(&swap_labels(&ticket_corpus, "billing", "shipping"), "");
    assert!(job["held_back"].is_string(), "job={job}");
    let relabelled_corpus =
        ticket_corpus.replace("on my invoice?,billing", "on my invoice?,shipping");
    server.train_model(
        &relabelled_corpus,
        "activate=always&stem=english&algorithm=logistic",
    );
    server
        .post("/models/default/rollback", "")
        .expect_status(200);
    server.train_model(&ticket_corpus, "activate=never");
    server
        .delete("/models/default/versions/5")
        .expect_status(204);
}

fn edit_multiclass_examples(server: &TestServer) {
    let delete_example = |id: &str| {
        server
            .delete(&format!("/models/default/examples/{id}"))
            .expect_status(204);
    };
    for (id, text, label) in [
        ("sample-1", "Refund my invoice", "billing"),
        ("sample-2", "The parcel is late again", "shipping"),
        ("sample-3", "My password is on the invoice", "billing"),
        ("deleted-1", "This feedback was sent in error", "login"),
    ] {
        let feedback = json!({"id": id, "text": text, "label": label, "random_sample": true});
        send_feedback(server, "default", feedback);
    }
    server.send_feedback("Can the delivery wait until Monday?", "billing");
    let picked_example =
        json!({"text": "The code on the parcel", "label": "shipping", "origin": "picked"});
    add_example(server, "default", picked_example);
    let uploaded_example = server.list_examples("q=fails+after")["examples"][0].take();
    delete_example(uploaded_example["id"].as_str().unwrap());
    // Each request writes one segment, and 48 segments are compacted into one of tier 1.
    for revision in 1..=48 {
        let text = format!("Receipt request, revision {revision}");
        let example = json!({"id": "revised", "text": text, "label": "billing"});
        add_example(server, "default", example);
    }
    wait_until("tier 1 has a segment", || {
        has_segments(server, "default", 1).then_some(())
    });

    // These edits remain uncompacted, and some of them override compacted ones.
    delete_example("deleted-1");
    rename_label(server, "default", "login", "account");
    server.send_feedback("The invoice page asks for my password", "login");
    add_example(server, "default", json!({"text": "Is the shop open?"}));

    let mut settings = json!({
        "min_confidence": 0.6, "fallback_label": "review", "collect": 1.0,
        "rules": [
            {"name": "chargeback", "words": ["chargeback", "bank dispute"], "label": "billing"},
            {"name": "tracking code", "pattern": "TRK-[0-9]+", "label": "shipping"},
        ],
    });
    put_settings(server, "default", settings.clone());
    let texts = ["Where is my refund?", "Has it shipped?", "Locked out"];
    server.predict_batch(texts.map(String::from));
    wait_until("3 texts are collected", || {
        (server.list_examples("origin=collected")["total"] == 3).then_some(())
    });
    server.send_feedback(texts[0], "billing");
    settings["collect"] = json!(0.25);
    settings["shadow"] = json!({"version": 3});
    settings["canary"] = json!({"version": 4, "share": 0.5});
    put_settings(server, "default", settings);
}

/// Version 1 is trained on a text that is then erased. Version 2 is trained after the erasure.
fn create_binary_model(server: &TestServer) {
    let (messages, test_rows) = (
        read_corpus("messages.csv"),
        read_corpus("messages-test.csv"),
    );
    // `min_count=2` keeps the names, which occur once each, out of the model files.
    server.train_model(&messages, "model=Spam&min_count=2");
    let feedback = json!({"id": "message-1", "text": "Free lunch at noon", "label": "ham"});
    send_feedback(server, "Spam", feedback);
    let text = format!("Call {ERASED_NAME} about the report");
    let feedback = json!({"id": "message-2", "text": text, "label": "ham"});
    send_feedback(server, "Spam", feedback);
    // Tier 2 takes 48 * 48 writes. The erasure removes these lines, so the segment stays small.
    while !has_segments(server, "!spam", 2) {
        add_example(server, "Spam", json!({"text": ERASED_NAME}));
    }
    let erasure = server.post_json("/models/Spam/erase", json!({"contains": ERASED_NAME}));
    assert_eq!(erasure.expect_status(200)["versions"], json!([1]));

    let remaining_rows: String = messages
        .split_inclusive('\n')
        .filter(|line| !line.contains(ERASED_NAME))
        .collect();
    let path = "/train?wait=true&model=Spam&min_count=2&pretrained=none&activate=always";
    server
        .post_form(path, &[("file", &remaining_rows), ("test", &test_rows)])
        .expect_status(200);
    let settings = json!({"threshold": 0.3, "base_rates": {"spam": 0.2}});
    put_settings(server, "Spam", settings);
}

/// `retrain_after` creates version 2 after a label rename, which makes the rule inapplicable.
fn create_multilabel_model(server: &TestServer) {
    server.train_model(&read_corpus("topics.csv"), "model=topics");
    let settings = json!({"threshold": 0.4, "retrain_after": 2,
        "rules": [{"name": "menu", "words": ["menu"], "label": "food"}]});
    put_settings(server, "topics", settings);
    rename_label(server, "topics", "food", "cooking");
    for feedback in [
        json!({"text": "The cup match in a storm", "labels": ["sport", "weather"]}),
        json!({"text": "The library opens on Monday", "labels": []}),
    ] {
        send_feedback(server, "topics", feedback);
    }
    wait_until("automatic retraining succeeds", || {
        let job = server.get("/jobs?limit=1").expect_status(200)["jobs"][0].take();
        (job["version"] == 2 && job["state"] == "succeeded").then_some(())
    });
    let monitoring_report = server.get("/models/topics/live").expect_status(200);
    assert_eq!(
        monitoring_report["dormant"].as_array().unwrap().len(),
        1,
        "monitoring_report={monitoring_report}"
    );
}

/// Version 1 has token embeddings only. Version 2 is also distilled.
fn create_distilled_model(server: &TestServer) {
    let corpus = generate_topic_csv(18);
    let job = server.train_model(&corpus, "model=distilled&pretrained=words");
    assert_eq!(job["pretrained"]["used"], "words", "job={job}");
    let unlabelled_csv = format!(
        "text\nrefund for {UNLABELLED_NAME} please\nmy parcel again\nhelp with the browser crash\n"
    );
    let path = "/train?wait=true&model=distilled&pretrained=auto&activate=always&min_count=2";
    server
        .post_form(path, &[("file", &corpus), ("unlabelled", &unlabelled_csv)])
        .expect_status(200);
    super::assert_version_is_distilled(server);
}

fn create_remaining_models(server: &TestServer) {
    server.train_model(&read_corpus("ratings.csv"), "model=ratings&task=regression");
    let feedback = json!({"text": "A lovely clean room", "value": 4.75, "random_sample": true});
    send_feedback(server, "ratings", feedback);

    let options = "model=records&text_column=subject,body&field_columns=plan";
    server.train_model(&read_corpus("requests.csv"), options);
    let record = json!({"subject": "Timeout", "body": "The invoice page is slow", "plan": "team"});
    let feedback = json!({"record": record, "label": "technical"});
    send_feedback(server, "records", feedback);

    let notes = read_corpus("notes.csv");
    server.train_model(&notes, "model=no-examples&keep_examples=false");

    let model_file = server.get("/models/no-examples/versions/1/file").body;
    server.import_model("imported", model_file);
    server.import_model("imported", SPAM_MODEL_JSON);

    let example = json!({"text": "This model has no version yet", "label": "draft"});
    add_example(server, "untrained", example);

    server.train_model(&notes, "model=deleted");
    server.import_model("deleted", SPAM_MODEL_JSON);
    server.delete("/models/deleted").expect_status(204);
}

fn create_unsuccessful_jobs(server: &TestServer) {
    let corpus = format!("text\n{FAILED_JOB_NAME} sent one column\nand no labels\n");
    server
        .post("/train?wait=true&model=ratings", corpus)
        .expect_status(422);

    server.pause_jobs();
    let job_path = server.submit_job(&read_corpus("tickets.csv"));
    server.wait_for_job_state("running", &job_path);
    server.delete(&job_path);
    server.wait_for_job_state("cancelled", &job_path);
    server.resume_jobs();
}

/// The `predict` key makes `records` require authentication. `no-examples` still requires it after
/// its key is revoked.
fn create_keys(server: &TestServer) -> Value {
    let mut secrets = json!({});
    for request in [
        json!({"name": "predict", "role": "predict", "models": ["records"],
            "explain": false, "rate_per_second": 500.0}),
        json!({"name": "teach", "role": "teach", "models": ["default", "records"]}),
        json!({"name": "admin", "role": "admin", "models": ["*"]}),
        json!({"name": "revoked", "role": "predict", "models": ["no-examples"]}),
    ] {
        let key = server.post_json("/keys", request).expect_status(201);
        let [name, id] = ["name", "id"].map(|field| key[field].as_str().unwrap());
        secrets[name] = key["key"].clone();
        if name == "revoked" {
            server.delete(&format!("/keys/{id}")).expect_status(204);
        }
    }
    secrets
}
