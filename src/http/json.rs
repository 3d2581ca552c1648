//! Writes a JSON response incrementally, within the memory budget of its request.

use std::io;

use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use serde::Serialize;

use super::body::BufferedResponse;
use super::memory_budget::RequestMemory;
use crate::api_error::{ApiError, ErrorCode};

/// An output buffer that reserves memory before it grows. The budget is consulted only when the
/// buffer is full, so most writes cost the same as writes to a `Vec`.
pub(super) struct JsonWriter<'w, 'r> {
    buffer: Vec<u8>,
    memory: &'w mut RequestMemory<'r>,
    /// The cause of a failed write, which `serde_json` can report only as an I/O error.
    budget_error: Option<ApiError>,
}

impl<'w, 'r> JsonWriter<'w, 'r> {
    /// Allocates a buffer for a response of about `estimated_bytes` bytes.
    #[inline]
    pub fn new(
        memory: &'w mut RequestMemory<'r>,
        estimated_bytes: usize,
    ) -> Result<Self, ApiError> {
        let buffer = Vec::with_capacity(memory.reserve_response_capacity(0, estimated_bytes)?);
        Ok(Self {
            buffer,
            memory,
            budget_error: None,
        })
    }

    #[inline]
    pub fn write_value(&mut self, value: &impl Serialize) -> Result<(), ApiError> {
        serde_json::to_writer(&mut *self, value).map_err(|error| {
            self.budget_error
                .take()
                .unwrap_or_else(|| ErrorCode::Internal.with_message(error))
        })
    }

    /// Writes an array by calling `write_element` for each of `items`. A caller that computes each
    /// element in that callback holds only one element in memory at a time.
    #[inline]
    pub fn write_array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write_element: impl FnMut(&mut Self, T) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        self.write_bytes(b"[")?;
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.write_bytes(b",")?;
            }
            write_element(self, item)?;
        }
        self.write_bytes(b"]")
    }

    /// Adds the field `name` to the non-empty object that was written last. `write_field_value`
    /// writes the value.
    #[inline]
    pub fn append_field(
        &mut self,
        name: &str,
        write_field_value: impl FnOnce(&mut Self) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        let last_byte = self.buffer.pop();
        debug_assert_eq!(last_byte, Some(b'}'), "the last value must be an object");
        self.write_bytes(b",")?;
        self.write_value(&name)?;
        self.write_bytes(b":")?;
        write_field_value(self)?;
        self.write_bytes(b"}")
    }

    #[inline]
    pub fn into_response(self) -> BufferedResponse {
        let mut response = BufferedResponse::new(self.buffer);
        let content_type = const { HeaderValue::from_static("application/json") };
        response.headers_mut().insert(CONTENT_TYPE, content_type);
        response
    }

    #[inline]
    fn write_bytes(&mut self, bytes: &[u8]) -> Result<(), ApiError> {
        if bytes.len() > self.buffer.capacity() - self.buffer.len() {
            self.grow_buffer(bytes.len())?;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    #[cold]
    fn grow_buffer(&mut self, additional_bytes: usize) -> Result<(), ApiError> {
        let required_bytes = self.buffer.len() + additional_bytes;
        let capacity = self
            .memory
            .reserve_response_capacity(required_bytes, 2 * required_bytes)?;
        self.buffer.reserve_exact(capacity - self.buffer.len());
        Ok(())
    }

    /// Calls [`grow_buffer`](Self::grow_buffer) for `serde_json`. A separate cold function keeps
    /// the large `ApiError` out of every inlined write.
    #[cold]
    fn grow_buffer_for_serializer(&mut self, additional_bytes: usize) -> io::Result<()> {
        self.grow_buffer(additional_bytes).map_err(|budget_error| {
            self.budget_error = Some(budget_error);
            io::ErrorKind::OutOfMemory.into()
        })
    }
}

impl io::Write for JsonWriter<'_, '_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.buffer.capacity() - self.buffer.len() {
            self.grow_buffer_for_serializer(bytes.len())?;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Serializes `value`, whose JSON has about `estimated_bytes` bytes, as a complete response.
#[inline]
pub(super) fn serialize_response(
    value: &impl Serialize,
    estimated_bytes: usize,
    memory: &mut RequestMemory<'_>,
) -> Result<BufferedResponse, ApiError> {
    let mut writer = JsonWriter::new(memory, estimated_bytes)?;
    writer.write_value(value)?;
    Ok(writer.into_response())
}
