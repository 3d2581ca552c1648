//! Fitted coefficients, with one row per design matrix column and one column per output.

use fearless_simd::{Level, dispatch};
use termwise_core::model::kernel::DenseMatrix;
use termwise_core::model::{SparseWeights, accumulate_sparse_rows};

#[derive(Clone, Copy)]
pub enum Coefficients<'a> {
    Dense(&'a DenseMatrix<f32>),
    Sparse(&'a SparseWeights),
}

impl Coefficients<'_> {
    /// Returns the output length of [`Self::compute_weighted_sum`]: the output count plus padding.
    pub fn stride(self) -> usize {
        match self {
            Self::Dense(dense) => dense.stride(),
            Self::Sparse(sparse) => sparse.cols(),
        }
    }

    /// Computes `output = Σ values[i] · row(columns[i])`.
    pub fn compute_weighted_sum(self, columns: &[u32], values: &[f32], output: &mut [f32]) {
        match self {
            Self::Dense(dense) => {
                dispatch!(Level::new(), _ => dense.accumulate_weighted_rows(columns, values, |weight| weight, output))
            }
            Self::Sparse(sparse) => accumulate_sparse_rows(sparse, columns, values, output),
        }
    }
}
