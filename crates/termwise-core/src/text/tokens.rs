//! The reusable token buffer. The tokenizers fill it, and the cleaning steps rewrite it.

use std::ops::Range;

use super::char_classes::{CharFlags, is_punctuation};
use super::extracted_text::ExtractedText;
use super::token_hash::hash_word;

/// The tokens of the most recently tokenized text. Reusing one instance avoids allocations.
#[derive(Default)]
pub struct Tokens {
    pub(super) list: Vec<Token>,
    /// The lower-cased text, followed by the folded forms of the non-ASCII and rewritten tokens.
    pub(super) folded_bytes: Vec<u8>,
    pub(super) punctuation_count: usize,
    pub(super) boundaries: TokenBoundaries,
    pub(super) flags: TokenizerFlags,
    pub(super) cleaning_state: CleaningState,
}

/// Text properties that the tokenizer records, so that cleaning can skip inapplicable steps.
#[derive(Clone, Copy, Default)]
pub(super) struct TokenizerFlags {
    /// An upper bound on the number of digits in one number.
    pub max_digit_count: u32,
    /// Whether the text has an `@`, a `/`, or an ASCII word long enough to be a secret key.
    pub may_have_address: bool,
    pub may_have_lines: bool,
    /// Whether the text has four single letters, each separated from the next by one character.
    pub may_have_letter_spacing: bool,
    /// The union of the flags of all characters that the Unicode tokenizer processed.
    pub char_flags: CharFlags,
}

/// The SIMD tokenizer's buffers for the byte offsets of letter runs and punctuation marks.
#[derive(Default)]
pub(super) struct TokenBoundaries {
    pub starts: Vec<u32>,
    pub ends: Vec<u32>,
}

/// The reusable buffers of the cleaning steps, and their results for the current text.
#[derive(Default)]
pub(super) struct CleaningState {
    pub extracted_text: ExtractedText,
    pub fields: Vec<Range<usize>>,
    pub dropped_spans: Vec<Range<usize>>,
    /// The start offsets in `Tokens::folded_bytes` of the de-obfuscated words, in ascending order.
    pub obfuscated_starts: Vec<u32>,
    pub is_modified: bool,
}

impl CleaningState {
    #[inline]
    fn clear(&mut self) {
        self.extracted_text.clear();
        self.obfuscated_starts.clear();
        self.is_modified = false;
    }
}

/// A half-open byte range. Unlike `Range<usize>`, it is `Copy` and takes 8 bytes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ByteSpan {
    pub start: u32,
    pub end: u32,
}

impl ByteSpan {
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.end - self.start
    }

    #[inline(always)]
    fn to_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub key: u64,
    /// The token's span in the tokenized text.
    pub source: ByteSpan,
    /// The span of the token's folded form in `Tokens::folded_bytes`.
    pub folded_span: ByteSpan,
}

impl Tokens {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.folded_bytes.clear();
        self.punctuation_count = 0;
        self.flags = TokenizerFlags::default();
        self.cleaning_state.clear();
    }

    /// Returns the number of tokens.
    #[inline]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Returns whether the text has no tokens.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Returns the number of tokens that are not punctuation.
    #[inline]
    pub fn word_count(&self) -> usize {
        self.list.len() - self.punctuation_count
    }

    /// Returns the folded form of the token at `index`.
    #[inline]
    pub fn word(&self, index: usize) -> &str {
        str::from_utf8(self.word_bytes(index)).expect("a token must be valid UTF-8")
    }

    /// Returns the byte range in the original text of the token at `index`.
    pub fn span(&self, index: usize) -> Range<usize> {
        self.cleaning_state
            .extracted_text
            .map_to_source(self.cleaned_span(index))
    }

    /// Returns the token's byte range in the tokenized text, which may have had its markup
    /// stripped.
    #[inline(always)]
    pub(super) fn cleaned_span(&self, index: usize) -> Range<usize> {
        self.list[index].source.to_range()
    }

    /// Returns the bytes of [`word`](Self::word), without UTF-8 validation.
    #[inline(always)]
    pub(crate) fn word_bytes(&self, index: usize) -> &[u8] {
        &self.folded_bytes[self.list[index].folded_span.to_range()]
    }

    /// Returns whether the token directly follows the previous token, with no whitespace between.
    #[inline(always)]
    pub(crate) fn is_attached(&self, index: usize) -> bool {
        index > 0
            && index < self.len()
            && self.list[index].source.start <= self.list[index - 1].source.end
    }

    /// Creates a token with the folded form `word` and the span `source`.
    pub(super) fn create_token(&mut self, word: &str, source: ByteSpan) -> Token {
        let start = self.folded_bytes.len() as u32;
        self.folded_bytes.extend_from_slice(word.as_bytes());
        Token {
            key: hash_word(word),
            source,
            folded_span: ByteSpan {
                start,
                end: self.folded_bytes.len() as u32,
            },
        }
    }

    /// Creates a token for `byte_range` within the ASCII token at `index`.
    pub(super) fn slice_token(&self, index: usize, byte_range: Range<usize>) -> Token {
        let token_start = self.list[index].source.start;
        let span = ByteSpan {
            start: token_start + byte_range.start as u32,
            end: token_start + byte_range.end as u32,
        };
        Token {
            key: hash_word(&self.word(index)[byte_range]),
            source: span,
            folded_span: span,
        }
    }

    /// Returns whether the token at `index` is not a word; see [`is_punctuation`].
    #[doc(hidden)]
    #[inline]
    pub fn is_punctuation(&self, index: usize) -> bool {
        match self.word_bytes(index) {
            [first_byte, ..] if first_byte.is_ascii() => !first_byte.is_ascii_alphanumeric(),
            _ => is_punctuation(self.word(index)),
        }
    }

    /// Returns the hash key of the token at `index`. Keys are valid only within this process.
    #[doc(hidden)]
    #[inline(always)]
    pub fn key(&self, index: usize) -> u64 {
        self.list[index].key
    }

    /// Returns the [key](Self::key) of each token, in order.
    #[doc(hidden)]
    #[inline(always)]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = u64> + Clone {
        self.list.iter().map(|token| token.key)
    }

    /// Returns false if no token can have an accent.
    #[inline]
    pub(crate) fn may_have_accents(&self) -> bool {
        self.flags.char_flags.intersects(CharFlags::NON_ASCII)
    }

    /// Returns the indices of the tokens that were obfuscated by letter spacing or homoglyphs.
    pub(crate) fn iter_obfuscated(&self) -> impl Iterator<Item = usize> {
        let starts = &self.cleaning_state.obfuscated_starts;
        let indices = 0..if starts.is_empty() { 0 } else { self.len() };
        indices.filter(|&index| {
            starts
                .binary_search(&self.list[index].folded_span.start)
                .is_ok()
        })
    }

    /// Recomputes `punctuation_count` and marks the tokens as modified. Call this method after
    /// rewriting `list`.
    pub(super) fn recount_punctuation(&mut self) {
        self.punctuation_count = (0..self.len())
            .filter(|&index| self.is_punctuation(index))
            .count();
        self.cleaning_state.is_modified = true;
    }
}
