//! Finds the frequent n-grams, one length at a time, and counts the terms of every row.
//!
//! A single hash table of all n-grams would cause a cache miss on almost every token. Occurrences
//! are therefore hash-partitioned first, and each partition is counted in a table that fits in the
//! CPU cache.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use hashbrown::HashMap;
use rayon::prelude::*;
use termwise_core::model::{BOUNDARY_ID, LEADING_TOKEN_COUNT, TermCount, Terms, UNKNOWN_ID};

use super::ChunkWriter;
use crate::{Control, TrainError};

const KEYS_PER_PARTITION: usize = 1 << 15;
const MAX_PARTITIONS: usize = 256;

/// A chunk of rows, concatenated into one sequence of term ids.
pub struct TokenStream {
    /// For each n-gram length, the id of the term that starts at each position. The first sequence
    /// contains the words, with a [`BOUNDARY_ID`] before each row and after the last row.
    terms: Vec<Vec<u32>>,
    /// The position of each [`BOUNDARY_ID`].
    row_boundaries: Vec<usize>,
}

/// A term's count in a row, saturating at 32,767, and a flag for whether the term occurs among the
/// row's leading tokens.
#[derive(Clone, Copy)]
pub struct PackedCount(u16);

impl PackedCount {
    const LEADING_FLAG: u16 = 1 << 15;

    #[inline(always)]
    pub fn unpack(self) -> TermCount {
        TermCount::new(
            (self.0 & !Self::LEADING_FLAG).into(),
            self.0 >= Self::LEADING_FLAG,
        )
    }
}

/// The limits on the retained n-grams of one length.
#[derive(Clone, Copy)]
pub struct NgramLimits {
    pub min_count: u32,
    pub max_ngrams: usize,
}

/// An n-gram and its number of occurrences.
#[derive(Clone, Copy)]
struct NgramCount {
    /// The term id of the prefix in the high 32 bits, and the id of the last word in the low 32.
    key: u64,
    count: u32,
    /// The n-gram's id within its partition.
    local_id: u32,
}

/// The result of counting one partition.
struct PartitionCounts {
    distinct_count: usize,
    /// The n-grams that occur at least [`NgramLimits::min_count`] times.
    frequent_ngrams: Vec<NgramCount>,
}

/// A stream's n-gram occurrences, grouped by partition.
struct PartitionedNgrams {
    /// The key of each occurrence. [`count_partition`] overwrites it with the n-gram's local id.
    keys: Vec<u64>,
    positions: Vec<u32>,
    partition_sizes: Vec<usize>,
}

impl TokenStream {
    pub fn new<'r>(rows: impl Iterator<Item = &'r [u32]> + Clone) -> Self {
        let mut words =
            Vec::with_capacity(rows.clone().map(|row| row.len() + 1).sum::<usize>() + 1);
        let mut row_boundaries = Vec::new();
        for row in rows.chain([&[][..]]) {
            row_boundaries.push(words.len());
            words.push(BOUNDARY_ID);
            words.extend_from_slice(row);
        }
        Self {
            terms: vec![words],
            row_boundaries,
        }
    }

    /// Calls `visitor` with the position and key of each n-gram of the next length whose prefix and
    /// suffix were both retained.
    #[inline(always)]
    fn for_each_extension(&self, mut visitor: impl FnMut(usize, u64)) {
        let length = self.terms.len();
        let (words, shorter_ngrams) = (&self.terms[0], &self.terms[length - 1]);
        for row in self
            .row_boundaries
            .windows(2)
            .filter(|row| row[1] > row[0] + 1)
        {
            for position in row[0]..(row[1] + 1).saturating_sub(length) {
                if (shorter_ngrams[position] != UNKNOWN_ID)
                    & (shorter_ngrams[position + 1] != UNKNOWN_ID)
                {
                    visitor(
                        position,
                        u64::from(shorter_ngrams[position]) << 32
                            | u64::from(words[position + length]),
                    );
                }
            }
        }
    }

    fn partition_ngrams(&self, partition_count: usize, multiplier: u64) -> PartitionedNgrams {
        let get_partition = |key: u64| {
            (((key.wrapping_mul(multiplier) >> 32) * partition_count as u64) >> 32) as usize
        };
        let mut occurrences = Vec::with_capacity(self.terms[0].len());
        let mut partition_sizes = vec![0; partition_count];
        self.for_each_extension(|position, key| {
            occurrences.push((key, position as u32));
            partition_sizes[get_partition(key)] += 1;
        });
        let mut next_offsets: Vec<_> = partition_sizes
            .iter()
            .scan(0, |start, size| {
                Some(std::mem::replace(start, *start + size))
            })
            .collect();
        let (mut keys, mut positions) = (vec![0; occurrences.len()], vec![0; occurrences.len()]);
        for (key, position) in occurrences {
            let slot = &mut next_offsets[get_partition(key)];
            (keys[*slot], positions[*slot]) = (key, position);
            *slot += 1;
        }
        PartitionedNgrams {
            keys,
            positions,
            partition_sizes,
        }
    }

    /// Appends the id sequence of the next n-gram length. `term_ids` is indexed by partition and
    /// local id.
    fn push_ngram_ids(&mut self, ngrams: &PartitionedNgrams, term_ids: &[Vec<u32>]) {
        let mut sequence = vec![UNKNOWN_ID; self.terms[0].len()];
        let mut occurrences = ngrams.keys.iter().zip(&ngrams.positions);
        for (partition_ids, &size) in term_ids.iter().zip(&ngrams.partition_sizes) {
            occurrences
                .by_ref()
                .take(size)
                .for_each(|(&local_id, &position)| {
                    sequence[position as usize] = partition_ids[local_id as usize]
                });
        }
        self.terms.push(sequence);
    }

    /// Writes the distinct terms of each row and their counts to `chunk`.
    pub fn write_counts(self, chunk: &mut ChunkWriter<PackedCount>) {
        let mut ids = Vec::new();
        for row in self.row_boundaries.windows(2) {
            for terms in &self.terms {
                let term_ids = &terms[row[0]..row[1]];
                ids.resize(term_ids.len(), UNKNOWN_ID);
                let mut retained_count = 0;
                for &id in term_ids {
                    ids[retained_count] = id;
                    retained_count += usize::from(id > BOUNDARY_ID);
                }
                ids[..retained_count].sort_unstable();
                let first_entry = chunk.columns.len();
                push_runs(&ids[..retained_count], chunk);
                for id in term_ids.iter().take(1 + LEADING_TOKEN_COUNT) {
                    if let Ok(entry) = chunk.columns[first_entry..].binary_search(id) {
                        chunk.values[first_entry + entry].0 |= PackedCount::LEADING_FLAG;
                    }
                }
            }
            chunk.end_row();
        }
    }
}

/// Appends the run-length encoding of `sorted_ids` to `chunk`, without branching on run boundaries.
fn push_runs(sorted_ids: &[u32], chunk: &mut ChunkWriter<PackedCount>) {
    let first_entry = chunk.columns.len();
    chunk
        .columns
        .resize(first_entry + sorted_ids.len(), UNKNOWN_ID);
    chunk
        .values
        .resize(first_entry + sorted_ids.len(), PackedCount(0));
    let (mut end, mut previous_id, mut count) = (first_entry, UNKNOWN_ID, 0u16);
    for &id in sorted_ids {
        end += usize::from(id != previous_id);
        count = std::hint::select_unpredictable(
            id != previous_id,
            1,
            (count + 1).min(PackedCount::LEADING_FLAG - 1),
        );
        (chunk.columns[end - 1], chunk.values[end - 1]) = (id, PackedCount(count));
        previous_id = id;
    }
    chunk.columns.truncate(end);
    chunk.values.truncate(end);
}

/// Appends the n-grams of the next length to `terms` in descending order of frequency, and records
/// their positions in `streams`.
pub fn extend_ngrams(
    streams: &mut [TokenStream],
    terms: &mut Terms,
    limits: NgramLimits,
    control: &Control,
) -> Result<(), TrainError> {
    let position_count: usize = streams.iter().map(|stream| stream.terms[0].len()).sum();
    let partition_count = (position_count / KEYS_PER_PARTITION).clamp(1, MAX_PARTITIONS);
    let multiplier = std::hash::RandomState::new().hash_one(0) | 1;
    let partitioned_ngrams = streams.par_iter().map(|stream| {
        control
            .check_cancelled()
            .map(|()| stream.partition_ngrams(partition_count, multiplier))
    });
    let mut partitioned_ngrams: Vec<_> = partitioned_ngrams.collect::<Result<_, _>>()?;

    let partition_counts =
        count_partitions(&mut partitioned_ngrams, partition_count, limits, control)?;
    let term_ids = assign_term_ids(partition_counts, terms, limits);
    streams
        .par_iter_mut()
        .zip(partitioned_ngrams)
        .for_each(|(stream, ngrams)| stream.push_ngram_ids(&ngrams, &term_ids));
    control.check_cancelled()
}

/// Counts all partitions in parallel, and replaces each key in `streams` with its local id.
fn count_partitions(
    streams: &mut [PartitionedNgrams],
    partition_count: usize,
    limits: NgramLimits,
    control: &Control,
) -> Result<Vec<PartitionCounts>, TrainError> {
    let mut partitions: Vec<Vec<&mut [u64]>> = (0..partition_count)
        .map(|_| Vec::with_capacity(streams.len()))
        .collect();
    for stream in streams {
        let mut remaining_keys = stream.keys.as_mut_slice();
        for (key_slices, &size) in partitions.iter_mut().zip(&stream.partition_sizes) {
            key_slices.extend(remaining_keys.split_off_mut(..size));
        }
    }
    partitions
        .into_par_iter()
        .map_init(HashMap::new, |local_ids, key_slices| {
            control
                .check_cancelled()
                .map(|()| count_partition(key_slices, local_ids, limits))
        })
        .collect()
}

/// Counts the n-grams of one partition, and replaces each key with its local id.
fn count_partition(
    key_slices: Vec<&mut [u64]>,
    local_ids: &mut HashMap<u64, u32>,
    limits: NgramLimits,
) -> PartitionCounts {
    local_ids.clear();
    let mut ngram_counts: Vec<NgramCount> = Vec::new();
    for key in key_slices.into_iter().flatten() {
        let local_id = *local_ids.entry(*key).or_insert_with(|| {
            let local_id = ngram_counts.len() as u32;
            ngram_counts.push(NgramCount {
                key: *key,
                count: 0,
                local_id,
            });
            local_id
        });
        ngram_counts[local_id as usize].count += 1;
        *key = local_id.into();
    }
    PartitionCounts {
        distinct_count: ngram_counts.len(),
        frequent_ngrams: ngram_counts
            .iter()
            .copied()
            .filter(|ngram| ngram.count >= limits.min_count)
            .collect(),
    }
}

/// Appends the most frequent n-grams to `terms`. Returns the term id of each n-gram, indexed by
/// partition and local id. An n-gram that is not retained has [`UNKNOWN_ID`].
fn assign_term_ids(
    partition_counts: Vec<PartitionCounts>,
    terms: &mut Terms,
    limits: NgramLimits,
) -> Vec<Vec<u32>> {
    let mut term_ids: Vec<_> = partition_counts
        .iter()
        .map(|counts| vec![UNKNOWN_ID; counts.distinct_count])
        .collect();
    let mut frequent_ngrams: Vec<_> = partition_counts
        .into_iter()
        .enumerate()
        .flat_map(|(partition, counts)| {
            counts
                .frequent_ngrams
                .into_iter()
                .map(move |ngram| (partition, ngram))
        })
        .collect();
    frequent_ngrams.par_sort_unstable_by_key(|(_, ngram)| (Reverse(ngram.count), ngram.key));
    for &(partition, ngram) in frequent_ngrams.iter().take(limits.max_ngrams) {
        term_ids[partition][ngram.local_id as usize] = terms.term_count() as u32;
        terms
            .ngrams
            .push([(ngram.key >> 32) as u32, ngram.key as u32]);
    }
    term_ids
}
