//! Per-request middleware: request ID, metrics and access log.
//!
//! These steps share one function, because each tower layer would box and clone per request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use axum::body::{Body, HttpBody};
use axum::extract::MatchedPath;
use axum::http::header::CONNECTION;
use axum::http::{HeaderMap, HeaderValue, Request, Response};
use hyper::body::Incoming;

use super::dispatch::is_fast_path_prediction;
use super::{REQUEST_ID_HEADER, Server};
use crate::api_error::{ApiError, ErrorCode};

/// A counter with a random initial value, so that IDs do not collide across replicas and restarts.
pub(super) struct RequestIdGenerator(AtomicU64);

impl RequestIdGenerator {
    pub fn new() -> Self {
        Self(AtomicU64::new(fastrand::u64(..)))
    }

    /// Returns the client's request ID if it is safe to log, and otherwise generates one.
    fn get_or_generate_id(&self, headers: &HeaderMap) -> HeaderValue {
        let is_allowed_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.:=".contains(byte);
        match headers.get(REQUEST_ID_HEADER) {
            Some(id)
                if (1..=128).contains(&id.len()) && id.as_bytes().iter().all(is_allowed_byte) =>
            {
                id.clone()
            }
            _ => self.0.fetch_add(1, Relaxed).into(),
        }
    }
}

impl Server {
    pub(super) async fn handle_request(
        &self,
        request: Request<Incoming>,
        is_admitted: bool,
    ) -> Response<Body> {
        let start_time = Instant::now();
        let id = self.request_ids.get_or_generate_id(request.headers());
        let (method, has_body) = (request.method().clone(), !request.body().is_end_stream());
        let is_prediction = is_fast_path_prediction(&request);
        let mut response = self.dispatcher.dispatch_request(request, is_admitted).await;
        let stats = match is_prediction {
            true => &self.predict_stats,
            false => self
                .app
                .metrics
                .get_route_stats(response.extensions().get().map(MatchedPath::as_str)),
        };

        let status = response.status();
        let api_error = response.extensions_mut().remove::<Arc<ApiError>>();
        // hyper closes the connection if a rejected body is unread, without notifying the client.
        if !is_admitted || (api_error.is_some() && has_body) {
            let close_header = HeaderValue::from_static("close");
            response.headers_mut().insert(CONNECTION, close_header);
        }

        let elapsed_time = start_time.elapsed();
        stats.record_request(status, elapsed_time);
        // Paths, query strings and 4xx messages can contain user text, so they are never logged.
        if let Some(error) = &api_error
            && matches!(
                error.code,
                ErrorCode::Internal | ErrorCode::DiskFull | ErrorCode::StoreUnavailable
            )
        {
            tracing::error!(request_id = id.to_str().ok(), route = stats.route, %error, "request failed");
        }
        tracing::debug!(
            request_id = id.to_str().ok(),
            %method,
            route = stats.route,
            status = status.as_u16(),
            error = api_error.as_ref().map(|api_error| tracing::field::display(api_error.code)),
            micros = elapsed_time.as_micros() as u64,
            "request"
        );
        response.headers_mut().insert(REQUEST_ID_HEADER, id);
        response
    }
}
