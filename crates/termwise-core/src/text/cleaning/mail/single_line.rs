//! Detects quotes and signatures in an email whose line breaks were removed by an export or a form.

use std::ops::Range;
use std::sync::LazyLock;

use super::signature::{is_device_footer, is_disclaimer};
use crate::text::extracted_text::{MailRegion, RegionKind};
use crate::text::token_hash::hash_word;
use crate::text::tokens::Tokens;

const TRIGGER_WORDS: [&str; 9] = [
    "regards",
    "sincerely",
    "cheers",
    "thanks",
    "best",
    "sent",
    "wrote",
    "original",
    "confidential",
];
const SIGN_OFF_PREFIXES: [&str; 10] = [
    "best", "kind", "kindest", "warm", "warmest", "with", "many", "yours", "thanks", "and",
];
/// The maximum number of tokens by which a quote or a disclaimer can precede its trigger word.
const MAX_LOOKBEHIND_TOKENS: usize = 40;
const MAX_QUOTED_LINE_BYTES: usize = 1000;

/// The keys of the trigger words, with a hash filter that rejects most other keys in one lookup.
struct TriggerSet {
    keys: [u64; TRIGGER_WORDS.len()],
    slots: [bool; 1024],
}

#[inline(always)]
fn compute_slot(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize
}

#[inline(always)]
fn is_trigger(key: u64, triggers: &TriggerSet) -> bool {
    triggers.slots[compute_slot(key)] && triggers.keys.contains(&key)
}

static TRIGGER_SET: LazyLock<TriggerSet> = LazyLock::new(|| {
    let (keys, mut slots) = (TRIGGER_WORDS.map(hash_word), [false; 1024]);
    keys.iter().for_each(|&key| slots[compute_slot(key)] = true);
    TriggerSet { keys, slots }
});

#[inline]
pub fn has_trigger(tokens: &Tokens) -> bool {
    let triggers = &*TRIGGER_SET;
    let scanner = SingleLineScanner { text: "", tokens };
    // Most trigger words occur in ordinary sentences, which a check of the next token rules out.
    tokens
        .keys()
        .enumerate()
        .any(|(index, key)| is_trigger(key, triggers) && scanner.may_start_region(index))
}

/// The regions that start in the middle of a line.
#[derive(Default)]
pub struct InlineRegions {
    /// Extends to the start of the quote, or else to the end of the field.
    signature: Option<MailRegion>,
    /// Extends to the end of the field.
    quote: Option<MailRegion>,
}

impl InlineRegions {
    pub fn iter(&self) -> impl Iterator<Item = &MailRegion> {
        self.signature.iter().chain(&self.quote)
    }
}

/// Finds the first inline signature and the first inline quote in `field`.
pub fn find_regions(text: &str, field: &Range<usize>, tokens: &Tokens) -> InlineRegions {
    let (scanner, triggers) = (SingleLineScanner { text, tokens }, &*TRIGGER_SET);
    let first_index = tokens
        .list
        .partition_point(|token| (token.source.start as usize) < field.start);
    let field_tokens = (first_index..tokens.len())
        .take_while(|&index| tokens.cleaned_span(index).start < field.end);
    let (mut signature_start, mut quote_start) = (None, None);
    for trigger_index in field_tokens
        .filter(|&index| is_trigger(tokens.key(index), triggers) && scanner.may_start_region(index))
    {
        let to_byte_offset = |start: Option<usize>| {
            start
                .filter(|&start| start > first_index && scanner.is_inline(start))
                .map(|start| tokens.cleaned_span(start).start)
        };
        quote_start = to_byte_offset(scanner.find_quote_start(trigger_index));
        if quote_start.is_some() {
            break;
        }
        signature_start =
            signature_start.or_else(|| to_byte_offset(scanner.find_signature_start(trigger_index)));
    }
    let build_region = |start: Option<usize>, end, kind| {
        start.filter(|&start| start < end).map(|start| MailRegion {
            span: start..end,
            kind,
        })
    };
    InlineRegions {
        signature: build_region(
            signature_start,
            quote_start.unwrap_or(field.end),
            RegionKind::Signature,
        ),
        quote: build_region(quote_start, field.end, RegionKind::Quote),
    }
}

struct SingleLineScanner<'a> {
    text: &'a str,
    tokens: &'a Tokens,
}

impl SingleLineScanner<'_> {
    /// Returns the folded bytes of a token, or an empty slice if `index` is out of bounds.
    fn get_word(&self, index: usize) -> &[u8] {
        if index < self.tokens.len() {
            self.tokens.word_bytes(index)
        } else {
            b""
        }
    }

    fn may_start_region(&self, trigger_index: usize) -> bool {
        match (
            self.get_word(trigger_index),
            self.get_word(trigger_index + 1),
        ) {
            (b"best" | b"cheers" | b"thanks", next_word) => {
                next_word == b"," || next_word == b"wishes"
            }
            (b"sent", next_word) => next_word == b"from" || next_word == b":",
            (b"wrote", next_word) => next_word == b":",
            (b"original", next_word) => next_word == b"message",
            _ => true,
        }
    }

    fn is_capitalized(&self, index: usize) -> bool {
        self.get_word(index).len() > 1
            && self.text[self.tokens.cleaned_span(index)].starts_with(char::is_uppercase)
    }

    fn follows_sentence(&self, index: usize) -> bool {
        matches!(
            self.get_word(index.wrapping_sub(1)),
            b"." | b"?" | b"!" | b"-"
        )
    }

    /// Returns whether the token is in the middle of an unquoted line. The line-based rules handle
    /// the other cases.
    fn is_inline(&self, index: usize) -> bool {
        let separator = self
            .text
            .get(self.tokens.cleaned_span(index - 1).end..self.tokens.cleaned_span(index).start);
        let start = self.tokens.cleaned_span(index).start;
        let preceding_text = &self.text[self
            .text
            .floor_char_boundary(start.saturating_sub(MAX_QUOTED_LINE_BYTES))
            ..start];
        let is_quoted = preceding_text
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.starts_with('>'));
        separator.is_some_and(|separator| !separator.contains(['\n', '\r'])) && !is_quoted
    }

    fn get_text_from(&self, index: usize) -> &str {
        &self.text[self.tokens.cleaned_span(index).start..]
    }

    fn find_quote_start(&self, trigger_index: usize) -> Option<usize> {
        let mut preceding_indices = (0..trigger_index).rev().take(MAX_LOOKBEHIND_TOKENS);
        match (
            self.get_word(trigger_index),
            self.get_word(trigger_index + 1),
        ) {
            (b"wrote", _) => {
                let has_date = |on_index: usize| {
                    (on_index..trigger_index)
                        .any(|index| self.get_word(index).first().is_some_and(u8::is_ascii_digit))
                };
                preceding_indices
                    .find(|&index| self.get_word(index) == b"on" && self.is_capitalized(index))
                    .filter(|&on_index| has_date(on_index))
            }
            (b"sent", b":") => preceding_indices
                .find(|&index| self.get_word(index) == b"from" && self.get_word(index + 1) == b":"),
            (b"original", _) => preceding_indices
                .take_while(|&index| self.get_word(index) == b"-")
                .last(),
            _ => None,
        }
    }

    fn find_signature_start(&self, trigger_index: usize) -> Option<usize> {
        match self.get_word(trigger_index) {
            b"sent" => (self.is_capitalized(trigger_index)
                && is_device_footer(self.get_text_from(trigger_index)))
            .then_some(trigger_index),
            b"confidential" => {
                let mut starts = (0..=trigger_index)
                    .rev()
                    .take(MAX_LOOKBEHIND_TOKENS)
                    .filter(|&index| self.is_capitalized(index));
                starts.find(|&index| is_disclaimer(self.get_text_from(index), None))
            }
            b"wrote" | b"original" => None,
            sign_off => {
                let is_sign_off_prefix = |&index: &usize| {
                    SIGN_OFF_PREFIXES
                        .iter()
                        .any(|word| word.as_bytes() == self.get_word(index))
                };
                let start = (0..trigger_index)
                    .rev()
                    .take(3)
                    .take_while(is_sign_off_prefix)
                    .filter(|&index| self.is_capitalized(index))
                    .last()
                    .unwrap_or(trigger_index);
                let mut name_index =
                    trigger_index + 1 + usize::from(self.get_word(trigger_index + 1) == b"wishes");
                name_index += usize::from(matches!(self.get_word(name_index), b"," | b"." | b"-"));
                let is_name_end = |index| {
                    self.is_capitalized(index)
                        || !self
                            .get_word(index)
                            .first()
                            .is_some_and(u8::is_ascii_alphabetic)
                };
                let is_signed = self.is_capitalized(name_index) && is_name_end(name_index + 1);
                let is_formal_sign_off = matches!(sign_off, b"regards" | b"sincerely");
                let is_separated = self.is_capitalized(start) || self.follows_sentence(start);
                (is_separated
                    && (is_signed || is_formal_sign_off && self.get_word(name_index).is_empty()))
                .then_some(start)
            }
        }
    }
}
