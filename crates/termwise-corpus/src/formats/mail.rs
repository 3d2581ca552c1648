//! Email: a single message or an mbox file. Each message is a row of subject and decoded body.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use mail_parser::{HeaderForm, Message, MessageParser};
use regex::bytes::Regex;

use super::ContentKind;
use super::csv_parser::{Dialect, Quoting};
use super::lines::detect_line_end;
use crate::schema_inference::ColumnRole;
use crate::table::{RowBlock, Table, encode_list_cell};
use crate::{CorpusError, Format, ResourceTracker};

pub const SUBJECT_COLUMN: usize = 0;
pub const BODY_COLUMN: usize = 1;
pub const LABEL_COLUMN: usize = 2;
/// The built-in labels that Gmail exports together with the user's labels.
const GMAIL_SYSTEM_LABELS: [&str; 9] = [
    "Inbox",
    "Opened",
    "Unread",
    "Important",
    "Archived",
    "Sent",
    "Starred",
    "Trash",
    "Drafts",
];

struct MailPatterns {
    /// An optional mbox `From ` line, at least two headers, and a blank line.
    header_block: Regex,
    from_header: Regex,
    other_standard_header: Regex,
    mbox_separator: Regex,
}

static PATTERNS: LazyLock<MailPatterns> = LazyLock::new(|| {
    let compile_pattern =
        |pattern| Regex::new(pattern).expect("each of the mail `PATTERNS` should be a valid regex");
    MailPatterns {
        header_block: compile_pattern(
            r"(?-u)\A(?:\xef\xbb\xbf)?(?:From [^\n]*\n)?(?:[A-Za-z][!-9;-~]*:[^\n]*\n(?:[ \t][^\n]*\n)*){2,}\r?\n",
        ),
        from_header: compile_pattern(r"(?im-u)^from:"),
        other_standard_header: compile_pattern(
            r"(?im-u)^(?:subject|date|received|message-id|mime-version|content-type):",
        ),
        mbox_separator: compile_pattern(r"(?-u)\n\r?\nFrom [^\n]*\n[A-Za-z][!-9;-~]*:"),
    }
});

pub fn is_mail(bytes: &[u8]) -> bool {
    const MAX_HEADER_BYTES: usize = 256 << 10;
    let bytes = &*normalize_line_endings(&bytes[..bytes.len().min(MAX_HEADER_BYTES)]);
    let first_line = bytes[..bytes.len().min(200)]
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    // This check avoids compiling the patterns for most files.
    if !first_line.contains(&b':') && !first_line.starts_with(b"From ") {
        return false;
    }
    PATTERNS.header_block.find(bytes).is_some_and(|headers| {
        PATTERNS.from_header.is_match(headers.as_bytes())
            && PATTERNS.other_standard_header.is_match(headers.as_bytes())
    })
}

/// Converts CR line endings, which `mail_parser` does not recognize, to LF.
fn normalize_line_endings(bytes: &[u8]) -> Cow<'_, [u8]> {
    match detect_line_end(bytes) {
        b'\r' => bytes
            .iter()
            .map(|&byte| if byte == b'\r' { b'\n' } else { byte })
            .collect(),
        _ => bytes.into(),
    }
}

/// Splits an mbox file into messages; other input is one message. A `From ` line is a separator
/// only if a header follows, because many writers do not escape such lines in a body.
fn split_messages(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_mbox = bytes.starts_with(b"From ");
    let end_offsets = PATTERNS
        .mbox_separator
        .find_iter(if is_mbox { bytes } else { b"" })
        .map(|separator_match| separator_match.start() + 1);
    let messages = end_offsets.chain([bytes.len()]).scan(0, |start, end| {
        Some(&bytes[std::mem::replace(start, end)..end])
    });
    messages.map(move |message| match is_mbox {
        true => message
            .trim_ascii_start()
            .splitn(2, |&byte| byte == b'\n')
            .last()
            .unwrap_or_default(),
        false => message.trim_prefix("\u{feff}".as_bytes()),
    })
}

/// Returns the user-defined Gmail labels of `message` as a list cell.
fn extract_gmail_labels(message: &Message) -> Option<String> {
    let header = message.headers().get("X-Gmail-Labels")?;
    let decoded_header = header.parse_as(HeaderForm::Text);
    // Gmail applies CSV quoting to a label that contains a comma.
    let csv_dialect = Dialect {
        delimiter: b',',
        quoting: Quoting::Padded,
        field_count: 1,
    };
    let is_user_label =
        |label: &&str| !GMAIL_SYSTEM_LABELS.contains(label) && !label.starts_with("Category ");
    let mut cell = None;
    csv_dialect.for_each_record(decoded_header.value().as_text()?, usize::MAX, |record| {
        let labels = record.fields.iter().map(|label| label.trim());
        cell = Some(encode_list_cell(labels.filter(is_user_label)));
        ControlFlow::Break(())
    });
    cell
}

/// Appends a row for each message, and increments `message_number` for each. If `label` is `None`,
/// the message's Gmail labels are used.
pub fn add_rows(
    bytes: &[u8],
    label: Option<&str>,
    block: &mut RowBlock,
    message_number: &mut u32,
    tracker: &ResourceTracker,
) -> Result<(), CorpusError> {
    let parser = MessageParser::default();
    for raw_message in split_messages(&normalize_line_endings(bytes)) {
        *message_number += 1;
        tracker.check_memory_and_cancellation()?;
        let Some(message) = parser.parse(raw_message) else {
            block.reject_row(*message_number, "not a mail message".into(), tracker)?;
            continue;
        };
        // A message without a plain text part yields its HTML, so that a model can either use or
        // strip the markup.
        let bodies: Vec<_> = message.text_body().filter_map(|part| part.text()).collect();
        block.push_cell(SUBJECT_COLUMN, message.subject().unwrap_or_default());
        block.push_cell(
            BODY_COLUMN,
            bodies.join("\n").replace("\n>From ", "\nFrom ").trim_end(),
        );
        let get_user_labels = || extract_gmail_labels(&message);
        block.push_cell(
            LABEL_COLUMN,
            &label
                .map(str::to_owned)
                .or_else(get_user_labels)
                .unwrap_or_default(),
        );
        block.end_row(*message_number, 0, tracker)?;
    }
    Ok(())
}

pub fn build_table(format: Format, block: RowBlock) -> Table {
    let has_labels = block.rows().any(|row| row.get(LABEL_COLUMN).is_some());
    let names = ["subject", "body", "label"]
        .into_iter()
        .take(LABEL_COLUMN + usize::from(has_labels));
    let mut table = Table::new(format, names.map(str::to_owned).collect(), vec![block]);
    table.roles.extend([
        (SUBJECT_COLUMN, ColumnRole::Text),
        (BODY_COLUMN, ColumnRole::Text),
    ]);
    table
}

pub fn read_table(
    bytes: &[u8],
    content_kind: ContentKind,
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let mut block = RowBlock::default();
    add_rows(bytes, None, &mut block, &mut 0, tracker)?;
    let table = build_table(Format::Mbox, block);
    if content_kind == ContentKind::Labelled && table.column_names.len() == LABEL_COLUMN {
        return Err(CorpusError::Empty(
            "the file is mail with no labels; put an mbox for each class, named after the class, \
             in one directory or zip archive"
                .into(),
        ));
    }
    Ok(table)
}
