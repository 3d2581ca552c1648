//! Case-insensitive matching of phrases at the start of a line.

use crate::text::char_classes::lookup_char;

/// Returns the remainder of `text` if it starts with `phrase`, ending at a word boundary. `phrase`
/// must be in lower case.
#[inline]
fn strip_phrase<'t>(text: &'t str, phrase: &str) -> Option<&'t str> {
    let (prefix, remainder) = text.split_at_checked(phrase.len())?;
    let is_match = match phrase.is_ascii() {
        true => prefix.eq_ignore_ascii_case(phrase),
        false => prefix
            .chars()
            .flat_map(char::to_lowercase)
            .eq(phrase.chars()),
    };
    let splits_word = || {
        phrase.ends_with(|last_char: char| last_char.is_lowercase())
            && remainder.starts_with(char::is_alphabetic)
    };
    (is_match && !splits_word()).then_some(remainder)
}

/// Returns the remainder of `text` after the longest of `phrases` that it starts with.
#[inline]
pub fn strip_longest_phrase<'t>(text: &'t str, phrases: &[&str]) -> Option<&'t str> {
    let first_char = lookup_char(text.chars().next()?);
    let (last_byte_index, last_byte) = (
        usize::from(first_char.length) - 1,
        first_char.bytes[usize::from(first_char.length) - 1],
    );
    let candidate_phrases = phrases
        .iter()
        .filter(|phrase| phrase.as_bytes().get(last_byte_index) == Some(&last_byte));
    candidate_phrases
        .filter_map(|phrase| strip_phrase(text, phrase))
        .min_by_key(|remainder| remainder.len())
}

/// A set of line prefixes, with a hash filter on the first word that rejects most lines quickly.
pub struct PrefixSet {
    phrases: &'static [&'static str],
    first_word_filter: [u64; 16],
}

impl PrefixSet {
    pub const fn new(phrases: &'static [&'static str]) -> Self {
        let (mut first_word_filter, mut index) = ([0; 16], 0);
        while index < phrases.len() {
            let slot = hash_first_word(phrases[index]);
            first_word_filter[slot / 64] |= 1 << (slot % 64);
            index += 1;
        }
        Self {
            phrases,
            first_word_filter,
        }
    }

    /// Returns the remainder of `text` after the longest matching prefix in the set.
    #[inline]
    pub fn strip_prefix<'t>(&self, text: &'t str) -> Option<&'t str> {
        let slot = hash_first_word(text);
        (self.first_word_filter[slot / 64] >> (slot % 64) & 1 != 0)
            .then(|| strip_longest_phrase(text, self.phrases))?
    }
}

/// Returns a case-insensitive 10-bit hash of the leading ASCII letters of `text`, up to five.
#[inline]
const fn hash_first_word(text: &str) -> usize {
    const LOW_BITS: u64 = u64::MAX / 255;
    let prefix_bytes = match text.as_bytes().first_chunk() {
        Some(prefix_bytes) => *prefix_bytes,
        None => {
            let mut prefix_bytes = [0; 8];
            prefix_bytes
                .split_at_mut(text.len())
                .0
                .copy_from_slice(text.as_bytes());
            prefix_bytes
        }
    };
    // SWAR classifies all eight bytes at once, because a loop would be mispredicted on every line.
    // The top bit of each byte of `letter_mask` is set for a letter.
    let lowercase_bytes = u64::from_le_bytes(prefix_bytes) | (LOW_BITS * 0x20);
    let low_bits = lowercase_bytes & (LOW_BITS * 0x7f);
    let letter_mask = (low_bits + LOW_BITS * (0x80 - b'a' as u64))
        & !(low_bits + LOW_BITS * (0x7f - b'z' as u64))
        & !lowercase_bytes;
    let non_letter_mask = !letter_mask & (LOW_BITS * 0x80) | 0x80 << 40;
    let letters = lowercase_bytes & ((1 << (non_letter_mask.trailing_zeros() - 7)) - 1);
    (letters.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize
}
