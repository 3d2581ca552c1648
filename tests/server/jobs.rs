//! The job queue, cancellation, tracing, and the server's memory use across training jobs.

use crate::support::corpora::{BILLING_TEXT, generate_ticket_csv};
use crate::support::{RawConnection, ServerBuilder, wait_until};

#[test]
fn queue_is_bounded_and_cancelled_jobs_create_no_version() {
    let server = ServerBuilder::default()
        .with_pausable_jobs()
        .with_setting("max_queued_jobs", 2)
        .start();
    let running_job_path = server.submit_paused_job();
    let [cancelled_job_path, last_job_path] =
        [1, 2].map(|seed| server.submit_job(&generate_ticket_csv(60, seed)));
    assert_eq!(
        server.get(&last_job_path).expect_status(200)["state"],
        "queued"
    );
    assert_eq!(
        server.get_metric(r#"termwise_jobs{state="queued"}"#),
        Some(2.0)
    );

    let response = server.post("/train", generate_ticket_csv(60, 3));
    response.assert_error(429, "overloaded", "queue");
    assert!(response.header("retry-after").is_some());
    server
        .post("/train?dry_run=true", generate_ticket_csv(60, 3))
        .expect_status(200);

    for job_path in [&cancelled_job_path, &running_job_path, &running_job_path] {
        assert_eq!(
            server.delete(job_path).expect_status(200)["state"],
            "cancelled"
        );
    }
    server.resume_jobs();
    assert_eq!(
        server.wait_for_job_state("succeeded", &last_job_path)["version"],
        1
    );
    server
        .delete(&last_job_path)
        .assert_error(409, "job_finished", "succeeded");

    let server = server.kill_and_restart();
    let jobs = server.get("/jobs?limit=2").expect_status(200)["jobs"].take();
    let states: Vec<_> = jobs
        .as_array()
        .unwrap()
        .iter()
        .map(|job| &job["state"])
        .collect();
    assert_eq!(states, ["succeeded", "cancelled"]);
    assert_eq!(server.list_versions(), [1]);
    for unknown_job_path in ["/jobs/nope", "/jobs/000000000000000000000000"] {
        server
            .get(unknown_job_path)
            .assert_error(404, "job_not_found", "job");
    }
}

#[test]
fn job_continues_after_the_waiting_client_disconnects() {
    let server = ServerBuilder::default().with_pausable_jobs().start();
    let blocking_job_path = server.submit_paused_job();
    let corpus = generate_ticket_csv(90, 1);
    let mut waiting_connection =
        RawConnection::start_post(&server, "/train?wait=true", corpus.len());
    waiting_connection.send_bytes(&corpus);
    let job_id = wait_until("the job is queued", || {
        let mut jobs = server.get("/jobs").expect_status(200)["jobs"].take();
        jobs.get(1).is_some().then(|| jobs[0]["id"].take())
    });
    drop(waiting_connection);
    server.delete(&blocking_job_path).expect_status(200);
    server.resume_jobs();
    server.wait_for_job_state("succeeded", &format!("/jobs/{}", job_id.as_str().unwrap()));
    assert_eq!(server.predict_text(BILLING_TEXT)["label"], "billing");
}

#[test]
fn each_job_stage_is_logged_as_a_span() {
    let server = ServerBuilder::default()
        .with_setting("log_level", "debug")
        .start();
    let job = server.train_model(&generate_ticket_csv(60, 1), "");
    for stage in ["reading", "saving"] {
        let expected_spans = format!(
            "job{{job={} model=default}}:stage{{stage=\"{stage}\"}}",
            job["id"].as_str().unwrap()
        );
        wait_until(&format!("the log contains `{expected_spans}`"), || {
            server.read_log().find(&expected_spans)
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn resident_memory_is_stable_over_fifty_training_jobs() {
    // By default the allocator delays purging and uses huge pages, which would hide a leak.
    let builder = ServerBuilder::default()
        .with_env("MIMALLOC_PURGE_DELAY", 0)
        .with_env("MIMALLOC_ALLOW_THP", 0);
    let server = builder.with_setting("training_threads", 2).start();
    let resident_kb: Vec<u64> = (0..50)
        .map(|seed| {
            server.train_model(&generate_ticket_csv(3000, seed), "activate=always");
            let status = std::fs::read_to_string(server.resolve_proc_path("status")).unwrap();
            let (_, status_suffix) = status.split_once("VmRSS:").unwrap();
            status_suffix
                .split_whitespace()
                .next()
                .unwrap()
                .parse()
                .unwrap()
        })
        .collect();
    // The resident set size oscillates, so a leak is detected as an increase of its minimum.
    let (early_max_kb, late_min_kb) = (
        resident_kb[5..20].iter().max(),
        resident_kb[40..].iter().min(),
    );
    assert!(
        *late_min_kb.unwrap() < early_max_kb.unwrap() + 4096,
        "resident_kb={resident_kb:?}"
    );
    let metrics = server.get("/metrics").text();
    assert_eq!(metrics.matches("termwise_model_memory_bytes{").count(), 1);
}
