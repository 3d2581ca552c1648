//! `POST /train` and `POST /evaluate`: uploads, options, dry runs and limits.

use std::io::Write;

use serde_json::json;

use crate::support::corpora::{self, BILLING_TEXT, TICKET_LABELS, generate_ticket_csv};
use crate::support::{ADMIN_TOKEN, RawConnection, ServerBuilder, list_files, wait_until};

fn compress_gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn upload_becomes_the_active_version_and_persists_across_a_restart() {
    let server = ServerBuilder::default().start();
    let job_path = server.submit_job(&(generate_ticket_csv(300, 1) + "a row with no label,\n"));
    let job = server.wait_for_job_state("succeeded", &job_path);
    assert_eq!(job_path, format!("/jobs/{}", job["id"].as_str().unwrap()));
    for (field, expected) in [
        ("/model", json!("default")),
        ("/stage", json!("done")),
        ("/progress", json!(1.0)),
        ("/version", json!(1)),
        ("/activated", json!(true)),
        ("/corpus/format", json!("csv")),
        ("/corpus/rows_used", json!(300)),
        ("/corpus/skipped/0/line", json!(302)),
        ("/corpus/labels/billing", json!(100)),
    ] {
        assert_eq!(job.pointer(field), Some(&expected), "field={field}");
    }
    assert!(job["metrics"]["accuracy"].as_f64().unwrap() > 0.9);
    let prediction = server.predict_text(BILLING_TEXT);
    assert_eq!(prediction["label"], "billing");
    assert!(list_files(&server.builder.resolve_path("uploads"), "").is_empty());

    let server = server.kill_and_restart();
    assert_eq!(server.predict_text(BILLING_TEXT), prediction);
    assert_eq!(server.get(&job_path).expect_status(200), job);
    assert_eq!(
        server.get("/jobs").expect_status(200),
        json!({"jobs": [job]})
    );
}

#[test]
fn multipart_raw_and_gzip_uploads_produce_identical_models() {
    let server = ServerBuilder::default().start();
    let corpus = generate_ticket_csv(90, 1);
    server.train_model(&corpus, "model=raw");
    server
        .post(
            "/train?wait=true&search=false&model=gzip",
            compress_gzip(&corpus),
        )
        .expect_status(200);
    let fields = [("model", "form"), ("file", &corpus), ("search", "false")];
    server
        .post_form("/train?wait=true", &fields)
        .expect_status(200);
    let download_model = |model: &str| server.get(&format!("/models/{model}/versions/1/file"));
    assert_eq!(download_model("raw").status, 200);
    assert!(
        download_model("raw").body == download_model("gzip").body
            && download_model("raw").body == download_model("form").body
    );
}

#[test]
fn test_file_replaces_the_validation_split() {
    let server = ServerBuilder::default().start();
    let (corpus, test_corpus) = (generate_ticket_csv(90, 1), generate_ticket_csv(33, 2));
    let train_response = server.post_form(
        "/train?wait=true",
        &[("file", &corpus), ("test", &test_corpus)],
    );
    assert_eq!(train_response.expect_status(200)["test"]["rows_used"], 33);
    let report = &server.get("/models/default/versions/1").expect_status(200)["report"];
    assert_eq!(
        (&report["method"], &report["rows"]),
        (&json!("test_file"), &json!(33))
    );

    let response = server.post_form(
        "/train?wait=true",
        &[("file", &corpus), ("test", "text,label\n")],
    );
    let message = response.expect_status(422)["error"]["message"].take();
    assert!(
        message.as_str().unwrap().starts_with("in the test file"),
        "message={message}"
    );
}

#[test]
fn dry_run_returns_the_corpus_summary_and_stores_nothing() {
    let server = ServerBuilder::default().start();
    let dry_run_result = server
        .post("/train?dry_run=true", generate_ticket_csv(30, 1))
        .expect_status(200);
    let corpus_summary = &dry_run_result["corpus"];
    assert_eq!(
        (
            &corpus_summary["text_columns"],
            &corpus_summary["label_column"]
        ),
        (&json!(["text"]), &json!("label"))
    );
    assert_eq!(corpus_summary["sample"][0]["label"], "billing");
    let fields = [("file", &*generate_ticket_csv(30, 1)), ("dry_run", "true")];
    assert_eq!(
        server.post_form("/train", &fields).expect_status(200),
        dry_run_result
    );
    assert_eq!(server.get("/jobs").expect_status(200), json!({"jobs": []}));
    assert!(list_files(&server.builder.resolve_path("uploads"), "").is_empty());
}

#[test]
fn invalid_options_are_named_in_the_error_and_queue_no_job() {
    let server = ServerBuilder::default().start();
    let corpus = generate_ticket_csv(30, 1);
    for (name, value) in [
        ("algoritm", "svm"),
        ("algorithm", "forest"),
        ("wait", "yes"),
        ("penalty", "-1"),
        ("activate", "sometimes"),
        ("model", "../elsewhere"),
    ] {
        server
            .post(&format!("/train?{name}={value}"), &corpus)
            .assert_error(400, "invalid_option", name);
        let response = server.post_form("/train", &[("file", &corpus), (name, value)]);
        response.assert_error(400, "invalid_option", name);
    }
    let duplicate_option_response =
        server.post_form("/train?model=a", &[("model", "b"), ("file", &corpus)]);
    duplicate_option_response.assert_error(400, "invalid_option", "`model` is given twice");
    server
        .post_form("/train", &[("corpus", &corpus)])
        .assert_error(400, "invalid_option", "`corpus`");
    server
        .post_form("/train", &[("model", "a")])
        .assert_error(400, "invalid_request", "-F file=@");
    server
        .post("/train", "")
        .assert_error(400, "invalid_request", "-F file=@");
    let wrong_boundary_client =
        server.with_header("content-type", "multipart/form-data; boundary=absent");
    wrong_boundary_client
        .post("/train", &corpus)
        .assert_error(400, "invalid_request", "multipart");
    wrong_boundary_client
        .post("/train", "x".repeat(10 << 20))
        .assert_error(413, "too_large", "boundary");
    assert_eq!(server.get("/jobs").expect_status(200), json!({"jobs": []}));
}

#[test]
fn untrainable_corpus_fails_its_job_and_keeps_the_active_version() {
    let server = ServerBuilder::default().start_with_spam_model();
    let single_class_csv = corpora::format_csv(&corpora::generate_rows(&["billing"], 30, 1));
    let response = server.post("/train?wait=true&label_column=label", single_class_csv);
    let error = response.expect_status(422)["error"].take();
    let job = server
        .get(&format!("/{}", response.header("location").unwrap()))
        .expect_status(200);
    assert_eq!((&job["state"], &job["error"]), (&json!("failed"), &error));

    let single_line_response = server.post(
        "/train?wait=true",
        generate_ticket_csv(30, 1).replace('\n', ""),
    );
    assert!(
        single_line_response
            .expect_status(422)
            .to_string()
            .contains("--data-binary")
    );
    let response = server.post(
        "/train?wait=true&label_column=topic",
        generate_ticket_csv(30, 1),
    );
    response.assert_error(400, "invalid_option", "label_column");
    assert_eq!(
        response.expect_status(400)["error"]["candidates"][1]["name"],
        "label"
    );
    assert_eq!(server.predict_text("viagra")["version"], 1);
}

#[test]
fn each_upload_limit_error_names_its_setting() {
    let builder = ServerBuilder::default()
        .with_setting("max_upload_mb", 2)
        .with_setting("max_inflated_mb", 3);
    let server = builder
        .with_setting("max_row_mb", 1)
        .with_setting("max_labels", 3)
        .start();
    let upload_corpus = |body: &[u8]| server.post("/train?wait=true&label_column=label", body);
    let large_csv = generate_ticket_csv(30, 1) + &"billinga,billing\n".repeat(250_000);

    upload_corpus(large_csv.as_bytes()).assert_error(413, "too_large", "max_upload_mb");
    upload_corpus(&compress_gzip(&large_csv)).assert_error(
        413,
        "corpus_too_large",
        "max_inflated_mb",
    );
    let long_row_csv = generate_ticket_csv(30, 1) + &"long ".repeat(300_000) + ",billing\n";
    upload_corpus(long_row_csv.as_bytes()).assert_error(413, "row_too_long", "max_row_mb");
    let four_label_csv = corpora::format_csv(&corpora::generate_rows(&["a", "b", "c", "d"], 40, 1));
    upload_corpus(four_label_csv.as_bytes()).assert_error(413, "too_many_labels", "max_labels");

    let mut chunked_connection = RawConnection::connect(&server);
    chunked_connection.send_bytes(format!(
        "POST /train HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {ADMIN_TOKEN}\r\n\
         transfer-encoding: chunked\r\n\r\n{:x}\r\n{large_csv}\r\n0\r\n\r\n",
        large_csv.len()
    ));
    chunked_connection
        .read_response()
        .assert_error(413, "too_large", "max_upload_mb");
    assert!(list_files(&server.builder.resolve_path("uploads"), "").is_empty());
    assert_eq!(
        server.train_model(&generate_ticket_csv(30, 1), "")["version"],
        1
    );
}

#[test]
fn partial_upload_is_removed_after_a_client_disconnect_or_a_server_crash() {
    let server = ServerBuilder::default().start();
    let upload_directory = server.builder.resolve_path("uploads");
    let start_partial_upload = |server| {
        let mut connection = RawConnection::start_post(server, "/train", 4 << 20);
        connection.send_bytes(vec![b'x'; 3 << 20]);
        let is_non_empty = |file_path: &std::path::PathBuf| {
            file_path
                .metadata()
                .is_ok_and(|metadata| metadata.len() > 0)
        };
        wait_until("the partial upload is written to disk", || {
            list_files(&upload_directory, "")
                .into_iter()
                .find(is_non_empty)
        });
        connection
    };
    let wait_for_cleanup = || {
        wait_until("the partial upload is removed", || {
            list_files(&upload_directory, "").is_empty().then_some(())
        })
    };
    drop(start_partial_upload(&server));
    wait_for_cleanup();

    let _upload_connection = start_partial_upload(&server);
    let other_replica = server.builder.start();
    other_replica.train_model(&generate_ticket_csv(30, 1), "");
    assert_eq!(
        list_files(&upload_directory, "").len(),
        1,
        "another replica should not remove an upload that is in progress"
    );
    let _server = server.kill_and_restart();
    wait_for_cleanup();
}

#[test]
fn evaluate_accepts_any_version() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(150, 1), "");
    server.import_model("default", corpora::build_constant_model(1));
    let mut rows = corpora::generate_rows(TICKET_LABELS, 40, 2);
    rows[0].label = "login".to_owned();
    let fields = [("file", &*corpora::format_csv(&rows)), ("version", "1")];
    let evaluation = server
        .post_form("/evaluate?model=default", &fields)
        .expect_status(200);
    assert_eq!(
        (&evaluation["version"], &evaluation["rows"]),
        (&json!(1), &json!(40))
    );
    assert_eq!(evaluation["metrics"]["accuracy"], 39.0 / 40.0);

    // These integer targets would be inferred as classes, but the model's task is regression.
    let evaluation = server
        .post("/evaluate", "text,label\nx x here,2\nnothing here,3\n")
        .expect_status(200);
    assert_eq!(
        (&evaluation["version"], &evaluation["metrics"]["mae"]),
        (&json!(2), &json!(1.0))
    );
    server
        .post("/evaluate?model=nope", generate_ticket_csv(9, 1))
        .assert_error(404, "model_not_found", "nope");
}

#[test]
fn boolean_options_are_case_insensitive_and_string_options_keep_their_case() {
    let server = ServerBuilder::default().start();
    let path = "/train?wait=True&search=FALSE&header=True&model=True";
    let job = server
        .post(path, generate_ticket_csv(30, 1))
        .expect_status(200);
    assert_eq!(job["model"], "True");
}

#[test]
fn suspected_label_errors_and_skipped_rows_use_spreadsheet_row_numbers_and_are_all_counted() {
    use crate::support::corpora::{Row, add_label_noise, generate_rows};
    let server = ServerBuilder::default().start();
    let rows = add_label_noise(generate_rows(TICKET_LABELS, 9000, 1), 0.06);
    let lines = rows
        .iter()
        .map(|Row { text, label }| format!("\"{}\",{label}\n", text.replacen(' ', "\n", 2)));
    let job = server.train_model(
        &format!("text,label\n{},billing\n", String::from_iter(lines)),
        "",
    );
    assert_eq!(job["corpus"]["skipped"][0]["row"], 9002);
    let report = server.get("/models/default/versions/1").expect_status(200)["report"].take();
    assert!(
        report["suspects_unlisted"].as_u64() > Some(50),
        "suspects_unlisted={}",
        report["suspects_unlisted"]
    );
    for suspected_error in report["suspects"].as_array().unwrap() {
        let row_number = suspected_error["row"]
            .as_u64()
            .or(suspected_error["line"].as_u64())
            .unwrap();
        assert_eq!(
            suspected_error["text"].as_str().unwrap().replace('\n', " "),
            rows[row_number as usize - 2].text
        );
        assert_eq!(
            server.list_examples(&format!(
                "id={}&limit=1",
                suspected_error["id"].as_str().unwrap()
            ))["total"],
            1
        );
    }
}
