//! Detects email addresses, and the parts of a URL that identify a person or grant access.

use std::ops::Range;

use super::digit_groups::MIN_PII_DIGITS;
use super::scanner::{PiiMatch, PiiScanner};
use crate::text::pii_kind::PiiKind;

/// The maximum number of tokens on each side of the `@`.
const MAX_EMAIL_PART_TOKENS: usize = 40;

impl PiiScanner<'_> {
    /// Detects an email address around an `@` token. Returns the index of the token after it.
    pub(super) fn detect_email(&mut self, at_sign_index: usize) -> Option<usize> {
        let tokens = self.tokens;
        let is_word_or_symbol = |index: usize, symbols: &[u8]| {
            self.is_word(index) || symbols.contains(&self.get_punctuation(index))
        };
        let local_part = (0..at_sign_index)
            .rev()
            .take(MAX_EMAIL_PART_TOKENS)
            .take_while(|&index| {
                tokens.is_attached(index + 1) && is_word_or_symbol(index, b"._+-%!")
            });
        let first_index = local_part.filter(|&index| self.is_word(index)).last()?;
        let domain_part = (at_sign_index + 1..)
            .take(MAX_EMAIL_PART_TOKENS)
            .take_while(|&index| tokens.is_attached(index) && is_word_or_symbol(index, b".-_"));
        let is_domain_end = |&index: &usize| {
            self.get_punctuation(index - 1) == b'.'
                && tokens.word(index).starts_with(char::is_alphabetic)
        };
        let last_index = domain_part
            .filter(is_domain_end)
            .last()
            .filter(|_| self.is_word(at_sign_index + 1))?;
        Some(self.add_match(PiiMatch::new(first_index..last_index + 1, PiiKind::Email)))
    }

    /// Detects PII in a URL, and returns the index of the token after the URL. `slash_index` is the
    /// first slash of `://`, or the slash after the host. A host name is kept, because it is a
    /// useful feature.
    pub(super) fn detect_url_secrets(&mut self, slash_index: usize) -> Option<usize> {
        let tokens = self.tokens;
        let has_scheme = self.get_punctuation(slash_index + 1) == b'/'
            && self.get_punctuation(slash_index.checked_sub(1)?) == b':';
        let has_host = slash_index > 2
            && self.get_punctuation(slash_index - 2) == b'.'
            && tokens.is_attached(slash_index - 1)
            && tokens
                .word_bytes(slash_index - 1)
                .iter()
                .all(u8::is_ascii_alphabetic);
        if !tokens.is_attached(slash_index) || !has_scheme && !has_host {
            return None;
        }
        let is_url_token = |&index: &usize| {
            tokens.is_attached(index)
                && (self.is_word(index) || !b"\0<>\"".contains(&self.get_punctuation(index)))
        };
        let last_index = (slash_index + 1..)
            .take_while(is_url_token)
            .filter(|&index| self.is_word(index))
            .last()?;
        let mut start = slash_index + 1;
        for end in slash_index + 1..=last_index + 1 {
            if end <= last_index && !b"/?&=#;".contains(&self.get_punctuation(end)) {
                continue;
            }
            let is_host = has_scheme && start == slash_index + 2;
            if let Some(pii_match) = self.classify_url_segment(start..end, is_host) {
                self.add_match(pii_match);
            }
            start = end + 1;
        }
        Some(last_index + 1)
    }

    fn classify_url_segment(&self, segment: Range<usize>, is_host: bool) -> Option<PiiMatch> {
        let at_sign_index = segment
            .clone()
            .rfind(|&index| self.get_punctuation(index) == b'@');
        let is_numeric = |index| {
            self.tokens
                .word_bytes(index)
                .iter()
                .all(|&byte| byte.is_ascii_digit() || b".:".contains(&byte))
        };
        match at_sign_index {
            _ if segment.is_empty() => None,
            Some(at_sign_index) if is_host => Some(PiiMatch::new(
                segment.start..at_sign_index + 1,
                PiiKind::Token,
            )),
            Some(at_sign_index) if at_sign_index > segment.start => {
                Some(PiiMatch::new(segment, PiiKind::Email))
            }
            _ if is_host => segment
                .clone()
                .all(is_numeric)
                .then(|| PiiMatch::new(segment, PiiKind::Ip)),
            _ => {
                let is_secret = self.get_punctuation(segment.start - 1) == b'='
                    || self.is_machine_generated(segment.clone());
                is_secret.then(|| PiiMatch::new(segment, PiiKind::Token))
            }
        }
    }

    /// Returns whether a path segment is a generated identifier, as opposed to `reset-password` or
    /// `2024`.
    fn is_machine_generated(&self, segment: Range<usize>) -> bool {
        let is_code = |index| {
            let source_bytes = self.text[self.tokens.cleaned_span(index)].as_bytes();
            let case_transitions = source_bytes
                .windows(2)
                .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
            source_bytes.len() > 4 && source_bytes.iter().any(u8::is_ascii_digit)
                || source_bytes.len() > 20
                || 5 * case_transitions.count() > source_bytes.len()
        };
        let digits = segment
            .clone()
            .flat_map(|index| self.tokens.word_bytes(index))
            .filter(|byte| byte.is_ascii_digit());
        digits.count() >= MIN_PII_DIGITS || segment.into_iter().any(is_code)
    }
}
