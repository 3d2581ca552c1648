//! Several server processes that share one store. The S3 tests run the same scenarios on a bucket.

use std::time::Duration;

use crate::support::corpora::{BILLING_TEXT, build_constant_model, generate_ticket_csv};
use crate::support::{
    ADMIN_TOKEN, LoadGenerator, SPAM_MODEL_JSON, ServerBuilder, TestServer, wait_until_with_timeout,
};

const CONVERGENCE_TIMEOUT: Duration = Duration::from_secs(5);

pub fn start_three_replicas(builder: &ServerBuilder) -> [TestServer; 3] {
    std::thread::scope(|scope| {
        let startup_threads =
            [(); 3].map(|()| scope.spawn(|| builder.clone().with_pausable_jobs().start()));
        startup_threads.map(|thread| thread.join().unwrap())
    })
}

#[track_caller]
pub fn wait_for_active_version(replicas: &[TestServer], expected_version: u64) {
    wait_until_with_timeout(
        CONVERGENCE_TIMEOUT,
        "every replica serves the version",
        || {
            let serves_version = |replica: &TestServer| {
                let response = replica.post("/predict", r#"{"text": ""}"#);
                response.status == 200 && response.expect_status(200)["version"] == expected_version
            };
            replicas.iter().all(serves_version).then_some(())
        },
    );
}

/// Calls `create_version` concurrently, `calls_per_replica` times on each replica, and returns the
/// sorted version numbers.
fn create_versions_concurrently(
    replicas: &[TestServer],
    calls_per_replica: u64,
    create_version: impl Fn(&TestServer, u64) -> u64 + Sync,
) -> Vec<u64> {
    let create_version = &create_version;
    let mut versions: Vec<u64> = std::thread::scope(|scope| {
        let calls = replicas
            .iter()
            .flat_map(|replica| (0..calls_per_replica).map(move |index| (replica, index)));
        let threads: Vec<_> = calls
            .map(|(replica, index)| scope.spawn(move || create_version(replica, index)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    versions.sort_unstable();
    versions
}

/// Starts a load generator on all replicas, trains and imports concurrently, and rolls back to
/// version 1. The returned load generator is still running.
pub fn train_concurrently_and_roll_back(replicas: &[TestServer; 3]) -> LoadGenerator {
    replicas[0].train_model(&generate_ticket_csv(90, 0), "");
    wait_for_active_version(replicas, 1);
    let clients = replicas.each_ref().map(|replica| &**replica);
    let load_generator = LoadGenerator::start(&clients, BILLING_TEXT, |prediction| {
        assert_eq!(prediction["label"], "billing")
    });

    let trained_versions = create_versions_concurrently(replicas, 2, |replica, seed| {
        let job = replica.train_model(&generate_ticket_csv(90, seed), "activate=always");
        for other_replica in replicas {
            assert_eq!(
                other_replica
                    .get(&format!("/jobs/{}", job["id"].as_str().unwrap()))
                    .expect_status(200),
                job
            );
        }
        job["version"].as_u64().unwrap()
    });
    assert_eq!(trained_versions, [2, 3, 4, 5, 6, 7]);
    wait_for_active_version(replicas, 7);
    assert_eq!(replicas[1].list_versions(), [1, 2, 3, 4, 5, 6, 7]);

    // Imports are fast enough for their writes to conflict, unlike training jobs.
    let imported_versions = create_versions_concurrently(replicas, 5, |replica, value| {
        replica.import_model("raced", build_constant_model(value))
    });
    assert_eq!(imported_versions, Vec::from_iter(1..=15));

    replicas[2].activate_version(1).expect_status(200);
    wait_for_active_version(replicas, 1);
    load_generator
}

pub fn assert_job_is_cancellable_from_other_replica(
    owner_replica: &TestServer,
    other_replica: &TestServer,
) {
    let initial_versions = other_replica.list_versions();
    let job_path = owner_replica.submit_paused_job();
    other_replica.wait_for_job_state("running", &job_path);
    assert_eq!(
        other_replica.delete(&job_path).expect_status(200)["state"],
        "cancelled"
    );
    owner_replica.wait_for_job_state("cancelled", &job_path);
    owner_replica.resume_jobs();
    assert_eq!(other_replica.list_versions(), initial_versions);
}

/// Makes each change on one replica, and waits until all replicas apply it.
pub fn assert_settings_keys_and_deletion_propagate(replicas: &[TestServer; 3]) {
    let wait_for_all_responses = |token: &str, expected_fragment: &str| {
        let condition = format!("the response of every replica contains `{expected_fragment}`");
        wait_until_with_timeout(CONVERGENCE_TIMEOUT, &condition, || {
            let request = r#"{"text": "mother", "model": "team"}"#;
            let has_expected_response = |replica: &TestServer| {
                replica
                    .with_token(token)
                    .post("/predict", request)
                    .text()
                    .contains(expected_fragment)
            };
            replicas.iter().all(has_expected_response).then_some(())
        })
    };
    replicas[0].import_model("team", SPAM_MODEL_JSON);
    replicas[1].import_model("team", SPAM_MODEL_JSON);
    wait_for_all_responses(ADMIN_TOKEN, r#""version":2"#);
    replicas[2]
        .post("/models/team/rollback", "")
        .expect_status(200);
    wait_for_all_responses(ADMIN_TOKEN, r#""version":1"#);
    let settings = r#"{"min_confidence": 0.99, "fallback_label": "review"}"#;
    replicas[0]
        .send_request("PUT", "/models/team/settings", settings)
        .expect_status(200);
    wait_for_all_responses(ADMIN_TOKEN, "review");

    let created_key = replicas[1]
        .post(
            "/keys",
            r#"{"name": "a", "role": "predict", "models": ["team"]}"#,
        )
        .expect_status(201);
    let [secret, id] = ["key", "id"].map(|field| created_key[field].as_str().unwrap());
    wait_for_all_responses(secret, "review");
    wait_for_all_responses("none", "requires an API key");
    replicas[2]
        .delete(&format!("/keys/{id}"))
        .expect_status(204);
    wait_for_all_responses(secret, "revoked");

    assert!(replicas[0].delete("/models/team").status < 300);
    wait_for_all_responses(ADMIN_TOKEN, "model_not_found");
    replicas[1].import_model("team", SPAM_MODEL_JSON);
    wait_for_all_responses(ADMIN_TOKEN, r#""label":"ham""#);
}

#[test]
fn replicas_on_a_local_store_handle_concurrent_writes_rollback_and_shared_jobs() {
    let replicas = start_three_replicas(&ServerBuilder::default());
    train_concurrently_and_roll_back(&replicas).stop_and_join();
    assert_job_is_cancellable_from_other_replica(&replicas[0], &replicas[1]);
    assert_settings_keys_and_deletion_propagate(&replicas);
}

#[test]
fn predictions_continue_while_the_store_directory_is_unavailable() {
    let server = ServerBuilder::default().start_with_spam_model();
    let (store_directory, backup_directory) = (
        server.builder.resolve_path("termwise-store"),
        server.builder.resolve_path("away"),
    );
    std::fs::rename(&store_directory, &backup_directory).unwrap();
    std::fs::write(&store_directory, "no folder").unwrap();
    crate::support::wait_until("the server reports the store as unreachable", || {
        (server.get("/ready").expect_status(200)["store_reachable"] == false).then_some(())
    });
    assert_eq!(server.predict_text("viagra")["label"], "spam");
    server
        .post("/train", generate_ticket_csv(30, 1))
        .assert_error(503, "store_unavailable", "store");

    std::fs::remove_file(&store_directory).unwrap();
    std::fs::rename(&backup_directory, &store_directory).unwrap();
    assert_eq!(server.import_model("default", build_constant_model(2)), 2);
}
