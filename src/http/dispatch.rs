//! Dispatches every request to its handler, and applies CORS and response compression.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING};
use axum::http::{Method, Request};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use tower::ServiceExt;

use super::cors::Cors;
use super::routes::predict;
use super::{App, compression, error};
use crate::api_error::{ApiError, ErrorCode};
use crate::store::keys::KeyRole;

pub(super) const PREDICT_PATH: &str = "/predict";
const PROBE_PATHS: [&str; 5] = [
    "/health",
    "/ready",
    "/metrics",
    "/v2/health/live",
    "/v2/health/ready",
];

pub(super) struct Dispatcher {
    pub app: Arc<App>,
    pub router: Router,
    pub cors: Option<Cors>,
}

/// Returns whether `request` can bypass the axum router, which takes as long as a prediction.
pub(super) fn is_fast_path_prediction(request: &Request<Incoming>) -> bool {
    request.method() == Method::POST
        && request.uri().path() == PREDICT_PATH
        && request.uri().query().is_none()
        && !request.headers().contains_key(CONTENT_ENCODING)
}

impl Dispatcher {
    /// `is_admitted` is false for a connection that exceeds `max_connections`.
    pub async fn dispatch_request(
        &self,
        request: Request<Incoming>,
        is_admitted: bool,
    ) -> Response {
        let cors_headers = match &self.cors {
            Some(cors) if request.method() == Method::OPTIONS => {
                return cors.handle_preflight(request);
            }
            Some(cors) => &cors.get_response_headers(request.headers())[..],
            None => &[],
        };
        let accept_encoding = request.headers().get(ACCEPT_ENCODING).cloned();
        let mut response = self.route_request(request, is_admitted).await;
        if compression::should_compress(&response) {
            response = Box::pin(compression::compress_response(response, accept_encoding)).await;
        }
        for (name, value) in cors_headers {
            response.headers_mut().append(name, value.clone());
        }
        response
    }

    async fn route_request(&self, request: Request<Incoming>, is_admitted: bool) -> Response {
        let uses_flat_errors = error::uses_flat_errors(request.uri().path());
        // Probes are exempt. Otherwise an orchestrator would restart the busiest replicas.
        let mut response = if !is_admitted && !PROBE_PATHS.contains(&request.uri().path()) {
            let message = "the server has reached max_connections; try again soon";
            ErrorCode::TooManyConnections
                .with_message(message)
                .into_response()
        } else if is_fast_path_prediction(&request) {
            self.handle_prediction(request).await.into_response()
        } else {
            let Ok(response) = Box::pin(self.router.clone().oneshot(request)).await;
            response
        };
        if uses_flat_errors
            && let Some(api_error) = response.extensions().get::<Arc<ApiError>>().cloned()
        {
            error::flatten_error_body(&mut response, &api_error);
        }
        response
    }

    async fn handle_prediction(&self, request: Request<Incoming>) -> Result<Response, ApiError> {
        let principal = self
            .app
            .authenticator
            .authorize(Some(KeyRole::Predict), request.headers())?;
        predict::handle_prediction(&self.app, principal, request).await
    }
}
