//! Buffers a request body, subject to the size limit, the read timeout and the memory budget.

use std::time::Duration;

use axum::http::Request;
use axum::response::Response;
use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame};

use super::charset;
use super::memory_budget::{MAX_SMALL_REQUEST_BYTES, MemoryBudget, MemoryPermit};
use crate::api_error::{ApiError, ErrorCode};
use crate::service::ServerConfig;

/// A request body of either hyper's or axum's type.
pub(super) trait RequestBody: Body<Data = Bytes, Error: Send> + Unpin + Send {}

impl<B: Body<Data = Bytes, Error: Send> + Unpin + Send> RequestBody for B {}

pub(super) struct BodyReader {
    max_body_bytes: usize,
    timeout: Duration,
    pub memory_budget: MemoryBudget,
}

/// A request body in memory, with the reservation that it holds until it is dropped.
#[derive(Default)]
pub(super) struct BufferedBody {
    pub bytes: Bytes,
    pub memory_permit: MemoryPermit,
}

/// A response whose body is completely serialized.
pub(super) type BufferedResponse = Response<Vec<u8>>;

struct PendingResponseBody {
    bytes: Vec<u8>,
    _memory_permit: MemoryPermit,
}

impl BufferedBody {
    /// Transcodes the body to UTF-8. A byte order mark overrides `declared_encoding`. Valid UTF-8
    /// overrides a declared Latin-1, which several clients send as their default charset.
    #[inline]
    pub fn decode_to_utf8(
        &mut self,
        declared_encoding: &'static Encoding,
        memory_budget: &MemoryBudget,
    ) -> Result<(), ApiError> {
        let encoding = Encoding::for_bom(&self.bytes)
            .map_or(declared_encoding, |(bom_encoding, _)| bom_encoding);
        if encoding == UTF_8
            || encoding == encoding_rs::WINDOWS_1252 && str::from_utf8(&self.bytes).is_ok()
        {
            return Ok(());
        }
        memory_budget.reserve_bytes(&mut self.memory_permit, 4 * self.bytes.len())?;
        let (text, _, is_malformed) = encoding.decode(&self.bytes);
        if is_malformed {
            return Err(ErrorCode::InvalidRequest
                .with_message(format!("the body is not valid {}", encoding.name())));
        }
        self.bytes = text.into_owned().into();
        Ok(())
    }

    /// Transfers the memory permit to a large `response`, which holds it until the response has
    /// been sent. Otherwise clients that never read their responses could exhaust the memory.
    #[inline]
    pub fn into_response(mut self, response: BufferedResponse) -> Response {
        response.map(|bytes| {
            if bytes.len() <= MAX_SMALL_REQUEST_BYTES {
                return bytes.into();
            }
            drop(self.bytes);
            self.memory_permit.shrink_to(bytes.len());
            Bytes::from_owner(PendingResponseBody {
                bytes,
                _memory_permit: self.memory_permit,
            })
            .into()
        })
    }
}

impl AsRef<[u8]> for PendingResponseBody {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(super) fn map_body_error<E>(_: E) -> ApiError {
    ErrorCode::InvalidRequest
        .with_message("the body is truncated or does not match its Content-Encoding")
}

impl BodyReader {
    pub fn new(config: &ServerConfig) -> Self {
        let budget_bytes = usize::from(config.batch_memory_mb.get()) << 20;
        Self {
            max_body_bytes: usize::from(config.max_request_mb.get()) << 20,
            timeout: config.body_timeout(),
            memory_budget: MemoryBudget::new(budget_bytes),
        }
    }

    #[inline]
    pub async fn read_body(&self, mut body: impl RequestBody) -> Result<BufferedBody, ApiError> {
        self.check_size(body.size_hint().lower())?;
        // Most bodies arrive together with the headers, and need neither a copy nor a timer.
        let first_chunk = match body.frame().now_or_never().flatten() {
            Some(frame) => extract_frame_data(frame)?,
            None => Bytes::new(),
        };
        if body.is_end_stream() {
            return Ok(BufferedBody {
                bytes: first_chunk,
                memory_permit: MemoryPermit::default(),
            });
        }
        let read_future =
            tokio::time::timeout(self.timeout, self.read_remaining_frames(first_chunk, body));
        Box::pin(read_future).await.unwrap_or_else(|_| {
            let seconds = self.timeout.as_secs();
            Err(ErrorCode::Timeout
                .with_message(format!("the body did not arrive within {seconds} s")))
        })
    }

    /// Calls [`read_body`](Self::read_body), and transcodes the body from its charset to UTF-8.
    #[inline]
    pub async fn read_text(
        &self,
        request: Request<impl RequestBody>,
    ) -> Result<BufferedBody, ApiError> {
        let charset = charset::parse_charset(request.headers())?;
        let mut body = self.read_body(request.into_body()).await?;
        body.decode_to_utf8(charset, &self.memory_budget)?;
        Ok(body)
    }

    async fn read_remaining_frames(
        &self,
        first_chunk: Bytes,
        mut body: impl RequestBody,
    ) -> Result<BufferedBody, ApiError> {
        // Allocating the declared length avoids reallocation, and untouched pages are not resident.
        let declared_length = body.size_hint().exact().map_or(0, |remaining_bytes| {
            first_chunk.len() + remaining_bytes as usize
        });
        let mut memory_permit = MemoryPermit::default();
        let mut bytes = Vec::with_capacity(declared_length);
        bytes.extend_from_slice(&first_chunk);
        while let Some(frame) = body.frame().await {
            let chunk = extract_frame_data(frame)?;
            let total_bytes = bytes.len() + chunk.len();
            self.check_size(total_bytes as u64)?;
            // Memory is reserved as data arrives, so `Content-Length` alone reserves nothing.
            self.memory_budget
                .reserve_bytes(&mut memory_permit, total_bytes)?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(BufferedBody {
            bytes: bytes.into(),
            memory_permit,
        })
    }

    fn check_size(&self, byte_count: u64) -> Result<(), ApiError> {
        if byte_count > self.max_body_bytes as u64 {
            return Err(ErrorCode::TooLarge.with_message(format!(
                "the body exceeds {} MB; send a smaller request, or raise max_request_mb",
                self.max_body_bytes >> 20
            )));
        }
        Ok(())
    }
}

fn extract_frame_data<E>(frame: Result<Frame<Bytes>, E>) -> Result<Bytes, ApiError> {
    Ok(frame
        .map_err(map_body_error)?
        .into_data()
        .unwrap_or_default())
}
