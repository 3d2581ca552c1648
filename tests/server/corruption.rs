//! Corrupt files and a full disk.

use std::fs;

use serde_json::json;

use crate::support::corpora::{BILLING_TEXT, generate_ticket_csv};
use crate::support::{SPAM_MODEL_JSON, ServerBuilder, list_files, wait_until};

/// Returns a truncated copy and a copy with one flipped bit for each of about 20 evenly spaced
/// offsets in `file_bytes`.
fn generate_corrupt_copies(file_bytes: &[u8]) -> Vec<Vec<u8>> {
    let offsets = (1..file_bytes.len())
        .step_by(file_bytes.len() / 20)
        .chain([file_bytes.len() - 1]);
    let corrupt_copies = offsets.flat_map(|offset| {
        let mut flipped_bytes = file_bytes.to_vec();
        flipped_bytes[offset] ^= 1 << (offset % 8);
        [file_bytes[..offset].to_vec(), flipped_bytes]
    });
    corrupt_copies.collect()
}

#[test]
fn corrupt_model_file_is_rejected_on_import_and_at_startup() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(30, 1), "");
    let corrupt_copies =
        generate_corrupt_copies(&server.get("/models/default/versions/1/file").body);
    for corrupt_copy in &corrupt_copies {
        server
            .post("/models/default/versions", corrupt_copy)
            .assert_error(422, "invalid_model", "uploaded file");
    }
    let model_with_unknown_label = r#"{"labels": ["a", "b"], "weights": {"x": {"typo": 1}}}"#;
    server
        .post("/models/default/versions", model_with_unknown_label)
        .assert_error(422, "invalid_model", "typo");
    assert_eq!(server.list_versions(), [1]);

    for corrupt_copy in &corrupt_copies[corrupt_copies.len() - 2..] {
        let builder = ServerBuilder::default().with_file("broken.safetensors", corrupt_copy);
        assert!(
            builder
                .with_flag("--model", "broken.safetensors")
                .expect_startup_failure()
                .contains("broken.safetensors")
        );
    }
}

#[test]
fn corrupt_version_is_reported_and_never_served_and_allows_rollback() {
    let server = ServerBuilder::default()
        .with_setting("starter", true)
        .start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    server.train_model(&generate_ticket_csv(90, 2), "activate=always");
    let model_path = list_files(
        &server.builder.resolve_path("termwise-store"),
        ".safetensors",
    )
    .remove(1);
    fs::write(
        &model_path,
        generate_corrupt_copies(&fs::read(&model_path).unwrap())
            .pop()
            .unwrap(),
    )
    .unwrap();
    let file_name = model_path.file_name().unwrap().to_str().unwrap();

    let server = server.kill_and_restart();
    assert!(server.read_log().contains(file_name));
    let response = server.post_json("/predict", json!({"text": "a"}));
    response.assert_error(503, "model_unavailable", "version 2 of model `default`");
    server
        .get("/ready")
        .assert_error(503, "model_unavailable", "default");
    server
        .get("/models/default/versions/2/file")
        .assert_error(409, "store_damaged", file_name);

    server.activate_version(1).expect_status(200);
    server.get("/ready").expect_status(200);
    server
        .activate_version(2)
        .assert_error(409, "store_damaged", file_name);
    assert_eq!(server.predict_text(BILLING_TEXT)["version"], 1);
    server
        .delete("/models/default/versions/2")
        .expect_status(204);
}

#[test]
fn replica_serves_the_previous_version_until_the_new_one_loads() {
    let server = ServerBuilder::default().start_with_spam_model();
    server.train_model(&generate_ticket_csv(90, 1), "activate=never");
    let store_directory = server.builder.resolve_path("termwise-store");
    let model_path = list_files(&store_directory, ".safetensors").remove(1);
    let original_bytes = fs::read(&model_path).unwrap();
    fs::write(&model_path, &original_bytes[..original_bytes.len() / 2]).unwrap();
    // This is the log entry that another replica would write when it activates version 2.
    let log_entry =
        fs::read_to_string(store_directory.join("models/default/log/0000000002.json")).unwrap();
    fs::write(
        store_directory.join("draft"),
        log_entry.replace(r#""active":1"#, r#""active":2"#),
    )
    .unwrap();
    fs::rename(
        store_directory.join("draft"),
        store_directory.join("models/default/log/0000000003.json"),
    )
    .unwrap();

    wait_until("the failure is logged", || {
        server.read_log().find("cannot load the active version")
    });
    assert_eq!(server.predict_text("viagra")["version"], 1);
    fs::write(&model_path, original_bytes).unwrap();
    wait_until("the restored file is served", || {
        (server.predict_text("a")["version"] == 2).then_some(())
    });
}

#[test]
fn unreadable_store_fails_startup_without_falling_back_to_the_starter_model() {
    for (file_name, content, expected_fragment) in [
        ("models", "not a folder", "models"),
        ("format.json", r#"{"format": 3}"#, "format 3"),
    ] {
        let builder = ServerBuilder::default().with_setting("starter", true);
        let path = builder.resolve_path("termwise-store").join(file_name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        let error_output = builder.expect_startup_failure();
        assert!(
            error_output.contains(expected_fragment),
            "error_output={error_output}"
        );
    }
}

/// A file size limit makes writes fail like a full disk, and needs no privileges.
#[test]
fn full_disk_fails_the_job_without_affecting_predictions() {
    let builder = ServerBuilder::default().with_shell_setup("trap '' XFSZ; ulimit -f 64");
    let server = builder.start_with_spam_model();
    let version_directory = server
        .builder
        .resolve_path("termwise-store/models/default/versions");
    let initial_files = list_files(&version_directory, "");

    // The upload is below the file size limit, but the trained model exceeds it.
    let response = server.post("/train?wait=true&search=false", generate_ticket_csv(250, 1));
    response.assert_error(507, "disk_full", "free some space");
    let job = server
        .get(&format!("/{}", response.header("location").unwrap()))
        .expect_status(200);
    assert_eq!(
        (&job["state"], &job["error"]["code"]),
        (&json!("failed"), &json!("disk_full"))
    );
    assert_eq!(list_files(&version_directory, ""), initial_files);

    server
        .post("/train", generate_ticket_csv(2000, 1))
        .assert_error(507, "disk_full", "free some space");
    assert!(list_files(&server.builder.resolve_path("uploads"), "").is_empty());
    assert_eq!(server.predict_text("viagra")["version"], 1);

    drop(server);
    let server = builder.with_shell_setup("").start();
    assert_eq!(server.predict_text("viagra")["version"], 1);
    assert_eq!(
        server.train_model(&generate_ticket_csv(250, 1), "")["version"],
        2
    );
}

#[test]
fn corrupt_log_affects_only_its_model_and_is_repaired_by_activation() {
    let original_server = ServerBuilder::default().start_with_spam_model();
    original_server.train_model(&generate_ticket_csv(90, 1), "activate=always");
    original_server.import_model("other", SPAM_MODEL_JSON);
    fs::write(
        original_server
            .builder
            .resolve_path("termwise-store/models/default/log/0000000002.json"),
        "{",
    )
    .unwrap();

    let server = original_server.builder.start();
    assert!(server.read_log().contains("0000000002.json"));
    server
        .post_json("/predict", json!({"model": "other", "text": "a"}))
        .expect_status(200);
    server.get("/ready").expect_status(200);
    server
        .post_json("/predict", json!({"text": "a"}))
        .assert_error(503, "model_unavailable", "log");
    assert_eq!(original_server.predict_text(BILLING_TEXT)["version"], 2);
    let model_list = server.get("/models").expect_status(200);
    assert!(
        model_list["models"][0]["damage"]
            .as_str()
            .unwrap()
            .contains("0000000002.json")
    );

    assert_eq!(server.list_versions(), [1, 2]);
    server.activate_version(2).expect_status(200);
    assert_eq!(server.predict_text(BILLING_TEXT)["label"], "billing");
    assert_eq!(
        server.get("/models/default/examples").expect_status(200)["total"],
        90
    );
}

#[test]
fn replicas_serve_the_new_version_after_the_store_is_deleted() {
    let server = ServerBuilder::default().start_with_spam_model();
    server.import_model("default", SPAM_MODEL_JSON);
    server.activate_version(1).expect_status(200);
    let replica = server.builder.start();
    let store_directory = server.builder.resolve_path("termwise-store");
    fs::remove_dir_all(&store_directory).unwrap();

    let job = server.train_model(&generate_ticket_csv(90, 1), "");
    assert_eq!(
        (&job["version"], &job["activated"]),
        (&json!(1), &json!(true))
    );
    assert_eq!(server.predict_text(BILLING_TEXT)["label"], "billing");
    wait_until("the replica serves the new model", || {
        (replica.predict_text(BILLING_TEXT)["label"] == "billing").then_some(())
    });
    assert!(store_directory.join("format.json").exists());
}

/// The store is a 2 MB tmpfs in the server's private mount namespace. The test is ignored by
/// default because some machines disable user namespaces.
#[test]
#[ignore = "needs to mount a file system; .ci/run runs it"]
fn deletion_frees_space_on_a_full_disk() {
    let mount_script = r#"mkdir -p termwise-store; exec unshare --map-root-user --mount sh -c \
        'mount -t tmpfs -o size=2m none termwise-store && exec "$0" serve >&2' "$0""#;
    let builder = ServerBuilder::default().with_env("PATH", std::env::var("PATH").unwrap());
    let server = builder.with_shell_setup(mount_script).start();
    for model in ["default", "default", "other"] {
        server.train_model(
            &generate_ticket_csv(90, 1),
            &format!("model={model}&activate=always"),
        );
    }
    let store_directory = server.resolve_proc_path("cwd/termwise-store");
    for (index, path) in ["/models/default/versions/1", "/models/other"]
        .into_iter()
        .enumerate()
    {
        fs::write(
            store_directory.join(format!("filler-{index}")),
            vec![0; 4 << 20],
        )
        .unwrap_err();
        server
            .activate_version(2)
            .assert_error(507, "disk_full", "free some space");
        server.delete(path).expect_status(204);
    }
    assert_eq!(server.list_versions(), [2]);
    server.activate_version(2).expect_status(200);
}
