//! Format detection: first from a file's leading bytes, then from its decoded text.

use super::lines::iter_non_blank_lines;
use super::{archive, fasttext, mail, make_unsupported_error, rasa};
use crate::{CorpusError, Format};

pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
pub const CODE_FENCE: &str = "```";

/// The magic bytes of formats that are uploaded by mistake, with a description for the error.
const UNSUPPORTED_FORMATS: &[(&[u8], &str)] = &[
    (b"\x89PNG", "a PNG image"),
    (b"\xff\xd8\xff", "a JPEG image"),
    (b"GIF87a", "a GIF image"),
    (b"GIF89a", "a GIF image"),
    (b"7z\xbc\xaf", "a 7-Zip archive"),
    (b"Rar!\x1a", "a RAR archive"),
    (b"%PDF-", "a PDF document"),
    (b"{\\rtf", "an RTF document"),
    (b"<?xml", "XML"),
    (b"<!DOCTYPE", "an HTML document"),
    (b"<!doctype", "an HTML document"),
    (b"<html", "an HTML document"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"@relation ", "in Weka's ARFF format"),
    (b"ARROW1", "an Arrow file"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh91AY", "compressed with bzip2"),
    (
        b"version https://git-lfs",
        "a Git LFS pointer, not the data that it refers to",
    ),
];

/// The type of a file, as far as its undecoded bytes determine it.
pub enum FileKind {
    Gzip,
    /// A zip archive, which includes xlsx and ods workbooks.
    Zip,
    Tar,
    Xls,
    Parquet,
    /// A recognized format that has no reader, with its description.
    Unsupported(&'static str),
    Mail,
    /// Any other content. [`TextFormat::detect`] classifies it after decoding.
    Text,
}

impl FileKind {
    /// Classifies a file by `head`, which is the file or a prefix of it.
    pub fn detect(head: &[u8]) -> Self {
        if head.starts_with(GZIP_MAGIC) {
            Self::Gzip
        } else if head.starts_with(b"PK\x03\x04") {
            Self::Zip
        } else if head.get(257..262) == Some(b"ustar") && head[..257].contains(&0) {
            Self::Tar
        } else if head.starts_with(b"\xd0\xcf\x11\xe0") {
            Self::Xls
        } else if head.starts_with(b"PAR1") && head.get(4).is_some_and(u8::is_ascii_control) {
            Self::Parquet
        } else if let Some((_, description)) = UNSUPPORTED_FORMATS
            .iter()
            .find(|(magic, _)| head.starts_with(magic))
        {
            Self::Unsupported(description)
        } else if mail::is_mail(head) {
            Self::Mail
        } else {
            Self::Text
        }
    }
}

/// Returns the format of a zip archive that is a workbook, or `None` for an ordinary archive.
/// Other office documents are an error.
pub fn detect_workbook_format(zip_bytes: &[u8]) -> Result<Option<Format>, CorpusError> {
    let has_entry = |suffix| archive::has_entry_with_suffix(zip_bytes, suffix);
    if has_entry("workbook.xml")? {
        return Ok(Some(Format::Xlsx));
    }
    // OpenDocument stores its media type uncompressed in the first entry.
    let head = &zip_bytes[..zip_bytes.len().min(200)];
    let is_open_document = has_entry("mimetype")?;
    if is_open_document && memchr::memmem::find(head, b"opendocument.spreadsheet").is_some() {
        return Ok(Some(Format::Ods));
    }
    if is_open_document || has_entry("[Content_Types].xml")? || has_entry(".iwa")? {
        return Err(make_unsupported_error(
            "an office document other than an xlsx, xls or ods workbook",
        ));
    }
    Ok(None)
}

/// The format of a decoded file.
pub enum TextFormat {
    Binary,
    JsonLines,
    JsonDocument,
    Rasa,
    FastText,
    /// CSV, TSV or plain lines.
    Delimited,
}

impl TextFormat {
    /// Classifies a file by `text`, which is the decoded file or a prefix of it.
    pub fn detect(text: &str) -> Self {
        if is_binary(text) {
            Self::Binary
        } else if is_json_lines(text) {
            Self::JsonLines
        } else if is_json_document(text) {
            Self::JsonDocument
        } else if rasa::is_rasa(text) {
            Self::Rasa
        } else if fasttext::is_fasttext(text) {
            Self::FastText
        } else {
            Self::Delimited
        }
    }
}

pub fn is_binary(text: &str) -> bool {
    let prefix = &text.as_bytes()[..text.len().min(4096)];
    let control_byte_count = prefix.iter().filter(|&&byte| byte < b'\t').count();
    control_byte_count > 4 && control_byte_count * 100 > prefix.len()
}

fn is_json_lines(text: &str) -> bool {
    let first_lines: Vec<_> = iter_non_blank_lines(text)
        .take(20)
        .map(|line| line.text)
        .collect();
    let is_record = |line: &str| {
        has_json_prefix(line) && line.ends_with(if line.starts_with('{') { '}' } else { ']' })
    };
    let record_count = first_lines.iter().filter(|line| is_record(line)).count();
    // Objects that were copied from a JSON array have trailing commas.
    first_lines.len() > 1
        && (is_record(first_lines[0].trim_end_matches(',')) || record_count * 2 > first_lines.len())
}

fn is_json_document(text: &str) -> bool {
    // Leading comments are invalid JSON, but a JSON syntax error is clearer than a parse as CSV.
    iter_non_blank_lines(text)
        .find(|line| !line.text.starts_with("//"))
        .and_then(|line| text.substr_range(line.text))
        .is_some_and(|range| has_json_prefix(&text[range.start..]))
}

/// Checks more than the first bracket, because a CSV file can start with `[urgent] Call me`.
fn has_json_prefix(text: &str) -> bool {
    let starts_with_bracket = |bracket, next_chars: &[char]| {
        text.strip_prefix(bracket)
            .is_some_and(|remainder: &str| remainder.trim_start().starts_with(next_chars))
    };
    starts_with_bracket('{', &['"', '\'', '}'])
        || starts_with_bracket('[', &['{', '[', '"'])
        || text.trim_end() == "[]"
}
