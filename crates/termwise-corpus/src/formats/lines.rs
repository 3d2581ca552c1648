//! Line splitting and line numbering for LF, CRLF and CR line endings.

use super::encoding::BYTE_ORDER_MARK;

const LINE_END_SAMPLE_BYTES: usize = 64 << 10;

/// A line or a record, with the 1-based number of the line on which it starts.
#[derive(Clone, Copy)]
pub struct NumberedText<'t> {
    pub line_number: u32,
    pub text: &'t str,
}

/// Returns the byte that terminates the lines of `text`. Classic Mac OS programs write a bare
/// carriage return, and an editor may append a single line feed to such a file.
pub fn detect_line_end(text: &[u8]) -> u8 {
    let prefix = &text[..text.len().min(LINE_END_SAMPLE_BYTES)];
    let count_byte = |byte| memchr::memchr_iter(byte, prefix).count();
    let bare_cr_count = count_byte(b'\r') - memchr::memmem::find_iter(prefix, b"\r\n").count();
    if bare_cr_count > count_byte(b'\n') || memchr::memchr(b'\n', text).is_none() {
        b'\r'
    } else {
        b'\n'
    }
}

/// Iterates over the trimmed, non-blank lines of `text`.
pub fn iter_non_blank_lines(text: &str) -> impl Iterator<Item = NumberedText<'_>> {
    let bytes = text.as_bytes();
    let line_end_offsets = memchr::memchr_iter(detect_line_end(bytes), bytes).chain([text.len()]);
    let lines = line_end_offsets.scan(0, |start, end| {
        Some(&text[std::mem::replace(start, end + 1)..end])
    });
    // Files that were concatenated with `cat` have byte order marks in the middle.
    let trimmed_lines = lines.map(|line| line.trim_start_matches(BYTE_ORDER_MARK).trim());
    (1..=u32::MAX)
        .zip(trimmed_lines)
        .filter(|(_, text)| !text.is_empty())
        .map(|(line_number, text)| NumberedText { line_number, text })
}

/// Maps increasing offsets in a text to line numbers.
#[derive(Clone)]
pub struct LineCounter<'a> {
    text: &'a [u8],
    pub line_end: u8,
    offset: usize,
    line: u32,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str, first_line: u32) -> Self {
        Self {
            text: text.as_bytes(),
            line_end: detect_line_end(text.as_bytes()),
            offset: 0,
            line: first_line,
        }
    }

    /// Advances to `offset`, which is `line_end_count` line ends after the current offset.
    pub fn advance_to(&mut self, offset: usize, line_end_count: usize) {
        self.offset = offset;
        self.line = self.line.saturating_add(line_end_count as u32);
    }

    /// Advances to the start of `slice`, a subslice of the text, and returns its line number.
    pub fn advance_to_slice(&mut self, slice: &str) -> u32 {
        let range = self.text.subslice_range(slice.as_bytes());
        let offset = range.expect("`slice` is a subslice of the text").start;
        let line_end_offsets = memchr::memchr_iter(self.line_end, &self.text[self.offset..offset]);
        // On inputs as short as a row, iterating is faster than the specialized `count`.
        self.advance_to(offset, line_end_offsets.map(|_| 1).sum());
        self.line
    }
}
