//! The worker's end of the IPC channel: requests arrive on stdin, and events are sent on stdout.

use std::io::Write;
use std::sync::mpsc::{Receiver, channel};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::WorkerEvent;
use crate::api_error::{ApiError, ErrorCode};

pub fn send_event<T: Serialize>(event: &WorkerEvent<T>) {
    let mut line = serde_json::to_vec(event).expect("a worker event should serialize to JSON");
    line.push(b'\n');
    if std::io::stdout().write_all(&line).is_err() {
        std::process::exit(1);
    }
}

pub struct RequestReceiver(Receiver<String>);

impl RequestReceiver {
    /// Starts a reader thread, which exits the process as soon as the server closes stdin or exits.
    pub fn from_stdin() -> Self {
        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            for line in std::io::stdin().lines().map_while(Result::ok) {
                let _ = sender.send(line);
            }
            std::process::exit(0);
        });
        Self(receiver)
    }

    pub fn receive_request<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        let line = self
            .0
            .recv()
            .map_err(|error| ErrorCode::Internal.with_message(error))?;
        serde_json::from_str(&line).map_err(|error| ErrorCode::Internal.with_message(error))
    }
}
