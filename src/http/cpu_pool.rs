//! A thread pool for CPU-bound tasks that would block the other requests on a reactor thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use tokio::sync::oneshot;

use crate::api_error::{ApiError, ErrorCode};
use crate::thread_priority;

/// A lazily started rayon pool. Parallel iterators inside a task also run on this pool.
#[derive(Default)]
pub struct CpuPool {
    thread_pool: OnceLock<rayon::ThreadPool>,
}

impl CpuPool {
    /// Runs `task` in FIFO order, or skips it if the returned future is dropped while `task` is
    /// queued. A panic in `task` fails only this call.
    pub async fn run_task<T: Send + 'static>(
        &self,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, ApiError> {
        let (sender, receiver) = oneshot::channel();
        self.get_or_init_pool()?.spawn_fifo(move || {
            if !sender.is_closed()
                && let Ok(result) = catch_unwind(AssertUnwindSafe(task))
            {
                let _ = sender.send(result);
            }
        });
        receiver.await.map_err(|_| {
            ErrorCode::Internal
                .with_message("internal error: the task panicked; see the server log")
        })
    }

    fn get_or_init_pool(&self) -> Result<&rayon::ThreadPool, ApiError> {
        if let Some(pool) = self.thread_pool.get() {
            return Ok(pool);
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .thread_name(|index| format!("batch-{index}"))
            .start_handler(|_| {
                thread_priority::lower_thread_priority(thread_priority::BATCH_NICENESS)
            })
            .build()
            .map_err(|error| {
                ErrorCode::Overloaded
                    .with_message(format!("cannot start the CPU thread pool: {error}"))
            })?;
        Ok(self.thread_pool.get_or_init(|| pool))
    }
}
