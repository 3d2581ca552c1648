//! Tests against a mock S3 server that injects faults and records requests.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::IntoResponse;
use bytes::Bytes;

use crate::support::{MockServer, SPAM_MODEL_JSON, ServerBuilder, wait_until};

/// The fault that the mock injects into create-only writes.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    IgnorePrecondition,
    /// The write succeeds, but the client receives a non-retryable error.
    ErrorAfterWrite,
    /// The write of a log entry is rejected with status 409.
    Conflict,
}

#[derive(Clone)]
struct BucketState {
    fault: Fault,
    objects: Arc<Mutex<HashMap<String, Bytes>>>,
}

fn render_object_listing(objects: &HashMap<String, Bytes>, uri: &Uri) -> String {
    let query: HashMap<_, _> = form_urlencoded::parse(uri.query().unwrap().as_bytes()).collect();
    let get_parameter = |name| query.get(name).map_or("", |value| value);
    let keys = objects
        .keys()
        .filter_map(|path| path.strip_prefix("/bucket/"));
    let keys = keys.filter(|key| {
        key.starts_with(get_parameter("prefix")) && *key > get_parameter("start-after")
    });
    let render_entry = |key: &str| match key[get_parameter("prefix").len()..].find('/') {
        Some(delimiter_offset) if query.contains_key("delimiter") => {
            let common_prefix = &key[..=get_parameter("prefix").len() + delimiter_offset];
            format!("<CommonPrefixes><Prefix>{common_prefix}</Prefix></CommonPrefixes>")
        }
        _ => format!(
            "<Contents><Key>{key}</Key><Size>1</Size><LastModified>2030-01-01T00:00:00Z</LastModified></Contents>"
        ),
    };
    let entries: BTreeSet<_> = keys.map(render_entry).collect();
    format!(
        "<ListBucketResult>{}</ListBucketResult>",
        String::from_iter(entries)
    )
}

async fn handle_s3_request(
    State(BucketState { fault, objects }): State<BucketState>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> impl IntoResponse {
    let (mut objects, path) = (objects.lock().unwrap(), uri.path().to_owned());
    let is_create_only =
        headers.contains_key("if-none-match") && fault != Fault::IgnorePrecondition;
    let (status, body) = match (method, objects.get(&path).cloned()) {
        (Method::GET, _) if uri.query().is_some() => {
            (200, render_object_listing(&objects, &uri).into())
        }
        (Method::GET | Method::HEAD, Some(object)) => (200, object),
        (Method::PUT, Some(_)) if is_create_only => (412, Bytes::new()),
        (Method::PUT, _) if fault == Fault::Conflict && path.contains("/log/") => {
            (409, Bytes::new())
        }
        (Method::PUT, _) => {
            objects.insert(path, body);
            let should_fail = is_create_only && fault == Fault::ErrorAfterWrite;
            (if should_fail { 400 } else { 200 }, Bytes::new())
        }
        _ => (404, Bytes::new()),
    };
    (
        StatusCode::from_u16(status).unwrap(),
        [("etag", "\"1\"")],
        body,
    )
}

/// Returns the configuration of a server whose store is the bucket of `mock_s3`.
fn configure_server(mock_s3: &MockServer) -> ServerBuilder {
    ServerBuilder::default()
        .with_setting("store", "s3://bucket")
        .with_env("AWS_ENDPOINT_URL_S3", &mock_s3.url)
        .with_env("AWS_ACCESS_KEY_ID", "key")
        .with_env("AWS_SECRET_ACCESS_KEY", "secret")
}

fn build_s3_router(fault: Fault) -> Router {
    Router::new()
        .fallback(handle_s3_request)
        .with_state(BucketState {
            fault,
            objects: Arc::default(),
        })
}

#[test]
fn startup_fails_if_s3_ignores_if_none_match() {
    let mock_s3 = MockServer::start(build_s3_router(Fault::IgnorePrecondition));
    let builder = configure_server(&mock_s3);
    let error_output = builder.expect_startup_failure();
    assert!(
        error_output.contains("If-None-Match"),
        "error_output={error_output}"
    );
}

#[test]
fn import_succeeds_if_s3_returns_an_error_after_writing() {
    let mock_s3 = MockServer::start(build_s3_router(Fault::ErrorAfterWrite));
    let builder = configure_server(&mock_s3);
    let server = builder.start();
    assert_eq!(server.import_model("default", SPAM_MODEL_JSON), 1);
    assert_eq!(server.predict_text("viagra")["version"], 1);
}

#[test]
fn s3_conflict_without_a_write_is_reported_as_store_unavailable() {
    let mock_s3 = MockServer::start(build_s3_router(Fault::Conflict));
    let builder = configure_server(&mock_s3);
    let response = builder
        .start()
        .post("/models/default/versions", SPAM_MODEL_JSON);
    response.assert_error(503, "store_unavailable", "409");
}

#[test]
fn idle_replica_polls_only_the_change_feed_regardless_of_model_count() {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let shared_requests = Arc::clone(&requests);
    let record_request = move |request: Request| {
        shared_requests
            .lock()
            .unwrap()
            .push(format!("{} {}", request.method(), request.uri()));
        std::future::ready(request)
    };
    let router = build_s3_router(Fault::None).layer(axum::middleware::map_request(record_request));
    let mock_s3 = MockServer::start(router);
    let builder = configure_server(&mock_s3);
    let server = builder.start();
    for model_index in 0..200 {
        server.import_model(&format!("model-{model_index}"), SPAM_MODEL_JSON);
    }
    wait_until(
        "the last five requests are identical polls of the change feed",
        || {
            let requests = requests.lock().unwrap();
            let [first_request, later_requests @ ..] = requests.last_chunk::<5>()?;
            (first_request.starts_with("GET /bucket/changes/")
                && later_requests
                    .iter()
                    .all(|request| request == first_request))
            .then_some(())
        },
    );
}
