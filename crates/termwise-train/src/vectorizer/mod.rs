//! Vectorization: converts a corpus to counts of its words and n-grams.

mod categories;
mod dataset;
mod document_frequency;
mod matrix;
mod ngrams;
mod row_order;
mod split;
mod subwords;
mod word_statistics;
mod words;

pub use dataset::{AuxiliaryTexts, Dataset};
pub use document_frequency::DEFAULT_MIN_COUNT;
pub use matrix::{
    BatchVisitor, BatchedMatrix, CHUNK_ROWS, ChunkWriter, ChunkedCsrMatrix, SparseRow,
};
pub use split::Split;
