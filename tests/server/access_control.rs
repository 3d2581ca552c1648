//! Authentication, CORS, and the exclusion of secrets and user text from the log.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::openapi::list_operations;
use crate::support::corpora::generate_ticket_csv;
use crate::support::{ADMIN_TOKEN, ServerBuilder};

#[test]
fn every_route_requires_the_expected_credentials() {
    const PUBLIC_PATHS: [&str; 6] = [
        "/health",
        "/ready",
        "/metrics",
        "/openapi.yaml",
        "/v2/health/live",
        "/v2/health/ready",
    ];
    let server = ServerBuilder::default()
        .with_setting("prediction_key", "the-key")
        .start();
    let anonymous_client = server.without_token();
    for operation in list_operations(&server) {
        let (method, path) = (&operation.method, &operation.example_path);
        let is_unauthorized =
            |client: &crate::support::Client| client.send_request(method, path, "").status == 401;
        let is_public = PUBLIC_PATHS.contains(&path.as_str());
        let requires_admin = [
            "/train",
            "/evaluate",
            "/feedback",
            "/jobs",
            "/models",
            "/keys",
        ]
        .iter()
        .any(|prefix| path.starts_with(prefix));
        assert_eq!(
            is_unauthorized(&anonymous_client),
            !is_public,
            "method={method}, path={path}"
        );
        assert_eq!(
            is_unauthorized(&anonymous_client.with_token("the-key")),
            requires_admin,
            "method={method}, path={path}"
        );
        assert!(!is_unauthorized(&server), "method={method}, path={path}");
    }
    for invalid_token in [
        "",
        &ADMIN_TOKEN[1..],
        &format!("{ADMIN_TOKEN}x"),
        &ADMIN_TOKEN.to_uppercase(),
    ] {
        let response = anonymous_client.with_token(invalid_token).get("/models");
        response.assert_error(401, "unauthorized", "admin token");
        assert_eq!(response.header("www-authenticate"), Some("Bearer"));
    }
    assert_eq!(
        anonymous_client.send_request("HEAD", "/models", "").status,
        401
    );
    anonymous_client
        .with_header("authorization", &format!("bearer {ADMIN_TOKEN}"))
        .get("/models")
        .expect_status(200);
}

#[test]
fn admin_token_is_generated_once_with_owner_only_permissions() {
    let builder = ServerBuilder::default().with_setting("admin_token", "");
    let replicas = crate::replicas::start_three_replicas(&builder);
    let token_path = builder.resolve_path("termwise-store/admin-token");
    assert_eq!(
        token_path.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    let token = std::fs::read_to_string(&token_path)
        .unwrap()
        .trim()
        .to_owned();
    assert_eq!(token.len(), 32);
    for server in replicas.iter().chain([&builder.start()]) {
        server.with_token(&token).get("/models").expect_status(200);
        server.with_token("").get("/models").expect_status(401);
        assert!(
            server.read_log().contains("termwise-store/admin-token")
                && !server.read_log().contains(&token)
        );
    }
    let empty_token_builder = builder.with_file("termwise-store/admin-token", "\n");
    assert!(
        empty_token_builder
            .expect_startup_failure()
            .contains("admin_token")
    );
}

#[test]
fn cors_allows_only_configured_origins() {
    let check_cors_headers = |allowed_origins: &str, origin: &str| {
        let server = ServerBuilder::default()
            .with_setting("cors_origins", allowed_origins)
            .start_with_spam_model();
        let browser_client = server.without_token().with_header("origin", origin);
        let preflight_client = browser_client.with_header("access-control-request-method", "POST");
        let responses = [
            preflight_client.send_request("OPTIONS", "/predict", ""),
            browser_client.post_json("/predict", json!({"text": "a"})),
            browser_client.post("/predict", "an error must be readable too"),
        ];
        responses.map(|response| response.header("access-control-allow-origin").is_some())
    };
    let origin_list = "http://localhost:3000, https://App.example.com:443/";
    assert_eq!(
        check_cors_headers(origin_list, "https://app.example.com"),
        [true; 3]
    );
    assert_eq!(
        check_cors_headers(origin_list, "https://other.example.com"),
        [false; 3]
    );
    assert_eq!(
        check_cors_headers("", "https://app.example.com"),
        [false; 3]
    );
    assert_eq!(
        check_cors_headers("https://a.example,*", "https://other.example.com"),
        [true; 3]
    );
    for invalid_origin in [
        "app.example.com",
        "https://app.example.com/page",
        "https://*.example.com",
    ] {
        assert!(
            ServerBuilder::default()
                .with_setting("cors_origins", invalid_origin)
                .expect_startup_failure()
                .contains(invalid_origin)
        );
    }
}

#[test]
fn debug_log_is_json_with_request_ids_and_contains_no_secret_or_user_text() {
    let builder = ServerBuilder::default()
        .with_setting("log_level", "debug")
        .with_setting("log_format", "json");
    let mut server = builder.start();
    server.train_model(
        &generate_ticket_csv(60, 1).replace("billing", "private"),
        "",
    );
    server.post(
        "/train?wait=true&label_column=private",
        "private,text\nprivate,private\n",
    );
    server
        .with_token("hf_private")
        .post_json("/hf/default", json!({"inputs": "private"}));
    server.with_token("private").get("/models");
    server.post_json("/predict", json!({"text": "private", "private": 1}));
    server.get("/private?private");
    let get_response_request_id = |client_request_id: &str| {
        let response = server
            .with_header("x-request-id", client_request_id)
            .post("/predict", r#"{"text": "private"}"#);
        response.header("x-request-id").unwrap().to_owned()
    };
    assert_eq!(get_response_request_id("trace-1"), "trace-1");
    let generated_id = get_response_request_id("private \"words\"");
    assert_ne!(generated_id, get_response_request_id(""));
    server.send_sigterm();
    server.wait_for_exit();

    let log = server.read_log();
    assert!(
        !log.contains("private") && !log.contains(ADMIN_TOKEN),
        "log={log}"
    );
    let lines: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for request_id in ["trace-1", &generated_id] {
        let line = lines
            .iter()
            .find(|line| line["request_id"] == request_id)
            .unwrap();
        assert_eq!(
            (&line["route"], &line["status"]),
            (&json!("/predict"), &json!(200))
        );
    }
}
