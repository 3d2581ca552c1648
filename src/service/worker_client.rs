//! Spawns worker processes, sends them requests and reads their events.

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use termwise_corpus::Limits;
use termwise_train::pretrained::EncoderSource;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::ServerConfig;
use crate::api_error::{ApiError, ErrorCode};
use crate::memory;
use crate::worker::protocol::{WorkerEvent, WorkerRequest, WorkerTask};

/// Runs workers one at a time in FIFO order, so that they share one memory limit.
pub struct WorkerLauncher {
    /// A command-line argument that identifies the worker in process listings.
    kind: &'static str,
    command_prefix: Vec<String>,
    store: String,
    limits: Limits,
    thread_count: usize,
    encoder: EncoderSource,
    worker_lock: Arc<Mutex<()>>,
}

/// A running worker. The process is killed when this value is dropped.
pub struct WorkerProcess {
    child: Child,
    stdin: ChildStdin,
    events: Lines<BufReader<ChildStdout>>,
    memory_bytes: u64,
    _lock_guard: OwnedMutexGuard<()>,
}

/// Returns a path to the running executable, even if an upgrade has replaced its file.
fn find_executable() -> std::io::Result<OsString> {
    let path = std::env::current_exe()?;
    Ok(match cfg!(target_os = "linux") && !path.exists() {
        true => format!("/proc/{}/exe", std::process::id()).into(),
        false => path.into(),
    })
}

impl WorkerLauncher {
    pub fn new(kind: &'static str, limits: Limits, settings: &ServerConfig) -> Self {
        Self {
            kind,
            command_prefix: settings.worker_prefix.clone(),
            store: settings.store.to_string(),
            limits,
            thread_count: settings.training_threads.into(),
            encoder: settings.encoder.clone(),
            worker_lock: Arc::default(),
        }
    }

    /// Waits until the previous worker has been dropped, then starts a worker for `task`.
    pub async fn start_worker(&self, task: WorkerTask) -> Result<WorkerProcess, ApiError> {
        let lock_guard = Arc::clone(&self.worker_lock).lock_owned().await;
        let mut child = self.spawn_process().map_err(|error| {
            ErrorCode::Internal.with_message(format!("cannot start a worker process: {error}"))
        })?;
        let mut worker = WorkerProcess {
            stdin: child
                .stdin
                .take()
                .expect("the worker's stdin should be piped"),
            events: BufReader::new(
                child
                    .stdout
                    .take()
                    .expect("the worker's stdout should be piped"),
            )
            .lines(),
            child,
            memory_bytes: self.limits.memory_bytes,
            _lock_guard: lock_guard,
        };
        let (store, limits) = (self.store.clone(), self.limits.clone());
        worker
            .send_request(&WorkerRequest {
                store,
                limits,
                thread_count: self.thread_count,
                encoder: self.encoder.clone(),
                task,
            })
            .await?;
        Ok(worker)
    }

    fn spawn_process(&self) -> std::io::Result<Child> {
        let worker_args = [find_executable()?, "worker".into(), self.kind.into()];
        let mut args = self
            .command_prefix
            .iter()
            .map(OsString::from)
            .chain(worker_args);
        let mut command = Command::new(args.next().unwrap_or_default());
        // A separate process group keeps Ctrl-C from reaching the worker. The server handles the
        // signal, and allows a job that is saving its version to finish.
        #[cfg(unix)]
        command.process_group(0);
        let piped_command = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        piped_command
            .args(args)
            .env("RUST_BACKTRACE", "0")
            .kill_on_drop(true)
            .spawn()
    }

    /// Runs `task` to completion, ignoring its progress events.
    pub async fn run_task<T: DeserializeOwned>(&self, task: WorkerTask) -> Result<T, ApiError> {
        let mut worker = self.start_worker(task).await?;
        let result = worker.receive_result(drop).await;
        worker.kill().await;
        result
    }
}

impl WorkerProcess {
    pub async fn send_request(&mut self, request: &impl Serialize) -> Result<(), ApiError> {
        let mut line =
            serde_json::to_vec(request).map_err(|error| ErrorCode::Internal.with_message(error))?;
        line.push(b'\n');
        // A write fails only if the worker has exited, and `receive_result` then reports the cause.
        let _ = self.stdin.write_all(&line).await;
        Ok(())
    }

    /// Reads the worker's next result, and passes the preceding events to `on_event`.
    pub async fn receive_result<T: DeserializeOwned>(
        &mut self,
        mut on_event: impl FnMut(WorkerEvent<T>),
    ) -> Result<T, ApiError> {
        while let Ok(Some(line)) = self.events.next_line().await {
            match serde_json::from_str(&line) {
                Ok(WorkerEvent::Done(result)) => return Ok(result),
                Ok(WorkerEvent::Failed(api_error)) => return Err(api_error),
                Ok(event) => on_event(event),
                // The worker exited before it completed the line.
                Err(error) if error.is_eof() => break,
                Err(error) => {
                    return Err(ErrorCode::Internal
                        .with_message(format!("cannot parse the worker's response: {error}")));
                }
            }
        }
        Err(self.diagnose_exit().await)
    }

    /// Kills the worker and waits for it to exit, so that its memory is freed and it cannot write
    /// to the store. The launcher's lock is held until `self` is dropped.
    pub async fn kill(&mut self) {
        // Kill the process group, because `worker_prefix` may have spawned the worker as a child.
        #[cfg(unix)]
        if let Some(process_group) = self
            .child
            .id()
            .and_then(|id| rustix::process::Pid::from_raw(id as i32))
        {
            let _ =
                rustix::process::kill_process_group(process_group, rustix::process::Signal::KILL);
        }
        let _ = self.child.kill().await;
    }

    /// Converts the exit status and stderr of a worker that exited without a result to an error.
    async fn diagnose_exit(&mut self) -> ApiError {
        let mut stderr_output = String::new();
        if let Some(stderr) = self.child.stderr.take() {
            let _ = stderr.take(2000).read_to_string(&mut stderr_output).await;
        }
        let status = self.child.wait().await.ok();
        const SIGKILL: i32 = 9;
        const SIGTERM: i32 = 15;
        match status.and_then(get_exit_signal) {
            _ if stderr_output.contains("memory allocation of") => ErrorCode::MemoryLimit
                .with_structured_message(memory::build_limit_message(self.memory_bytes)),
            Some(SIGKILL) => ErrorCode::MemoryLimit.with_message(
                "the worker process was killed (SIGKILL), most likely because the machine ran out \
                 of memory; use fewer rows, or free some memory",
            ),
            Some(SIGTERM) => ErrorCode::Interrupted
                .with_message("the worker process was terminated (SIGTERM); try again"),
            _ => {
                // A panic message may contain a user's text, so only the location is logged.
                let panic_location = stderr_output.lines().find(|line| !line.is_empty());
                tracing::error!(?status, place = panic_location, "worker process crashed");
                ErrorCode::Internal.with_message("internal error; see the server log for details")
            }
        }
    }
}

#[cfg(unix)]
fn get_exit_signal(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(not(unix))]
fn get_exit_signal(_: ExitStatus) -> Option<i32> {
    None
}
