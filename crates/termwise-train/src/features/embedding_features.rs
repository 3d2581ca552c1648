//! The feature block for the weighted sum of a text's token embeddings, with one column per
//! embedding dimension.

use fearless_simd::{Level, dispatch};

use super::block::{FeatureBlock, SparseEntry, SparseVector, WeightedRow};
use super::sparse_accumulator::SparseAccumulator;
use crate::pretrained::TokenEmbeddings;
use crate::vectorizer::{ChunkWriter, Dataset};

pub struct EmbeddingBlock<'a> {
    dataset: &'a Dataset,
    token_embeddings: &'a TokenEmbeddings,
    first_column: u32,
    /// The concatenated wordpieces of all words. `offsets` delimits each word's range.
    wordpieces: Vec<u32>,
    offsets: Vec<usize>,
    scale: f32,
    column_means: Vec<f32>,
}

impl<'a> EmbeddingBlock<'a> {
    pub fn new(
        dataset: &'a Dataset,
        token_embeddings: &'a TokenEmbeddings,
        first_column: u32,
    ) -> Self {
        let (mut wordpieces, mut offsets) = (Vec::new(), vec![0]);
        for (id, word) in dataset.terms.words.iter().enumerate() {
            if dataset.stop_term_mask.get(id) != Some(&true) {
                token_embeddings.index.split_word(word, &mut wordpieces);
            }
            offsets.push(wordpieces.len());
        }
        Self {
            dataset,
            token_embeddings,
            first_column,
            wordpieces,
            offsets,
            scale: 1.0,
            column_means: vec![0.0; token_embeddings.dimension],
        }
    }

    /// Centres the block and scales it to a mean squared norm of `squared_norm`. `sample` contains
    /// unstandardized rows of this block in row-major order.
    pub fn standardize(&mut self, sample: &[f32], squared_norm: f32) {
        let row_count = (sample.len() / self.token_embeddings.dimension) as f32;
        for row in sample.chunks_exact(self.token_embeddings.dimension) {
            self.column_means
                .iter_mut()
                .zip(row)
                .for_each(|(mean, component)| *mean += component / row_count);
        }
        let value_mean_pairs = sample.iter().zip(self.column_means.iter().cycle());
        let square_sum: f64 = value_mean_pairs
            .map(|(component, mean)| f64::from(component - mean).powi(2))
            .sum();
        self.scale = if square_sum > 1e-9 {
            (squared_norm * row_count / square_sum as f32).sqrt()
        } else {
            0.0
        };
        self.column_means
            .iter_mut()
            .for_each(|mean| *mean *= self.scale);
    }

    fn get_wordpieces(&self, word: usize) -> &[u32] {
        &self.wordpieces[self.offsets[word]..self.offsets[word + 1]]
    }

    /// Appends the sum of the embeddings of `wordpieces`, weighted by `values`, as dense entries.
    fn append_embedding_sum(
        &self,
        wordpieces: &[u32],
        values: &[f32],
        columns: &mut Vec<u32>,
        sums: &mut Vec<f32>,
    ) {
        let (first_entry, vectors) = (sums.len(), &self.token_embeddings.vectors);
        sums.resize(first_entry + vectors.stride(), 0.0);
        dispatch!(Level::new(), _ => vectors.accumulate_weighted_rows(wordpieces, values, |component| component, &mut sums[first_entry..]));
        sums.truncate(first_entry + self.token_embeddings.dimension);
        columns.extend(self.first_column..self.end_column());
    }
}

impl FeatureBlock for EmbeddingBlock<'_> {
    fn end_column(&self) -> u32 {
        self.first_column + self.token_embeddings.dimension as u32
    }

    fn write_row(
        &self,
        row: &WeightedRow,
        output: &mut ChunkWriter<f32>,
        _: &mut SparseAccumulator,
    ) {
        let weight_wordpieces = |(word, value): (usize, f32)| {
            self.get_wordpieces(word)
                .iter()
                .map(move |&wordpiece| (wordpiece, self.scale * value))
        };
        let (wordpieces, values): (Vec<_>, Vec<_>) =
            row.iter_words().flat_map(weight_wordpieces).unzip();
        let first_entry = output.values.len();
        self.append_embedding_sum(
            &wordpieces,
            &values,
            &mut output.columns,
            &mut output.values,
        );
        output.values[first_entry..]
            .iter_mut()
            .zip(&self.column_means)
            .for_each(|(sum, mean)| *sum -= mean);
    }

    fn project_feature(&self, feature: usize, entries: &mut SparseVector) {
        let wordpieces = match feature.checked_sub(self.dataset.first_wordpiece_feature()) {
            Some(wordpiece) => &[1 + wordpiece as u32],
            None if feature < self.dataset.terms.words.len() => self.get_wordpieces(feature),
            None => return,
        };
        self.append_embedding_sum(
            wordpieces,
            &vec![self.scale; wordpieces.len()],
            &mut entries.columns,
            &mut entries.values,
        );
    }

    fn column_means(&self) -> Vec<SparseEntry> {
        SparseEntry::from_dense_values(self.first_column, &self.column_means)
    }
}
