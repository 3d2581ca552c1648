//! Tests of `termwise remote`. Each test starts its own server.

use std::io::{BufRead, BufReader};
use std::process::Child;

use crate::support::*;

struct TestServer {
    directory: TestDirectory,
    process: Child,
    address: String,
}

impl TestServer {
    fn start() -> Self {
        let directory = TestDirectory::new();
        let mut process = directory
            .build_command("serve --listen 127.0.0.1:0 --starter false")
            .spawn()
            .unwrap();
        let mut log_lines = BufReader::new(process.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let address = log_lines
            .find_map(|line| Some(line.split_once("listening on ")?.1.to_owned()))
            .unwrap();
        std::thread::spawn(|| log_lines.count());
        Self {
            directory,
            process,
            address,
        }
    }

    /// Runs `termwise remote`, which reads the admin token from the store in the test directory.
    fn run_command(&self, arguments: &str) -> CommandOutput {
        self.directory
            .run_command(&format!("remote {arguments} --server {}", self.address))
    }

    fn get_active_version(&self) -> serde_json::Value {
        self.run_command("models --json").into_json()["models"][0]["active"].clone()
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        self.process
            .kill()
            .and_then(|()| self.process.wait())
            .unwrap();
    }
}

#[test]
fn settings_are_patched_and_keys_created_and_revoked() {
    let server = TestServer::start();
    server.run_command("train tickets.csv").into_stdout();
    server
        .run_command("settings --set min_confidence=0.7 --set fallback_label=review")
        .into_stdout();
    server
        .run_command("settings --unset min_confidence --set collect=0.5")
        .into_stdout();
    assert_eq!(
        server.run_command("settings --json").into_json(),
        serde_json::json!({"fallback_label": "review", "collect": 0.5})
    );
    server
        .run_command("settings --unset colect")
        .assert_fails(&["colect"]);
    server
        .run_command("live")
        .assert_stdout_contains(&["Version 1 has served 0 predictions", "Expected"]);

    let created_key = server
        .run_command("keys create desk --role predict --models default --json")
        .into_json();
    server
        .run_command("keys list")
        .assert_stdout_contains(&["desk", "predict"]);
    server.run_command("keys open").assert_fails(&["revoke"]);
    server
        .run_command(&format!(
            "keys revoke {}",
            created_key["id"].as_str().unwrap()
        ))
        .into_stdout();
    server.run_command("keys open").into_stdout();
    assert_eq!(
        server.run_command("keys list --json").into_json()["keys"],
        serde_json::json!([])
    );
}

#[test]
fn versions_are_trained_promoted_rolled_back_and_deleted() {
    let server = TestServer::start();
    server
        .run_command("models")
        .assert_stdout_contains(&["no models"]);
    server
        .run_command("train tickets.csv --dry-run")
        .assert_stdout_contains(&["60 used"]);
    server
        .run_command("train tickets.csv")
        .assert_stdout_contains(&["Accuracy 100.0%", "Version 1 of default is now active"]);
    server
        .run_command(
            "train tickets.csv --test tickets.csv --activate never --algorithm naive_bayes",
        )
        .assert_stdout_contains(&["remote promote 2"]);
    server.run_command("report 2").assert_stdout_contains(&[
        "version 2",
        "naive_bayes",
        "by cross-validation",
    ]);
    assert_eq!(server.get_active_version(), 1);
    server
        .run_command("rollback")
        .assert_fails(&["no earlier version"]);

    server.run_command("promote 2").into_stdout();
    assert_eq!(server.get_active_version(), 2);
    server
        .run_command("rollback")
        .assert_stdout_contains(&["Version 1 of default is now active"]);
    server
        .run_command("models")
        .assert_stdout_contains(&["default 1 active", "Accuracy 100.0%"]);
    server
        .run_command("jobs")
        .assert_stdout_contains(&["succeeded version 1", "succeeded version 2, not activated"]);

    server.run_command("delete 1").assert_fails(&["active"]);
    server.run_command("delete").assert_fails(&["VERSION"]);
    server.run_command("delete 2").into_stdout();
    server
        .run_command("report 2")
        .assert_fails(&["no version 2"]);
    server.run_command("delete --all").into_stdout();
    server
        .run_command("models")
        .assert_stdout_contains(&["no models"]);
}

#[test]
fn imported_model_round_trips_through_download() {
    let server = TestServer::start();
    assert_eq!(
        server
            .run_command("import weights.json --model spam --json")
            .into_json()["version"],
        1
    );
    server
        .run_command("download --model spam --out copy")
        .into_stdout();
    let predict_with_model = |model| {
        server
            .directory
            .run_with_stdin(&format!("predict --model {model}"), "Mother Nigeria")
            .into_json()
    };
    assert_eq!(
        predict_with_model("copy"),
        predict_with_model("weights.json")
    );
}

#[test]
fn no_wait_queues_job_and_finished_job_cannot_be_cancelled() {
    let server = TestServer::start();
    assert_eq!(
        server
            .run_command("train tickets.csv --no-wait --json")
            .into_json()["state"],
        "queued"
    );
    let job = server.run_command("train tickets.csv --json").into_json();
    server
        .run_command(&format!("cancel {}", job["id"].as_str().unwrap()))
        .assert_fails(&["succeeded"]);
}

#[test]
fn failures_name_the_flag_to_change() {
    let server = TestServer::start();
    server
        .run_command("train tickets.csv --label-column team")
        .assert_fails(&["--label-column: the file has no column \"team\""]);
    server
        .directory
        .write_file("wrong-token", "not-the-token-of-this-server");
    server
        .run_command("models --token-file wrong-token")
        .assert_fails(&["rejected the admin token", "--token-file"]);
    TestDirectory::new()
        .run_command(&format!("remote models --server {}", server.address))
        .assert_fails(&["TERMWISE_ADMIN_TOKEN"]);
    server
        .run_command("report --model test")
        .assert_fails(&["no model `test`"]);
    server
        .run_command("promote 1 --model ../x")
        .assert_fails(&["--model"]);
}

#[test]
fn examples_are_corrected_renamed_exported_and_erased() {
    let server = TestServer::start();
    server.run_command("train tickets.csv").into_stdout();
    let count_examples = |filter: &str| {
        server
            .run_command(&format!("examples list --json {filter}"))
            .into_json()["total"]
            .clone()
    };
    let feedback_response = server
        .run_command("feedback Quillfeather --label shipping --id 7 --json")
        .into_json();
    assert_eq!(
        (&feedback_response["id"], &feedback_response["version"]),
        (&"7".into(), &1.into())
    );
    assert_eq!(
        server.run_command("feedback --json").into_json()["versions"][0]["received"],
        1
    );
    server.directory.write_file(
        "more.csv",
        "text,label\nmy voucher expired,billing\nthe van never came,shipping\n",
    );
    server.run_command("examples add more.csv").into_stdout();
    server
        .run_command("rename billing --to money")
        .into_stdout();
    assert_eq!(
        [
            count_examples(""),
            count_examples("--label money"),
            count_examples("--origin feedback")
        ],
        [63, 31, 1]
    );

    let job = server
        .run_command("train --from-examples --json")
        .into_json();
    assert_eq!(
        (
            &job["activated"],
            &job["trained_on"]["examples"]["feedback"]
        ),
        (&true.into(), &1.into())
    );
    server
        .run_command("examples export --out all.csv")
        .into_stdout();
    assert_contains(
        &String::from_utf8(server.directory.read_file("all.csv").unwrap()).unwrap(),
        &["7,Quillfeather,shipping,feedback"],
    );
    let erase_response = server.run_command("erase voucher --json").into_json();
    assert_eq!(
        erase_response,
        serde_json::json!({"erased": 1, "versions": [2]})
    );
    server.run_command("examples delete 7").into_stdout();
    assert_eq!(count_examples(""), 61);
}
