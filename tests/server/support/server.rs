//! Runs `termwise serve` as a child process in a temporary directory.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use tempfile::TempDir;

use super::corpora::generate_ticket_csv;
use super::{Client, SPAM_MODEL_JSON, wait_until};

pub const ADMIN_TOKEN: &str = "admin-token-of-the-tests";

/// The configuration of a test server. Starting it twice creates two replicas that share a store.
#[derive(Clone)]
pub struct ServerBuilder {
    directory: Arc<TempDir>,
    arguments: Vec<String>,
    env_vars: Vec<(String, String)>,
    shell_setup: String,
}

impl Default for ServerBuilder {
    fn default() -> Self {
        let builder = Self {
            directory: Arc::new(TempDir::new().unwrap()),
            arguments: Vec::new(),
            env_vars: Vec::new(),
            shell_setup: String::new(),
        };
        builder
            .with_setting("listen", "127.0.0.1:0")
            .with_setting("admin_token", ADMIN_TOKEN)
            .with_setting("upload_folder", "uploads")
            .with_setting("starter", false)
            .with_env("HF_HOME", "hub-cache")
            .with_env("HF_HUB_OFFLINE", 1)
    }
}

impl ServerBuilder {
    /// Sets a configuration key through its `TERMWISE_*` environment variable.
    pub fn with_setting(self, key: &str, value: impl ToString) -> Self {
        self.with_env(&format!("TERMWISE_{}", key.to_uppercase()), value)
    }

    pub fn without_setting(mut self, key: &str) -> Self {
        self.env_vars
            .retain(|(name, _)| *name != format!("TERMWISE_{}", key.to_uppercase()));
        self
    }

    pub fn with_env(mut self, name: &str, value: impl ToString) -> Self {
        self.env_vars.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn with_flag(mut self, flag: &str, value: &str) -> Self {
        self.arguments.extend([flag.to_owned(), value.to_owned()]);
        self
    }

    /// Writes a file into the server's working directory.
    pub fn with_file(self, file_name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.resolve_path(file_name), content).unwrap();
        self
    }

    /// Runs shell commands, such as `ulimit`, in the server's process before `exec`.
    pub fn with_shell_setup(mut self, shell_setup: &str) -> Self {
        shell_setup.clone_into(&mut self.shell_setup);
        self
    }

    /// Wraps the workers in a script that blocks running jobs between [`TestServer::pause_jobs`]
    /// and [`TestServer::resume_jobs`].
    pub fn with_pausable_jobs(self) -> Self {
        let script = r#"for worker_kind; do :; done
            while [ "$worker_kind" = job ] && [ -e pause ] && kill -0 $PPID; do /bin/sleep 0.01; done
            exec "$@""#;
        self.with_file("pausable-worker.sh", script)
            .with_setting("worker_prefix", "/bin/sh,pausable-worker.sh")
    }

    pub fn resolve_path(&self, relative_path: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(relative_path)
    }

    pub fn start(&self) -> TestServer {
        let mut server = self.spawn_process();
        let address = wait_until("the server is listening", || {
            let log = server.read_log();
            assert!(
                server.child.try_wait().unwrap().is_none(),
                "the server exited during startup:\n{log}"
            );
            let (_, log_suffix) = log.split_once("listening on http://")?;
            Some(log_suffix.split(['\n', '"']).next()?.to_owned())
        });
        server.client = Client::new(&address).with_token(ADMIN_TOKEN);
        server
    }

    /// Starts a server and imports [`SPAM_MODEL_JSON`] as the model `default`.
    pub fn start_with_spam_model(&self) -> TestServer {
        let server = self.start();
        server.import_model("default", SPAM_MODEL_JSON);
        server
    }

    /// Asserts that the server exits with code 1 at startup, and returns its output.
    pub fn expect_startup_failure(&self) -> String {
        let mut server = self.spawn_process();
        assert_eq!(
            server.wait_for_exit().code(),
            Some(1),
            "log={}",
            server.read_log()
        );
        server.read_log()
    }

    fn spawn_process(&self) -> TestServer {
        let mut child = Command::new("/bin/sh")
            .arg("-c")
            .arg(format!(
                "{}\nexec \"$0\" serve \"$@\" >&2",
                self.shell_setup
            ))
            .arg(env!("CARGO_BIN_EXE_termwise"))
            .args(&self.arguments)
            // The server must not inherit the developer's environment, especially cloud
            // credentials.
            .env_clear()
            .envs(self.env_vars.iter().cloned())
            .current_dir(self.directory.path())
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let log = Arc::new(Mutex::new(String::new()));
        let (stderr, shared_log) = (
            BufReader::new(child.stderr.take().unwrap()),
            Arc::clone(&log),
        );
        let log_reader = std::thread::spawn(move || {
            for line in stderr.lines().map_while(Result::ok) {
                shared_log.lock().unwrap().push_str(&(line + "\n"));
            }
        });
        TestServer {
            child,
            log,
            log_reader: Some(log_reader),
            client: Client::new(""),
            builder: self.clone(),
        }
    }
}

/// A running server, which is killed on drop. It dereferences to a client with the admin token.
pub struct TestServer {
    child: Child,
    log: Arc<Mutex<String>>,
    log_reader: Option<JoinHandle<()>>,
    client: Client,
    pub builder: ServerBuilder,
}

impl TestServer {
    /// Returns everything that the server has written to stdout and stderr.
    pub fn read_log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Pauses the jobs of every server in this directory that was built with
    /// [`ServerBuilder::with_pausable_jobs`].
    pub fn pause_jobs(&self) {
        std::fs::write(self.builder.resolve_path("pause"), "").unwrap();
    }

    pub fn resume_jobs(&self) {
        std::fs::remove_file(self.builder.resolve_path("pause")).unwrap();
    }

    /// Submits a job that stays in the `running` state until it is cancelled or resumed, and
    /// returns its URL path.
    pub fn submit_paused_job(&self) -> String {
        self.pause_jobs();
        let job_path = self.submit_job(&generate_ticket_csv(60, 1));
        self.wait_for_job_state("running", &job_path);
        job_path
    }

    /// Returns the process IDs of the server's workers.
    #[cfg(target_os = "linux")]
    pub fn list_worker_pids(&self) -> Vec<String> {
        let parent_pid_line = format!("PPid:\t{}\n", self.child.id());
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let is_child = |process: &std::fs::DirEntry| {
            std::fs::read_to_string(process.path().join("status"))
                .is_ok_and(|status| status.contains(&parent_pid_line))
        };
        processes
            .filter(is_child)
            .map(|process| process.file_name().into_string().unwrap())
            .collect()
    }

    pub fn send_sigterm(&self) {
        let pid = rustix::process::Pid::from_child(&self.child);
        rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
    }

    /// Waits until the process exits and its output has been read.
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        let status = wait_until("the server exits", || self.child.try_wait().unwrap());
        if let Some(reader) = self.log_reader.take() {
            reader.join().unwrap();
        }
        status
    }

    /// Kills the server with SIGKILL, and starts a new one on the same store.
    pub fn kill_and_restart(self) -> Self {
        let builder = self.builder.clone();
        drop(self);
        builder.start()
    }

    /// Returns the path of `name` in the server's `/proc/PID` directory.
    #[cfg(target_os = "linux")]
    pub fn resolve_proc_path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.child.id()).into()
    }
}

impl std::ops::Deref for TestServer {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- the server's log ---\n{}", self.read_log());
        }
    }
}
