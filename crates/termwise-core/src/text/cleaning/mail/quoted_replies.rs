//! Detects quoted messages, in the formats that mail clients and help desks use.

use super::line::{MailLine, contains_any, split_words};
use super::phrases::{
    ATTRIBUTION_PREFIXES, ATTRIBUTION_VERBS, DATE_HEADERS, FORWARD_MARKERS, FROM_HEADERS,
    REPLY_MARKERS, SUBJECT_HEADERS, TO_HEADERS,
};
use super::prefix_set::PrefixSet;
use crate::text::extracted_text::RegionKind;

/// If fewer words precede a forwarded message, as in "FYI, see below", the forwarded message is
/// treated as the body.
const MIN_WORDS_ABOVE_FORWARD: usize = 4;

enum QuoteBoundary {
    /// An attribution with this number of lines, followed by lines that start with `>`.
    Attribution(usize),
    /// The remainder of the email is a quoted message.
    Reply,
    Forward,
}

pub fn mark_quotes(lines: &mut [MailLine]) {
    let (mut preceding_word_count, mut index, mut is_in_forward) = (0, 0, false);
    while index < lines.len() {
        let required_word_count = match detect_boundary(&lines[index..]) {
            Some(QuoteBoundary::Attribution(line_count)) => {
                lines[index..][..line_count]
                    .iter_mut()
                    .for_each(|line| line.kind = Some(RegionKind::Quote));
                usize::MAX
            }
            Some(QuoteBoundary::Forward) if preceding_word_count < MIN_WORDS_ABOVE_FORWARD => {
                (is_in_forward, preceding_word_count) = (true, 0);
                usize::MAX
            }
            Some(_) => 1,
            None => usize::MAX,
        };
        if preceding_word_count >= required_word_count {
            // A horizontal rule directly above the boundary is part of the quote.
            let first_index = index - usize::from(lines[index - 1].is_horizontal_rule());
            return lines[first_index..]
                .iter_mut()
                .for_each(|line| line.kind = Some(RegionKind::Quote));
        }
        let is_last = index + 1 == lines.len();
        let line = &mut lines[index];
        if is_in_forward {
            line.kind = line.kind.filter(|&kind| kind != RegionKind::Quote);
        } else if is_quoted(line) {
            line.kind = Some(RegionKind::Quote);
        }
        let should_count_words = !is_last
            && preceding_word_count < MIN_WORDS_ABOVE_FORWARD
            && line.kind.is_none()
            && !is_any_header(line);
        if should_count_words
            && FORWARD_MARKERS
                .strip_prefix(line.undecorated_text)
                .is_none()
        {
            preceding_word_count += split_words(line.text).take(MIN_WORDS_ABOVE_FORWARD).count();
        }
        index += 1;
    }
}

/// Returns whether `line` starts with a `From` header name, a reply marker or a forward marker.
pub fn may_start_quote(line: &str) -> bool {
    [&FORWARD_MARKERS, &REPLY_MARKERS, &FROM_HEADERS]
        .iter()
        .any(|prefixes| prefixes.strip_prefix(line).is_some())
}

/// Returns whether `line` has the quote prefix `>`. Comparisons such as `>500 users` or `>= 3` are
/// not quotes.
fn is_quoted(line: &MailLine) -> bool {
    let remainder = line.text.strip_prefix('>');
    remainder.is_some_and(|remainder| {
        !remainder.starts_with(|next_char: char| next_char.is_ascii_digit() || next_char == '=')
    })
}

fn detect_boundary(lines: &[MailLine]) -> Option<QuoteBoundary> {
    let (line, text) = (&lines[0], lines[0].undecorated_text);
    if is_quoted(line) {
        return None;
    }
    let is_marker = |markers: &PrefixSet| {
        markers.strip_prefix(text).is_some_and(|remainder| {
            text.len() < line.text.len() || split_words(remainder).next().is_none()
        })
    };
    if is_marker(&FORWARD_MARKERS) {
        return Some(QuoteBoundary::Forward);
    }
    let is_decorated = text.len() < line.text.len();
    if is_marker(&REPLY_MARKERS)
        || is_decorated && contains_any(text, &["above this line"])
        || starts_header_block(lines)
    {
        return Some(QuoteBoundary::Reply);
    }
    // A long attribution may wrap onto a second line.
    let starts_with_date = ATTRIBUTION_PREFIXES.strip_prefix(text).is_some()
        && text.contains(|c: char| c.is_ascii_digit());
    let max_lines = if starts_with_date { 2 } else { 1 };
    let ends_attribution = |line: &MailLine| {
        line.text
            .trim_end_matches(['-', ' '])
            .ends_with([':', '：'])
            || is_decorated && line.text.ends_with("wrote ----")
    };
    let line_count = 1 + lines.iter().take(max_lines).position(ends_attribution)?;
    let any_line_matches =
        |predicate: fn(&str) -> bool| lines[..line_count].iter().any(|line| predicate(line.text));
    let (has_verb, has_address) = (
        any_line_matches(|text| contains_any(text, ATTRIBUTION_VERBS)),
        any_line_matches(|text| text.contains('@')),
    );
    let has_date = any_line_matches(|text| text.contains(|c: char| c.is_ascii_digit()));
    let is_attribution = has_verb
        && (has_address || has_date || ATTRIBUTION_PREFIXES.strip_prefix(text).is_some())
        || has_address && has_date && any_line_matches(|text| text.contains('<'));
    match lines.get(line_count) {
        Some(next_line) if is_quoted(next_line) || next_line.kind == Some(RegionKind::Quote) => {
            (has_verb || has_address || has_date).then_some(QuoteBoundary::Attribution(line_count))
        }
        _ => is_attribution.then_some(QuoteBoundary::Reply),
    }
}

fn is_header(line: &MailLine, names: &PrefixSet) -> bool {
    names
        .strip_prefix(line.undecorated_text)
        .is_some_and(|remainder| {
            remainder
                .trim_start_matches([' ', '\u{a0}', '*'])
                .starts_with([':', '：'])
        })
}

/// Returns whether `line` is a mail header. The headers of a raw email must not count as reply text
/// above a quote.
fn is_any_header(line: &MailLine) -> bool {
    let byte_after_name = line
        .text
        .bytes()
        .find(|&byte| !byte.is_ascii_alphabetic() && byte != b'-');
    byte_after_name == Some(b':') || is_header(line, &FROM_HEADERS)
}

/// Returns whether `lines` start with the headers of a quoted message. `From:` and `Subject:` alone
/// are not sufficient, because contact forms also use them.
fn starts_header_block(lines: &[MailLine]) -> bool {
    let has_header = |names| lines[1..].iter().take(5).any(|line| is_header(line, names));
    is_header(&lines[0], &FROM_HEADERS)
        && (has_header(&DATE_HEADERS) || has_header(&TO_HEADERS) && has_header(&SUBJECT_HEADERS))
}
