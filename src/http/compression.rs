//! Response compression. Small responses bypass the layer, whose body type is expensive to move.

use std::future::ready;

use axum::body::{Body, HttpBody};
use axum::http::header::ACCEPT_ENCODING;
use axum::http::{HeaderValue, Request};
use axum::response::Response;
use tower::{ServiceExt, service_fn};
use tower_http::compression::predicate::NotForContentType;
use tower_http::compression::{Compression, CompressionLevel};

/// Smaller responses fit in a few packets without compression.
const MIN_COMPRESSION_BYTES: u64 = 32 << 10;

pub(super) fn should_compress(response: &Response) -> bool {
    let max_bytes = response.body().size_hint().upper();
    max_bytes.is_none_or(|max_bytes| max_bytes >= MIN_COMPRESSION_BYTES)
}

/// Compresses `response` with an encoding that the request's `accept_encoding` header allows.
pub(super) async fn compress_response(
    response: Response,
    accept_encoding: Option<HeaderValue>,
) -> Response {
    let mut request = Request::new(());
    request
        .headers_mut()
        .extend(accept_encoding.map(|accept_encoding| (ACCEPT_ENCODING, accept_encoding)));
    let mut response = Some(response);
    let oneshot_service =
        service_fn(move |_| ready(Ok::<_, !>(response.take().unwrap_or_default())));
    let layer = Compression::new(oneshot_service)
        .quality(CompressionLevel::Fastest)
        .compress_when(NotForContentType::const_new("application/octet-stream"));
    let Ok(compressed_response) = layer.oneshot(request).await;
    compressed_response.map(Body::new)
}
