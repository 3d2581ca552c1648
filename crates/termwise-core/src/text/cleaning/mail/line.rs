//! Splits an email into non-blank lines, and provides word-level helpers for the line rules.

use std::ops::Range;

use crate::text::char_classes::is_letter;
use crate::text::extracted_text::{MailRegion, RegionKind};

/// The word-level helpers inspect only this prefix of a line.
const MAX_SCANNED_LINE_BYTES: usize = 400;
const INITIAL_LINE_CAPACITY: usize = 64;

pub struct MailLine<'t> {
    start: usize,
    /// The line without leading and trailing whitespace.
    pub text: &'t str,
    /// `text` without leading decoration, such as `---` or `**`.
    pub undecorated_text: &'t str,
    pub follows_blank: bool,
    /// The region that the line belongs to, or `None` for the message body.
    pub kind: Option<RegionKind>,
}

/// Splits `field` into non-blank lines, at line breaks and at the boundaries of `regions`.
pub fn split_lines<'t, 'r>(
    text: &'t str,
    field: &Range<usize>,
    regions: impl Iterator<Item = &'r MailRegion>,
) -> Vec<MailLine<'t>> {
    let regions: Vec<_> = regions
        .filter(|region| field.contains(&region.span.start))
        .collect();
    let line_breaks = memchr::memchr2_iter(b'\n', b'\r', &text.as_bytes()[field.clone()])
        .map(|offset| field.start + offset);
    let mut line_ends = Vec::with_capacity(INITIAL_LINE_CAPACITY);
    line_ends.extend(line_breaks.chain([field.end]));
    if !regions.is_empty() {
        line_ends.extend(
            regions
                .iter()
                .flat_map(|region| [region.span.start, region.span.end.min(field.end)]),
        );
        line_ends.sort_unstable();
    }
    let (mut lines, mut start, mut newline_count) = (
        Vec::<MailLine>::with_capacity(line_ends.len()),
        field.start,
        0,
    );
    for end in line_ends {
        let raw_line = &text[start..end];
        newline_count += usize::from(raw_line.starts_with('\n'));
        let trimmed_line = raw_line.trim_start();
        if !trimmed_line.is_empty() {
            let follows_blank = std::mem::take(&mut newline_count) > 1;
            let text = trimmed_line.trim_end();
            lines.push(MailLine {
                start: end - trimmed_line.len(),
                text,
                undecorated_text: strip_decoration(text),
                follows_blank,
                kind: None,
            });
        }
        start = end;
    }
    for region in regions {
        let first_index = lines.partition_point(|line| line.start < region.span.start);
        let region_lines = lines[first_index..]
            .iter_mut()
            .take_while(|line| line.start < region.span.end);
        region_lines.for_each(|line| line.kind = Some(region.kind));
    }
    lines
}

/// Returns whether the scanned prefix of `text` contains any of `phrases`, ignoring case.
pub fn contains_any(text: &str, phrases: &[&str]) -> bool {
    let lowercase_text = text[..text.floor_char_boundary(MAX_SCANNED_LINE_BYTES)].to_lowercase();
    phrases.iter().any(|phrase| lowercase_text.contains(phrase))
}

/// Returns the words in the scanned prefix of `text`, without surrounding punctuation.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> + Clone {
    let raw_words =
        text[..text.floor_char_boundary(MAX_SCANNED_LINE_BYTES)].split_ascii_whitespace();
    raw_words
        .map(|raw_word| match raw_word.as_bytes() {
            [first_byte, .., last_byte]
                if first_byte.is_ascii_alphanumeric() && last_byte.is_ascii_alphanumeric() =>
            {
                raw_word
            }
            _ => raw_word.trim_matches(|c| !is_letter(c)),
        })
        .filter(|word| !word.is_empty())
}

impl MailLine<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn has_words(&self) -> bool {
        self.text.contains(is_letter)
    }

    /// Returns whether the line consists only of separator characters, such as `-----`.
    pub fn is_horizontal_rule(&self) -> bool {
        self.text.chars().all(|c| {
            matches!(
                c,
                '-' | '_' | '=' | '*' | '~' | '—' | '–' | '─' | '━' | '•' | '·' | ' '
            )
        })
    }
}

#[inline]
fn strip_decoration(text: &str) -> &str {
    if text.starts_with(|first_char: char| first_char.is_ascii_alphanumeric()) {
        return text;
    }
    text.trim_start_matches(['-', '_', '=', '*', '#', '[', '(', '~', '—', ' '])
}
