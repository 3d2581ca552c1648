//! PII redaction: replaces PII tokens with placeholders, so that no model stores PII.
//!
//! [`PiiKind`](crate::text::PiiKind) describes the placeholder format.

mod addresses;
mod digit_groups;
mod numbers;
mod scanner;

pub(super) use self::digit_groups::MIN_PII_DIGITS;
use self::scanner::{PiiMatch, PiiScanner};
use crate::text::tokens::{ByteSpan, Token, Tokens};

/// The key of a one-byte token is that byte.
const AT_SIGN_KEY: u64 = b'@' as u64;
const SLASH_KEY: u64 = b'/' as u64;

/// Returns whether a token may contain a digit. The test is bitwise on `key`, which equals the
/// bytes of a word of up to 8 bytes.
#[inline(always)]
fn may_have_digit(key: u64, length: u32) -> bool {
    const LOW_BITS: u64 = u64::MAX / 255;
    let high_nibbles = (key ^ (LOW_BITS * 0x30)) & (LOW_BITS * 0xf0);
    length > 8 || high_nibbles.wrapping_sub(LOW_BITS) & !high_nibbles & (LOW_BITS * 0x80) != 0
}

pub(super) fn redact_pii(text: &str, tokens: &mut Tokens) {
    let pii_matches = find_pii(text, tokens);
    if !pii_matches.is_empty() {
        replace_with_placeholders(pii_matches, tokens);
    }
}

/// Returns the non-overlapping PII matches in text order.
fn find_pii(text: &str, tokens: &Tokens) -> Vec<PiiMatch> {
    let mut scanner = PiiScanner {
        text,
        tokens,
        matches: Vec::new(),
    };
    let mut next_index = 0;
    let min_length = numbers::compute_min_word_length(tokens.flags.max_digit_count as usize);
    let is_candidate = |token: &Token| {
        let length = token.folded_span.len();
        matches!(token.key, AT_SIGN_KEY | SLASH_KEY)
            | ((length as usize >= min_length) & may_have_digit(token.key, length))
    };
    while let Some(skipped_count) = tokens
        .list
        .get(next_index..)
        .and_then(|remaining_tokens| remaining_tokens.iter().position(is_candidate))
    {
        next_index += skipped_count;
        let end = match tokens.key(next_index) {
            AT_SIGN_KEY => scanner.detect_email(next_index),
            SLASH_KEY => scanner.detect_url_secrets(next_index),
            _ => scanner.detect_number(next_index),
        };
        next_index = end.unwrap_or(0).max(next_index + 1);
    }
    scanner.matches
}

fn replace_with_placeholders(pii_matches: Vec<PiiMatch>, tokens: &mut Tokens) {
    let (mut redacted_tokens, mut copied_count) = (Vec::with_capacity(tokens.len() + 2), 0);
    for PiiMatch {
        tokens: token_range,
        kind,
        shape,
        prefix_bytes,
        suffix_bytes,
    } in pii_matches
    {
        redacted_tokens.extend(&tokens.list[copied_count..token_range.start]);
        copied_count = token_range.end;
        let punctuation_count = token_range
            .clone()
            .filter(|&index| tokens.is_punctuation(index))
            .count();
        let redacted_span = ByteSpan {
            start: tokens.list[token_range.start].source.start + prefix_bytes as u32,
            end: tokens.list[token_range.end - 1].source.end - suffix_bytes as u32,
        };
        if prefix_bytes > 0 {
            redacted_tokens.push(tokens.slice_token(token_range.start, 0..prefix_bytes));
        }
        let separator = if shape.is_empty() { "" } else { " " };
        redacted_tokens.push(tokens.create_token(
            &[kind.placeholder_prefix(), separator, &shape, "]"].concat(),
            redacted_span,
        ));
        if suffix_bytes > 0 {
            let length = tokens.word_bytes(token_range.end - 1).len();
            redacted_tokens
                .push(tokens.slice_token(token_range.end - 1, length - suffix_bytes..length));
        }
        tokens.punctuation_count = (tokens.punctuation_count + 1).saturating_sub(punctuation_count);
    }
    redacted_tokens.extend(&tokens.list[copied_count..]);
    tokens.list = redacted_tokens;
}
