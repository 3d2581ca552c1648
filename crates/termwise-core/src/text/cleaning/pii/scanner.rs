//! The state and the token predicates that the PII detectors share.

use std::ops::Range;

use crate::text::char_classes::is_unspaced;
use crate::text::pii_kind::PiiKind;
use crate::text::tokens::Tokens;

pub(super) struct PiiMatch {
    pub tokens: Range<usize>,
    pub kind: PiiKind,
    pub shape: String,
    /// The leading bytes of the first token that are not redacted: `call` in `call0123456789now`.
    pub prefix_bytes: usize,
    /// The trailing bytes of the last token that are not redacted: `now` in `call0123456789now`.
    pub suffix_bytes: usize,
}

impl PiiMatch {
    pub fn new(tokens: Range<usize>, kind: PiiKind) -> Self {
        Self {
            tokens,
            kind,
            shape: String::new(),
            prefix_bytes: 0,
            suffix_bytes: 0,
        }
    }
}

/// A text and its tokens, with the PII matches found so far.
pub(super) struct PiiScanner<'a> {
    pub text: &'a str,
    pub tokens: &'a Tokens,
    pub matches: Vec<PiiMatch>,
}

impl PiiScanner<'_> {
    /// Returns the token's byte if it is ASCII punctuation, with Unicode dashes mapped to `-`.
    /// Returns 0 for other tokens and for an out-of-bounds `index`.
    #[inline]
    pub fn get_punctuation(&self, index: usize) -> u8 {
        match (index < self.tokens.len()).then(|| self.tokens.word_bytes(index)) {
            Some(&[byte]) if byte.is_ascii_punctuation() => byte,
            Some([0xe2, 0x80, 0x90..=0x94]) => b'-',
            _ => 0,
        }
    }

    pub fn is_word(&self, index: usize) -> bool {
        match (index < self.tokens.len()).then(|| self.tokens.word_bytes(index)) {
            None | Some([]) => false,
            Some([first_byte, ..]) if first_byte.is_ascii() => first_byte.is_ascii_alphanumeric(),
            Some(_) => {
                let word = self.tokens.word(index);
                word.starts_with(char::is_alphanumeric) && !is_unspaced(word)
            }
        }
    }

    /// Returns whether at most one space separates the token from the previous token.
    pub fn is_adjacent(&self, index: usize) -> bool {
        let get_separator = || {
            self.text
                .get(self.tokens.cleaned_span(index - 1).end..self.tokens.cleaned_span(index).start)
        };
        self.tokens.is_attached(index)
            || index < self.tokens.len()
                && matches!(
                    get_separator(),
                    Some(" " | "\u{a0}" | "\u{202f}" | "\u{2009}")
                )
    }

    /// Records `pii_match`, merged with any earlier matches that it overlaps. Returns the index of
    /// the token after the match.
    pub fn add_match(&mut self, mut pii_match: PiiMatch) -> usize {
        while let Some(previous_match) = self
            .matches
            .pop_if(|previous_match| previous_match.tokens.end > pii_match.tokens.start)
        {
            pii_match.tokens.start = pii_match.tokens.start.min(previous_match.tokens.start);
            pii_match.prefix_bytes = 0;
        }
        self.matches.push_mut(pii_match).tokens.end
    }
}
