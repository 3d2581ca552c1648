//! The deterministic row order of a dataset, which groups duplicate texts.

use std::ops::Range;

use rayon::prelude::*;
use termwise_core::corpus::Corpus;
use xxhash_rust::xxh3::xxh3_64;

use super::categories::CategoryIndex;
use super::words::WordIndex;
use crate::targets::EncodedTargets;

pub struct SortedRows {
    /// The corpus index of each sorted row.
    pub source_rows: Vec<u32>,
    /// The ranges of consecutive rows that have the same hash.
    pub duplicate_groups: Vec<Range<u32>>,
}

/// Sorts the rows of `corpus` by a hash of their words and categories.
pub fn sort_rows(
    corpus: &Corpus,
    index: &WordIndex,
    categories: &CategoryIndex,
    ground_truth: &EncodedTargets,
) -> SortedRows {
    // Hashing the words instead of their ids makes a row's sort key independent of the other rows.
    let words = index.vocabulary.terms.words.iter();
    let word_hashes: Vec<_> = words.map(|word| xxh3_64(word.as_bytes()) as u32).collect();
    let hash_row = |hashes: &mut Vec<u32>, row| {
        hashes.clear();
        hashes.extend(
            index
                .row(row)
                .iter()
                .map(|&word| word_hashes[word as usize]),
        );
        let terms = categories
            .get_ids(row)
            .iter()
            .map(|&id| &categories.terms[id as usize]);
        hashes.extend(terms.map(|term| xxh3_64(term.as_bytes()) as u32));
        (xxh3_64(bytemuck::cast_slice(hashes)), row)
    };
    let rows = (0..corpus.len() as u32).into_par_iter();
    let mut rows: Vec<_> = rows.map_init(Vec::new, hash_row).collect();
    rows.par_sort_unstable_by(|&(hash_a, a), &(hash_b, b)| {
        let compare_texts = || {
            corpus
                .texts
                .get(a as usize)
                .cmp(corpus.texts.get(b as usize))
        };
        hash_a.cmp(&hash_b).then_with(|| {
            ground_truth
                .compare_rows(a, b)
                .then_with(compare_texts)
                .then(a.cmp(&b))
        })
    });
    let groups = rows.chunk_by(|a, b| a.0 == b.0).scan(0, |end, group| {
        Some(std::mem::replace(end, *end + group.len() as u32)..*end)
    });
    SortedRows {
        source_rows: rows.iter().map(|&(_, row)| row).collect(),
        duplicate_groups: groups.collect(),
    }
}
