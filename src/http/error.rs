//! Conversion of an [`ApiError`] to an HTTP response.

use std::sync::Arc;

use axum::Json;
use axum::http::header::{CONTENT_LENGTH, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api_error::{ApiError, ErrorCode};

/// The body of an error response from the native routes.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    /// The error.
    pub error: ApiError,
}

/// The body of an error response from the Hugging Face and Open Inference Protocol routes.
#[derive(Serialize, ToSchema)]
pub(super) struct FlatErrorBody<'a> {
    /// A human-readable description of the cause and the remedy.
    error: &'a str,
}

fn to_status_code(code: ErrorCode) -> StatusCode {
    use ErrorCode::*;
    match code {
        InvalidRequest | InvalidOption => StatusCode::BAD_REQUEST,
        Unauthorized => StatusCode::UNAUTHORIZED,
        Forbidden => StatusCode::FORBIDDEN,
        NotFound | KeyNotFound | ModelNotFound | VersionNotFound | JobNotFound
        | ExampleNotFound => StatusCode::NOT_FOUND,
        MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Timeout => StatusCode::REQUEST_TIMEOUT,
        VersionActive | ModelRequiresKey | NoEarlierVersion | JobFinished | Cancelled
        | StoreCorrupt => StatusCode::CONFLICT,
        TooLarge | CorpusTooLarge | RowTooLong | TooManyLabels | MemoryLimit => {
            StatusCode::PAYLOAD_TOO_LARGE
        }
        EmptyCorpus | UnsupportedFormat | MalformedCorpus | AmbiguousCorpus | UnusableCorpus
        | InvalidModel => StatusCode::UNPROCESSABLE_ENTITY,
        Overloaded | RateLimited => StatusCode::TOO_MANY_REQUESTS,
        Internal | IoError => StatusCode::INTERNAL_SERVER_ERROR,
        TooManyConnections | ModelUnavailable | StoreUnavailable | Interrupted => {
            StatusCode::SERVICE_UNAVAILABLE
        }
        DiskFull => StatusCode::INSUFFICIENT_STORAGE,
    }
}

impl IntoResponse for ApiError {
    #[cold]
    fn into_response(self) -> Response {
        let status = to_status_code(self.code);
        let mut response = (
            status,
            Json(ErrorBody {
                error: self.clone(),
            }),
        )
            .into_response();
        let extra_header = match status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some((RETRY_AFTER, "1"))
            }
            _ => None,
        };
        let extra_header =
            extra_header.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(extra_header);
        response.extensions_mut().insert(Arc::new(self));
        response
    }
}

/// Returns whether `path` belongs to a protocol that reports errors as a [`FlatErrorBody`].
pub(super) fn uses_flat_errors(path: &str) -> bool {
    path.starts_with("/hf/") || path.starts_with("/v2")
}

/// Replaces the body of `response` with the [`FlatErrorBody`] for `api_error`.
pub(super) fn flatten_error_body(response: &mut Response, api_error: &ApiError) {
    let error = &api_error.message;
    *response.body_mut() = Json(FlatErrorBody { error }).into_response().into_body();
    response.headers_mut().remove(CONTENT_LENGTH);
}
