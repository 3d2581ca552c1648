use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

/// The reference weight table, which predicts P(spam) = 0.8909 for `Mother Nigeria`.
const SPAM_WEIGHT_TABLE: &str = r#"{"labels": ["ham", "spam"], "bias": {"spam": 0.1},
 "weights": {"viagra": {"spam": 2.0}, "mother": {"spam": -1.0}, "work": {"spam": -0.5}, "nigeria": {"spam": 3.0}}}"#;

/// Generates 60 rows in which a single keyword determines the label, `billing` or `shipping`.
pub fn generate_tickets() -> Vec<(String, &'static str)> {
    let topics = [
        ("invoice", "billing"),
        ("parcel", "shipping"),
        ("refund", "billing"),
        ("courier", "shipping"),
    ];
    let mut rows = Vec::new();
    for prefix in [
        "please check the",
        "I am asking about a",
        "what happened to my",
        "there is no",
        "help with this",
    ] {
        for suffix in ["today", "from last week", "for our office"] {
            rows.extend(topics.map(|(word, label)| (format!("{prefix} {word} {suffix}"), label)));
        }
    }
    rows
}

/// A temporary working directory that initially contains `tickets.csv` and `weights.json`.
pub struct TestDirectory(tempfile::TempDir);

pub struct CommandOutput {
    pub is_success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl TestDirectory {
    pub fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        directory.write_tickets("tickets.csv", "text,label", |text, label| {
            format!("{text},{label}")
        });
        directory.write_file("weights.json", SPAM_WEIGHT_TABLE);
        directory
    }

    pub fn write_tickets(
        &self,
        name: &str,
        header: &str,
        format_line: impl Fn(&str, &str) -> String,
    ) {
        let lines: Vec<_> = generate_tickets()
            .iter()
            .map(|(text, label)| format_line(text, label))
            .collect();
        self.write_file(name, format!("{header}\n{}\n", lines.join("\n")));
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn resolve_path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn read_file(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.0.path().join(name)).ok()
    }

    /// Builds a `termwise` command from `arguments`, which is split on whitespace.
    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_termwise"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env_clear()
            .envs([("HF_HOME", "hub-cache"), ("HF_HUB_OFFLINE", "1")]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run_command(&self, arguments: &str) -> CommandOutput {
        self.run_with_stdin(arguments, "")
    }

    pub fn run_with_stdin(&self, arguments: &str, input: impl AsRef<[u8]> + Send) -> CommandOutput {
        let mut child = self.build_command(arguments).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // Ignore write errors, because a failing command may exit without reading its input.
            scope.spawn(move || stdin.write_all(input.as_ref()).is_ok());
            child.wait_with_output().unwrap()
        });
        CommandOutput {
            is_success: output.status.success(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl CommandOutput {
    #[track_caller]
    pub fn into_stdout(self) -> String {
        assert!(self.is_success, "stderr={}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn into_json(self) -> Value {
        serde_json::from_str(&self.into_stdout()).unwrap()
    }

    #[track_caller]
    pub fn into_json_lines(self) -> Vec<Value> {
        self.into_stdout()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn assert_stdout_contains(self, substrings: &[&str]) {
        assert_contains(&self.into_stdout(), substrings);
    }

    #[track_caller]
    pub fn assert_fails(self, substrings: &[&str]) {
        assert!(
            !self.is_success && self.stdout.is_empty(),
            "stdout={}",
            self.stdout
        );
        assert_contains(&self.stderr, substrings);
    }
}

/// Asserts that `text` contains each substring. Whitespace is collapsed to ignore table padding.
#[track_caller]
pub fn assert_contains(text: &str, substrings: &[&str]) {
    let normalized_text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for substring in substrings {
        assert!(
            normalized_text.contains(substring),
            "expected substring {substring:?} in:\n{text}"
        );
    }
}
