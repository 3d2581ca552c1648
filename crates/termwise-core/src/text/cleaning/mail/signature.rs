//! Detects signatures, footers and greetings.
//!
//! Removing body text is worse than keeping a signature, so a weak indicator must be confirmed by
//! the lines that follow it.

use super::line::{MailLine, contains_any, split_words};
use super::phrases::{
    AFFILIATION_KEYWORDS, CONTACT_LABELS, DEVICE_FOOTER_PREFIXES, DEVICES, DISCLAIMER_KEYWORDS,
    DISCLAIMER_PREFIXES, FORM_BODY_LABELS, FORM_CONTACT_LABELS, FORM_FOOTER_PREFIXES, GREETINGS,
    SIGN_OFFS,
};
use super::prefix_set::{PrefixSet, strip_longest_phrase};
use super::quoted_replies::may_start_quote;
use crate::text::char_classes::is_letter;
use crate::text::extracted_text::RegionKind;

/// The number of trailing lines that are searched for the start of a signature.
const MAX_SIGNATURE_LINES: usize = 60;
const MAX_NAME_BYTES: usize = 60;
const MAX_APOLOGY_BYTES: usize = 70;

/// Fast path: returns whether every line is clearly a heading or a sentence, in which case no rule
/// of this module or of `quoted_replies` can match.
pub fn is_all_prose(text: &str) -> bool {
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    let mut lines = line_ends
        .scan(0, |start, end| {
            Some(&text[std::mem::replace(start, end + 1)..end])
        })
        .filter(|line| !line.is_empty());
    let is_prose_line = |line: &str| {
        line.starts_with(is_letter)
            && !line.trim_ascii_end().ends_with([':', '：', '-'])
            && !may_start_quote(line)
            && [&GREETINGS, &DISCLAIMER_PREFIXES, &FORM_BODY_LABELS]
                .iter()
                .all(|prefixes| prefixes.strip_prefix(line).is_none())
    };
    let is_sentence = |line: &str| {
        is_prose_line(line)
            && !may_start_with_name(line)
            && line.len() > MAX_APOLOGY_BYTES
            && [
                &SIGN_OFFS,
                &DEVICE_FOOTER_PREFIXES,
                &FORM_FOOTER_PREFIXES,
                &CONTACT_LABELS,
            ]
            .iter()
            .all(|prefixes| prefixes.strip_prefix(line).is_none())
    };
    lines.next().is_none_or(is_prose_line) && lines.all(is_sentence)
}

/// Marks the greetings, contact form fields and signature among the lines that are not quoted.
pub fn mark_signatures(lines: &mut [MailLine]) {
    let mut unquoted_lines: Vec<_> = lines
        .iter_mut()
        .filter(|line| line.kind != Some(RegionKind::Quote))
        .collect();
    mark_greetings(&mut unquoted_lines);
    let body_index = mark_form_contact_fields(&mut unquoted_lines);
    let Some(signature_start) = find_signature_start(&unquoted_lines, body_index) else {
        return;
    };
    let mut is_postscript = false;
    for line in &mut unquoted_lines[signature_start..] {
        is_postscript = strip_longest_phrase(line.text, &["p.s", "ps", "pps"]).is_some()
            || is_postscript && !line.follows_blank;
        line.kind = (!is_postscript).then_some(RegionKind::Signature);
    }
}

fn mark_greetings(unquoted_lines: &mut [&mut MailLine]) {
    // A subject line or an external-sender warning may precede the greeting.
    for index in 0..unquoted_lines.len().saturating_sub(1).min(3) {
        if is_greeting(unquoted_lines[index].text)
            || index == 0
                && is_disclaimer(unquoted_lines[0].undecorated_text, None)
                && contains_any(unquoted_lines[0].text, &["outside", "external"])
        {
            unquoted_lines[index].kind = Some(RegionKind::Signature);
        }
    }
}

/// Marks the contact fields that precede the body field of a web form submission. Returns the index
/// of the line with the body field's label.
fn mark_form_contact_fields(unquoted_lines: &mut [&mut MailLine]) -> Option<usize> {
    let body_index = unquoted_lines
        .iter()
        .take(MAX_SIGNATURE_LINES)
        .position(|line| parse_form_value(line.text, &FORM_BODY_LABELS).is_some());
    for line in unquoted_lines.iter_mut().take(body_index.unwrap_or(0)) {
        if parse_form_value(line.text, &FORM_CONTACT_LABELS).is_some() {
            line.kind = Some(RegionKind::Signature);
        }
    }
    body_index
}

/// Returns the index of the first line of the signature. `body_index` is the result of
/// [`mark_form_contact_fields`].
fn find_signature_start(
    unquoted_lines: &[&mut MailLine],
    body_index: Option<usize>,
) -> Option<usize> {
    let message_index = unquoted_lines
        .iter()
        .position(|line| line.kind.is_none() && line.has_words())?;
    let is_label_only = |body_index: usize| {
        parse_form_value(unquoted_lines[body_index].text, &FORM_BODY_LABELS)
            .is_some_and(str::is_empty)
    };
    let last_message_index = body_index
        .map_or(0, |body_index| {
            body_index + usize::from(is_label_only(body_index))
        })
        .max(message_index);
    let search_start =
        (last_message_index + 1).max(unquoted_lines.len().saturating_sub(MAX_SIGNATURE_LINES));
    let signature_start = (search_start..unquoted_lines.len()).find(|&index| {
        starts_signature(
            &unquoted_lines[message_index..index],
            &unquoted_lines[index..],
        )
    })?;
    let has_custom_sign_off =
        signature_start > search_start && is_custom_sign_off(unquoted_lines[signature_start - 1]);
    Some(signature_start - usize::from(has_custom_sign_off))
}

/// Returns the value after one of `labels`, separated by a colon (`Name: Pat`) or by the whitespace
/// between table cells.
fn parse_form_value<'t>(text: &'t str, labels: &PrefixSet) -> Option<&'t str> {
    let remainder = labels.strip_prefix(text).filter(|remainder| {
        remainder.is_empty() || remainder.starts_with([':', '\t']) || remainder.starts_with("  ")
    })?;
    Some(remainder.trim_start_matches([':', ' ', '\t']))
}

/// Returns whether the line above a signature is a sign-off that is not in [`SIGN_OFFS`].
fn is_custom_sign_off(line: &MailLine) -> bool {
    split_words(line.text).count() <= 6
        && (line.text.ends_with(',')
            || contains_any(
                line.text,
                &["great day", "good day", "nice day", "weekend", "thank"],
            ))
}

fn is_sentence(text: &str) -> bool {
    const MAX_SAMPLED_WORDS: usize = 16;
    let (mut word_count, mut capitalized_count) = (0, 0);
    for word in split_words(text).take(MAX_SAMPLED_WORDS) {
        word_count += 1;
        capitalized_count += usize::from(!word.starts_with(char::is_lowercase));
    }
    word_count > 4 && 2 * capitalized_count < word_count
}

fn is_greeting(text: &str) -> bool {
    GREETINGS.strip_prefix(text).is_some_and(|remainder| {
        let addressee = remainder.trim_end_matches([',', '!', ':', '.']);
        let max_words = if addressee.len() < remainder.len() && !remainder.ends_with(['!', '.']) {
            4
        } else {
            1
        };
        !addressee.contains([',', '?', '!']) && split_words(addressee).count() <= max_words
    })
}

fn starts_signature(preceding_lines: &[&mut MailLine], lines: &[&mut MailLine]) -> bool {
    let (line, following_lines) = (&lines[0], &lines[1..]);
    if line.text == "--"
        || line.kind == Some(RegionKind::Signature) && !is_greeting(line.text)
        || is_footer(lines)
    {
        return true;
    }
    if line.is_horizontal_rule() {
        let starts_block = |next_line: &&mut MailLine| {
            !next_line.is_horizontal_rule()
                && (starts_signature(preceding_lines, following_lines)
                    || is_name(next_line.text) && is_contact_block(following_lines, 0))
        };
        return following_lines.first().is_none_or(starts_block);
    }
    if let Some(remainder) = SIGN_OFFS.strip_prefix(line.undecorated_text) {
        let is_signed = |next_line: &&mut MailLine| {
            is_name(extract_name(next_line.text))
                || is_footer(following_lines)
                || !is_sentence(next_line.text)
                    && !is_first_person(next_line.text)
                    && !next_line.text.ends_with(['?', '.'])
        };
        let remainder =
            remainder.trim_start_matches([',', '.', '!', ' ', '-', '/', '|', '—', '，', '！']);
        return match split_words(remainder).count() {
            0 => following_lines.first().is_none_or(|next_line| {
                is_signed(next_line) || SIGN_OFFS.strip_prefix(next_line.text).is_some()
            }),
            _ => {
                SIGN_OFFS.strip_prefix(remainder).is_some()
                    || is_name(extract_name(remainder))
                        && !line.undecorated_text.starts_with("Best ")
            }
        };
    }
    let is_separated = line.follows_blank
        || preceding_lines[preceding_lines.len() - 1]
            .text
            .ends_with(['.', '?', '!']);
    if !may_start_with_name(line.undecorated_text) || !is_name(extract_name(line.undecorated_text))
    {
        return is_separated && is_labelled_contact(line.text) && is_contact_block(lines, 2);
    }
    let is_signed_off = is_separated
        && following_lines.is_empty()
        && is_name(line.undecorated_text)
        && split_words(line.text).count() <= 3;
    is_signed_off
        && preceding_lines
            .iter()
            .flat_map(|line| split_words(line.text))
            .nth(3)
            .is_some()
        || is_contact_block(lines, if is_separated { 1 } else { 2 })
}

fn is_footer(lines: &[&mut MailLine]) -> bool {
    is_device_footer(lines[0].undecorated_text)
        || is_apology(lines[0].undecorated_text)
        || is_form_footer(lines[0].undecorated_text)
        || is_disclaimer(
            lines[0].undecorated_text,
            lines.get(1).map(|next_line| next_line.text),
        )
}

/// Matches footers such as `Please excuse any typos`.
fn is_apology(text: &str) -> bool {
    text.len() <= MAX_APOLOGY_BYTES
        && ["typos", "brevity"]
            .iter()
            .any(|keyword| text.contains(keyword))
        && contains_any(text, &["excuse", "forgive", "pardon", "apologies for"])
}

/// Matches footers such as `Submitted by pat@example.com on 3 May`.
fn is_form_footer(text: &str) -> bool {
    FORM_FOOTER_PREFIXES.strip_prefix(text).is_some() && is_contact(text) && !is_first_person(text)
}

/// Matches footers such as `Sent from my iPhone`.
pub fn is_device_footer(text: &str) -> bool {
    DEVICE_FOOTER_PREFIXES
        .strip_prefix(text)
        .is_some_and(|remainder| {
            let clause = remainder
                .split(['.', ',', '-', '\n'])
                .next()
                .unwrap_or_default();
            split_words(clause).count() <= 6 && contains_any(clause, DEVICES)
        })
}

/// Matches a legal disclaimer, which may wrap onto `next_line` and is never in the first person.
pub fn is_disclaimer(text: &str, next_line: Option<&str>) -> bool {
    DISCLAIMER_PREFIXES.strip_prefix(text).is_some()
        && [Some(text), next_line]
            .into_iter()
            .flatten()
            .any(|text| contains_any(text, DISCLAIMER_KEYWORDS))
        && !is_first_person(text)
}

fn is_first_person(text: &str) -> bool {
    split_words(text).any(|word| {
        ["i", "i'm", "i've", "my", "me"]
            .iter()
            .any(|pronoun| pronoun.eq_ignore_ascii_case(word))
    })
}

/// Returns the text before the first delimiter: `Ann Lee` for `Ann Lee, Head of Sales | Acme`.
fn extract_name(text: &str) -> &str {
    // A longer prefix cannot be a name, so the search for a delimiter stops here.
    let prefix = &text[..text.floor_char_boundary(MAX_NAME_BYTES + 4)];
    let is_name_end = |&(offset, c): &(usize, char)| match c {
        '-' => prefix[..offset].ends_with(' ') && prefix[offset + 1..].starts_with(' '),
        _ => matches!(c, ',' | '|' | '•' | '·' | '(' | '—' | '–' | '/' | '<'),
    };
    prefix
        .char_indices()
        .find(is_name_end)
        .map_or(prefix, |(offset, _)| &prefix[..offset])
}

/// Returns whether the first words of `text` could be a name. This cheap prefilter rejects most
/// lines before [`is_name`] runs.
fn may_start_with_name(text: &str) -> bool {
    const MAX_NAME_WORDS: usize = 8;
    // Matches the bytes of one- and two-byte letters. These ranges contain no name delimiter.
    let is_letter_byte =
        |byte: u8| byte.is_ascii_alphabetic() | matches!(byte, 0x80..=0xbf | 0xc3..=0xd7);
    let mut remainder = text;
    for _ in 0..MAX_NAME_WORDS {
        let length = remainder
            .bytes()
            .position(|byte| !is_letter_byte(byte))
            .unwrap_or(remainder.len());
        let next_byte = remainder.as_bytes().get(length);
        if length > 3
            && next_byte.is_none_or(|&next_byte| next_byte == b' ')
            && remainder.starts_with(char::is_lowercase)
        {
            return false;
        }
        match next_byte {
            Some(b' ') => remainder = &remainder[length + 1..],
            _ => break,
        }
    }
    true
}

fn is_name(text: &str) -> bool {
    let is_particle = |word: &str| {
        [
            "de", "van", "von", "der", "da", "di", "al", "la", "bin", "of", "the", "and",
        ]
        .contains(&word)
    };
    text.len() <= MAX_NAME_BYTES
        && split_words(text).all(|word| word.starts_with(char::is_uppercase) || is_particle(word))
        && !text.contains(|c| matches!(c, '0'..='9' | '?' | '!' | ':'))
        && (1..=5).contains(&split_words(text).count())
}

fn is_contact(text: &str) -> bool {
    text.contains(['@', '|'])
        || text.bytes().filter(u8::is_ascii_digit).count() >= 7
        || contains_any(text, &["www.", "http", ".com"])
}

/// Matches lines such as `Tel: 020 7946 0958`.
fn is_labelled_contact(text: &str) -> bool {
    CONTACT_LABELS.strip_prefix(text).is_some() && is_contact(text)
}

/// Returns whether the lines before any footer are a block of names, job titles and addresses, with
/// at least `min_signal_count` contact details or affiliation keywords.
fn is_contact_block(lines: &[&mut MailLine], min_signal_count: usize) -> bool {
    let (mut signal_count, mut sentence_count, mut end) = (0, 0, lines.len());
    for (index, line) in lines.iter().enumerate() {
        if index > 0 && is_footer(&lines[index..]) {
            (signal_count, end) = (signal_count + 1, index);
            break;
        }
        if sentence_count > 1 && signal_count < 3 {
            return false;
        }
        if is_sentence(line.text) {
            sentence_count += 1;
        } else {
            let has_affiliation = split_words(line.text)
                .any(|word| AFFILIATION_KEYWORDS.strip_prefix(word) == Some(""));
            signal_count += usize::from(is_contact(line.text)) + usize::from(has_affiliation);
        }
    }
    let is_message = |line: &&mut MailLine| {
        is_sentence(line.text) && (line.text.ends_with('?') || is_first_person(line.text))
    };
    // One sentence is allowed, as a slogan. With three or more signals, any number of sentences are
    // treated as a disclaimer.
    (sentence_count <= 1 && signal_count >= min_signal_count + sentence_count || signal_count >= 3)
        && !lines[..end].iter().any(is_message)
}
