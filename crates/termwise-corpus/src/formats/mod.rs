//! Parses files into tables. The format is detected from the content, never from the file name.
//!
//! There are two entry points. [`TableReader`] loads a whole file and parses it in parallel, and
//! [`stream::open_stream`] yields one bounded chunk at a time. Both use the same detection,
//! decompression and decoding, and the module of each streamable format has one parser for both.

mod archive;
mod csv_parser;
mod decode_buffer;
mod delimited;
mod detection;
mod dialect;
mod directory;
mod encoding;
mod fasttext;
mod flatten;
mod input;
mod json_document;
mod json_lines;
mod json_records;
mod lines;
mod mail;
mod parquet;
mod plain_lines;
mod rasa;
mod sheets;
mod splits;
pub mod stream;
mod workbook;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use termwise_core::message::Message;

use super::table::Table;
use super::{CorpusError, FileSource, Format, ReadOptions, ResourceTracker};
use detection::{FileKind, TextFormat};
use encoding::{BYTE_ORDER_MARK, DOS_EOF_MARKER, TextDecoder};

/// The number of input bytes in one parallel parsing task.
const CHUNK_BYTES: usize = 1 << 20;

/// Bounds the recursion, because an archive can contain itself.
const MAX_ARCHIVE_DEPTH: usize = 3;

/// Whether a file is expected to have labels. Only a labelled file can have a label as the first
/// word of each line.
#[derive(Clone, Copy, PartialEq)]
pub enum ContentKind {
    Labelled,
    Unlabelled,
}

/// Reads a whole file, including the files that it contains, into one table.
#[derive(Clone, Copy)]
pub struct TableReader<'a> {
    content_kind: ContentKind,
    options: &'a ReadOptions,
    tracker: &'a ResourceTracker<'a>,
    /// The number of archives that enclose the current file.
    archive_depth: usize,
}

impl<'a> TableReader<'a> {
    pub fn new(
        content_kind: ContentKind,
        options: &'a ReadOptions,
        tracker: &'a ResourceTracker,
    ) -> Self {
        Self {
            content_kind,
            options,
            tracker,
            archive_depth: 0,
        }
    }

    pub fn read_source(self, source: FileSource) -> Result<Table, CorpusError> {
        match source {
            FileSource::Path(path) => self.read_path(path),
            FileSource::Bytes(bytes) => self.read_bytes(bytes.to_vec()),
        }
    }

    fn read_path(self, path: &Path) -> Result<Table, CorpusError> {
        match path.is_dir() {
            true => self.read_files(directory::list_files(path, self.tracker)?),
            false => self.read_bytes(input::read_file(path, self.tracker)?),
        }
    }

    fn read_bytes(self, bytes: Vec<u8>) -> Result<Table, CorpusError> {
        let tracker = self.tracker;
        tracker.record_input_bytes(bytes.len() as u64)?;
        let parse_workbook =
            |format| catch_parser_panic("workbook", || self.read_workbook(&bytes, format));
        let files = match FileKind::detect(&bytes) {
            FileKind::Gzip => {
                let inflated_bytes = archive::gunzip(&bytes, tracker)?;
                drop(bytes);
                return self.enter_archive()?.read_bytes(inflated_bytes);
            }
            FileKind::Zip => match detection::detect_workbook_format(&bytes)? {
                Some(format) => return parse_workbook(format),
                None => archive::unzip(&bytes, tracker)?,
            },
            FileKind::Tar => archive::untar(&bytes, tracker)?,
            FileKind::Xls => return parse_workbook(Format::Xls),
            FileKind::Parquet => return parquet::read_table(bytes, tracker),
            FileKind::Unsupported(description) => return Err(make_unsupported_error(description)),
            FileKind::Mail => return mail::read_table(&bytes, self.content_kind, tracker),
            FileKind::Text => return self.read_text(&bytes),
        };
        drop(bytes);
        self.enter_archive()?.read_files(files)
    }

    /// Returns the reader for the contents of an archive.
    fn enter_archive(self) -> Result<Self, CorpusError> {
        if self.archive_depth == MAX_ARCHIVE_DEPTH {
            return Err(make_unsupported_error(&format!(
                "nested in more than {MAX_ARCHIVE_DEPTH} archives"
            )));
        }
        Ok(Self {
            archive_depth: self.archive_depth + 1,
            ..self
        })
    }

    fn read_text(self, bytes: &[u8]) -> Result<Table, CorpusError> {
        let mut decoder = TextDecoder::new(bytes);
        let text = decoder.decode_slice(bytes, true);
        let text = text
            .trim_start_matches(BYTE_ORDER_MARK)
            .trim_end_matches(DOS_EOF_MARKER);
        let text = strip_code_fence(text).unwrap_or(text);
        let mut table = match TextFormat::detect(text) {
            TextFormat::Binary => Err(make_unsupported_error(
                "binary, or UTF-16 without a byte order mark",
            )),
            TextFormat::JsonLines => json_lines::read_table(text, self.tracker),
            TextFormat::JsonDocument => json_document::read_table(text, self.tracker),
            TextFormat::Rasa => rasa::read_table(text, self.tracker),
            TextFormat::FastText => fasttext::read_table(text, self.tracker),
            TextFormat::Delimited => delimited::read_table(text, self.content_kind, self.tracker),
        }?;
        decoder.record_encoding(&mut table);
        Ok(table)
    }
}

/// Removes the Markdown code fence around rows that were copied from a chat or a README. The
/// opening line becomes a blank line, which preserves line numbers.
fn strip_code_fence(text: &str) -> Option<&str> {
    let fenced_text = text
        .strip_prefix(detection::CODE_FENCE)?
        .trim_end()
        .strip_suffix(detection::CODE_FENCE)?;
    Some(&fenced_text[fenced_text.find('\n')?..])
}

/// Converts a panic to an error. Third-party parsers of binary formats panic on some corrupt files.
fn catch_parser_panic<T>(
    file_kind: &str,
    parse: impl FnOnce() -> Result<T, CorpusError>,
) -> Result<T, CorpusError> {
    catch_unwind(AssertUnwindSafe(parse)).unwrap_or_else(|_| {
        Err(CorpusError::corrupt(
            file_kind,
            "its structure is inconsistent",
        ))
    })
}

fn make_unsupported_error(description: &str) -> CorpusError {
    CorpusError::Unsupported(format!(
        "the file is {description}; save it as CSV in UTF-8, JSON Lines, xlsx or Parquet"
    ))
}

fn make_missing_line_breaks_error() -> CorpusError {
    CorpusError::malformed(
        "the file has no line breaks; expected one line for each row. If curl sent the file, -d \
         stripped them: use -F file=@FILE or --data-binary @FILE",
    )
}

/// Builds the error for an unreadable row in a file from which no row may be skipped.
pub fn make_unreadable_row_error(line: u32, reason: impl Into<Message>) -> CorpusError {
    CorpusError::malformed(Message::from(format!("line {line} cannot be read: ")).append(reason))
}
