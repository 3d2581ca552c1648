//! Erasure of texts and deletion of models.

use std::path::PathBuf;

use serde_json::json;

use crate::support::corpora::{BILLING_TEXT, generate_ticket_csv};
use crate::support::{ServerBuilder, TestServer, list_files, wait_until};

const SENSITIVE_WORD: &str = "quillfeather";

/// Returns the files in the store whose content or name contains `needle`.
fn find_files_containing(server: &TestServer, needle: &str) -> Vec<PathBuf> {
    let store_directory = server.builder.resolve_path("termwise-store");
    let contains_needle = |file_path: &PathBuf| {
        let bytes = std::fs::read(file_path).unwrap_or_default();
        let relative_path = file_path
            .strip_prefix(&store_directory)
            .unwrap()
            .to_string_lossy();
        String::from_utf8_lossy(&bytes)
            .to_lowercase()
            .contains(needle)
            || relative_path.contains(needle)
    };
    list_files(&store_directory, "")
        .into_iter()
        .filter(contains_needle)
        .collect()
}

/// Builds a corpus whose first rows contain [`SENSITIVE_WORD`]. The corpus summary quotes those
/// rows as samples, and they are mislabelled so that the report quotes them too.
fn build_sensitive_corpus() -> String {
    let long_text = format!(
        "{BILLING_TEXT} unmistakable opening {}Quillfeather",
        "billingd ".repeat(50)
    );
    let sensitive_rows =
        format!("{BILLING_TEXT} from Ms Quillfeather,login,q@example.org\n{long_text},login,\n");
    generate_ticket_csv(150, 1).replace('\n', ",\n").replace(
        "text,label,\n",
        &format!("text,label,email\n{sensitive_rows}"),
    )
}

#[test]
fn erased_text_is_absent_from_the_store_after_the_reported_versions_are_deleted() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(150, 1), "");
    server.train_model(&build_sensitive_corpus(), "");
    server.train_model(&build_sensitive_corpus(), "activate=never");
    let other_replica = server.builder.start();
    for text in ["an earlier text", "call QUILLFEATHER back"] {
        other_replica
            .post_json(
                "/feedback",
                json!({"id": "t", "text": text, "label": "login"}),
            )
            .expect_status(200);
    }
    assert_eq!(other_replica.list_examples("q=quillfeather")["total"], 3);

    let erase_result = server
        .post_json("/models/default/erase", json!({"contains": SENSITIVE_WORD}))
        .expect_status(200);
    assert_eq!(erase_result, json!({"erased": 3, "versions": [2, 3]}));
    assert_eq!(other_replica.list_examples("")["total"], 150);
    for needle in [SENSITIVE_WORD, "unmistakable opening", "q@example.org"] {
        let files = find_files_containing(&server, needle);
        assert!(
            files
                .iter()
                .all(|file_path| file_path.extension().unwrap() == "safetensors"),
            "needle={needle}, files={files:?}"
        );
    }
    server.get("/models/default/versions/2").expect_status(200);
    assert_eq!(
        server.get("/jobs").expect_status(200)["jobs"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    assert_eq!(server.retrain_model()["activated"], true);
    for version in [2, 3] {
        server
            .delete(&format!("/models/default/versions/{version}"))
            .expect_status(204);
    }
    assert_eq!(
        find_files_containing(&server, SENSITIVE_WORD),
        [""; 0].map(PathBuf::from)
    );
    server.send_feedback("call QUILLFEATHER back", "login");
    assert_eq!(
        server.list_examples("q=quillfeather")["total"],
        1,
        "a text that is submitted again after the erasure should be stored"
    );
}

#[test]
fn erasure_checks_the_vocabulary_of_versions_without_stored_rows() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(150, 1), "keep_examples=false");
    server.train_model(&build_sensitive_corpus(), "keep_examples=false");
    let erase_text =
        |substring| server.post_json("/models/default/erase", json!({"contains": substring}));
    assert_eq!(
        erase_text(SENSITIVE_WORD).expect_status(200),
        json!({"erased": 0, "versions": [2], "unchecked_versions": [1]})
    );
    erase_text(" ").assert_error(400, "invalid_option", "contains");
}

#[test]
fn erasure_cancels_running_jobs_that_could_restore_the_text() {
    let server = ServerBuilder::default().with_pausable_jobs().start();
    server.train_model(&build_sensitive_corpus(), "");
    let other_replica = server.builder.start();
    let job_path = other_replica.submit_paused_job();
    let erase_result = server
        .post_json("/models/default/erase", json!({"contains": SENSITIVE_WORD}))
        .expect_status(200);
    assert_eq!(
        erase_result["cancelled_jobs"][0],
        other_replica.wait_for_job_state("cancelled", &job_path)["id"]
    );
}

#[test]
fn deleted_model_leaves_no_data_and_its_version_numbers_are_not_reused() {
    let server = ServerBuilder::default()
        .with_pausable_jobs()
        .with_setting("starter", true)
        .start();
    let other_replica = server.builder.start();
    server.train_model(&build_sensitive_corpus(), "model=private");
    server
        .post(
            "/train?wait=true&model=private&label_column=none",
            build_sensitive_corpus(),
        )
        .expect_status(400);
    server
        .post_json(
            "/feedback",
            json!({"model": "private", "text": SENSITIVE_WORD, "label": "login"}),
        )
        .expect_status(200);
    server.pause_jobs();
    let job = other_replica
        .post("/train?model=private", build_sensitive_corpus())
        .expect_status(202);
    let get_predict_status = |server: &TestServer| {
        server
            .post_json("/predict", json!({"model": "private", "text": "a"}))
            .status
    };
    wait_until("the other replica serves the model", || {
        (get_predict_status(&other_replica) == 200).then_some(())
    });

    server.delete("/models/private").expect_status(204);
    server.resume_jobs();
    for needle in [SENSITIVE_WORD, "private", "billing"] {
        assert_eq!(
            find_files_containing(&server, needle),
            [""; 0].map(PathBuf::from)
        );
    }
    assert!(
        !server
            .builder
            .resolve_path("termwise-store/models/private")
            .exists()
    );
    assert_eq!(server.get("/jobs").expect_status(200)["jobs"], json!([]));
    server
        .get(&format!("/jobs/{}", job["id"].as_str().unwrap()))
        .expect_status(404);
    server
        .delete("/models/private")
        .assert_error(404, "model_not_found", "private");
    wait_until("the other replica unloads the model", || {
        (get_predict_status(&other_replica) == 404).then_some(())
    });

    let server = server.kill_and_restart();
    assert_eq!(
        server.get("/models").expect_status(200),
        json!({"models": [], "starter": false})
    );
    assert_eq!(
        server.train_model(&generate_ticket_csv(30, 1), "model=private")["version"],
        2
    );
    assert_eq!(
        server.get("/models/private/examples").expect_status(200)["total"],
        30
    );
}

#[test]
fn inactive_version_trained_on_an_erased_text_requires_the_admin_token() {
    let server = ServerBuilder::default().start();
    server.train_model(&build_sensitive_corpus(), "");
    server
        .post_json("/models/default/erase", json!({"contains": SENSITIVE_WORD}))
        .expect_status(200);
    let build_pinned_request = |version: u32| json!({"text": SENSITIVE_WORD, "version": version});
    server
        .without_token()
        .post_json("/predict", build_pinned_request(1))
        .expect_status(200);
    server.train_model(&generate_ticket_csv(150, 1), "activate=always");
    server.train_model(&generate_ticket_csv(151, 1), "activate=always");
    server
        .without_token()
        .post_json("/predict", build_pinned_request(1))
        .assert_error(403, "forbidden", "erased");
    server
        .without_token()
        .post_json("/predict", build_pinned_request(2))
        .expect_status(200);
    server
        .post_json("/predict", build_pinned_request(1))
        .expect_status(200);
}

#[test]
fn skipped_rows_and_errors_store_no_text_when_keep_examples_is_false() {
    let server = ServerBuilder::default().start();
    let rows: String = (0..60)
        .map(|row_index| format!("text number {row_index},{}.5\n", row_index % 7))
        .collect();
    let job = server.train_model(
        &format!("text,value\n{rows}one more,{SENSITIVE_WORD} owes\n"),
        "keep_examples=false&task=regression",
    );
    assert_eq!(job["corpus"]["rows_skipped"], 1);
    for corpus in [
        format!("text\n\"{SENSITIVE_WORD}\" wrote\nand again\n"),
        format!("a,b\n{SENSITIVE_WORD} one,1\n{SENSITIVE_WORD} two,2\n"),
    ] {
        let response = server.post(
            "/train?wait=true&keep_examples=false&label_column=none",
            corpus,
        );
        assert_eq!(response.status / 100, 4, "body={}", response.text());
    }
    assert_eq!(
        find_files_containing(&server, SENSITIVE_WORD),
        Vec::<PathBuf>::new()
    );
}

#[cfg(unix)]
#[test]
fn other_users_cannot_read_a_store_in_a_world_readable_directory() {
    use std::os::unix::fs::PermissionsExt;
    let builder = ServerBuilder::default();
    let store_directory = builder.resolve_path("termwise-store");
    std::fs::create_dir(&store_directory).unwrap();
    std::fs::set_permissions(&store_directory, PermissionsExt::from_mode(0o755)).unwrap();
    let server = builder.start();
    server.train_model(&build_sensitive_corpus(), "");
    let denies_other_users = |directory: &std::path::Path| {
        directory.metadata().unwrap().permissions().mode() & 0o007 == 0
    };
    let files = find_files_containing(&server, SENSITIVE_WORD);
    assert!(!files.is_empty());
    assert!(files.iter().all(|file_path| {
        file_path
            .ancestors()
            .take_while(|directory| *directory != store_directory)
            .any(denies_other_users)
    }));
}
