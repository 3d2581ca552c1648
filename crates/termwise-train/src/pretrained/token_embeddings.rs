//! Static token embeddings: an encoder's input embedding of each wordpiece, centred on the mean.

use std::sync::Arc;

use hashbrown::HashSet;
use termwise_core::model::kernel::DenseMatrix;
use termwise_core::model::{CONTINUATION_PREFIX, WordpieceIndex};
use termwise_core::text::{StringArena, Tokens, is_unspaced};

/// Each wordpiece adds a row of weights to every model that uses the embeddings.
const MAX_WORDPIECES: usize = 32_000;
/// The prefixes that mark the start of a word in SentencePiece and byte-level BPE vocabularies.
const WORD_START_MARKERS: [char; 2] = ['▁', 'Ġ'];

pub struct TokenEmbeddings {
    /// The wordpieces, normalized like the tokens of a text. They are in vocabulary order, which is
    /// descending frequency.
    pub index: Arc<WordpieceIndex>,
    /// One row per wordpiece id. Ids start at 1, and row 0 is zero.
    pub vectors: DenseMatrix<f32>,
    pub dimension: usize,
}

impl TokenEmbeddings {
    pub fn new(
        vocabulary: &[(String, u32)],
        vectors: &[f32],
        dimension: usize,
        should_include: impl Fn(&str) -> bool,
    ) -> Self {
        let uses_start_markers = !vocabulary.iter().any(|(wordpiece, _)| {
            wordpiece.len() > 3 && wordpiece.starts_with("##") && !wordpiece.ends_with('#')
        });
        let (mut tokens, mut seen_wordpieces, mut selected_entries) =
            (Tokens::default(), HashSet::new(), Vec::new());
        for (wordpiece, id) in vocabulary {
            let (text, is_word_start) = match (
                uses_start_markers,
                wordpiece.strip_prefix(WORD_START_MARKERS),
                wordpiece.strip_prefix("##"),
            ) {
                (true, Some(text), _) => (text, true),
                (false, _, Some(text)) => (text, false),
                _ => (wordpiece.as_str(), !uses_start_markers),
            };
            tokens.tokenize(text);
            if tokens.len() != 1 || !should_include(tokens.word(0)) {
                continue;
            }
            // Punctuation and characters of unspaced scripts never continue a word.
            let is_standalone_token = tokens.word_count() == 0 || is_unspaced(tokens.word(0));
            let normalized_wordpiece = if is_word_start || is_standalone_token {
                ""
            } else {
                CONTINUATION_PREFIX
            }
            .to_owned()
                + tokens.word(0);
            if selected_entries.len() < MAX_WORDPIECES
                && seen_wordpieces.insert(normalized_wordpiece.clone())
            {
                selected_entries.push((
                    normalized_wordpiece,
                    &vectors[*id as usize * dimension..][..dimension],
                ));
            }
        }
        let mut mean = vec![0.0; dimension];
        for (_, vector) in &selected_entries {
            mean.iter_mut()
                .zip(*vector)
                .for_each(|(mean, component)| *mean += component / selected_entries.len() as f32);
        }
        let mut vectors = DenseMatrix::zeros(1 + selected_entries.len(), dimension);
        for (row, (_, vector)) in (1..).zip(&selected_entries) {
            let elements = vectors.row_mut(row).iter_mut();
            elements
                .zip(vector.iter().zip(&mean))
                .for_each(|(element, (component, mean))| *element = component - mean);
        }
        let wordpieces: StringArena = selected_entries
            .iter()
            .map(|(normalized_wordpiece, _)| normalized_wordpiece)
            .collect();
        Self {
            index: WordpieceIndex::get_or_create_shared(wordpieces.into()),
            vectors,
            dimension,
        }
    }

    /// Returns the id of `word`, if the word is a single wordpiece.
    pub fn find_whole_word(&self, word: &str) -> Option<u32> {
        self.index.find_whole_word(word)
    }

    /// Iterates over the alphabetic wordpieces and their ids, most frequent first.
    pub fn iter_words(&self) -> impl Iterator<Item = (u32, &str)> {
        (1..)
            .zip(self.index.wordpieces.iter())
            .filter(move |&(_, wordpiece)| is_word(wordpiece))
    }
}

/// Whether `wordpiece` consists of two or more letters.
pub fn is_word(wordpiece: &str) -> bool {
    wordpiece.chars().nth(1).is_some() && wordpiece.chars().all(char::is_alphabetic)
}
