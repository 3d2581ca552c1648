//! Two replicas behind nginx, under a path prefix. `.ci/services` installs nginx and runs the test.

use std::net::TcpListener;
use std::process::{Child, Command};

use serde_json::json;

use crate::replicas::wait_for_active_version;
use crate::support::corpora::{
    BILLING_TEXT, Row, TICKET_LABELS, generate_rows, generate_ticket_csv,
};
use crate::support::{ADMIN_TOKEN, Client, LoadGenerator, ServerBuilder, TestServer, wait_until};

struct NginxProxy {
    process: Child,
    /// An admin client that sends its requests through the proxy.
    client: Client,
}

impl Drop for NginxProxy {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Starts nginx with `config/nginx.conf`, in which the addresses are replaced by those of the test.
fn start_nginx(replicas: &[TestServer; 2]) -> NginxProxy {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .to_string();
    let site_config = include_str!("../../config/nginx.conf")
        .replace("127.0.0.1:8081", &replicas[0].address)
        .replace("127.0.0.1:8082", &replicas[1].address)
        .replace("127.0.0.1:8080", &address);
    let temp_path_directives = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|module| format!("{module}_temp_path {module};"))
        .concat();
    // When started by root, nginx needs the group `nobody`, which Debian does not have. `user root`
    // avoids that, and is ignored for other users.
    let config = format!(
        "user root; daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {temp_path_directives} {site_config} }}"
    );
    let builder = replicas[0].builder.clone().with_file("nginx.conf", config);
    let spawn_result = Command::new("nginx")
        .arg("-p")
        .arg(builder.resolve_path(""))
        .args(["-c", "nginx.conf", "-e", "stderr"])
        .spawn();
    let proxy = NginxProxy {
        process: spawn_result.expect("`nginx` should be on the PATH"),
        client: Client::new(&format!("{address}/classifier")).with_token(ADMIN_TOKEN),
    };
    wait_until("nginx responds", || {
        proxy.client.try_send_request("GET", "/health", b"").ok()
    });
    proxy
}

#[test]
#[ignore = "needs nginx; run .ci/services"]
fn feedback_canary_activation_and_key_revocation_fail_no_prediction() {
    let builder = ServerBuilder::default();
    let replicas = [builder.start(), builder.start()];
    let proxy = start_nginx(&replicas);
    let admin_client = &proxy.client;
    let response = admin_client.post("/train", generate_ticket_csv(300, 1));
    let url = reqwest::Url::parse(&format!("http://{}/train", admin_client.address)).unwrap();
    let job_url = url.join(response.header("location").unwrap()).unwrap();
    admin_client.wait_for_job_state(
        "succeeded",
        job_url.path().strip_prefix("/classifier").unwrap(),
    );
    wait_for_active_version(&replicas, 1);

    let create_key = |role| admin_client.create_key(json!({"role": role, "models": ["default"]}));
    let [feedback_key, leaked_key, prediction_key] = ["teach", "teach", "predict"].map(create_key);
    let wait_for_predict_status = |client: &Client, expected_status| {
        let has_expected_status =
            |_| client.post_json("/predict", json!({"text": "a"})).status == expected_status;
        wait_until("both replicas return the expected status", || {
            (0..10).all(has_expected_status).then_some(())
        })
    };
    wait_for_predict_status(&admin_client.without_token(), 401);
    let load_generator =
        LoadGenerator::start(&[&prediction_key.client; 3], BILLING_TEXT, |prediction| {
            assert_eq!(prediction["label"], "billing")
        });

    for Row { text, label } in generate_rows(TICKET_LABELS, 30, 2) {
        feedback_key.client.send_feedback(&text, &label);
    }
    assert_eq!(
        admin_client
            .post("/train?wait=true&source=examples&activate=never", "")
            .expect_status(200)["version"],
        2
    );
    admin_client
        .put_settings(json!({"canary": {"version": 2, "share": 0.5}}))
        .expect_status(200);
    let get_canary_assignments = |client: &Client| {
        Vec::from_iter(
            client
                .predict_batch(
                    generate_rows(TICKET_LABELS, 40, 3)
                        .into_iter()
                        .map(|row| row.text),
                )
                .iter()
                .map(|prediction| prediction["version"] == 2),
        )
    };
    wait_until("both replicas run the canary", || {
        let [first_assignments, second_assignments] = replicas
            .each_ref()
            .map(|replica| get_canary_assignments(replica));
        (first_assignments == second_assignments
            && first_assignments.contains(&true)
            && first_assignments.contains(&false))
        .then_some(())
    });
    load_generator.wait_for_predictions(300);

    admin_client.activate_version(2).expect_status(200);
    wait_for_active_version(&replicas, 2);
    wait_for_predict_status(&leaked_key.client, 200);
    admin_client.delete(&leaked_key.path).expect_status(204);
    wait_for_predict_status(&leaked_key.client, 401);
    load_generator.wait_for_predictions(300);
    load_generator.stop_and_join();
    for replica in &replicas {
        assert!(
            replica.get_metric(r#"termwise_requests_total{route="/predict",status="200"}"#)
                > Some(200.0)
        );
    }
    assert!(admin_client.get("/").text().contains("<html"));
}
