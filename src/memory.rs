//! Detects the available memory, and enforces a limit on this process's resident set size (RSS).

use std::sync::{LazyLock, Once};
use std::time::Duration;

use mimalloc::sys::mi_option_purge_delay;
use parking_lot::Mutex;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use termwise_core::message::Message;

/// The process exits at this fraction of its limit, which leaves headroom for growth between polls.
const MAX_LIMIT_FRACTION: f64 = 0.9;
/// An upper bound on the memory that one core can page in per millisecond.
const MAX_GROWTH_BYTES_PER_MS: u64 = 16 << 20;
/// Below this limit, internal fragmentation of huge pages would use a large fraction of the memory.
const MIN_HUGE_PAGES_LIMIT_BYTES: u64 = 1 << 30;

/// Reads the memory statistics of the current process from the OS.
struct MemoryProbe {
    system: System,
    pid: Pid,
}

impl MemoryProbe {
    fn new() -> Option<Self> {
        Some(Self {
            system: System::new().ok()?,
            pid: sysinfo::get_current_pid().ok()?,
        })
    }

    fn refresh_process(&mut self) -> Option<&Process> {
        let refresh_kind = ProcessRefreshKind::nothing().without_tasks().with_memory();
        let current_process = ProcessesToUpdate::Some(&[self.pid]);
        self.system
            .refresh_processes_specifics(current_process, false, refresh_kind);
        self.system.process(self.pid)
    }

    fn read_resident_bytes(&mut self) -> u64 {
        self.refresh_process().map_or(0, Process::memory)
    }
}

/// Returns the lowest memory limit of this process's cgroup and its ancestors, or else the physical
/// memory size. Falls back to 8 GiB if neither can be read.
pub fn get_available_bytes() -> u64 {
    static AVAILABLE_BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
        let mut probe = MemoryProbe::new()?;
        let cgroup_limits = probe.refresh_process().and_then(Process::cgroup_limits);
        probe.system.refresh_memory();
        let physical_bytes = Some(probe.system.total_memory()).filter(|&bytes| bytes > 0);
        cgroup_limits
            .map(|cgroup_limits| cgroup_limits.total_memory)
            .or(physical_bytes)
    });
    AVAILABLE_BYTES.unwrap_or(8 << 30)
}

/// Starts a monitor thread that calls `on_exceeded` and exits with status 1 before the RSS exceeds
/// `limit_bytes`. Only the first call has an effect.
///
/// The thread polls the RSS, at shorter intervals as it approaches the limit. Kernel limits are
/// unsuitable: `RLIMIT_AS` and `RLIMIT_DATA` count address space that the allocator has only
/// reserved, and few processes have permission to create a cgroup.
pub fn enforce_limit(limit_bytes: u64, on_exceeded: impl FnOnce(Message) + Send + 'static) {
    static MONITOR_STARTED: Once = Once::new();
    MONITOR_STARTED.call_once(|| {
        set_huge_pages(limit_bytes >= MIN_HUGE_PAGES_LIMIT_BYTES);
        if let Some(probe) = MemoryProbe::new() {
            std::thread::spawn(move || {
                wait_until_limit_exceeded(probe, (limit_bytes as f64 * MAX_LIMIT_FRACTION) as u64);
                on_exceeded(build_limit_message(limit_bytes));
                std::process::exit(1);
            });
        }
    });
}

/// Enables or disables transparent huge pages for this process and its future child processes.
///
/// Huge pages reduce page faults, which speeds up training. In a server, with many threads and
/// models, they can increase memory use fivefold.
pub fn set_huge_pages(is_enabled: bool) {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(!is_enabled);
}

/// While any guard exists, the allocator returns freed memory to the OS immediately.
///
/// By default, mimalloc retains freed pages for reuse, which is faster but can double the RSS.
pub struct EagerPurgeGuard(());

struct EagerPurgeState {
    guard_count: usize,
    /// The allocator's purge delay before the first guard was created.
    saved_purge_delay: std::ffi::c_long,
}

static EAGER_PURGE_STATE: Mutex<EagerPurgeState> = Mutex::new(EagerPurgeState {
    guard_count: 0,
    saved_purge_delay: 0,
});

impl EagerPurgeGuard {
    pub fn new() -> Self {
        let mut state = EAGER_PURGE_STATE.lock();
        state.guard_count += 1;
        if state.guard_count == 1 {
            state.saved_purge_delay = mimalloc::option_get(mi_option_purge_delay);
            mimalloc::collect(true);
            mimalloc::option_set(mi_option_purge_delay, 0);
        }
        Self(())
    }
}

impl Drop for EagerPurgeGuard {
    fn drop(&mut self) {
        mimalloc::collect(true);
        let mut state = EAGER_PURGE_STATE.lock();
        state.guard_count -= 1;
        if state.guard_count == 0 {
            mimalloc::option_set(mi_option_purge_delay, state.saved_purge_delay);
        }
    }
}

/// Blocks until the RSS exceeds `max_bytes`. Enables eager purging above half of `max_bytes`.
fn wait_until_limit_exceeded(mut probe: MemoryProbe, max_bytes: u64) {
    let core_count = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    let mut purge_guard = None;
    loop {
        let resident_bytes = probe.read_resident_bytes();
        if resident_bytes > max_bytes / 2 && purge_guard.is_none() {
            purge_guard = Some(EagerPurgeGuard::new());
            continue;
        }
        let Some(remaining_bytes) = max_bytes.checked_sub(resident_bytes) else {
            return;
        };
        let delay_ms = remaining_bytes / (core_count * MAX_GROWTH_BYTES_PER_MS);
        std::thread::sleep(Duration::from_millis(delay_ms.clamp(1, 100)));
    }
}

/// Builds the error message for a task that exceeded `limit_bytes`.
pub fn build_limit_message(limit_bytes: u64) -> Message {
    let megabytes = limit_bytes >> 20;
    let message = format!("the task exceeded the memory limit of {megabytes} MB");
    Message::from(message + "; use fewer rows, or raise ").setting("training_memory_mb")
}
