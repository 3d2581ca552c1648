//! CSV and TSV. [`ChunkParser`] parses a byte range of the text. [`read_table`] runs it on all
//! ranges of a file in parallel, and [`DelimitedStream`] runs it on a sliding window.

use std::ops::{ControlFlow, Range};

use memchr::memchr_iter;
use rayon::prelude::*;

use super::csv_parser::{Dialect, skip_line_ends};
use super::decode_buffer::DecodeBuffer;
use super::dialect::{DELIMITERS, detect_dialect};
use super::input::InputStream;
use super::lines::LineCounter;
use super::stream::{STREAM_CHUNK_BYTES, TableChunk, TableStream};
use super::{
    CHUNK_BYTES, ContentKind, make_missing_line_breaks_error, make_unreadable_row_error,
    plain_lines,
};
use crate::formula_escape::unescape_formula;
use crate::table::{RowBlock, Table};
use crate::{CorpusError, Format, ResourceTracker};

#[derive(Clone, Copy)]
struct ChunkParser {
    dialect: Dialect,
    content_kind: ContentKind,
}

/// A byte range of the text, with a line counter that is positioned at or before its start.
#[derive(Clone)]
struct TextChunk<'t> {
    range: Range<usize>,
    line_counter: LineCounter<'t>,
}

struct ParsedChunk {
    block: RowBlock,
    /// The offset of the first record after the chunk.
    next_offset: usize,
}

impl ParsedChunk {
    /// Returns whether the last record may continue after `window`, the text that was parsed.
    /// `is_eof` states whether `window` extends to the end of the file.
    fn may_be_truncated(&self, window: &str, is_eof: bool) -> bool {
        self.next_offset >= window.len() && !is_eof
    }
}

impl ChunkParser {
    /// Parses the records of `text` that start in `chunk`.
    fn parse_chunk(
        self,
        text: &str,
        chunk: TextChunk,
        tracker: &ResourceTracker,
    ) -> Result<ParsedChunk, CorpusError> {
        tracker.check_memory_and_cancellation()?;
        let TextChunk {
            range,
            mut line_counter,
        } = chunk;
        let mut block = RowBlock::with_capacity(range.len());
        let mut result = Ok(());
        let parsed_bytes =
            self.dialect
                .for_each_record(&text[range.start..], range.len(), |record| {
                    let line = line_counter.advance_to_slice(record.raw);
                    result = tracker
                        .check_row_size(record.raw.len(), line)
                        .and_then(|()| {
                            for (column, cell) in record.fields.iter().enumerate() {
                                // Unlabelled cells are copied to the output verbatim.
                                let cell = match self.content_kind {
                                    ContentKind::Labelled => unescape_formula(cell),
                                    ContentKind::Unlabelled => cell,
                                };
                                block.push_cell(column, cell);
                            }
                            block.end_row(line, record.fields.len(), tracker)
                        });
                    match result {
                        Ok(()) => ControlFlow::Continue(()),
                        Err(_) => ControlFlow::Break(()),
                    }
                });
        result.map(|()| ParsedChunk {
            block,
            next_offset: range.start + parsed_bytes,
        })
    }

    /// Parses all chunks speculatively in parallel, then sequentially reparses each chunk whose
    /// start was not a record boundary.
    fn parse_in_parallel(
        self,
        text: &str,
        tracker: &ResourceTracker,
    ) -> Result<Vec<RowBlock>, CorpusError> {
        let chunks = split_into_chunks(text);
        let parse_speculatively = |chunk: &TextChunk| {
            // A parse that starts inside a quoted field could otherwise run to the end of the file.
            let window = &text[..text.floor_char_boundary(chunk.range.end + CHUNK_BYTES)];
            let parsed_chunk = self.parse_chunk(window, chunk.clone(), tracker).ok()?;
            let is_eof = window.len() == text.len();
            (!parsed_chunk.may_be_truncated(window, is_eof)).then_some(parsed_chunk)
        };
        let speculative_results: Vec<_> = chunks.par_iter().map(parse_speculatively).collect();

        let mut blocks = Vec::new();
        let mut start = skip_line_ends(text, 0);
        for (mut chunk, speculative_result) in chunks.into_iter().zip(speculative_results) {
            let parsed_chunk = match speculative_result {
                Some(parsed_chunk) if chunk.range.start == start => parsed_chunk,
                _ => {
                    chunk.range = start..chunk.range.end.max(start);
                    self.parse_chunk(text, chunk, tracker)?
                }
            };
            blocks.push(parsed_chunk.block);
            start = parsed_chunk.next_offset;
        }
        Ok(blocks)
    }

    fn build_table(self, blocks: Vec<RowBlock>) -> Table {
        let format = match self.dialect.delimiter {
            b'\t' => Format::Tsv,
            _ => Format::Csv,
        };
        let mut table = Table::new(format, Vec::new(), blocks);
        table.delimiter = Some(self.dialect.delimiter as char);
        table.field_count = self.dialect.field_count;
        table
    }
}

pub fn read_table(
    text: &str,
    content_kind: ContentKind,
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let occurs_repeatedly = |delimiter| memchr_iter(delimiter, text.as_bytes()).nth(1).is_some();
    if !text.contains(['\n', '\r']) && DELIMITERS.into_iter().any(occurs_repeatedly) {
        return Err(make_missing_line_breaks_error());
    }
    let dialect_match = detect_dialect(text);
    let has_standard_delimiter = dialect_match.multi_field_fraction > 0.98;
    if content_kind == ContentKind::Labelled
        && dialect_match.consistent_fraction < 0.95
        && let Some(split_rule) = plain_lines::detect_split_rule(text, has_standard_delimiter)
    {
        return plain_lines::read_table(text, split_rule, tracker);
    }
    let parser = ChunkParser {
        dialect: dialect_match.dialect,
        content_kind,
    };
    Ok(parser.build_table(parser.parse_in_parallel(text, tracker)?))
}

/// Splits `text` at line ends that are probably record boundaries.
fn split_into_chunks(text: &str) -> Vec<TextChunk<'_>> {
    let (mut line_counter, bytes) = (LineCounter::new(text, 1), text.as_bytes());
    let line_end = line_counter.line_end;
    let block_counts: Vec<_> = bytes
        .par_chunks(CHUNK_BYTES)
        .map(|block| [line_end, b'"'].map(|byte| memchr_iter(byte, block).count()))
        .collect();
    let (mut chunks, mut quote_count) = (Vec::new(), 0);
    let mut start = skip_line_ends(text, 0);
    for (index, [line_end_count, block_quote_count]) in block_counts.into_iter().enumerate() {
        let block_end = bytes.len().min((index + 1) * CHUNK_BYTES);
        quote_count += block_quote_count;
        if start < block_end {
            let record_end =
                block_end + find_record_end(&bytes[block_end..], line_end, quote_count);
            let end = skip_line_ends(text, record_end);
            chunks.push(TextChunk {
                range: start..end,
                line_counter: line_counter.clone(),
            });
            start = end;
        }
        line_counter.advance_to(block_end, line_end_count);
    }
    chunks
}

/// Returns the offset of the first line end that follows an even number of quotes, counting
/// `quote_count` quotes before `bytes`. Falls back to the first line end.
fn find_record_end(bytes: &[u8], line_end: u8, mut quote_count: usize) -> usize {
    const MAX_SCANNED_LINES: usize = 1000;
    let mut line_ends = memchr_iter(line_end, bytes).peekable();
    let first_line_end = line_ends.peek().copied().unwrap_or(bytes.len());
    let mut scanned_offset = 0;
    let is_outside_quotes = |&end: &usize| {
        quote_count += memchr_iter(b'"', &bytes[scanned_offset..end]).count();
        scanned_offset = end;
        quote_count.is_multiple_of(2)
    };
    line_ends
        .take(MAX_SCANNED_LINES)
        .find(is_outside_quotes)
        .unwrap_or(first_line_end)
}

/// Streams a file in the dialect that is detected from its first rows.
pub struct DelimitedStream {
    buffer: DecodeBuffer,
    parser: ChunkParser,
}

impl DelimitedStream {
    pub fn open(input: InputStream) -> Result<Self, CorpusError> {
        let mut buffer = DecodeBuffer::new(input);
        buffer.fill_to_length(2 * STREAM_CHUNK_BYTES)?;
        let parser = ChunkParser {
            dialect: detect_dialect(&buffer.text).dialect,
            content_kind: ContentKind::Unlabelled,
        };
        Ok(Self { buffer, parser })
    }

    /// Reports the record that extends beyond the window, which is the last record with invalid
    /// quoting that starts in the current chunk.
    fn make_unclosed_quote_error(&self, tracker: &ResourceTracker) -> CorpusError {
        let (text, mut line_counter) = (&self.buffer.text, self.buffer.create_line_counter());
        let mut line = self.buffer.first_line;
        self.parser
            .dialect
            .for_each_record(text, STREAM_CHUNK_BYTES, |record| {
                if record.raw.as_ptr() >= text.as_bytes()[STREAM_CHUNK_BYTES..].as_ptr() {
                    return ControlFlow::Break(());
                }
                if record.has_invalid_quoting {
                    line = line_counter.advance_to_slice(record.raw);
                }
                ControlFlow::Continue(())
            });
        let reason = format!(
            "a quoted field is not closed within the row size limit of {} MB",
            tracker.limits.row_bytes >> 20
        );
        make_unreadable_row_error(line, reason)
    }
}

impl TableStream for DelimitedStream {
    fn next_chunk(&mut self, tracker: &ResourceTracker) -> Result<Option<TableChunk>, CorpusError> {
        let buffer = &mut self.buffer;
        let mut window_bytes = STREAM_CHUNK_BYTES + STREAM_CHUNK_BYTES / 2;
        // The window doubles until it contains the last record of the chunk.
        let parsed_chunk = loop {
            buffer.fill_to_length(window_bytes)?;
            if buffer.text.is_empty() {
                return Ok(None);
            }
            let chunk = TextChunk {
                range: 0..STREAM_CHUNK_BYTES,
                line_counter: buffer.create_line_counter(),
            };
            let parsed_chunk = self.parser.parse_chunk(&buffer.text, chunk, tracker)?;
            if !parsed_chunk.may_be_truncated(&buffer.text, buffer.is_eof) {
                break parsed_chunk;
            }
            if buffer.text.len() - STREAM_CHUNK_BYTES > tracker.limits.row_bytes {
                return Err(self.make_unclosed_quote_error(tracker));
            }
            window_bytes = buffer.text.len() * 2;
        };
        let mut table = self.parser.build_table(vec![parsed_chunk.block]);
        buffer.consume_prefix(parsed_chunk.next_offset, &mut table);
        Ok(Some(TableChunk::from_table(table, buffer.progress())))
    }
}
