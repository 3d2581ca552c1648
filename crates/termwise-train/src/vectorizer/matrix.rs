//! A document-term matrix stored as row chunks of small `sprs` matrices, so that threads can build
//! and modify it without copying the entire matrix.

use std::ops::Range;

use rayon::prelude::*;
use sprs::CsMatI;

use crate::{Control, TrainError};

pub const CHUNK_ROWS: usize = 256;

pub struct ChunkedCsrMatrix<T> {
    chunks: Vec<CsMatI<T, u32, usize>>,
    /// The index of the first row, if this matrix is a batch of a larger matrix.
    pub first_row: usize,
}

/// The stored entries of one matrix row, in ascending order of column.
#[derive(Debug, PartialEq)]
pub struct SparseRow<'a, T> {
    pub columns: &'a [u32],
    pub values: &'a [T],
}

/// A callback that receives each batch and the range of its rows that was requested.
pub type BatchVisitor<'v> =
    dyn FnMut(&ChunkedCsrMatrix<f32>, Range<usize>) -> Result<(), TrainError> + Send + 'v;

/// A matrix that is read in batches, because it may be too large to keep in memory.
pub trait BatchedMatrix: Sync {
    fn column_count(&self) -> usize;

    /// Calls `visitor` with consecutive batches that cover `rows`.
    fn for_each_batch(
        &self,
        rows: Range<usize>,
        visitor: &mut BatchVisitor,
    ) -> Result<(), TrainError>;
}

impl BatchedMatrix for ChunkedCsrMatrix<f32> {
    fn column_count(&self) -> usize {
        self.chunks.first().map_or(0, |chunk| chunk.cols())
    }

    fn for_each_batch(
        &self,
        rows: Range<usize>,
        visitor: &mut BatchVisitor,
    ) -> Result<(), TrainError> {
        visitor(self, rows)
    }
}

/// A buffer for the rows of one chunk. Each row's columns must be in ascending order.
pub struct ChunkWriter<T> {
    pub columns: Vec<u32>,
    pub values: Vec<T>,
    row_offsets: Vec<usize>,
}

impl<T: Copy> ChunkWriter<T> {
    pub fn new() -> Self {
        Self {
            columns: Vec::new(),
            values: Vec::new(),
            row_offsets: vec![0],
        }
    }

    pub fn end_row(&mut self) {
        self.row_offsets.push(self.columns.len());
    }

    /// Copies the rows into an exactly sized chunk. The buffers are reused to avoid allocation.
    fn take_chunk(&mut self, column_count: usize) -> CsMatI<T, u32, usize> {
        let chunk = CsMatI::new(
            (self.row_offsets.len() - 1, column_count),
            self.row_offsets.clone(),
            self.columns.clone(),
            self.values.clone(),
        );
        self.columns.clear();
        self.values.clear();
        self.row_offsets.truncate(1);
        chunk
    }
}

impl<T: Copy + Send + Sync> ChunkedCsrMatrix<T> {
    /// Builds one chunk per source. Every chunk except the last must have [`CHUNK_ROWS`] rows.
    pub fn build<S: Send>(
        sources: impl IndexedParallelIterator<Item = S>,
        column_count: usize,
        control: &Control,
        write_chunk: impl Fn(S, &mut ChunkWriter<T>) + Sync,
    ) -> Result<Self, TrainError> {
        let chunks = sources.map_init(ChunkWriter::new, |writer, source| {
            control.check_cancelled()?;
            write_chunk(source, writer);
            Ok(writer.take_chunk(column_count))
        });
        Ok(Self {
            chunks: chunks.collect::<Result<_, TrainError>>()?,
            first_row: 0,
        })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> SparseRow<'_, T> {
        let row = row - self.first_row;
        let chunk = &self.chunks[row / CHUNK_ROWS];
        let entries = chunk.indptr().outer_inds_sz(row % CHUNK_ROWS);
        SparseRow {
            columns: &chunk.indices()[entries.clone()],
            values: &chunk.data()[entries],
        }
    }

    pub fn count_nonzeros(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.nnz()).sum()
    }

    /// Removes the entries of the columns for which `column_mask` is `false`.
    pub fn retain_columns(&mut self, column_mask: &[bool]) {
        let filter_chunk = |chunk: CsMatI<T, u32, usize>| {
            let shape = chunk.shape();
            let (mut row_offsets, mut columns, mut values) = chunk.into_raw_storage();
            let (mut start, mut retained_count) = (0, 0);
            for end in &mut row_offsets[1..] {
                for entry in start..*end {
                    let column = columns[entry];
                    (columns[retained_count], values[retained_count]) = (column, values[entry]);
                    retained_count += usize::from(column_mask[column as usize]);
                }
                start = std::mem::replace(end, retained_count);
            }
            columns.truncate(retained_count);
            values.truncate(retained_count);
            CsMatI::new(shape, row_offsets, columns, values)
        };
        self.chunks = std::mem::take(&mut self.chunks)
            .into_par_iter()
            .map(filter_chunk)
            .collect();
    }
}
