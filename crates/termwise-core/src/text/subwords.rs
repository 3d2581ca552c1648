//! Subword features: character n-grams of length 3 to 5, and the shape of a word that has digits.

use super::pii_kind::PiiKind;
use super::token_hash::{MAX_SHORT_WORD_BYTES, TOKEN_HASHER, hash_word};

/// Longer words are truncated, because further characters add cost but no information.
const MAX_WORD_CHARS: usize = 24;

/// The namespace for subword extraction.
pub struct Subwords;

impl Subwords {
    /// An upper bound on the number of subwords of one word.
    pub(crate) const MAX_PER_WORD: usize = 3 * MAX_WORD_CHARS;

    /// Calls `visit` with the key and the bytes of each subword of a folded word, and returns the
    /// number of subwords. A single-character word has none.
    #[inline(always)]
    pub fn for_each(word: &str, mut visit: impl FnMut(u64, &[u8])) -> usize {
        if let Some(pii_kind) = PiiKind::from_placeholder(word) {
            // A placeholder's only subword is its PII kind, which all shapes of that kind share.
            visit(
                hash_word(pii_kind.placeholder_prefix()),
                pii_kind.placeholder_prefix().as_bytes(),
            );
            return 1;
        }
        let (word, mut count) = if word.is_ascii() {
            let word = &word.as_bytes()[..word.len().min(MAX_WORD_CHARS)];
            (
                word,
                for_each_ngram(word, word.len(), |position| position, &mut visit),
            )
        } else {
            let (mut char_offsets, mut char_count) = ([0; MAX_WORD_CHARS + 3], 0);
            for (index, character) in word.char_indices().take(MAX_WORD_CHARS) {
                char_count += 1;
                char_offsets[char_count] = index as u8 + 1;
                char_offsets[char_count + 1] =
                    char_offsets[char_count] + character.len_utf8() as u8;
            }
            char_offsets[char_count + 2] = char_offsets[char_count + 1] + 1;
            let word = &word.as_bytes()[..usize::from(char_offsets[char_count + 1]) - 1];
            (
                word,
                for_each_ngram(
                    word,
                    char_count,
                    |position| char_offsets[position].into(),
                    &mut visit,
                ),
            )
        };
        if count > 0 && word.iter().any(u8::is_ascii_digit) {
            let WordShape {
                padded_bytes,
                length,
            } = compute_word_shape(word);
            visit(
                TOKEN_HASHER.hash_padded(&padded_bytes, length),
                &padded_bytes[..length],
            );
            count += 1;
        }
        count
    }

    /// Returns the value of each of a word's `count` subwords, such that they form a unit vector.
    #[inline]
    pub fn compute_weight(count: usize) -> f32 {
        (count.max(1) as f32).sqrt().recip()
    }
}

/// Visits the character n-grams of `word`, padded with a space on each side. `get_char_offset` maps
/// a character index in the padded word to its byte offset.
#[inline(always)]
fn for_each_ngram(
    word: &[u8],
    char_count: usize,
    get_char_offset: impl Fn(usize) -> usize,
    visit: &mut impl FnMut(u64, &[u8]),
) -> usize {
    let Some(full_window_count) = char_count.checked_sub(2) else {
        return 0;
    };
    let (mut padded_word, hasher) = (
        [b' '; 4 * MAX_WORD_CHARS + 2 * MAX_SHORT_WORD_BYTES],
        *TOKEN_HASHER,
    );
    padded_word[1..=word.len()].copy_from_slice(word);
    let mut visit_ngram = {
        #[inline(always)]
        |start: usize, length: usize| {
            let (remainder, byte_count) = (
                &padded_word[get_char_offset(start)..],
                get_char_offset(start + length) - get_char_offset(start),
            );
            visit(
                hasher.hash_padded(remainder, byte_count),
                &remainder[..byte_count],
            );
        }
    };
    for start in 0..full_window_count {
        visit_ngram(start, 3);
        visit_ngram(start, 4);
        visit_ngram(start, 5);
    }
    visit_ngram(full_window_count, 3);
    visit_ngram(full_window_count, 4);
    visit_ngram(full_window_count + 1, 3);
    3 * (full_window_count + 1)
}

struct WordShape {
    padded_bytes: [u8; 2 * MAX_SHORT_WORD_BYTES],
    length: usize,
}

/// Computes the word shape, such as `#000a` for `150p`, which generalises to unseen prices and
/// codes.
#[inline]
fn compute_word_shape(word: &[u8]) -> WordShape {
    let (mut shape, mut length) = ([b'#'; _], 1);
    for byte in word {
        shape[length] = if byte.is_ascii_digit() { b'0' } else { b'a' };
        length += usize::from(byte.is_ascii_digit() || shape[length - 1] != b'a');
    }
    WordShape {
        padded_bytes: shape,
        length,
    }
}

#[test]
fn subwords_are_all_character_ngrams_of_length_three_to_five() {
    let long_word = "𐐨".repeat(30);
    for word in [
        "",
        "a",
        "é",
        "ab",
        "abc",
        "refundable",
        "naïveté",
        "a1",
        "150p",
        "é1éé",
        &long_word,
    ] {
        let padded_word: Vec<_> = [' ']
            .into_iter()
            .chain(word.chars().take(MAX_WORD_CHARS))
            .chain([' '])
            .collect();
        let windows = (3..=5).flat_map(|length| padded_word.windows(length));
        let mut expected: Vec<String> = windows
            .filter(|_| padded_word.len() > 3)
            .map(String::from_iter)
            .collect();
        let shapes = [("a1", "#a0"), ("150p", "#000a"), ("é1éé", "#a0a")];
        expected.extend(
            shapes
                .iter()
                .filter(|(shaped_word, _)| *shaped_word == word)
                .map(|(_, shape)| shape.to_string()),
        );
        let mut actual = Vec::new();
        let count = Subwords::for_each(word, |key, bytes| {
            let subword = str::from_utf8(bytes).unwrap();
            assert_eq!(key, hash_word(subword));
            actual.push(subword.to_owned());
        });
        actual.sort();
        expected.sort();
        assert_eq!((count, actual), (expected.len(), expected));
    }
}
