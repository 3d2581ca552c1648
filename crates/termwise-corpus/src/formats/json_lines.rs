//! JSON Lines, as a whole file or as a stream.

use std::borrow::Cow;

use super::decode_buffer::DecodeBuffer;
use super::flatten::ColumnIndex;
use super::input::{InputStream, SeekableFile};
use super::json_records::{NOT_AN_OBJECT_REASON, read_records, repair_json};
use super::lines::{NumberedText, detect_line_end, iter_non_blank_lines};
use super::make_unreadable_row_error;
use super::stream::{STREAM_CHUNK_BYTES, TableChunk, TableStream};
use crate::table::Table;
use crate::{CorpusError, Format, ResourceTracker};

pub fn read_table(text: &str, tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    read_records(&split_records(text, 1, tracker)?, Format::Jsonl, tracker)
}

/// Splits `text`, which starts on line `first_line`, into records without trailing commas.
fn split_records<'t>(
    text: &'t str,
    first_line: u32,
    tracker: &ResourceTracker,
) -> Result<Vec<NumberedText<'t>>, CorpusError> {
    const RECORDS_PER_MEMORY_CHECK: usize = 1 << 20;
    let mut records = Vec::new();
    for line in iter_non_blank_lines(text) {
        records.push(NumberedText {
            line_number: line.line_number.saturating_add(first_line - 1),
            text: line.text.trim_end_matches(','),
        });
        if records.len().is_multiple_of(RECORDS_PER_MEMORY_CHECK) {
            tracker.add_table_bytes(RECORDS_PER_MEMORY_CHECK * size_of::<NumberedText>())?;
        }
    }
    Ok(records)
}

/// Streams a file in which every record is an object.
pub struct JsonLinesStream {
    buffer: DecodeBuffer,
    file: SeekableFile,
    columns: ColumnIndex,
}

impl JsonLinesStream {
    pub fn open(file: SeekableFile) -> Result<Self, CorpusError> {
        Ok(Self {
            buffer: DecodeBuffer::new(InputStream::open(file.path())?),
            file,
            columns: ColumnIndex::default(),
        })
    }

    /// Reads until the buffer has a complete line or the file ends, and returns the total length
    /// of the complete lines.
    fn fill_buffer(&mut self, tracker: &ResourceTracker) -> Result<usize, CorpusError> {
        let buffer = &mut self.buffer;
        loop {
            buffer.fill_to_length(buffer.text.len() + STREAM_CHUNK_BYTES / 2)?;
            let bytes = buffer.text.as_bytes();
            if buffer.is_eof {
                return Ok(bytes.len());
            }
            if let Some(end) = memchr::memrchr(detect_line_end(bytes), bytes) {
                return Ok(end + 1);
            }
            tracker.check_row_size(bytes.len(), buffer.first_line)?;
        }
    }
}

impl TableStream for JsonLinesStream {
    fn next_chunk(&mut self, tracker: &ResourceTracker) -> Result<Option<TableChunk>, CorpusError> {
        let length = self.fill_buffer(tracker)?;
        if length == 0 {
            return Ok(None);
        }
        let records = split_records(&self.buffer.text[..length], self.buffer.first_line, tracker)?;
        if let Some(record) = records.iter().find(|record| !record.text.starts_with('{')) {
            return Err(make_unreadable_row_error(
                record.line_number,
                NOT_AN_OBJECT_REASON,
            ));
        }
        let mut table = read_records(&records, Format::Jsonl, tracker)?;
        self.columns.align_table(&mut table)?;
        let lines = records.iter().map(|record| record.line_number).collect();
        let records = records
            .iter()
            .map(|record| to_strict_json(record.text))
            .collect();
        self.buffer.consume_prefix(length, &mut table);
        Ok(Some(TableChunk {
            table,
            lines,
            records,
            progress: self.buffer.progress(),
        }))
    }

    fn has_dynamic_columns(&self) -> bool {
        true
    }

    fn rewind(&mut self, _: Option<&[String]>) -> Result<bool, CorpusError> {
        self.buffer = DecodeBuffer::new(InputStream::open(self.file.path())?);
        Ok(true)
    }
}

/// Applies [`repair_json`] only if `record` is invalid, because the repair is slow.
fn to_strict_json(record: &str) -> Cow<'_, str> {
    let may_need_repair = ["NaN", "Infinity", "\\ud", "\\uD"]
        .iter()
        .any(|marker| record.contains(marker));
    if may_need_repair && serde_json::from_str::<serde_json::Value>(record).is_err() {
        return repair_json(record);
    }
    record.into()
}
