//! A mock webhook endpoint that records the requests sent to `notify_url`.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::{MockServer, wait_until};

#[derive(Clone)]
pub struct WebhookRequest {
    pub headers: HeaderMap,
    pub body: String,
}

pub struct WebhookReceiver {
    server: MockServer,
    requests: Arc<Mutex<Vec<WebhookRequest>>>,
}

impl WebhookReceiver {
    /// Starts a receiver that responds to its first `failure_count` requests with status 500.
    pub fn start(failure_count: usize) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let shared_requests = Arc::clone(&requests);
        let handle_request = async move |headers: HeaderMap, body: String| {
            let mut requests = shared_requests.lock().unwrap();
            requests.push(WebhookRequest { headers, body });
            if requests.len() > failure_count {
                StatusCode::OK
            } else {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        let server = MockServer::start(Router::new().fallback(handle_request));
        Self { server, requests }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    pub fn list_requests(&self) -> Vec<WebhookRequest> {
        self.requests.lock().unwrap().clone()
    }

    /// Waits for the first event of type `event_type`, and returns its `data` field.
    #[track_caller]
    pub fn wait_for_event(&self, event_type: &str) -> Value {
        wait_until(&format!("a `{event_type}` event is received"), || {
            let mut events = self
                .list_requests()
                .into_iter()
                .map(|request| serde_json::from_str::<Value>(&request.body).unwrap());
            Some(events.find(|event| event["type"] == event_type)?["data"].take())
        })
    }
}
