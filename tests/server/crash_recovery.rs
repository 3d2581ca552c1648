//! Recovery after a server is killed with SIGKILL.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::corpora::{BILLING_TEXT, generate_ticket_csv};
use crate::support::{Client, ServerBuilder, list_files, wait_until, wait_until_with_timeout};

const JOB_RECOVERY_TIMEOUT: Duration = Duration::from_secs(30);

fn wait_for_all_jobs_to_finish(server: &Client) -> Vec<Value> {
    wait_until_with_timeout(
        JOB_RECOVERY_TIMEOUT,
        "every job is in a terminal state",
        || {
            let jobs = server.get("/jobs?limit=1000").expect_status(200)["jobs"].take();
            let jobs: Vec<Value> = serde_json::from_value(jobs).unwrap();
            let is_unfinished = |job: &Value| job["state"] == "queued" || job["state"] == "running";
            (!jobs.iter().any(is_unfinished)).then_some(jobs)
        },
    )
}

#[test]
fn acknowledged_versions_survive_a_hundred_kills() {
    const TRAIN_PATH: &str = "/train?wait=true&search=false&activate=always";
    let corpus = generate_ticket_csv(45, 1);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut server = ServerBuilder::default().start();
    let mut acknowledged_versions = BTreeSet::new();

    for _ in 0..100 {
        // The duration of this job scales `kill_delay`, so that the kills are distributed over the
        // whole of the next job on any machine.
        let start_time = Instant::now();
        acknowledged_versions.insert(
            server.post(TRAIN_PATH, &corpus).expect_status(200)["version"]
                .as_u64()
                .unwrap(),
        );
        let kill_delay = start_time.elapsed().mul_f64(1.2 * rng.f64());

        let (client, corpus) = (Client::clone(&server), corpus.clone());
        let request_thread = std::thread::spawn(move || {
            client.try_send_request("POST", TRAIN_PATH, corpus.as_bytes())
        });
        std::thread::sleep(kill_delay);
        let builder = server.builder.clone();
        drop(server);
        if let Ok(response) = request_thread.join().unwrap() {
            acknowledged_versions.insert(response.expect_status(200)["version"].as_u64().unwrap());
        }

        server = builder.start();
        let prediction = server.predict_text(BILLING_TEXT);
        assert_eq!(prediction["label"], "billing");
        assert!(prediction["version"].as_u64() >= acknowledged_versions.last().copied());
    }

    let stored_versions = BTreeSet::from_iter(server.list_versions());
    assert!(acknowledged_versions.is_subset(&stored_versions));
    for version in &stored_versions {
        let response = server.post_json(
            "/predict",
            json!({"text": BILLING_TEXT, "version": version}),
        );
        assert_eq!(response.expect_status(200)["label"], "billing");
        server
            .get(&format!("/models/default/versions/{version}"))
            .expect_status(200);
    }
    // A job reports success if and only if its version exists, even if the server was killed
    // between writing the version and updating the job.
    let jobs = wait_for_all_jobs_to_finish(&server);
    let job_versions: BTreeSet<u64> = jobs
        .iter()
        .filter_map(|job| job["version"].as_u64())
        .collect();
    assert_eq!(job_versions, stored_versions);
    assert!(
        jobs.iter().any(|job| job["error"]["code"] == "interrupted"),
        "expected at least one kill to interrupt a running job"
    );

    // Garbage collection removes the partial writes of the killed servers.
    let (store_directory, upload_directory) = (
        server.builder.resolve_path("termwise-store"),
        server.builder.resolve_path("uploads"),
    );
    wait_until("the store contains no orphan files", || {
        let version_files = list_files(&store_directory.join("models/default/versions"), "");
        let row_files = list_files(&store_directory.join("models/default/uploads"), "");
        let is_staging_file =
            |file_path: &std::path::PathBuf| file_path.to_string_lossy().contains('#');
        let has_no_temporary_files = !list_files(&store_directory, "").iter().any(is_staging_file)
            && list_files(&upload_directory, "").is_empty();
        (has_no_temporary_files
            && version_files.len() == 5 * stored_versions.len()
            && row_files.len() == stored_versions.len())
        .then_some(())
    });
}

#[test]
fn jobs_of_a_killed_replica_fail_as_interrupted() {
    let owner_replica = ServerBuilder::default()
        .with_pausable_jobs()
        .start_with_spam_model();
    let other_replica = owner_replica.builder.start();
    let job_path = owner_replica.submit_paused_job();
    owner_replica.submit_job(&generate_ticket_csv(30, 1));
    other_replica.wait_for_job_state("running", &job_path);
    let get_heartbeat_time = |job: &Value| job["updated_at"].clone();
    let first_heartbeat_time = get_heartbeat_time(&other_replica.get(&job_path).expect_status(200));
    wait_until_with_timeout(
        JOB_RECOVERY_TIMEOUT,
        "the job's owner sends another heartbeat",
        || {
            (get_heartbeat_time(&other_replica.get(&job_path).expect_status(200))
                != first_heartbeat_time)
                .then_some(())
        },
    );
    drop(owner_replica);

    let jobs = wait_for_all_jobs_to_finish(&other_replica);
    assert_eq!(jobs.len(), 2);
    assert!(
        jobs.iter()
            .all(|job| job["state"] == "failed" && job["error"]["code"] == "interrupted")
    );
    assert_eq!(other_replica.predict_text("viagra")["version"], 1);
}

#[test]
fn orphan_version_files_are_removed_only_after_the_grace_period() {
    let server = ServerBuilder::default().start_with_spam_model();
    let directory = server
        .builder
        .resolve_path("termwise-store/models/default/versions");
    let [old_orphan, recent_orphan] =
        ["0", "1"].map(|digit| directory.join(digit.repeat(24) + ".safetensors"));
    std::fs::write(&old_orphan, "unlogged").unwrap();
    for file_path in list_files(&directory, "") {
        let file = std::fs::File::open(file_path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    std::fs::write(&recent_orphan, "about to be logged").unwrap();

    let server = server.kill_and_restart();
    wait_until("the old orphan file is removed", || {
        (!old_orphan.exists()).then_some(())
    });
    assert!(recent_orphan.exists());
    assert_eq!(server.get("/models/default/versions/1/file").status, 200);
}
