//! The stored training examples of a model.

use serde_json::{Value, json};

use crate::support::corpora::{
    BILLING_TEXT, TICKET_LABELS, format_csv, generate_rows, generate_ticket_csv,
};
use crate::support::{ServerBuilder, TestServer, list_files};

const EXAMPLES_PATH: &str = "/models/default/examples";

fn start_trained_server() -> TestServer {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    server
}

fn get_stored_label(server: &TestServer, text: &str) -> Value {
    let mut page = server.list_examples(&format!("q={}", text.replace(' ', "+")));
    assert_eq!(page["total"], 1, "page={page}");
    page["examples"][0]["label"].take()
}

#[test]
fn upload_is_stored_with_its_file_metadata_and_retrains_to_an_identical_model() {
    let server = ServerBuilder::default().start();
    let corpus = generate_ticket_csv(90, 1) + "same text,billing\nSame text,billing\n";
    let form_body = format!(
        "--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"may.csv\"\r\n\r\n{corpus}\r\n--cut--\r\n"
    );
    let multipart_client = server.with_header("content-type", "multipart/form-data; boundary=cut");
    multipart_client
        .post("/train?wait=true&stem=english", form_body)
        .expect_status(200);
    let provenance = &server.get("/models/default/versions/1").expect_status(200)["trained_on"];
    assert_eq!(
        (&provenance["file"]["name"], &provenance["file"]["bytes"]),
        (&json!("may.csv"), &json!(corpus.len()))
    );
    assert_eq!(provenance["examples"], json!({"upload": 92}));

    assert_eq!(server.retrain_model()["activated"], true);
    let [first_model_file, second_model_file] = [1, 2].map(|version| {
        server
            .get(&format!("/models/default/versions/{version}/file"))
            .body
    });
    assert!(first_model_file == second_model_file);
    // Both versions reference the same rows, so deleting version 1 must not delete the rows.
    server
        .delete("/models/default/versions/1")
        .expect_status(204);
    assert_eq!(server.list_examples("")["total"], 92);
}

#[test]
fn feedback_overrides_an_uploaded_label_until_an_upload_changes_that_row() {
    let (server, mut rows) = (start_trained_server(), generate_rows(TICKET_LABELS, 90, 1));
    let text = rows[0].text.clone();
    server.send_feedback(&text.to_uppercase(), "LOGIN");
    for (uploaded_label, expected_label) in [
        ("billing", "login"),
        ("shipping", "shipping"),
        ("shipping", "shipping"),
    ] {
        uploaded_label.clone_into(&mut rows[0].label);
        server.train_model(&format_csv(&rows), "activate=always");
        assert_eq!(get_stored_label(&server, &text), expected_label);
    }
    server.activate_version(2).expect_status(200);
    assert_eq!(get_stored_label(&server, &text), "login");
    assert_eq!(server.list_examples("")["total"], 90);
}

#[test]
fn upload_replaces_or_extends_the_examples_and_a_failed_upload_changes_nothing() {
    let server = start_trained_server();
    server.send_feedback("a correction", "billing");
    for (corpus, options, expected_total) in [
        (generate_ticket_csv(120, 2), "activate=always", 121),
        (generate_ticket_csv(30, 3), "mode=add", 151),
        (generate_ticket_csv(31, 3), "mode=add", 152),
        (
            "text,label\nbillinga alone,billing\n".into(),
            "mode=add",
            153,
        ),
        (generate_ticket_csv(300, 4), "activate=never", 153),
    ] {
        server.train_model(&corpus, options);
        assert_eq!(
            server.list_examples("")["total"],
            expected_total,
            "options={options}"
        );
    }
    server
        .post("/train?wait=true", "text,label\n")
        .expect_status(422);
    assert_eq!(server.list_examples("")["total"], 153);
    server
        .post("/train", "")
        .assert_error(400, "invalid_request", "missing or empty");
    server
        .post("/train?source=examples", "a,b")
        .assert_error(400, "invalid_option", "mode=add");
    server
        .post("/train?source=examples&model=none", "")
        .assert_error(404, "model_not_found", "none");
}

#[test]
fn store_contains_no_rows_when_keep_examples_is_false() {
    let server = ServerBuilder::default().start();
    let mut rows = generate_rows(TICKET_LABELS, 300, 1);
    rows[0].label = "login".into();
    server.train_model(&format_csv(&rows), "keep_examples=false");
    assert_eq!(server.list_examples("")["total"], 0);
    let report = &server.get("/models/default/versions/1").expect_status(200)["report"];
    assert_eq!(report["suspects"][0]["line"], 2);
    for file_path in list_files(&server.builder.resolve_path("termwise-store"), "") {
        let file_content =
            String::from_utf8_lossy(&std::fs::read(&file_path).unwrap()).into_owned();
        assert!(
            !rows
                .iter()
                .any(|row| file_content.contains(&row.text[..25])),
            "file_path={file_path:?}"
        );
    }
    server
        .post("/train?wait=true&source=examples", "")
        .assert_error(422, "empty_corpus", "no labelled examples");
}

#[test]
fn examples_are_filtered_and_paginated() {
    let server = start_trained_server();
    server.send_feedback("Où est ma\nCommande (12)?", "shipping");
    let unlabelled_request = json!({"examples": [{"text": "no idea yet", "origin": "collected"}]});
    server
        .post_json(EXAMPLES_PATH, unlabelled_request)
        .expect_status(200);
    for (query, expected_total) in [
        ("", 92),
        ("label=Shipping", 31),
        ("label=none", 0),
        ("origin=feedback", 1),
        ("labelled=false", 1),
        ("labelled=true&origin=upload", 90),
        ("q=O%C3%99+est+ma+commande+(12", 1),
        ("q=.*", 0),
        ("q=&label=", 92),
    ] {
        assert_eq!(
            server.list_examples(query)["total"],
            expected_total,
            "query={query}"
        );
    }
    let (mut ids, mut cursor_parameter) = (Vec::new(), String::new());
    loop {
        let page = server.list_examples(&format!("limit=40{cursor_parameter}"));
        let examples = page["examples"].as_array().unwrap();
        ids.extend(
            examples
                .iter()
                .map(|example| example["id"].as_str().unwrap().to_owned()),
        );
        let Some(cursor) = page["next"].as_str() else {
            break;
        };
        cursor_parameter = format!("&next={cursor}");
        // Deleting an example before the cursor must not shift the later pages.
        server
            .delete(&format!("{EXAMPLES_PATH}/{}", ids[ids.len() - 1]))
            .expect_status(204);
    }
    assert_eq!(
        ids.iter().collect::<std::collections::BTreeSet<_>>().len(),
        92
    );
    server
        .get(&format!("{EXAMPLES_PATH}?limit=0"))
        .assert_error(400, "invalid_option", "limit");
    server
        .get("/models/none/examples")
        .assert_error(404, "model_not_found", "none");
}

#[test]
fn examples_are_upserted_and_deleted_by_id_and_an_invalid_batch_stores_nothing() {
    let server = start_trained_server();
    let add_examples = |examples| server.post_json(EXAMPLES_PATH, json!({"examples": examples}));
    let response = add_examples(
        json!([{"id": 7, "text": "first words", "label": "billing"}, {"id": "a/b c", "text": "other", "label": "login"}]),
    );
    assert_eq!(
        response.expect_status(200),
        json!({"stored": 2, "ids": ["7", "a/b c"]})
    );
    add_examples(json!([{"id": "7", "text": "second words", "label": "login"}])).expect_status(200);
    assert_eq!(get_stored_label(&server, "words"), "login");
    server
        .delete(&format!("{EXAMPLES_PATH}/a%2Fb%20c"))
        .expect_status(204);
    server
        .delete(&format!("{EXAMPLES_PATH}/a%2Fb%20c"))
        .assert_error(404, "example_not_found", "id");

    let valid_example = json!({"text": "fine", "label": "login"});
    for (invalid_example, expected_fragment) in [
        (
            json!({"text": " ", "label": "login"}),
            "examples[1]: `text`",
        ),
        (json!({"text": "a", "label": ""}), "blank"),
        (json!({"text": "a", "value": 0.5}), "`label`"),
        (json!({"text": "a", "lable": "login"}), "lable"),
    ] {
        add_examples(json!([valid_example, invalid_example])).assert_error(
            400,
            "invalid_request",
            expected_fragment,
        );
    }
    assert_eq!(server.list_examples("")["total"], 91);
}

#[test]
fn first_version_trains_from_stored_labelled_and_unlabelled_examples() {
    let server = ServerBuilder::default().start();
    let unlabelled_rows: String = generate_rows(TICKET_LABELS, 200, 5)
        .into_iter()
        .map(|row| row.text + ",\n")
        .collect();
    assert_eq!(
        server
            .post(EXAMPLES_PATH, generate_ticket_csv(30, 1) + &unlabelled_rows)
            .expect_status(200)["stored"],
        230
    );
    assert_eq!(
        server
            .post(EXAMPLES_PATH, "one plain line\nand a second one\n")
            .expect_status(200)["stored"],
        2
    );
    assert_eq!(
        server.get("/models").expect_status(200)["models"][0]["versions"],
        json!([])
    );
    let fields = [(
        "unlabelled",
        "text\nyet another text here\nand the very last of them\n",
    )];
    let job = server
        .post_form("/train?wait=true&source=examples", &fields)
        .expect_status(200);
    assert_eq!(job["trained_on"]["unlabelled"], 204);
    assert_eq!(server.list_examples("labelled=false")["total"], 204);
    assert_eq!(server.predict_text(BILLING_TEXT)["label"], "billing");
}

#[test]
fn export_round_trips_for_every_task() {
    let server = ServerBuilder::default().start();
    let texts = [
        "Where, oh \"where\"\nis it",
        "=SUM(A1) is wrong here",
        "Grüße aus Köln am Rhein",
        "nothing at all to add",
    ];
    for (field, targets) in [
        ("label", json!(["a", "b", "a", "b"])),
        ("labels", json!([["a", "b, c"], ["a"], ["b, c"], []])),
        ("value", json!([0.5, -1.25, 3.5, 2.75])),
    ] {
        let examples: Vec<_> = (0..4)
            .map(|row_index| json!({"id": row_index, "text": texts[row_index], field: targets[row_index]}))
            .collect();
        server
            .post_json(
                &format!("/models/{field}/examples"),
                json!({"examples": examples}),
            )
            .expect_status(200);
        for format in ["jsonl", "csv"] {
            let export = server
                .get(&format!("/models/{field}/examples?format={format}"))
                .text();
            assert_eq!(export.contains("'=SUM"), format == "csv");
            let import_path = format!("/models/{field}-{format}/examples");
            server.post(&import_path, &export).expect_status(200);
            let imported_examples = server.get(&import_path).expect_status(200)["examples"].take();
            for row_index in 0..4 {
                assert_eq!(
                    imported_examples[row_index][field], targets[row_index],
                    "export={export}"
                );
                assert_eq!(imported_examples[row_index]["text"], texts[row_index]);
                assert_eq!(imported_examples[row_index]["id"], row_index.to_string());
            }
        }
    }
}

#[test]
fn label_renames_and_merges_apply_to_later_feedback_with_the_old_names() {
    let server = start_trained_server();
    let rename_labels = |label_mapping| {
        server.post_json("/models/default/labels", json!({"rename": label_mapping}))
    };
    assert_eq!(
        rename_labels(json!({"Login": "account", "shipping": "account"})).expect_status(200)["renamed"],
        60
    );
    rename_labels(json!({"typo": "x"})).assert_error(400, "invalid_option", "typo");
    server.send_feedback("from a caller of version one", "login");
    assert_eq!(server.list_examples("label=account")["total"], 61);
    assert_eq!(server.retrain_model()["activated"], true);
    assert_eq!(server.predict_text("logina loginb")["label"], "account");
    server.train_model(
        &generate_ticket_csv(3, 8)
            .replace("shipping\n", "account\n")
            .replace("login\n", "account\n"),
        "mode=add",
    );
    assert_eq!(server.list_examples("label=account")["total"], 63);
}

#[test]
fn suspected_label_error_is_reported_by_example_id() {
    let server = start_trained_server();
    let mislabelled_request =
        json!({"examples": [{"id": "t-9", "text": BILLING_TEXT, "label": "login"}]});
    server
        .post_json(EXAMPLES_PATH, mislabelled_request)
        .expect_status(200);
    server.retrain_model();
    let report = &server.get("/models/default/versions/2").expect_status(200)["report"];
    assert_eq!(report["suspects"][0]["id"], "t-9");
}

#[test]
fn examples_over_the_memory_limit_return_an_error_that_names_the_setting() {
    let server = ServerBuilder::default()
        .with_setting("examples_memory_mb", 1)
        .start();
    server
        .post(EXAMPLES_PATH, generate_ticket_csv(5000, 1))
        .expect_status(200);
    server
        .get(EXAMPLES_PATH)
        .assert_error(413, "memory_limit", "examples_memory_mb");
}
