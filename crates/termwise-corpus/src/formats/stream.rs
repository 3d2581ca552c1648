//! Reads an unlabelled file of any size as a sequence of small tables. CSV, JSON Lines and Parquet
//! are streamed in bounded memory. Other formats are loaded completely, as one chunk.

use std::path::Path;

use serde_json::{Map, Value};
use termwise_core::text::StringArena;

use super::delimited::DelimitedStream;
use super::detection::{CODE_FENCE, FileKind, TextFormat};
use super::encoding::TextDecoder;
use super::input::InputStream;
use super::json_lines::JsonLinesStream;
use super::lines::iter_non_blank_lines;
use super::parquet::ParquetStream;
use super::{ContentKind, TableReader};
use crate::table::Table;
use crate::{CorpusError, ReadOptions, ResourceTracker};

/// The approximate number of input bytes in one chunk.
pub(super) const STREAM_CHUNK_BYTES: usize = 2 << 20;

/// What the caller needs from each row of a Parquet file. Other data is not decoded.
#[derive(Clone, Copy, PartialEq)]
pub enum Projection {
    /// Every cell, as text.
    Cells,
    /// Every cell, and the row as a JSON object that preserves types.
    Records,
    /// Only the columns that the model reads.
    TextOnly,
}

pub struct TableChunk {
    pub table: Table,
    /// The line number of each row of a typed format, including the blank rows that `table` omits.
    /// Empty for other formats.
    pub lines: Vec<u32>,
    /// A JSON object for each element of `lines`, or empty if records are not available.
    pub records: StringArena,
    /// The fraction of the file that has been read, if its size is known.
    pub progress: Option<f32>,
}

impl TableChunk {
    pub(super) fn from_table(table: Table, progress: Option<f32>) -> Self {
        Self {
            table,
            lines: Vec::new(),
            records: StringArena::default(),
            progress,
        }
    }
}

pub trait TableStream: Send {
    /// Returns the next chunk, or `None` at the end. A column has the same index in every chunk.
    fn next_chunk(&mut self, tracker: &ResourceTracker) -> Result<Option<TableChunk>, CorpusError>;

    /// Returns whether any row can add a column, so that listing the columns takes a full pass.
    fn has_dynamic_columns(&self) -> bool {
        false
    }

    /// Restarts at the first row, or returns `false` if the stream cannot. `input_columns` names
    /// the columns that the model reads, once they are known.
    fn rewind(&mut self, _input_columns: Option<&[String]>) -> Result<bool, CorpusError> {
        Ok(false)
    }

    /// Returns the path of the uncompressed file if the format is Parquet.
    fn parquet_path(&self) -> Option<&Path> {
        None
    }
}

/// Yields a completely loaded table as a single chunk.
struct InMemoryStream(Option<Table>);

impl TableStream for InMemoryStream {
    fn next_chunk(&mut self, _: &ResourceTracker) -> Result<Option<TableChunk>, CorpusError> {
        Ok(self
            .0
            .take()
            .map(|table| TableChunk::from_table(table, Some(1.0))))
    }
}

pub fn open_stream(
    path: &Path,
    options: &ReadOptions,
    projection: Projection,
    tracker: &ResourceTracker,
) -> Result<Box<dyn TableStream>, CorpusError> {
    let reader = TableReader::new(ContentKind::Unlabelled, options, tracker);
    if path.is_dir() {
        return Ok(Box::new(InMemoryStream(Some(reader.read_path(path)?))));
    }
    let input = InputStream::open(path)?;
    Ok(match select_stream_kind(&input) {
        StreamKind::Parquet => Box::new(ParquetStream::open(
            input.into_uncompressed_file()?,
            projection,
        )?),
        StreamKind::JsonLines => Box::new(JsonLinesStream::open(input.into_file()?)?),
        StreamKind::Delimited => Box::new(DelimitedStream::open(input)?),
        StreamKind::InMemory => {
            let table = reader.read_bytes(input.into_bytes(tracker)?)?;
            Box::new(InMemoryStream(Some(table)))
        }
    })
}

enum StreamKind {
    Parquet,
    JsonLines,
    Delimited,
    InMemory,
}

fn select_stream_kind(input: &InputStream) -> StreamKind {
    let (head, fits_in_head) = (input.head(), input.fits_in_head());
    match FileKind::detect(head) {
        FileKind::Parquet => return StreamKind::Parquet,
        // Removing a code fence requires the end of the file.
        FileKind::Text if !head.starts_with(CODE_FENCE.as_bytes()) => {}
        _ => return StreamKind::InMemory,
    }
    let text = TextDecoder::new(head).decode_slice(head, fits_in_head);
    let mut lines = iter_non_blank_lines(&text).map(|line| line.text);
    let Some(first_line) = lines.next() else {
        return StreamKind::InMemory;
    };
    let is_single_line = fits_in_head && lines.next().is_none();
    match TextFormat::detect(&text) {
        TextFormat::JsonLines if first_line.starts_with('{') => StreamKind::JsonLines,
        TextFormat::JsonDocument if is_single_line && is_single_record(first_line) => {
            StreamKind::JsonLines
        }
        // Schema inference is more reliable on a complete file, so a small file is not streamed.
        TextFormat::Delimited if !fits_in_head => StreamKind::Delimited,
        _ => StreamKind::InMemory,
    }
}

/// Distinguishes one JSON Lines record from a one-line document that wraps its rows.
fn is_single_record(line: &str) -> bool {
    let contains_rows = |value: &Value| {
        value
            .as_array()
            .is_some_and(|items| items.iter().any(|item| item.is_object() || item.is_array()))
    };
    serde_json::from_str::<Map<_, _>>(line).is_ok_and(|record| {
        record.values().any(Value::is_string) && !record.values().any(contains_rows)
    })
}
