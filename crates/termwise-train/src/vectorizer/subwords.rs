//! An index from each word to its subwords (character n-grams).

use hashbrown::hash_map::{Entry, HashMap};
use termwise_core::text::{StringArena, Subwords};

#[derive(Default)]
pub struct SubwordIndex {
    pub subwords: StringArena,
    /// The id of the first word that is split into subwords. Words with lower ids are too frequent.
    pub first_word: usize,
    /// For each word, the value of each of its subwords.
    pub weights: Vec<f32>,
    ids: Vec<u32>,
    offsets: Vec<usize>,
}

impl SubwordIndex {
    /// Splits the words from `first_word` on, and indexes at most `max_subwords` distinct subwords.
    pub fn new(words: &StringArena, first_word: usize, max_subwords: usize) -> Self {
        let mut index = Self {
            first_word,
            offsets: vec![0],
            ..Self::default()
        };
        let mut weights = vec![0.0; words.len()];
        let mut ids = HashMap::with_capacity(max_subwords.min(4 * words.len()));
        for (word, weight) in words.iter().zip(&mut weights).skip(first_word) {
            let count = Subwords::for_each(word, |key, subword| match ids.entry(key) {
                Entry::Occupied(occupied_entry) => index.ids.push(*occupied_entry.get()),
                Entry::Vacant(vacant_entry) if index.subwords.len() < max_subwords => {
                    index
                        .ids
                        .push(*vacant_entry.insert(index.subwords.len() as u32));
                    index.subwords.push(
                        str::from_utf8(subword).expect("subwords end on character boundaries"),
                    );
                }
                Entry::Vacant(_) => {}
            });
            *weight = Subwords::compute_weight(count);
            index.offsets.push(index.ids.len());
        }
        Self { weights, ..index }
    }

    /// Returns the subword ids of `term`. The slice is empty for an n-gram or an unsplit word.
    #[inline(always)]
    pub fn get_ids(&self, term: usize) -> &[u32] {
        let word = term.wrapping_sub(self.first_word);
        match self.offsets.get(word..word.wrapping_add(2)) {
            Some(&[start, end]) => &self.ids[start..end],
            _ => &[],
        }
    }
}
