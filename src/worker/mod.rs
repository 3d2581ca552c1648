//! The worker process, which does all processing of uploaded files under a memory limit.
//!
//! The server spawns `termwise worker`, writes a [`protocol::WorkerRequest`] to its stdin, and
//! reads [`protocol::WorkerEvent`]s from its stdout, as JSON Lines. A worker writes a version's
//! files to the store, but only the server commits the version to the model's log. A worker that
//! fails or crashes therefore cannot affect the versions that are being served.

mod add_examples;
mod context;
mod gate_check;
mod ipc;
mod load_inputs;
mod process;
pub mod protocol;
mod synchronous_tasks;
mod targets;
mod training;
mod training_data;

pub use process::run_worker;
