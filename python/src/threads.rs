//! Thread pools that run tasks with the GIL released.

use std::num::NonZeroUsize;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use termwise::train::Control;

use crate::errors::to_value_error;

const MAX_THREADS: usize = 1024;
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

pub fn validate_thread_count(requested_count: i64) -> PyResult<NonZeroUsize> {
    usize::try_from(requested_count)
        .ok()
        .filter(|&thread_count| thread_count <= MAX_THREADS)
        .and_then(NonZeroUsize::new)
        .ok_or_else(|| {
            to_value_error(format!(
                "threads: expected an integer from 1 to {MAX_THREADS}, got {requested_count}"
            ))
        })
}

/// Builds a pool for a single call. A global pool would deadlock after `fork`, because the child
/// process does not inherit its threads.
pub fn build_thread_pool(thread_count: Option<NonZeroUsize>) -> PyResult<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(thread_count.map_or(0, NonZeroUsize::get));
    builder
        .build()
        .map_err(|error| PyOSError::new_err(format!("threads: {error}")))
}

/// Runs `task` on a new thread pool. If a signal handler raises an exception, as on Ctrl-C, cancels
/// the task through `control` and returns that exception.
pub fn run_interruptibly<T: Send>(
    py: Python,
    thread_count: Option<NonZeroUsize>,
    control: &Control,
    task: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    let pool = build_thread_pool(thread_count)?;
    let (sender, receiver) = channel();
    let task_result = py.detach(move || {
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(task())));
            loop {
                match receiver.recv_timeout(SIGNAL_CHECK_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => {}
                    receive_result => return receive_result.ok(),
                }
                if let Err(exception) = Python::attach(|py| py.check_signals()) {
                    control.cancel();
                    return Some(Err(exception));
                }
            }
        })
    });
    task_result.expect("`task` either sends a result or panics, and the scope propagates the panic")
}
