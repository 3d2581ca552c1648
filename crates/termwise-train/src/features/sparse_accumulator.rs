//! A sparse accumulator, which sums values by column and yields them in order without sorting.

use crate::vectorizer::ChunkWriter;

const BITS_PER_WORD: usize = u64::BITS as usize;

/// A dense array with a two-level occupancy bitset. All fields are zeroed between rows.
#[derive(Default)]
pub struct SparseAccumulator {
    values: Vec<f32>,
    /// One bit per element of `values`, set if a nonzero value was added to that element.
    occupancy_bits: Vec<u64>,
    /// One bit per word of `occupancy_bits`, set if that word may be nonzero.
    summary_bits: Vec<u64>,
}

impl SparseAccumulator {
    pub fn ensure_capacity(&mut self, capacity: usize) {
        if self.values.len() < capacity {
            self.values = vec![0.0; capacity];
            self.occupancy_bits = vec![0; capacity.div_ceil(BITS_PER_WORD)];
            self.summary_bits = vec![0; capacity.div_ceil(BITS_PER_WORD * BITS_PER_WORD)];
        }
    }

    /// Adds `value` at `position`. A `value` of 0 creates no entry.
    #[inline(always)]
    pub fn add(&mut self, position: usize, value: f32) {
        self.values[position] += value;
        self.occupancy_bits[position / BITS_PER_WORD] |=
            u64::from(value != 0.0) << (position % BITS_PER_WORD);
        self.summary_bits[position / (BITS_PER_WORD * BITS_PER_WORD)] |=
            1 << (position / BITS_PER_WORD % BITS_PER_WORD);
    }

    /// Moves the sums to `output`. Position 0 maps to `first_column`.
    pub fn drain(&mut self, first_column: u32, output: &mut ChunkWriter<f32>) {
        for (index, summary_word) in self.summary_bits.iter_mut().enumerate() {
            for word in take_set_bits(summary_word, index) {
                for position in take_set_bits(&mut self.occupancy_bits[word], word) {
                    output.columns.push(first_column + position as u32);
                    output
                        .values
                        .push(std::mem::take(&mut self.values[position]));
                }
            }
        }
    }
}

/// Clears `word`, which is at `index` in a bitset, and iterates over the positions of its set bits.
#[inline(always)]
fn take_set_bits(word: &mut u64, index: usize) -> impl Iterator<Item = usize> + use<> {
    let mut bits = std::mem::take(word);
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| index * BITS_PER_WORD + bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

#[test]
fn drain_yields_each_sum_once_in_column_order() {
    let (mut accumulator, mut output) = (SparseAccumulator::default(), ChunkWriter::new());
    accumulator.ensure_capacity(9000);
    for (position, value) in [(8999, 1.0), (64, 2.0), (70, 0.0), (0, 3.0), (64, 0.5)] {
        accumulator.add(position, value);
    }
    accumulator.drain(10, &mut output);
    accumulator.add(64, 4.0);
    accumulator.drain(10_000, &mut output);
    assert_eq!(output.columns, [10, 74, 9009, 10_064]);
    assert_eq!(output.values, [3.0, 2.5, 1.0, 4.0]);
}
