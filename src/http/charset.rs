//! Parsing of the `charset` parameter of `Content-Type`.

use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use encoding_rs::{Encoding, UTF_8};

use crate::api_error::{ApiError, ErrorCode};

/// Returns the encoding that `Content-Type` declares. The default is UTF-8.
#[inline]
pub(super) fn parse_charset(headers: &HeaderMap) -> Result<&'static Encoding, ApiError> {
    let content_type = headers
        .get(CONTENT_TYPE)
        .map_or(&b""[..], |value| value.as_bytes());
    let mut parameters = content_type
        .split(|&byte| byte == b';')
        .skip(1)
        .map(<[u8]>::trim_ascii);
    let Some(charset_parameter) = parameters.find(|parameter| {
        parameter
            .get(..8)
            .is_some_and(|name| name.eq_ignore_ascii_case(b"charset="))
    }) else {
        return Ok(UTF_8);
    };
    let label = String::from_utf8_lossy(&charset_parameter[8..]);
    Encoding::for_label_no_replacement(label.trim_matches('"').as_bytes()).ok_or_else(|| {
        ErrorCode::InvalidRequest
            .with_message(format!("the charset {label:.40} is unknown; send UTF-8"))
    })
}
