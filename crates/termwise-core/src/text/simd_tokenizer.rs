//! The tokenizer's entry point and ASCII fast path, which finds token boundaries in 64-byte blocks
//! with SIMD comparisons.
//!
//! Non-ASCII bytes are classified as letters here. A run that contains any is passed to the Unicode
//! tokenizer, so a single curly quote slows down one word rather than the whole text.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use super::token_hash::{MAX_SHORT_WORD_BYTES, TOKEN_HASHER, WordHalves, split_halves};
use super::tokens::{ByteSpan, Token, TokenBoundaries, TokenizerFlags, Tokens};

const BLOCK_BYTES: usize = 64;
const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// Keeps offsets within 32 bits even if normalization expands a text elevenfold.
const MAX_TEXT_BYTES: usize = 256 << 20;

impl Tokens {
    /// Replaces the contents with the tokens of `text`. Only the first 256 MiB are tokenized.
    pub fn tokenize(&mut self, text: &str) {
        self.clear();
        self.tokenize_simd(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
    }

    fn tokenize_simd(&mut self, text: &str) {
        let mut boundaries = std::mem::take(&mut self.boundaries);
        dispatch!(Level::new(), simd => {
            let count = self.find_boundaries(simd, text, &mut boundaries);
            self.push_tokens(text, &boundaries.starts[..count], &boundaries.ends[..count]);
        });
        self.boundaries = boundaries;
    }

    /// Copies `text` to `folded_bytes` with ASCII letters in lower case, writes the boundaries of
    /// each run and sets `flags`. Returns the number of runs.
    #[inline(always)]
    fn find_boundaries<S: Simd>(
        &mut self,
        simd: S,
        text: &str,
        boundaries: &mut TokenBoundaries,
    ) -> usize {
        // The last block always has at least one padding byte, which terminates the last run.
        let block_count = text.len() / BLOCK_BYTES + 1;
        self.folded_bytes.extend_from_slice(text.as_bytes());
        self.folded_bytes
            .extend_from_slice(&[0; BLOCK_BYTES + MAX_SHORT_WORD_BYTES]);
        let (mut start_count, mut end_count) = (0, 0);
        let (mut letter_carry, mut punctuation_carry) = (0, 0);
        let (mut digit_count, mut address_mask, mut letter_spacing_mask, mut previous_single_mask) =
            (0u32, 0, 0, 0);
        let (mut previous_digit_count, mut line_break_mask) = (0, 0);
        for offset in (0..block_count).map(|block| block * BLOCK_BYTES) {
            let next_byte = self.folded_bytes[offset + BLOCK_BYTES];
            let next_letter_bit =
                u64::from(next_byte.is_ascii_alphanumeric() | !next_byte.is_ascii());
            let block = &mut self.folded_bytes[offset..offset + BLOCK_BYTES];
            let bytes = u8x64::from_slice(simd, block);
            let lowercase_bytes = (bytes - b'A').simd_lt(26).select(bytes | 0x20, bytes);
            lowercase_bytes.store_slice(block);

            let digit_mask = (lowercase_bytes - b'0').simd_lt(10).to_bitmask();
            let letter_mask = ((lowercase_bytes - b'a').simd_lt(26) | lowercase_bytes.simd_gt(127))
                .to_bitmask()
                | digit_mask;
            let apostrophe_mask = lowercase_bytes.simd_eq(b'\'').to_bitmask()
                & (letter_mask << 1 | letter_carry & 1)
                & (letter_mask >> 1 | next_letter_bit << 63);
            let word_mask = letter_mask | apostrophe_mask;
            let punctuation_mask = (lowercase_bytes - b'!')
                .simd_lt(b'~' - b'!' + 1)
                .to_bitmask()
                & !word_mask;
            let after_word_mask = word_mask << 1 | letter_carry >> 1;

            start_count += write_positions(
                word_mask & !after_word_mask | punctuation_mask,
                offset,
                &mut boundaries.starts,
                start_count,
            );
            let end_mask = !word_mask & after_word_mask | punctuation_mask << 1 | punctuation_carry;
            end_count += write_positions(end_mask, offset, &mut boundaries.ends, end_count);
            self.punctuation_count += punctuation_mask.count_ones() as usize;

            digit_count = digit_count.max(digit_mask.count_ones() + previous_digit_count);
            previous_digit_count = digit_mask.count_ones();
            address_mask |=
                (lowercase_bytes.simd_eq(b'@') | lowercase_bytes.simd_eq(b'/')).to_bitmask();
            line_break_mask |= (lowercase_bytes - b'\n').simd_lt(4).to_bitmask();
            let single_mask = word_mask & !after_word_mask & !(word_mask >> 1);
            let shift_single_mask =
                |bits: u32| single_mask << bits | previous_single_mask >> (64 - bits);
            letter_spacing_mask |=
                single_mask & shift_single_mask(2) & shift_single_mask(4) & shift_single_mask(6);
            previous_single_mask = single_mask;

            // Bit 0 is set if the block ended in a letter, and bit 1 if it ended inside a word.
            letter_carry = letter_mask >> 63 | (word_mask >> 63) << 1;
            punctuation_carry = punctuation_mask >> 63;
        }
        self.flags = TokenizerFlags {
            max_digit_count: digit_count,
            may_have_address: address_mask != 0,
            may_have_lines: line_break_mask != 0,
            may_have_letter_spacing: letter_spacing_mask != 0,
            ..TokenizerFlags::default()
        };
        start_count
    }

    #[inline(always)]
    fn push_tokens(&mut self, text: &str, starts: &[u32], ends: &[u32]) {
        let hasher = *TOKEN_HASHER;
        self.list.reserve(starts.len());
        for (&start, &end) in starts.iter().zip(ends) {
            let length = (end - start) as usize;
            let window = &self.folded_bytes[start as usize..][..MAX_SHORT_WORD_BYTES];
            let WordHalves { low, high } = split_halves(
                window
                    .try_into()
                    .expect("`window` must have `MAX_SHORT_WORD_BYTES` bytes"),
                length,
            );
            if length <= MAX_SHORT_WORD_BYTES && (low | high) & HIGH_BITS == 0 {
                self.push_ascii_token(hasher.hash_short(low, high), ByteSpan { start, end });
            } else {
                self.push_token_slow_path(text, start, end);
            }
        }
    }

    #[inline(always)]
    fn push_ascii_token(&mut self, key: u64, source: ByteSpan) {
        self.list.push(Token {
            key,
            source,
            folded_span: source,
        });
    }

    #[inline(never)]
    fn push_token_slow_path(&mut self, text: &str, start: u32, end: u32) {
        let segment = &text[start as usize..end as usize];
        if segment.is_ascii() {
            self.flags.may_have_address = true;
            self.push_ascii_token(
                TOKEN_HASHER.hash_padded(&self.folded_bytes[start as usize..], segment.len()),
                ByteSpan { start, end },
            );
        } else {
            self.tokenize_unicode(segment, start);
        }
    }
}

/// Writes the positions of the set bits to `positions` from `start_index`, and returns their count.
///
/// Positions are written in chunks of eight, past the last set bit, because a loop with a variable
/// trip count causes branch mispredictions.
#[inline(always)]
fn write_positions(
    mut bits: u64,
    offset: usize,
    positions: &mut Vec<u32>,
    start_index: usize,
) -> usize {
    if positions.len() < start_index + BLOCK_BYTES {
        positions.resize(2 * (start_index + BLOCK_BYTES), 0);
    }
    let count = bits.count_ones() as usize;
    let (chunks, _) = positions[start_index..start_index + BLOCK_BYTES].as_chunks_mut::<8>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        for position in chunk {
            *position = offset as u32 + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if index >= 1 && bits == 0 {
            break;
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::text::{hash_word, words};

    #[derive(Debug, PartialEq)]
    struct TokenSnapshot {
        word: String,
        span: Range<usize>,
        key: u64,
    }

    fn snapshot_tokens(tokens: &Tokens) -> Vec<TokenSnapshot> {
        (0..tokens.len())
            .map(|index| TokenSnapshot {
                word: tokens.word(index).to_owned(),
                span: tokens.span(index),
                key: tokens.key(index),
            })
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn simd_tokenizer_matches_unicode_tokenizer(
            text in "([a-zA-Z0-9]{1,20}|[\\x00-\\x7f]|[ ']|[’é…好ßﬁ👍🇫🇷\u{301}\u{200d}\u{a0}]|\\PC){0,60}"
        ) {
            let (mut simd_tokens, mut unicode_tokens) = (Tokens::default(), Tokens::default());
            simd_tokens.tokenize(&text);
            unicode_tokens.tokenize_unicode(&text, 0);
            prop_assert_eq!(snapshot_tokens(&simd_tokens), snapshot_tokens(&unicode_tokens));
            prop_assert_eq!(simd_tokens.word_count(), unicode_tokens.word_count());
            for index in 0..simd_tokens.len() {
                prop_assert!(text.get(simd_tokens.span(index)).is_some_and(|source| !source.is_empty()));
                prop_assert_eq!(simd_tokens.key(index), hash_word(simd_tokens.word(index)));
            }
        }
    }

    #[test]
    fn unicode_variants_fold_to_one_token() {
        for variant in ["FREE", "ｆｒｅｅ", "ⓕⓡⓔⓔ", "𝐅𝐫𝐞𝐞", "fr\u{200b}e\u{ad}e"]
        {
            assert_eq!(words(variant), ["free"], "variant={variant}");
        }
        assert_eq!(
            words("Cafe\u{301} STRAẞE ΟΔΟΣ ｶﾞ"),
            ["café", "strasse", "οδοσ", "ガ"]
        );
        assert_eq!(words("\u{1112}\u{1161}\u{11ab}국"), ["한국"]);
    }

    #[test]
    fn combining_marks_attach_to_base_letters() {
        assert_eq!(words("हिन्दी भाषा"), ["हिन्दी", "भाषा"]);
        assert_eq!(words("ดีมาก"), ["ดี", "ม", "า", "ก"]);
    }

    #[test]
    fn unspaced_scripts_and_emoji_split_by_character() {
        assert_eq!(words("很好，ok👍🏽👍"), ["很", "好", ",", "ok", "👍", "👍"]);
        assert_eq!(words("🇫🇷🇩🇪👩‍💻❤️"), ["🇫🇷", "🇩🇪", "👩‍💻", "❤"]);
    }

    #[test]
    fn apostrophe_joins_only_between_letters() {
        assert_eq!(words("'it’s' a''b"), ["'", "it's", "'", "a", "'", "'", "b"]);
    }
}
