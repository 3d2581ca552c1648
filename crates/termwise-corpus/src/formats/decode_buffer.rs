//! A sliding window over a streamed text file: the text that is decoded but not yet parsed.

use super::encoding::{BYTE_ORDER_MARK, DOS_EOF_MARKER, MAX_DETECTION_BYTES, TextDecoder};
use super::input::{InputStream, read_up_to};
use super::lines::LineCounter;
use super::stream::STREAM_CHUNK_BYTES;
use crate::CorpusError;
use crate::table::Table;

pub struct DecodeBuffer {
    input: InputStream,
    decoder: TextDecoder,
    pub text: String,
    /// Whether `text` extends to the end of the file.
    pub is_eof: bool,
    /// The number of the line on which `text` starts.
    pub first_line: u32,
}

impl DecodeBuffer {
    pub fn new(input: InputStream) -> Self {
        Self {
            decoder: TextDecoder::new(input.head()),
            text: String::new(),
            is_eof: false,
            first_line: 1,
            input,
        }
    }

    /// Reads until `text` has at least `length` bytes or the file ends.
    pub fn fill_to_length(&mut self, length: usize) -> Result<(), CorpusError> {
        while self.text.len() < length && !self.is_eof {
            let mut bytes = Vec::with_capacity(STREAM_CHUNK_BYTES);
            self.read_bytes(STREAM_CHUNK_BYTES, &mut bytes)?;
            if self.decoder.needs_detection(&bytes) {
                // The first non-ASCII byte can be the last byte of the chunk.
                self.read_bytes(MAX_DETECTION_BYTES, &mut bytes)?;
                self.decoder.detect_encoding(&bytes, self.is_eof);
            }
            self.decoder
                .decode_chunk(&bytes, self.is_eof, &mut self.text);
            if self.first_line == 1 {
                let trimmed_length = self.text.trim_start_matches(BYTE_ORDER_MARK).len();
                self.text.drain(..self.text.len() - trimmed_length);
            }
        }
        if self.is_eof {
            self.text
                .truncate(self.text.trim_end_matches(DOS_EOF_MARKER).len());
        }
        Ok(())
    }

    fn read_bytes(&mut self, byte_count: usize, bytes: &mut Vec<u8>) -> std::io::Result<()> {
        self.is_eof = self.is_eof || read_up_to(&mut self.input, byte_count, bytes)? < byte_count;
        Ok(())
    }

    pub fn create_line_counter(&self) -> LineCounter<'_> {
        LineCounter::new(&self.text, self.first_line)
    }

    /// Removes the first `length` bytes, and records the encoding in the `table` parsed from them.
    pub fn consume_prefix(&mut self, length: usize, table: &mut Table) {
        self.first_line = self
            .create_line_counter()
            .advance_to_slice(&self.text[length..]);
        self.text.drain(..length);
        self.decoder.record_encoding(table);
    }

    /// Returns the fraction of the file that has been read, if known. It is exactly 1 only after
    /// all text has been consumed.
    pub fn progress(&self) -> Option<f32> {
        match self.is_eof && self.text.is_empty() {
            true => Some(1.0),
            false => self.input.progress().map(|progress| progress.min(0.99)),
        }
    }
}
