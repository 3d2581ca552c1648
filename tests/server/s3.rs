//! Replicas on a real S3 server, SeaweedFS on loopback. `.ci/services` installs SeaweedFS and runs
//! these tests.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::replicas::{
    assert_job_is_cancellable_from_other_replica, assert_settings_keys_and_deletion_propagate,
    start_three_replicas, train_concurrently_and_roll_back, wait_for_active_version,
};
use crate::support::corpora::generate_ticket_csv;
use crate::support::{Client, ServerBuilder, TestServer, wait_until};

const BUCKET: &str = "models";
const ACCESS_KEY: &str = "termwise-tests";
const SECRET_KEY: &str = "secret-of-the-tests";
const PORT_FLAGS: [&str; 8] = [
    "s3.port",
    "s3.port.grpc",
    "master.port",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
    "filer.port",
    "filer.port.grpc",
];

struct SeaweedServer {
    directory: TempDir,
    ports: [u16; 8],
    process: Option<Child>,
}

impl SeaweedServer {
    fn new() -> Self {
        let listeners = PORT_FLAGS.map(|_| TcpListener::bind("127.0.0.1:0").unwrap());
        let mut seaweed = Self {
            directory: TempDir::new().unwrap(),
            ports: listeners.map(|listener| listener.local_addr().unwrap().port()),
            process: None,
        };
        seaweed.start();
        seaweed
    }

    fn start(&mut self) {
        let log_file = File::create(self.directory.path().join("weed.log")).unwrap();
        let ports = PORT_FLAGS.iter().zip(self.ports);
        let process = Command::new("weed")
            .args([
                "server",
                "-s3",
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
            ])
            .args([
                "-s3.port.iceberg=0",
                "-master.telemetry=false",
                "-master.peers=none",
            ])
            .args([
                "-master.volumeSizeLimitMB=16",
                "-volume.max=64",
                "-volume.preStopSeconds=0",
            ])
            .args(["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"])
            .args(ports.map(|(flag, port)| format!("-{flag}={port}")))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("AWS_ACCESS_KEY_ID", ACCESS_KEY)
            .env("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
            .current_dir(self.directory.path())
            .stdout(log_file.try_clone().unwrap())
            .stderr(log_file)
            .spawn();
        self.process = Some(process.expect("`weed` should be on the PATH"));

        // A bucket is a directory in the filer. Writing a file to it creates the bucket, and proves
        // that the volume server is ready.
        let [s3_client, .., filer_client, _] = self
            .ports
            .map(|port| Client::new(&format!("127.0.0.1:{port}")));
        wait_until("SeaweedFS accepts writes", || {
            let path = format!("/buckets/{BUCKET}/probe");
            filer_client
                .try_send_request("PUT", &path, b"up")
                .ok()
                .filter(|response| response.status == 201)?;
            s3_client.try_send_request("GET", "/status", b"").ok()
        });
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Configures a server with static credentials and an explicit endpoint, so that the S3 client
    /// never queries instance metadata or AWS.
    fn configure_server(&self, bucket: &str, secret_key: &str) -> ServerBuilder {
        ServerBuilder::default()
            .with_setting("store", format!("s3://{bucket}/some/prefix"))
            .with_setting("starter", true)
            .with_env(
                "AWS_ENDPOINT",
                format!("http://127.0.0.1:{}", self.ports[0]),
            )
            .with_env("AWS_ACCESS_KEY_ID", ACCESS_KEY)
            .with_env("AWS_SECRET_ACCESS_KEY", secret_key)
    }
}

impl Drop for SeaweedServer {
    fn drop(&mut self) {
        self.stop();
        if std::thread::panicking() {
            let log = std::fs::read_to_string(self.directory.path().join("weed.log"));
            eprintln!("--- SeaweedFS's log ---\n{}", log.unwrap_or_default());
        }
    }
}

fn wait_for_store_reachability(replicas: &[TestServer], is_reachable: bool) {
    wait_until(
        &format!("every replica reports store_reachable={is_reachable}"),
        || {
            let reports_expected_state = |replica: &TestServer| {
                replica.get("/ready").expect_status(200)["store_reachable"] == is_reachable
            };
            replicas.iter().all(reports_expected_state).then_some(())
        },
    );
}

#[test]
#[ignore = "needs SeaweedFS; run .ci/services"]
fn three_replicas_handle_concurrent_writes_rollback_and_a_store_outage() {
    let mut seaweed = SeaweedServer::new();
    let builder = seaweed.configure_server(BUCKET, SECRET_KEY);
    let replicas = start_three_replicas(&builder);
    replicas[0]
        .post("/predict", r#"{"text": "a"}"#)
        .assert_error(404, "model_not_found", "default");
    let load_generator = train_concurrently_and_roll_back(&replicas);
    assert_job_is_cancellable_from_other_replica(&replicas[0], &replicas[1]);
    assert_settings_keys_and_deletion_propagate(&replicas);

    seaweed.stop();
    wait_for_store_reachability(&replicas, false);
    load_generator.wait_for_predictions(300);
    replicas[0]
        .post("/train", generate_ticket_csv(90, 1))
        .assert_error(503, "store_unavailable", "store");
    assert!(
        builder
            .expect_startup_failure()
            .contains("cannot open the store s3://models")
    );

    seaweed.start();
    wait_for_store_reachability(&replicas, true);
    assert_eq!(
        replicas[1].train_model(&generate_ticket_csv(200, 0), "")["version"],
        8
    );
    wait_for_active_version(&replicas, 8);
    load_generator.stop_and_join();
    wait_for_active_version(&[builder.start()], 8);

    let error_output = seaweed
        .configure_server(BUCKET, "not-the-secret")
        .expect_startup_failure();
    assert!(
        error_output.contains("403") && !error_output.contains("not-the-secret"),
        "error_output={error_output}"
    );
}

#[test]
#[ignore = "needs SeaweedFS; run .ci/services"]
fn acknowledged_feedback_survives_fifty_kills_on_s3() {
    let seaweed = SeaweedServer::new();
    crate::feedback::assert_feedback_survives_fifty_kills(
        &seaweed.configure_server(BUCKET, SECRET_KEY),
    );
}
