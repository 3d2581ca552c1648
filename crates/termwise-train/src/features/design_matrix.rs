//! The design matrix: the concatenated feature blocks of one feature configuration on one split.

use std::ops::{Deref, Range};

use rayon::prelude::*;
use termwise_core::model::{TermFrequencyTable, Weighting};

use super::block::{FeatureBlock, SparseEntry, SparseVector, WeightedRow};
use super::custom_features::CustomFeatureBlock;
use super::embedding_features::EmbeddingBlock;
use super::function_word_frequencies::FunctionWordBlock;
use super::scales::FeatureScales;
use super::sparse_accumulator::SparseAccumulator;
use super::subwords::SubwordBlock;
use super::terms::TermBlock;
use super::{FeatureConfig, FeatureStatistics};
use crate::TrainError;
use crate::context::TrainingContext;
use crate::pretrained::TokenEmbeddings;
use crate::vectorizer::{
    BatchVisitor, BatchedMatrix, CHUNK_ROWS, ChunkWriter, ChunkedCsrMatrix, Dataset, SparseRow,
    Split,
};

/// The maximum number of rows that are sampled to standardize the embedding block.
const MAX_SAMPLE_ROWS: usize = 1000;

/// A matrix with more term entries would dominate the memory use of training. It is instead rebuilt
/// in batches for each epoch, on the threads that the single-threaded solver leaves idle.
const MAX_CACHED_ENTRIES: usize = 24_000_000;
const ENTRIES_PER_BATCH: usize = 2_000_000;

/// A matrix with one row for each row of a [`Split`].
pub struct DesignMatrix<'a> {
    pub features: FeatureTransform<'a>,
    context: TrainingContext<'a>,
    rows: Vec<u32>,
    cached_matrix: Option<ChunkedCsrMatrix<f32>>,
    /// The mask of the retained columns, or `None` until columns are pruned.
    column_mask: Option<Vec<bool>>,
}

/// The mapping from a text's term counts to a row of the design matrix.
pub struct FeatureTransform<'a> {
    pub weighting: Weighting,
    /// The contribution of one occurrence of each word to a text's norm.
    pub word_scales: Vec<f32>,
    /// Marks the words that are not stored because their document frequency is below `min_count`.
    pub rare_word_mask: Vec<bool>,
    pub min_count: u16,
    /// The token embeddings, if `blocks` includes an embedding block.
    pub token_embeddings: Option<&'a TokenEmbeddings>,
    /// In the first block, each term has at most one column, and no two terms share a column.
    blocks: Vec<Box<dyn FeatureBlock + 'a>>,
}

impl<'a> DesignMatrix<'a> {
    pub fn new(
        context: TrainingContext<'a>,
        feature_config: FeatureConfig,
        split: &Split,
        statistics: &FeatureStatistics,
    ) -> Result<Self, TrainError> {
        let dataset = context.dataset;
        let token_embeddings = context
            .token_embeddings
            .filter(|_| feature_config.embedding_scale > 0.0);
        let mut features = FeatureTransform::new(
            &FeatureScales::new(dataset, feature_config, statistics, token_embeddings),
            split,
        );
        if let Some(token_embeddings) = token_embeddings {
            features.add_embedding_block(
                dataset,
                token_embeddings,
                feature_config.embedding_scale,
                split.labelled_rows(),
            );
        }
        let mut design_matrix = Self {
            features,
            context,
            rows: split.rows.clone(),
            cached_matrix: None,
            column_mask: None,
        };
        if split.rows.len() <= design_matrix.estimate_row_count(MAX_CACHED_ENTRIES)
            || context.uses_sparse_one_vs_rest()
        {
            design_matrix.cached_matrix = Some(design_matrix.build_batch(0..split.rows.len())?);
        }
        Ok(design_matrix)
    }

    /// Removes the entries of the columns for which `column_mask` is `false`.
    pub fn retain_columns(&mut self, column_mask: Vec<bool>) {
        self.cached_matrix
            .iter_mut()
            .for_each(|matrix| matrix.retain_columns(&column_mask));
        self.column_mask = Some(column_mask);
    }

    /// Estimates the number of rows that contain `entry_count` term entries in total.
    fn estimate_row_count(&self, entry_count: usize) -> usize {
        let dataset = self.context.dataset;
        (entry_count * dataset.source_rows.len()).div_ceil(dataset.term_counts.count_nonzeros())
    }

    fn build_batch(&self, rows: Range<usize>) -> Result<ChunkedCsrMatrix<f32>, TrainError> {
        let TrainingContext {
            dataset, control, ..
        } = self.context;
        let features = &self.features;
        let chunks = self.rows[rows.clone()].par_chunks(CHUNK_ROWS);
        let mut matrix =
            ChunkedCsrMatrix::build(chunks, self.column_count(), control, |rows, chunk| {
                features.write_rows(&features.blocks, dataset, rows, chunk)
            })?;
        matrix.first_row = rows.start;
        self.column_mask
            .iter()
            .for_each(|column_mask| matrix.retain_columns(column_mask));
        Ok(matrix)
    }

    fn for_each_batch_with_size(
        &self,
        batch_size: usize,
        rows: Range<usize>,
        visitor: &mut BatchVisitor,
    ) -> Result<(), TrainError> {
        let get_batch_range =
            |first_row: usize| first_row.min(rows.end)..rows.end.min(first_row + batch_size);
        let mut matrix = self.build_batch(get_batch_range(rows.start))?;
        for first_row in rows.clone().step_by(batch_size) {
            let (visit_result, next_batch) = rayon::join(
                || visitor(&matrix, get_batch_range(first_row)),
                || self.build_batch(get_batch_range(first_row + batch_size)),
            );
            matrix = visit_result.and(next_batch)?;
        }
        Ok(())
    }
}

impl BatchedMatrix for DesignMatrix<'_> {
    fn column_count(&self) -> usize {
        get_end_column(&self.features.blocks) as usize
    }

    fn for_each_batch(
        &self,
        rows: Range<usize>,
        visitor: &mut BatchVisitor,
    ) -> Result<(), TrainError> {
        match &self.cached_matrix {
            Some(matrix) => visitor(matrix, rows),
            None => self.for_each_batch_with_size(
                self.estimate_row_count(ENTRIES_PER_BATCH),
                rows,
                visitor,
            ),
        }
    }
}

fn get_end_column(blocks: &[Box<dyn FeatureBlock + '_>]) -> u32 {
    blocks.last().map_or(0, |block| block.end_column())
}

impl<'a> FeatureTransform<'a> {
    fn new(scales: &FeatureScales<'a, '_>, split: &Split) -> Self {
        let (dataset, feature_config) = (scales.dataset, scales.feature_config);
        let mut blocks: Vec<Box<dyn FeatureBlock>> = match feature_config.function_word_count {
            0 => vec![Box::new(TermBlock::new(scales))],
            _ => vec![Box::new(FunctionWordBlock::new(scales, split))],
        };
        if feature_config.subword_scale > 0.0 {
            blocks.push(Box::new(SubwordBlock::new(scales, get_end_column(&blocks))));
        }
        if dataset.first_wordpiece_feature() > dataset.feature_count() {
            blocks.push(Box::new(CustomFeatureBlock::new(
                scales,
                get_end_column(&blocks),
            )));
        }
        let words = 0..dataset.terms.words.len();
        Self {
            weighting: Weighting {
                term_frequency: feature_config.term_frequency,
                norm: feature_config.norm,
                leading_token_boost: feature_config.leading_token_boost,
                unknown_scale: scales.compute_unknown_word_scale(),
            },
            word_scales: words
                .map(|word| scales.compute_feature_scale(word, 0))
                .collect(),
            rare_word_mask: scales.rare_word_mask.clone(),
            min_count: feature_config.min_count,
            token_embeddings: None,
            blocks,
        }
    }

    /// Appends the embedding block. Its RMS norm on a sample of `rows` is `scale` times that of the
    /// other blocks combined.
    fn add_embedding_block(
        &mut self,
        dataset: &'a Dataset,
        token_embeddings: &'a TokenEmbeddings,
        scale: f32,
        rows: &[u32],
    ) {
        let sample = &rows[..rows.len().min(MAX_SAMPLE_ROWS)];
        let mut block =
            EmbeddingBlock::new(dataset, token_embeddings, get_end_column(&self.blocks));
        let mut sparse_chunk = ChunkWriter::new();
        let mut embedding_chunk = ChunkWriter::new();
        self.write_rows(&self.blocks, dataset, sample, &mut sparse_chunk);
        self.write_rows(
            &[&block as &dyn FeatureBlock],
            dataset,
            sample,
            &mut embedding_chunk,
        );
        let square_sum: f32 = sparse_chunk.values.iter().map(|value| value * value).sum();
        block.standardize(
            &embedding_chunk.values,
            scale * scale * square_sum / sample.len() as f32,
        );
        self.blocks.push(Box::new(block));
        self.token_embeddings = Some(token_embeddings);
    }

    fn write_rows(
        &self,
        blocks: &[impl Deref<Target = dyn FeatureBlock + 'a>],
        dataset: &Dataset,
        rows: &[u32],
        chunk: &mut ChunkWriter<f32>,
    ) {
        let mut values = Vec::new();
        let mut scratch = SparseAccumulator::default();
        let term_frequency_table = TermFrequencyTable::new(self.weighting);
        for &row in rows {
            let SparseRow {
                columns: terms,
                values: counts,
            } = dataset.term_counts.row(row as usize);
            let word_count = terms.partition_point(|&id| (id as usize) < self.word_scales.len());
            values.clear();
            values.extend(
                counts
                    .iter()
                    .map(|count| term_frequency_table.get_value(count.unpack())),
            );
            let words = terms[..word_count].iter().zip(&values);
            let squares =
                words.map(|(&word, value)| (value * self.word_scales[word as usize]).powi(2));
            let token_count = dataset.token_counts[row as usize] as usize;
            let factor = self
                .weighting
                .norm
                .compute_factor(squares.sum(), token_count);
            values.iter_mut().for_each(|value| *value *= factor);
            let weighted_row = WeightedRow {
                row,
                terms,
                values: &values,
                word_count,
            };
            for block in blocks {
                block.write_row(&weighted_row, chunk, &mut scratch);
            }
            chunk.end_row();
        }
    }

    /// Overwrites `entries` with the contribution of `feature` to a row when its value is 1.
    pub fn project_feature(&self, feature: usize, entries: &mut SparseVector) {
        entries.clear();
        for block in &self.blocks {
            block.project_feature(feature, entries);
        }
    }

    /// Returns the entry of `term` in the first block, if any. `entries` is a scratch buffer.
    pub fn find_term_entry(&self, term: usize, entries: &mut SparseVector) -> Option<SparseEntry> {
        entries.clear();
        self.blocks[0].project_feature(term, entries);
        Some(SparseEntry {
            column: entries.columns.pop()?,
            value: entries.values.pop()?,
        })
    }

    /// Iterates over the column means, which are subtracted from every row.
    pub fn iter_column_means(&self) -> impl Iterator<Item = SparseEntry> {
        self.blocks.iter().flat_map(|block| block.column_means())
    }
}

#[test]
fn rebuilt_batches_equal_cached_matrix() {
    let corpus = termwise_core::Corpus::from_pairs(
        (0..700).map(|row| (format!("text {row} of {}", row % 9), ["a", "b"][row % 2])),
    );
    let (dataset, raw_options, control) = (
        &Dataset::from_corpus(&corpus),
        Default::default(),
        &Default::default(),
    );
    let options = &crate::options::ValidatedOptions::parse(&raw_options).unwrap();
    let context = TrainingContext {
        corpus: &corpus,
        dataset,
        options,
        control,
        token_embeddings: None,
    };
    let (feature_config, split) = (
        FeatureConfig::list_candidates(options, crate::Algorithm::Svm, None)[0],
        Split::from_all_rows(dataset),
    );
    let mut design_matrix = DesignMatrix::new(
        context,
        feature_config,
        &split,
        &FeatureStatistics::new(dataset, &split),
    )
    .unwrap();
    design_matrix.retain_columns(
        (0..design_matrix.column_count())
            .map(|column| column % 3 > 0)
            .collect(),
    );
    let (cached_matrix, mut visited_rows) =
        (design_matrix.cached_matrix.as_ref().unwrap(), Vec::new());
    let mut assert_batch_matches = |batch: &ChunkedCsrMatrix<f32>, rows: Range<usize>| {
        rows.clone()
            .for_each(|row| assert_eq!(batch.row(row), cached_matrix.row(row)));
        visited_rows.extend(rows);
        Ok(())
    };
    design_matrix
        .for_each_batch_with_size(300, 10..690, &mut assert_batch_matches)
        .unwrap();
    assert_eq!(visited_rows, Vec::from_iter(10..690));
}
