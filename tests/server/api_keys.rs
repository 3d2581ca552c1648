//! API keys: roles, model scopes, revocation and rate limits.

use std::time::Duration;

use serde_json::json;

use crate::openapi::list_operations;
use crate::support::corpora::generate_ticket_csv;
use crate::support::{
    Client, SPAM_MODEL_JSON, ServerBuilder, list_files, wait_until, wait_until_with_timeout,
};

const ROLES: [&str; 3] = ["predict", "teach", "admin"];

/// Returns the index in [`ROLES`] of the minimum role for a route, or `None` for a public route.
/// The mapping is duplicated here so that the test is independent of the server's own table.
/// Unlisted routes require `admin`.
fn get_min_role_index(method: &str, path: &str) -> Option<usize> {
    match (method, path) {
        (
            "GET",
            "/health" | "/ready" | "/metrics" | "/openapi.yaml" | "/v2/health/live"
            | "/v2/health/ready",
        ) => None,
        ("POST", "/predict" | "/worth-labelling") => Some(0),
        _ if path.starts_with("/v2") || path.starts_with("/hf/") => Some(0),
        ("POST", "/feedback" | "/models/default/examples") => Some(1),
        _ => Some(2),
    }
}

#[test]
fn every_route_enforces_the_role_and_model_scope_of_a_key() {
    let server = ServerBuilder::default().start();
    let job = server.train_model(&generate_ticket_csv(90, 1), "");
    let job_path = format!("/jobs/{}", job["id"].as_str().unwrap());
    let other_key = server.create_key(json!({"role": "predict", "models": ["default"]}));
    let create_clients = |model: &str| {
        ROLES.map(|role| {
            server
                .create_key(json!({"role": role, "models": [model]}))
                .client
        })
    };
    let (in_scope_clients, out_of_scope_clients) =
        (create_clients("default"), create_clients("other"));

    let mut operations = list_operations(&server);
    operations.sort_by_key(|operation| {
        (
            operation.method == "DELETE",
            operation.example_path == "/models/default",
        )
    });
    for operation in &operations {
        let path = match &operation.example_path {
            path if path.starts_with("/jobs/") => &job_path,
            path if path.starts_with("/keys/") => &other_key.path,
            path => path,
        };
        let send_example = |client: &Client| operation.send_example(client, path);
        let route_name = format!("{} {path}", operation.method);
        let Some(min_role_index) = get_min_role_index(&operation.method, path) else {
            assert_eq!(
                send_example(&server.without_token()).status,
                200,
                "route_name={route_name}"
            );
            continue;
        };
        let is_model_independent = operation.method == "GET"
            && ["/v2", "/models", "/jobs", "/keys"].contains(&path.as_str());
        if path != "/v2" {
            assert_eq!(
                send_example(&server.without_token()).status,
                401,
                "route_name={route_name}"
            );
        }
        for (role_index, client) in out_of_scope_clients.iter().enumerate() {
            let response = send_example(client);
            match is_model_independent && role_index >= min_role_index {
                true => assert!(
                    response.status == 200 && !response.text().contains("default"),
                    "route_name={route_name}, body={}",
                    response.text()
                ),
                false => assert_eq!(
                    response.status,
                    403,
                    "{route_name} as {} of another model: {}",
                    ROLES[role_index],
                    response.text()
                ),
            }
        }
        for (role_index, client) in in_scope_clients.iter().enumerate() {
            let status = send_example(client).status;
            assert_eq!(
                [401, 403].contains(&status),
                role_index < min_role_index,
                "route_name={route_name}, role={}, status={status}",
                ROLES[role_index]
            );
        }
    }
}

#[test]
fn non_admin_key_is_limited_to_the_active_version_and_respects_explain_false() {
    let server = ServerBuilder::default().start_with_spam_model();
    server.import_model("default", SPAM_MODEL_JSON);
    let key_client = server
        .create_key(json!({"role": "teach", "models": ["default"], "explain": false}))
        .client;
    key_client
        .post_json("/predict", json!({"text": "a", "version": 1}))
        .assert_error(403, "forbidden", "only the active version");
    assert_eq!(key_client.get("/v2/models/default/versions/1").status, 403);
    assert_eq!(
        key_client.get("/v2/models/default").expect_status(200)["versions"],
        json!(["2"])
    );
    assert!(server.predict_text("viagra").to_string().contains("viagra"));
    for request in [json!({"text": "viagra"}), json!({"texts": ["viagra"]})] {
        assert!(
            !key_client
                .post_json("/predict", request)
                .expect_status(200)
                .to_string()
                .contains("viagra")
        );
    }
}

#[test]
fn model_with_keys_is_hidden_from_anonymous_clients_until_it_is_made_public() {
    let server = ServerBuilder::default().start_with_spam_model();
    server.import_model("public", crate::support::corpora::build_constant_model(1));
    let anonymous_client = server.without_token();
    let key = server.create_key(json!({"role": "predict", "models": ["default"]}));
    key.client.predict_text("viagra");
    let public_metrics = anonymous_client.get("/metrics").text();
    assert!(
        public_metrics.contains("public")
            && !public_metrics.contains("\"default\"")
            && !public_metrics.contains("spam"),
        "public_metrics={public_metrics}"
    );
    assert!(!anonymous_client.get("/ready").text().contains("default"));
    assert!(
        !anonymous_client
            .post_json("/predict", json!({"text": "a", "model": "defualt"}))
            .text()
            .contains("default")
    );
    assert!(server.get("/metrics").text().contains("spam"));
    anonymous_client
        .post_json("/hf/public", json!({"inputs": "a"}))
        .expect_status(200);

    server
        .post("/models/default/open", "")
        .assert_error(409, "model_closed", "revoke");
    server.delete(&key.path).expect_status(204);
    let request_prediction = |client: &Client| client.post_json("/predict", json!({"text": "a"}));
    request_prediction(&key.client).assert_error(401, "unauthorized", "revoked");
    request_prediction(&anonymous_client).assert_error(401, "unauthorized", "requires an API key");
    server.post("/models/default/open", "").expect_status(204);
    request_prediction(&anonymous_client).expect_status(200);
}

#[test]
fn key_is_stored_hashed_and_its_creation_and_revocation_reach_every_replica() {
    let builder = ServerBuilder::default().with_setting("prediction_key", "shared-secret");
    let (first_replica, second_replica) = (builder.start_with_spam_model(), builder.start());
    let created_key = first_replica
        .post_json(
            "/keys",
            json!({"name": "desk", "role": "predict", "models": ["default"]}),
        )
        .expect_status(201);
    let secret = created_key["key"].as_str().unwrap();
    let get_predict_status = |token| {
        second_replica
            .with_token(token)
            .post_json("/predict", json!({"text": "a"}))
            .status
    };
    wait_until_with_timeout(
        Duration::from_secs(5),
        "the second replica accepts the key",
        || (get_predict_status(secret) == 200).then_some(()),
    );
    assert_eq!(get_predict_status("shared-secret"), 200);
    assert!(
        !second_replica.get("/keys").text().contains(secret)
            && !first_replica.read_log().contains(secret)
    );
    for file_path in list_files(&builder.resolve_path("termwise-store"), "") {
        assert!(!String::from_utf8_lossy(&std::fs::read(file_path).unwrap()).contains(secret));
    }
    first_replica
        .delete(&format!("/keys/{}", created_key["id"].as_str().unwrap()))
        .expect_status(204);
    wait_until_with_timeout(
        Duration::from_secs(5),
        "the second replica rejects the revoked key",
        || (get_predict_status(secret) == 401).then_some(()),
    );
}

#[test]
fn key_over_its_rate_limit_gets_429_without_affecting_other_clients() {
    let server = ServerBuilder::default().start_with_spam_model();
    let rate_limited_client = server
        .create_key(json!({"role": "predict", "models": ["*"], "rate_per_second": 1}))
        .client;
    let request_prediction = || rate_limited_client.post_json("/predict", json!({"text": "a"}));
    request_prediction().expect_status(200);
    let error_response = wait_until("the key is rate-limited", || {
        Some(request_prediction()).filter(|response| response.status != 200)
    });
    error_response.assert_error(429, "rate_limited", "rate_per_second");
    assert!(error_response.header("retry-after").is_some());
    server.without_token().predict_text("a");
    wait_until("the rate limiter accepts the key again", || {
        (request_prediction().status == 200).then_some(())
    });
}

#[test]
fn admin_key_cannot_escalate_its_privileges() {
    let server = ServerBuilder::default().start_with_spam_model();
    let scoped_admin_client = server
        .create_key(json!({"role": "admin", "models": ["theirs"]}))
        .client;
    scoped_admin_client.create_key(json!({"role": "predict", "models": ["theirs"]}));
    scoped_admin_client
        .post_json(
            "/keys",
            json!({"name": "all", "role": "admin", "models": ["*"]}),
        )
        .assert_error(403, "forbidden", "*");
    let rate_limited_client = server
        .create_key(json!({"role": "admin", "models": ["*"], "rate_per_second": 50}))
        .client;
    rate_limited_client
        .post_json(
            "/keys",
            json!({"name": "fast", "role": "predict", "models": ["*"]}),
        )
        .assert_error(403, "forbidden", "rate_per_second");
    let form_fields = [("model", "default"), ("file", "text,label\na,b\n")];
    for path in ["/train", "/train?dry_run=true", "/evaluate"] {
        scoped_admin_client
            .post_form(path, &form_fields)
            .assert_error(403, "forbidden", "default");
    }
}
