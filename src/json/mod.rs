//! Parses JSON requests, with errors that name the invalid field.

mod record;
mod text;

use serde::Deserialize;

pub use self::record::JsonRecord;
pub use self::text::{JsonText, JsonTextVisitor};
use crate::api_error::{ApiError, ErrorCode};

/// Removes the UTF-8 byte order mark that Windows tools write.
pub fn strip_bom(body: &[u8]) -> &[u8] {
    body.trim_prefix("\u{feff}".as_bytes())
}

/// Parses a body that must be a JSON object.
#[inline]
pub fn parse_json<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, ApiError> {
    let body = strip_bom(body);
    // Without this check, serde would also deserialize a struct from an array, by position.
    if !body.trim_ascii_start().starts_with(b"{") {
        let message = "the body must be a JSON object, in UTF-8";
        return Err(ErrorCode::InvalidRequest.with_message(message));
    }
    serde_json::from_slice(body).map_err(|error| locate_parse_error::<T>(body, &error))
}

/// Finds the path of the field that caused `error`. Path tracking is slow, so it runs as a second
/// pass over invalid bodies only.
#[cold]
fn locate_parse_error<'a, T: Deserialize<'a>>(
    body: &'a [u8],
    error: &serde_json::Error,
) -> ApiError {
    let mut deserializer = serde_json::Deserializer::from_slice(body);
    let message = match serde_path_to_error::deserialize::<_, T>(&mut deserializer) {
        Err(path_error) if error.is_data() => path_error.to_string(),
        _ => format!("the body is not valid JSON: {error}"),
    };
    ErrorCode::InvalidRequest.with_message(message)
}
