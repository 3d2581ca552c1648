//! Slow clients, overload and shutdown.

use std::time::Duration;

use serde_json::json;

use crate::support::{ADMIN_TOKEN, RawConnection, ServerBuilder, wait_until};

const PREDICT_BODY: &str = r#"{"text": "viagra"}"#;

#[test]
fn header_timeout_closes_slow_connections_but_not_idle_ones() {
    let builder = ServerBuilder::default().with_setting("header_timeout_seconds", 1);
    let server = builder.with_setting("idle_timeout_seconds", 1000).start();
    let (unused_connection, mut idle_connection) = (
        RawConnection::connect(&server),
        RawConnection::connect_and_verify(&server),
    );
    let mut slow_connection = RawConnection::connect_and_verify(&server);
    slow_connection.send_bytes("GET /health HTTP/1.1\r\nslow: ");
    wait_until("the connection is closed", || {
        slow_connection.try_send_bytes("x").err()
    });
    assert_eq!(unused_connection.read_until_closed(), b"");
    idle_connection.send_bytes("GET /health HTTP/1.1\r\nhost: x\r\n\r\n");
    idle_connection.read_response().expect_status(200);
}

#[test]
fn idle_timeout_releases_idle_connections_and_connections_with_unread_responses() {
    let builder = ServerBuilder::default()
        .with_setting("idle_timeout_seconds", 1)
        .with_setting("max_connections", 1);
    let builder = builder.with_file("table.json", crate::support::SPAM_MODEL_JSON);
    let server = builder.with_setting("model", "table.json").start();
    assert_eq!(
        RawConnection::connect_and_verify(&server).read_until_closed(),
        b""
    );
    let try_predict =
        || (server.without_token().post("/predict", PREDICT_BODY).status == 200).then_some(());

    // The response to this batch is much larger than the socket buffers.
    let batch_body = json!({"texts": vec!["viagra mother work"; 100_000]}).to_string();
    let mut unread_connection = wait_until("a connection is accepted", || {
        let mut connection = RawConnection::start_post(&server, "/predict", PREDICT_BODY.len());
        connection.send_bytes(PREDICT_BODY);
        (connection.read_response().status == 200).then_some(connection)
    });
    unread_connection.send_bytes(format!(
        "POST /predict HTTP/1.1\r\ncontent-length: {}\r\n\r\n{batch_body}",
        batch_body.len()
    ));
    wait_until("the connection permit is released", try_predict);
    assert!(
        !unread_connection.read_until_closed().ends_with(b"]}"),
        "the unread response should be truncated"
    );
}

#[test]
fn stalled_request_body_returns_408() {
    let server = ServerBuilder::default()
        .with_setting("body_timeout_seconds", 1)
        .start();
    let stalled_connections = ["/predict", "/train"].map(|path| {
        let mut connection = RawConnection::start_post(&server, path, 100);
        connection.send_bytes("{");
        connection
    });
    for mut connection in stalled_connections {
        connection
            .read_response()
            .assert_error(408, "timeout", "1 s");
    }
}

#[test]
fn connections_over_the_limit_get_503_except_for_health_probes() {
    let server = ServerBuilder::default()
        .with_setting("max_connections", 2)
        .start();
    let open_connections = [
        RawConnection::connect_and_verify(&server),
        RawConnection::connect_and_verify(&server),
    ];
    let response = server.post("/predict", PREDICT_BODY);
    response.assert_error(503, "too_many_connections", "max_connections");
    assert!(response.header("retry-after").is_some());
    for probe_path in [
        "/health?x=1",
        "/ready",
        "/v2/health/live",
        "/v2/health/ready",
        "/metrics?format=prometheus",
    ] {
        assert!(
            !server.get(probe_path).text().contains("error\""),
            "probe_path={probe_path}"
        );
    }
    assert_eq!(server.get("/v2/health/live").status, 200);
    drop(open_connections);
    wait_until("new connections are accepted", || {
        (server.get("/models").status == 200).then_some(())
    });
}

#[test]
fn large_requests_over_the_memory_budget_get_429_while_small_ones_succeed() {
    let builder = ServerBuilder::default()
        .with_setting("max_request_mb", 2)
        .with_setting("batch_memory_mb", 3);
    let server = builder.start_with_spam_model();
    let large_body = format!(r#"{{"text": "viagra"{}}}"#, " ".repeat(1_960_000));
    let (body_prefix, last_byte) = large_body.split_at(large_body.len() - 1);
    let mut pending_connections =
        [(); 2].map(|()| RawConnection::start_post(&server, "/predict", large_body.len()));
    for connection in &mut pending_connections {
        connection.send_bytes(body_prefix);
    }
    wait_until("one of the two requests is rejected with 429", || {
        server.get_metric(r#"termwise_requests_total{route="/predict",status="429"}"#)
    });
    assert_eq!(server.predict_text("viagra")["label"], "spam");

    let mut responses = pending_connections.map(|mut connection| {
        let _ = connection.try_send_bytes(last_byte);
        connection.read_response()
    });
    responses.sort_by_key(|response| response.status);
    responses[1].assert_error(429, "overloaded", "try again");
    assert!(responses[1].header("retry-after").is_some());
    server.post("/predict", &large_body).expect_status(200);
}

#[test]
fn unread_response_counts_against_the_memory_budget() {
    let builder = ServerBuilder::default()
        .with_setting("max_request_mb", 4)
        .with_setting("batch_memory_mb", 48);
    let server = builder.start_with_spam_model();
    // The response to this request uses more than half of `batch_memory_mb`.
    let large_body = json!({"texts": vec!["viagra mother work"; 100_000]}).to_string();
    let mut unread_connection = RawConnection::start_post(&server, "/predict", large_body.len());
    unread_connection.send_bytes(&large_body);
    wait_until("the response is buffered", || {
        server.get_metric(r#"termwise_requests_total{route="/predict",status="200"}"#)
    });
    server
        .post("/predict", &large_body)
        .assert_error(429, "overloaded", "try again");
    unread_connection.read_response().expect_status(200);
    wait_until("the reserved memory is released", || {
        (server.post("/predict", &large_body).status == 200).then_some(())
    });
}

#[test]
fn error_response_reaches_a_client_that_sends_the_whole_body_before_reading() {
    let server = ServerBuilder::default()
        .with_setting("max_upload_mb", 1)
        .start();
    let body = vec![b'x'; 40 << 20];
    for (path, expected_status) in [
        ("/train", 413),
        ("/train?typo=1", 400),
        ("/predict", 413),
        ("/nope", 404),
    ] {
        let mut connection = RawConnection::start_post(&server, path, body.len());
        connection.send_bytes(&body);
        let response = connection.read_response();
        assert_eq!(
            (response.status, response.header("connection")),
            (expected_status, Some("close"))
        );
    }
    server
        .without_token()
        .post("/train", &body)
        .assert_error(401, "unauthorized", "Bearer");

    let mut expect_continue_connection = RawConnection::connect(&server);
    expect_continue_connection
        .send_bytes("POST /train HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: 999\r\n\r\n");
    assert_eq!(
        expect_continue_connection.read_response().status,
        401,
        "the request should be rejected before its body is sent"
    );
}

/// Starts a POST request and waits for `100 Continue`, which proves that the handler is waiting for
/// the body.
fn start_in_flight_request(server: &crate::support::Client, path: &str) -> RawConnection {
    let mut connection = RawConnection::connect(server);
    let content_length = PREDICT_BODY.len();
    connection.send_bytes(format!(
        "POST {path} HTTP/1.1\r\nauthorization: Bearer {ADMIN_TOKEN}\r\n\
         expect: 100-continue\r\ncontent-length: {content_length}\r\n\r\n"
    ));
    assert_eq!(connection.read_response().status, 100);
    connection
}

#[test]
fn sigterm_completes_in_flight_requests_and_fails_running_jobs() {
    let mut server = ServerBuilder::default()
        .with_setting("drain_seconds", 1000)
        .with_pausable_jobs()
        .start_with_spam_model();
    let job_path = server.submit_paused_job();
    let (idle_connection, mut in_flight_connection) = (
        RawConnection::connect_and_verify(&server),
        start_in_flight_request(&server, "/predict"),
    );
    server.send_sigterm();
    assert_eq!(idle_connection.read_until_closed(), b"");
    std::thread::sleep(Duration::from_millis(200));
    in_flight_connection.send_bytes(PREDICT_BODY);
    assert_eq!(
        in_flight_connection.read_response().expect_status(200)["label"],
        "spam"
    );
    assert!(server.wait_for_exit().success());

    let job = server.builder.start().get(&job_path).expect_status(200);
    assert_eq!(
        (&job["state"], &job["error"]["code"]),
        (&json!("failed"), &json!("interrupted"))
    );
}

#[test]
fn graceful_shutdown_ends_at_the_drain_deadline() {
    let builder = ServerBuilder::default()
        .with_setting("drain_seconds", 1)
        .with_setting("body_timeout_seconds", 1000);
    let mut server = builder.start();
    let _stalled_connection = start_in_flight_request(&server, "/predict");
    server.send_sigterm();
    assert!(server.wait_for_exit().success());
    assert!(server.read_log().contains("drain deadline"));
}

#[test]
fn upload_completed_during_shutdown_is_rejected_with_503() {
    let server = ServerBuilder::default()
        .with_setting("drain_seconds", 1000)
        .start();
    let idle_connection = RawConnection::connect_and_verify(&server);
    let mut upload_connection = start_in_flight_request(&server, "/train");
    server.send_sigterm();
    assert_eq!(idle_connection.read_until_closed(), b"");
    std::thread::sleep(Duration::from_millis(200));
    upload_connection.send_bytes(PREDICT_BODY);
    upload_connection
        .read_response()
        .assert_error(503, "interrupted", "shutting down");
}

#[test]
fn half_closed_connection_receives_its_response() {
    let server = ServerBuilder::default().start_with_spam_model();
    let batch_body = json!({"texts": vec!["viagra"; 5000]}).to_string();
    for body in [PREDICT_BODY, &batch_body].repeat(20) {
        let mut connection = RawConnection::start_post(&server, "/predict", body.len());
        connection.send_bytes(body);
        connection.shutdown_write();
        connection.read_response().expect_status(200);
    }
}

#[test]
fn port_variable_sets_the_port_and_keeps_the_loopback_address() {
    let free_address = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let server = ServerBuilder::default()
        .without_setting("listen")
        .with_env("PORT", free_address.port())
        .start();
    assert_eq!(server.address, free_address.to_string());
    assert!(
        ServerBuilder::default()
            .without_setting("listen")
            .with_env("PORT", "http")
            .expect_startup_failure()
            .contains("PORT")
    );
}
