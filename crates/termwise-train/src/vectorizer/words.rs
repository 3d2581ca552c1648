//! Converts texts to word ids. The ids are independent of the row order and the thread count.

use std::cmp::Reverse;

use hashbrown::HashMap;
use rayon::prelude::*;
use termwise_core::model::{FIRST_WORD_ID, Terms};
use termwise_core::text::{PackedRecord, StringArena, Tokens, hash_word};

use crate::options::ValidatedOptions;
use crate::{Control, TrainError};

pub struct WordVocabulary {
    /// The words in descending order of frequency, and their surface forms if stemming is enabled.
    pub terms: Terms,
    /// The number of occurrences of each word.
    pub counts: Vec<u64>,
}

pub struct WordIndex {
    pub vocabulary: WordVocabulary,
    /// The values of the custom features, in row-major order.
    pub custom_feature_values: Vec<f32>,
    shards: Vec<Shard>,
    rows_per_shard: usize,
}

/// The rows that one thread tokenizes.
#[derive(Default)]
struct Shard {
    dictionary: Dictionary,
    ids: Vec<u32>,
    row_offsets: Vec<usize>,
    custom_feature_values: Vec<f32>,
}

#[derive(Default)]
struct Dictionary {
    ids: HashMap<u64, u32>,
    words: StringArena,
    counts: Vec<u64>,
}

impl Dictionary {
    #[inline(always)]
    fn add_word<'w>(&mut self, key: u64, word: impl FnOnce() -> &'w str, count: u64) -> u32 {
        let id = match self.ids.get(&key) {
            Some(&id) => id,
            None => self.insert_word(key, word()),
        };
        self.counts[id as usize] += count;
        id
    }

    #[inline(never)]
    fn insert_word(&mut self, key: u64, word: &str) -> u32 {
        let id = self.counts.len() as u32;
        self.ids.insert(key, id);
        self.words.push(word);
        self.counts.push(0);
        id
    }

    /// Adds `words` with their `counts`, and returns their ids in this dictionary.
    fn merge_words<W: AsRef<str>>(
        &mut self,
        words: impl Iterator<Item = W>,
        counts: &[u64],
    ) -> Vec<u32> {
        let add_word = |(word, &count): (W, &u64)| {
            self.add_word(hash_word(word.as_ref()), || word.as_ref(), count)
        };
        words.zip(counts).map(add_word).collect()
    }

    /// Returns the ids in descending order of count. Ties are in lexicographic order.
    fn rank_by_frequency(&self) -> Vec<u32> {
        let mut entries: Vec<_> = (self.counts.iter().zip(self.words.iter()).zip(0..))
            .map(|((&count, word), id)| {
                // An inline prefix decides most comparisons without dereferencing the string.
                let prefix = word
                    .bytes()
                    .chain([0; 8])
                    .take(8)
                    .fold(0, |prefix, byte| prefix << 8 | u64::from(byte));
                (Reverse(count), prefix, word, id)
            })
            .collect();
        entries.par_sort_unstable();
        entries.into_iter().map(|(.., id)| id).collect()
    }
}

impl WordIndex {
    /// Indexes the words of all `texts`, but counts occurrences only in the rows for which
    /// `is_original` returns `true`.
    pub fn new(
        texts: &StringArena,
        is_original: &(dyn Fn(usize) -> bool + Sync),
        options: &ValidatedOptions,
        control: &Control,
    ) -> Result<Self, TrainError> {
        let rows_per_shard = texts.len().div_ceil(rayon::current_num_threads());
        let mut shards: Vec<_> = (0..texts.len())
            .into_par_iter()
            .step_by(rows_per_shard)
            .map(|first_row| {
                Shard::tokenize_rows(
                    texts,
                    (first_row..texts.len().min(first_row + rows_per_shard))
                        .map(|row| (row, is_original(row))),
                    options,
                    control,
                )
            })
            .collect::<Result<_, _>>()?;

        let mut surface_forms = std::mem::take(&mut shards[0].dictionary);
        let mut merged_ids = vec![(0..surface_forms.counts.len() as u32).collect()];
        for shard in &mut shards[1..] {
            control.check_cancelled()?;
            let shard_dictionary = std::mem::take(&mut shard.dictionary);
            merged_ids.push(
                surface_forms.merge_words(shard_dictionary.words.iter(), &shard_dictionary.counts),
            );
        }
        let (vocabulary, final_ids) = assign_word_ids(&surface_forms, options);
        shards
            .par_iter_mut()
            .zip(merged_ids)
            .for_each(|(shard, shard_ids): (_, Vec<u32>)| {
                let ids: Vec<_> = shard_ids.iter().map(|&id| final_ids[id as usize]).collect();
                shard.ids.iter_mut().for_each(|id| *id = ids[*id as usize]);
            });
        let custom_feature_values = shards
            .iter_mut()
            .flat_map(|shard| std::mem::take(&mut shard.custom_feature_values))
            .collect();
        Ok(Self {
            vocabulary,
            custom_feature_values,
            shards,
            rows_per_shard,
        })
    }

    /// Returns the word ids of a corpus row.
    pub fn row(&self, row: u32) -> &[u32] {
        let (shard, row) = (
            &self.shards[row as usize / self.rows_per_shard],
            row as usize % self.rows_per_shard,
        );
        &shard.ids[shard.row_offsets[row]..shard.row_offsets[row + 1]]
    }

    /// Returns the vocabulary and frees the tokenized rows.
    pub fn into_vocabulary(self) -> WordVocabulary {
        self.vocabulary
    }
}

impl Shard {
    fn tokenize_rows(
        texts: &StringArena,
        rows: impl Iterator<Item = (usize, bool)>,
        options: &ValidatedOptions,
        control: &Control,
    ) -> Result<Self, TrainError> {
        let mut shard = Self {
            row_offsets: vec![0],
            ..Self::default()
        };
        let mut tokens = Tokens::default();
        for (row, is_original) in rows {
            let text = texts.get(row);
            control.check_cancelled()?;
            options.cleaning.tokenize(text, &mut tokens);
            let ids = tokens.keys().enumerate().map(|(index, key)| {
                shard
                    .dictionary
                    .add_word(key, || tokens.word(index), is_original.into())
            });
            shard.ids.extend(ids);
            shard.row_offsets.push(shard.ids.len());
            options.features.append_values(
                PackedRecord::parse(text).text,
                &mut tokens,
                &mut shard.custom_feature_values,
            );
        }
        Ok(shard)
    }
}

/// Stems and sorts the words. Returns the vocabulary and the final word id of each surface form.
fn assign_word_ids(
    surface_forms: &Dictionary,
    options: &ValidatedOptions,
) -> (WordVocabulary, Vec<u32>) {
    let mut stems = Dictionary::default();
    let stem_ids = options.stemmer.as_ref().map(|stemmer| {
        let stemmed_words: Vec<_> = (0..surface_forms.words.len())
            .into_par_iter()
            .map(|id| stemmer.stem_word(surface_forms.words.get(id)))
            .collect();
        stems.merge_words(stemmed_words.into_iter(), &surface_forms.counts)
    });
    let dictionary = if stem_ids.is_some() {
        &stems
    } else {
        surface_forms
    };

    let mut terms = Terms {
        words: [""; FIRST_WORD_ID as usize].into_iter().collect(),
        ..Terms::default()
    };
    let mut counts = vec![0; FIRST_WORD_ID as usize];
    let mut final_ids = vec![0; dictionary.counts.len()];
    for id in dictionary.rank_by_frequency() {
        final_ids[id as usize] = counts.len() as u32;
        terms.words.push(dictionary.words.get(id as usize));
        counts.push(dictionary.counts[id as usize]);
    }
    if let Some(stem_ids) = stem_ids {
        final_ids = stem_ids
            .iter()
            .map(|&stem| final_ids[stem as usize])
            .collect();
        for form in surface_forms.rank_by_frequency() {
            terms
                .surface_forms
                .push(surface_forms.words.get(form as usize));
            terms.form_stems.push(final_ids[form as usize]);
        }
    }
    (WordVocabulary { terms, counts }, final_ids)
}
