//! Scheduling priorities that allow small prediction requests to preempt CPU-intensive work.

/// The niceness increment for threads that process large prediction requests.
pub const BATCH_NICENESS: i32 = 5;
/// The niceness increment for corpus parsing, training and evaluation.
pub const WORKER_NICENESS: i32 = 15;

/// Lowers the priority of the current thread and of the threads that it spawns. This is a no-op
/// outside Linux, where niceness applies to the entire process.
pub fn lower_thread_priority(niceness_increment: i32) {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::nice(niceness_increment) {
        tracing::warn!(%error, "cannot lower a thread's priority");
    }
    #[cfg(not(target_os = "linux"))]
    let _ = niceness_increment;
}
