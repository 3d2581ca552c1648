//! Shared test infrastructure: the server process, HTTP clients, mock servers and corpora.

mod client;
pub mod corpora;
mod load_generator;
mod mock_server;
mod raw_connection;
mod server;
mod webhook_receiver;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use client::{Client, Response};
pub use load_generator::LoadGenerator;
pub use mock_server::MockServer;
pub use raw_connection::RawConnection;
pub use server::{ADMIN_TOKEN, ServerBuilder, TestServer};
pub use webhook_receiver::{WebhookReceiver, WebhookRequest};

/// The spam filter from the documentation's examples, as an importable JSON weight table.
pub const SPAM_MODEL_JSON: &str = r#"{"labels": ["ham", "spam"], "bias": {"spam": 0.1}, "weights": {
    "viagra": {"spam": 2.0}, "mother": {"spam": -1.0}, "work": {"spam": -0.5}, "nigeria": {"spam": 3.0}}}"#;

/// The timeout is long enough for a heavily loaded machine. Only a failing test reaches it.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Calls `poll` until it returns `Some`, and returns the value. Panics after [`DEFAULT_TIMEOUT`].
#[track_caller]
pub fn wait_until<T>(condition: &str, poll: impl FnMut() -> Option<T>) -> T {
    wait_until_with_timeout(DEFAULT_TIMEOUT, condition, poll)
}

/// Works like [`wait_until`], for cases in which the server guarantees a shorter `timeout`.
#[track_caller]
pub fn wait_until_with_timeout<T>(
    timeout: Duration,
    condition: &str,
    mut poll: impl FnMut() -> Option<T>,
) -> T {
    let start_time = Instant::now();
    loop {
        let is_timed_out = start_time.elapsed() > timeout;
        if let Some(value) = poll() {
            return value;
        }
        assert!(
            !is_timed_out,
            "timed out after {timeout:?} waiting until {condition}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Recursively lists the files under `directory` whose names end in `suffix`, sorted by path.
pub fn list_files(directory: &Path, suffix: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(list_files(&path, suffix));
        } else if path.to_string_lossy().ends_with(suffix) {
            files.push(path);
        }
    }
    files.sort();
    files
}
