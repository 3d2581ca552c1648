//! The error type of this crate, and the functions that quote file content in messages.

use std::fmt;

use termwise_core::message::{Message, Part};

use super::Column;

const MAX_CELL_CHARS: usize = 60;
const MAX_NAME_CHARS: usize = 60;
const MAX_CAUSE_CHARS: usize = 200;
const MAX_QUOTED_ITEMS: usize = 8;
const MAX_LISTED_CANDIDATES: usize = 12;

/// An error from reading a file as a corpus.
#[derive(Debug)]
#[non_exhaustive]
pub enum CorpusError {
    /// The file could not be opened or read.
    Io(std::io::Error),
    /// The file contains no usable rows.
    Empty(String),
    /// The file is not in a supported format.
    Unsupported(String),
    /// The format was recognized, but the file or too many of its rows are invalid.
    Malformed(Message),
    /// The file has no plausible interpretation, or more than one.
    Ambiguous {
        /// A description of the ambiguity, and the option that resolves it.
        problem: Message,
        /// The candidate columns for that option.
        candidates: Vec<Column>,
    },
    /// An option's value is invalid for this file.
    InvalidOption {
        /// The option's form field name.
        option: &'static str,
        /// The reason that the value is invalid.
        problem: Message,
        /// The candidate columns for the option.
        candidates: Vec<Column>,
    },
    /// The decompressed file exceeds [`Limits::inflated_bytes`](super::Limits).
    TooLarge(u64),
    /// A row exceeds [`Limits::row_bytes`](super::Limits).
    RowTooLong {
        /// The line number at which the row starts.
        line: u32,
        /// The limit, in bytes.
        limit: usize,
    },
    /// The number of distinct labels exceeds [`Limits::labels`](super::Limits).
    TooManyLabels {
        /// The name of the label column, in quotes.
        column: String,
        /// The maximum number of distinct labels.
        limit: usize,
    },
    /// Reading would exceed [`Limits::memory_bytes`](super::Limits).
    OutOfMemory(u64),
    /// The progress callback cancelled the read.
    Cancelled,
}

impl From<std::io::Error> for CorpusError {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

impl fmt::Display for CorpusError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for CorpusError {}

impl CorpusError {
    /// Returns the cause and the remedy, with option and setting names as structured parts.
    pub fn message(&self) -> Message {
        let build_limit_message = |problem: String, setting| {
            let problem = Message::from(problem).append(", which is set by ");
            problem.setting(setting)
        };
        match self {
            Self::Io(error) => error.to_string().into(),
            Self::Empty(text) | Self::Unsupported(text) => text.as_str().into(),
            Self::Malformed(problem) => problem.clone(),
            Self::Ambiguous {
                problem,
                candidates,
            } => problem.clone().append(format_candidates(candidates)),
            Self::InvalidOption {
                option,
                problem,
                candidates,
            } => Message::for_option(option, problem.clone()).append(format_candidates(candidates)),
            Self::TooLarge(limit) => build_limit_message(
                format!(
                    "the decompressed file exceeds the limit of {}",
                    format_size(*limit)
                ),
                "max_inflated_mb",
            ),
            Self::RowTooLong { line, limit } => build_limit_message(
                format!(
                    "the row at line {line} exceeds the limit of {}",
                    format_size(*limit as u64)
                ),
                "max_row_mb",
            ),
            Self::TooManyLabels { column, limit } => build_limit_message(
                format!("column {column} exceeds the limit of {limit} distinct labels"),
                "max_labels",
            )
            .append("; if it is not the label column, set ")
            .option("label_column"),
            Self::OutOfMemory(limit) => build_limit_message(
                format!(
                    "reading this file would exceed the memory limit of {}",
                    format_size(*limit)
                ),
                "training_memory_mb",
            ),
            Self::Cancelled => "reading was cancelled".into(),
        }
    }

    /// Returns a stable, machine-readable error code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io(_) => "io_error",
            Self::Empty(_) => "empty_corpus",
            Self::Unsupported(_) => "unsupported_format",
            Self::Malformed(_) => "malformed_corpus",
            Self::Ambiguous { .. } => "ambiguous_corpus",
            Self::InvalidOption { .. } => "invalid_option",
            Self::TooLarge(_) | Self::OutOfMemory(_) => "corpus_too_large",
            Self::RowTooLong { .. } => "row_too_long",
            Self::TooManyLabels { .. } => "too_many_labels",
            Self::Cancelled => "cancelled",
        }
    }

    /// Returns whether the file exceeded one of the [`Limits`](super::Limits).
    pub fn is_limit(&self) -> bool {
        matches!(
            self,
            Self::TooLarge(_)
                | Self::RowTooLong { .. }
                | Self::TooManyLabels { .. }
                | Self::OutOfMemory(_)
        )
    }

    /// Returns the candidate columns from which the user can choose to resolve the error.
    pub fn candidates(&self) -> &[Column] {
        match self {
            Self::Ambiguous { candidates, .. } | Self::InvalidOption { candidates, .. } => {
                candidates
            }
            _ => &[],
        }
    }

    /// Converts an error in the test split to a warning, because a test split may be unlabelled, as
    /// in a competition dataset. I/O errors, exceeded limits and cancellation remain errors.
    pub(super) fn into_test_split_warning(self) -> Result<Message, Self> {
        match self {
            Self::Io(_) | Self::Cancelled => Err(self),
            _ if self.is_limit() => Err(self),
            Self::Ambiguous { .. } | Self::InvalidOption { .. } => Ok(Message::from(
                "The test split was ignored: it has no labels, or its columns differ from those \
                 of the training split.",
            )),
            _ => Ok(Message::from("The test split was ignored: ")
                .append(self.message())
                .append(".")),
        }
    }

    pub(super) fn ambiguous(problem: impl Into<Message>, candidates: Vec<Column>) -> Self {
        Self::Ambiguous {
            problem: problem.into(),
            candidates,
        }
    }

    pub(super) fn corrupt(file_kind: &str, cause: impl fmt::Display) -> Self {
        // The parser's error may quote the file's content.
        let cause = quote_user_text(&cause.to_string(), MAX_CAUSE_CHARS);
        Self::malformed(
            Message::from(format!("the {file_kind} is corrupt or truncated: ")).append(cause),
        )
    }

    pub(super) fn malformed(problem: impl Into<Message>) -> Self {
        Self::Malformed(problem.into())
    }
}

/// Returns the first `max_chars` characters of `text` on one line, with an ellipsis if truncated.
pub(super) fn make_excerpt(text: &str, max_chars: usize) -> String {
    let mut chars = text.trim().chars();
    let prefix = chars.by_ref().take(max_chars);
    let mut excerpt: String = prefix
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    excerpt.extend(chars.next().map(|_| '…'));
    excerpt
}

/// Quotes the name of a column, a file or a label. The result is plain text, so use [`quote_cell`]
/// for the content of a row.
pub(super) fn quote_name(name: &str) -> String {
    format!("\"{}\"", make_excerpt(name, MAX_NAME_CHARS))
}

/// Quotes the start of `cell` as user text. The result has no `Display` implementation, so it can
/// enter a message only through [`Message::append`], which keeps it redactable.
pub(super) fn quote_cell(cell: &str) -> Vec<Part> {
    quote_user_text(cell, MAX_CELL_CHARS)
}

fn quote_user_text(text: &str, max_chars: usize) -> Vec<Part> {
    vec![
        Part::Text("“".to_owned()),
        Part::UserText(make_excerpt(text, max_chars).into()),
        Part::Text("”".to_owned()),
    ]
}

/// Quotes up to [`MAX_QUOTED_ITEMS`] cells as user text, and counts the remainder.
pub(super) fn quote_cells(cells: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Part> {
    quote_first_items(cells, quote_cell)
}

/// Quotes up to [`MAX_QUOTED_ITEMS`] names of columns, files or labels, and counts the remainder.
pub(super) fn quote_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let parts = quote_first_items(names, |name| vec![Part::Text(quote_name(name))]);
    Message::from(parts).to_string()
}

fn quote_first_items(
    texts: impl IntoIterator<Item = impl AsRef<str>>,
    quote_item: fn(&str) -> Vec<Part>,
) -> Vec<Part> {
    let mut texts = texts.into_iter();
    let first_items = texts.by_ref().take(MAX_QUOTED_ITEMS);
    let quoted_items: Vec<_> = first_items.map(|text| quote_item(text.as_ref())).collect();
    let mut parts = quoted_items.join(&Part::Text(", ".to_owned()));
    if let remaining_count @ 1.. = texts.count() {
        parts.push(Part::Text(format!(" and {remaining_count} more")));
    }
    parts
}

fn format_candidates(candidates: &[Column]) -> Message {
    let mut message = Message::default();
    for (index, column) in candidates.iter().take(MAX_LISTED_CANDIDATES).enumerate() {
        let separator = if index == 0 { ". Candidates: " } else { "; " };
        message = message
            .append(format!("{separator}{} (such as ", quote_name(&column.name)))
            .append(quote_cells(&column.samples))
            .append(")");
    }
    message
}

fn format_size(byte_count: u64) -> String {
    if byte_count < 1 << 20 {
        format!("{byte_count} bytes")
    } else {
        format!("{} MB", byte_count >> 20)
    }
}
