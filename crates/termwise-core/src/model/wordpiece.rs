//! WordPiece tokenization of a word, for both training and prediction.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::UNKNOWN_ID;
use super::perfect_hash::PerfectHashMap;
use crate::text::{PiiKind, StringArena, SubstringHasher, hash_word};

/// The prefix of a wordpiece that continues a word.
pub const CONTINUATION_PREFIX: &str = "##";
/// A word that needs more wordpieces is an identifier or noise, so the remainder is ignored.
const MAX_WORDPIECES_PER_WORD: usize = 6;
/// The maximum length of an initial wordpiece that is not the whole word.
const MAX_INITIAL_BYTES: usize = 14;
const MAX_CONTINUATION_BYTES: usize = 8;

/// The lookup tables for a wordpiece vocabulary. Wordpiece ids start at 1.
pub struct WordpieceIndex {
    /// The vocabulary. The wordpiece at index `i` has id `i + 1`.
    pub wordpieces: Arc<StringArena>,
    initial_ids: PerfectHashMap,
    continuation_ids: PerfectHashMap,
}

impl WordpieceIndex {
    /// Returns an index for `wordpieces`, reusing an existing one with the same vocabulary.
    ///
    /// Models trained with the same encoder usually have identical wordpieces, which would
    /// otherwise take half of a small model's memory.
    pub fn get_or_create_shared(wordpieces: Arc<StringArena>) -> Arc<Self> {
        static SHARED_INDEXES: Mutex<Vec<Weak<WordpieceIndex>>> = Mutex::new(Vec::new());
        let mut shared_indexes = SHARED_INDEXES.lock();
        shared_indexes.retain(|index| index.strong_count() > 0);
        let existing_index = shared_indexes
            .iter()
            .filter_map(Weak::upgrade)
            .find(|index| index.wordpieces == wordpieces);
        existing_index.unwrap_or_else(|| {
            let index = Arc::new(Self::new(wordpieces));
            shared_indexes.push(Arc::downgrade(&index));
            index
        })
    }

    fn new(wordpieces: Arc<StringArena>) -> Self {
        let (mut initial_ids, mut continuation_ids) = (Vec::new(), Vec::new());
        for (wordpiece, id) in wordpieces.iter().zip(1..) {
            match wordpiece.strip_prefix(CONTINUATION_PREFIX) {
                Some(suffix) => continuation_ids.push((hash_word(suffix), id)),
                None => initial_ids.push((hash_word(wordpiece), id)),
            }
        }
        Self {
            initial_ids: PerfectHashMap::new(initial_ids.into_iter()),
            continuation_ids: PerfectHashMap::new(continuation_ids.into_iter()),
            wordpieces,
        }
    }

    /// Returns the id of the initial wordpiece that equals `word`.
    #[inline]
    pub fn find_whole_word(&self, word: &str) -> Option<u32> {
        Some(self.initial_ids.get(hash_word(word))).filter(|&id| id != UNKNOWN_ID)
    }

    /// Splits `word` by greedy longest match, and appends the wordpiece ids to `ids`. Returns the
    /// id of the wordpiece that equals the whole word, or [`UNKNOWN_ID`].
    #[inline(always)]
    pub fn split_word(&self, word: &str, ids: &mut Vec<u32>) -> u32 {
        let word = match PiiKind::from_placeholder(word) {
            None => word,
            // Long numbers have similar embeddings, so a dummy number replaces the redacted one.
            Some(_) if PiiKind::parse_shape(word).is_some() => "0812345678",
            Some(_) => return UNKNOWN_ID,
        };
        let (hasher, end) = (
            SubstringHasher::new(word),
            word.floor_char_boundary(SubstringHasher::MAX_PREFIX_BYTES),
        );
        let whole_word_id = self.initial_ids.get(hasher.hash_substring(0, end));
        if whole_word_id != UNKNOWN_ID {
            ids.push(whole_word_id);
            return whole_word_id;
        }
        let (mut start, mut table, mut max_length) =
            (0, self.initial_ids.as_view(), MAX_INITIAL_BYTES);
        for _ in 0..MAX_WORDPIECES_PER_WORD {
            // A substring that ends inside a UTF-8 character matches no entry.
            let (mut length, mut id) = ((end - start).min(max_length) + 1, UNKNOWN_ID);
            while id == UNKNOWN_ID && length > 1 {
                length -= 1;
                id = table.get(hasher.hash_substring(start, length));
            }
            (table, max_length) = (self.continuation_ids.as_view(), MAX_CONTINUATION_BYTES);
            if id != UNKNOWN_ID {
                ids.push(id);
            } else if let Some(skipped_char) = word
                .get(start..end)
                .and_then(|remainder| remainder.chars().next())
            {
                length = skipped_char.len_utf8();
                // WordPiece vocabularies treat the text after an apostrophe as a new word.
                if skipped_char == '\'' {
                    table = self.initial_ids.as_view();
                }
            } else {
                break;
            }
            start += length;
        }
        UNKNOWN_ID
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.initial_ids.memory_bytes() + self.continuation_ids.memory_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_word_takes_longest_match_and_skips_unknown_characters() {
        let wordpieces = ["re", "refund", "##fund", "##s", "##able", "don", "t", "caf"];
        let index =
            WordpieceIndex::get_or_create_shared(Arc::new(wordpieces.into_iter().collect()));
        let second_index =
            WordpieceIndex::get_or_create_shared(Arc::new(wordpieces.into_iter().collect()));
        assert!(Arc::ptr_eq(&index, &second_index));
        for (word, expected) in [
            ("refund", "refund"),
            ("refundables", "refund ##able ##s"),
            ("don't", "don t"),
            ("cafés", "caf ##s"),
            ("ressssssssss", "re ##s ##s ##s ##s ##s"),
            ("好", ""),
        ] {
            let mut ids = Vec::new();
            index.split_word(word, &mut ids);
            let actual: Vec<_> = ids.iter().map(|&id| wordpieces[id as usize - 1]).collect();
            assert_eq!(actual.join(" "), expected);
        }
    }
}
