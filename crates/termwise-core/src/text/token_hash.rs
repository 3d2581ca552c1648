//! Maps words to 64-bit keys, so that a lookup compares one integer instead of a string.
//!
//! The key of a word of up to 8 bytes is those bytes. A longer word is hashed with a random
//! per-process seed, which prevents crafted collisions. Keys are never persisted: model files store
//! the words.

use std::hash::BuildHasher;
use std::sync::LazyLock;

/// The maximum word length for [`TokenHasher::hash_short`].
pub(super) const MAX_SHORT_WORD_BYTES: usize = 16;

pub(super) static TOKEN_HASHER: LazyLock<TokenHasher> = LazyLock::new(|| {
    let random_state = std::hash::RandomState::new();
    TokenHasher {
        seeds: [random_state.hash_one(0), random_state.hash_one(1)],
    }
});

#[derive(Clone, Copy)]
pub(super) struct TokenHasher {
    seeds: [u64; 2],
}

impl TokenHasher {
    /// Returns the key of a word given as zero-padded little-endian bytes.
    #[inline(always)]
    pub fn hash_short(self, low: u64, high: u64) -> u64 {
        let product = u128::from(low ^ self.seeds[0]) * u128::from(high ^ self.seeds[1]);
        std::hint::select_unpredictable(high == 0, low, product as u64 ^ (product >> 64) as u64)
    }

    /// Returns the key of the first `length` bytes of `padded_bytes`, which must have at least
    /// [`MAX_SHORT_WORD_BYTES`] bytes.
    #[inline(always)]
    pub fn hash_padded(self, padded_bytes: &[u8], length: usize) -> u64 {
        if length > MAX_SHORT_WORD_BYTES {
            return self.hash_long(&padded_bytes[..length]);
        }
        let WordHalves { low, high } = split_halves(
            padded_bytes
                .first_chunk()
                .expect("`padded_bytes` must have at least 16 bytes"),
            length,
        );
        self.hash_short(low, high)
    }

    #[inline(never)]
    fn hash_long(self, word: &[u8]) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(word, self.seeds[0])
    }
}

/// A short word as a zero-padded little-endian 128-bit integer.
pub(super) struct WordHalves {
    pub low: u64,
    pub high: u64,
}

/// Returns the first `length` bytes of `window`, with the remaining bytes set to zero.
#[inline(always)]
pub(super) fn split_halves(window: &[u8; MAX_SHORT_WORD_BYTES], length: usize) -> WordHalves {
    const MASKS: [u128; MAX_SHORT_WORD_BYTES + 1] = {
        let mut masks = [u128::MAX; MAX_SHORT_WORD_BYTES + 1];
        let mut length = 0;
        while length < MAX_SHORT_WORD_BYTES {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let bytes = u128::from_le_bytes(*window) & MASKS[length.min(MAX_SHORT_WORD_BYTES)];
    WordHalves {
        low: bytes as u64,
        high: (bytes >> 64) as u64,
    }
}

/// Returns the key of a folded word.
#[inline]
pub fn hash_word(word: &str) -> u64 {
    if word.len() > MAX_SHORT_WORD_BYTES {
        return TOKEN_HASHER.hash_long(word.as_bytes());
    }
    let mut padded_bytes = [0; MAX_SHORT_WORD_BYTES];
    padded_bytes[..word.len()].copy_from_slice(word.as_bytes());
    TOKEN_HASHER.hash_padded(&padded_bytes, word.len())
}

/// Computes the keys of short substrings of one word, copying the word only once.
pub(crate) struct SubstringHasher {
    hasher: TokenHasher,
    padded_bytes: [u8; Self::MAX_PREFIX_BYTES + MAX_SHORT_WORD_BYTES],
}

impl SubstringHasher {
    /// Substrings must lie within this many leading bytes of the word.
    pub const MAX_PREFIX_BYTES: usize = 48;

    #[inline(always)]
    pub fn new(word: &str) -> Self {
        let (mut padded_bytes, length) = ([0; _], word.len().min(Self::MAX_PREFIX_BYTES));
        padded_bytes[..length].copy_from_slice(&word.as_bytes()[..length]);
        Self {
            hasher: *TOKEN_HASHER,
            padded_bytes,
        }
    }

    /// Returns the same key as [`hash_word`] for the `length` bytes at offset `start`.
    #[inline(always)]
    pub fn hash_substring(&self, start: usize, length: usize) -> u64 {
        self.hasher.hash_padded(&self.padded_bytes[start..], length)
    }
}
