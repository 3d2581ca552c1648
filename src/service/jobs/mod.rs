//! Training jobs: the queue, job execution, job records and cleanup.

mod cleanup;
mod queue;
mod record;
mod runner;

pub use queue::JobQueue;
pub use record::{Job, JobState};
pub use runner::TrainingRequest;
