//! Memory limits and worker isolation: a task that exceeds its limit does not affect the server.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;

use crate::support::corpora::{LARGE_CORPUS, generate_ticket_csv};
use crate::support::{ServerBuilder, TestServer, wait_until};

/// Reads `field` from a `/proc/PID/status` file, in megabytes.
fn read_status_megabytes(status_path: impl AsRef<std::path::Path>, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(status_path).ok()?;
    let kilobytes: u64 = status
        .split_once(field)?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kilobytes >> 10)
}

/// Returns the maximum peak resident set size of any worker while `operation` runs, in megabytes.
fn measure_worker_peak_mb(server: &TestServer, operation: impl FnOnce()) -> u64 {
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let monitor_thread = scope.spawn(|| {
            let mut peak_mb = 0;
            while !is_done.load(Relaxed) {
                let worker_pids = server.list_worker_pids().into_iter();
                peak_mb = worker_pids
                    .filter_map(|pid| {
                        read_status_megabytes(format!("/proc/{pid}/status"), "VmHWM:")
                    })
                    .fold(peak_mb, u64::max);
            }
            peak_mb
        });
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(operation));
        is_done.store(true, Relaxed);
        result.unwrap();
        monitor_thread.join().unwrap()
    })
}

#[test]
fn job_over_the_memory_limit_fails_without_affecting_the_server() {
    let server = ServerBuilder::default()
        .with_setting("training_memory_mb", 150)
        .start_with_spam_model();
    let peak_mb = measure_worker_peak_mb(&server, || {
        let response = server.post("/train?wait=true", &*LARGE_CORPUS);
        response.assert_error(413, "memory_limit", "training_memory_mb");
    });
    assert!((30..=180).contains(&peak_mb), "{peak_mb} MB");
    assert_eq!(server.predict_text("viagra")["label"], "spam");
    assert_eq!(
        server.train_model(&generate_ticket_csv(30, 1), "")["version"],
        2
    );
    let row_files =
        crate::support::list_files(&server.builder.resolve_path("termwise-store"), ".jsonl");
    assert_eq!(
        row_files.len(),
        1,
        "the rows of the failed job should be deleted"
    );
}

#[test]
fn killed_worker_fails_only_its_job() {
    let server = ServerBuilder::default()
        .with_pausable_jobs()
        .start_with_spam_model();
    let job_path = server.submit_paused_job();
    let worker_pid = rustix::process::Pid::from_raw(server.list_worker_pids()[0].parse().unwrap());
    rustix::process::kill_process(worker_pid.unwrap(), rustix::process::Signal::KILL).unwrap();
    let error = &server.wait_for_job_state("failed", &job_path)["error"];
    assert!(
        error["message"].as_str().unwrap().contains("killed"),
        "error={error}"
    );
    server.resume_jobs();
    assert_eq!(server.predict_text("viagra")["version"], 1);
    assert_eq!(
        server.train_model(&generate_ticket_csv(30, 1), "")["version"],
        2
    );
}

#[test]
fn worker_has_lower_priority_and_exits_with_the_server() {
    let server = ServerBuilder::default().start();
    server.submit_job(&LARGE_CORPUS);
    let read_niceness = |proc_directory: std::path::PathBuf| -> Option<i32> {
        let stat = std::fs::read_to_string(proc_directory.join("stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        fields[16].parse().ok().filter(|_| fields[0] != "Z")
    };
    let expected_niceness = (read_niceness(server.resolve_proc_path("")).unwrap() + 15).min(19);
    let worker_proc_directory = wait_until("the worker lowers its priority", || {
        let worker_proc_directory =
            std::path::Path::new("/proc").join(server.list_worker_pids().first()?);
        (read_niceness(worker_proc_directory.clone())? == expected_niceness)
            .then_some(worker_proc_directory)
    });
    drop(server);
    wait_until("the worker exits", || {
        read_niceness(worker_proc_directory.clone())
            .is_none()
            .then_some(())
    });
}

#[test]
fn decompression_bomb_is_rejected_with_bounded_memory() {
    let server = ServerBuilder::default()
        .with_setting("max_inflated_mb", 1000)
        .start();
    for (line, expected_code) in [("\n", "row_too_long"), ("a,b\n", "corpus_too_large")] {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder
            .write_all(line.repeat((8 << 20) / line.len()).as_bytes())
            .unwrap();
        let gzip_bomb = encoder.finish().unwrap().repeat(130);
        let assert_rejected = || {
            assert_eq!(
                server
                    .post("/train?dry_run=true", &gzip_bomb)
                    .expect_status(413)["error"]["code"],
                expected_code
            )
        };
        let peak_mb = measure_worker_peak_mb(&server, assert_rejected);
        assert!(peak_mb < 150, "{peak_mb} MB");
    }
}

#[test]
fn large_predictions_stay_within_the_memory_budget() {
    let server = ServerBuilder::default()
        .with_setting("batch_memory_mb", 128)
        .start();
    server.train_model(&generate_ticket_csv(300, 1), "");
    let read_peak_mb =
        || read_status_megabytes(server.resolve_proc_path("status"), "VmHWM:").unwrap();
    let initial_peak_mb = read_peak_mb();
    let unknown_words: String = (0..60_000u64)
        .map(|index| format!("{:x} ", index.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
        .collect();
    for text in [
        "!".repeat(4_900_000),
        "!".repeat(700_000),
        unknown_words,
        "billinga wordb ".repeat(200_000),
    ] {
        let body = json!({"texts": vec![text; 4]}).to_string();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let status = server.without_token().post("/predict", &body).status;
                    assert!([200, 413, 429].contains(&status), "status={status}");
                });
            }
        });
    }
    assert!(
        read_peak_mb() - initial_peak_mb <= 128 * 6 / 5,
        "{} MB",
        read_peak_mb() - initial_peak_mb
    );
    assert_eq!(
        server.predict_text(&"billinga wordb ".repeat(200_000))["label"],
        "billing"
    );
}

#[test]
fn regex_with_quadratic_matching_time_runs_on_the_batch_thread_pool() {
    let server = ServerBuilder::default().start();
    let features = json!([{"name": "caps", "pattern": ".*[^A-Z]|[A-Z]", "count": true}]);
    let model_json = json!({"task": "regression", "features": features, "weights": {"caps": 1}});
    server.import_model("default", model_json.to_string());
    assert_eq!(server.predict_text(&"A".repeat(40_000))["value"], 40_000.0);
    let threads = std::fs::read_dir(server.resolve_proc_path("task"))
        .unwrap()
        .flatten();
    let mut thread_names =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
    assert!(thread_names.any(|thread_name| thread_name.starts_with("batch-")));
}
