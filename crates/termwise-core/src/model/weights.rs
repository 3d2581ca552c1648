//! The weight matrix, in a dense or sparse layout optimized for scoring.

use sprs::CsMatI;

use super::kernel::{DenseMatrix, StoredWeight, compute_stride};

/// A matrix up to this size stays in the CPU cache, so it is not prefetched.
const PREFETCH_THRESHOLD_BYTES: usize = 1 << 20;

/// A CSR matrix with one row for each term and one column for each output.
pub type SparseWeights = CsMatI<f32, u32, usize>;

/// Rounds to the nearest bfloat16, which halves the storage. The rounding error of 0.2% is far
/// below the estimation error of trained weights.
#[inline]
pub fn round_to_bf16(weight: f32) -> f32 {
    f32::from_bits(weight.to_bits().wrapping_add(0x8000) & 0xffff_0000)
}

/// Converts `weights` to bfloat16, or returns `None` if the conversion would be lossy.
pub fn to_bf16_exact(weights: &[f32]) -> Option<Vec<u16>> {
    let is_exact_in_bf16 = weights.iter().all(|weight| weight.to_bits() as u16 == 0);
    is_exact_in_bf16.then(|| {
        weights
            .iter()
            .map(|weight| (weight.to_bits() >> 16) as u16)
            .collect()
    })
}

/// Collects dense rows into [`SparseWeights`].
pub struct SparseWeightsBuilder {
    output_count: usize,
    row_ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl SparseWeightsBuilder {
    /// Creates a builder for a matrix with `output_count` columns.
    pub fn new(output_count: usize) -> Self {
        Self {
            output_count,
            row_ends: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Adds a row from its `(output, weight)` pairs, in ascending order of output.
    pub fn push_row(&mut self, weights: impl IntoIterator<Item = (usize, f32)>) {
        for (output, weight) in weights.into_iter().filter(|&(_, weight)| weight != 0.0) {
            self.columns.push(output as u32);
            self.values.push(weight);
        }
        self.row_ends.push(self.values.len());
    }

    /// Appends all rows of `other`.
    pub fn append(&mut self, other: Self) {
        let offset = self.values.len();
        self.row_ends
            .extend(other.row_ends[1..].iter().map(|end| offset + end));
        self.columns.extend(other.columns);
        self.values.extend(other.values);
    }

    /// Returns the matrix.
    pub fn build(self) -> SparseWeights {
        SparseWeights::new(
            (self.row_ends.len() - 1, self.output_count),
            self.row_ends,
            self.columns,
            self.values,
        )
    }
}

pub(super) enum Weights {
    /// The layout for bfloat16 weights with few outputs or few zeros. A row typically occupies one
    /// or two cache lines.
    Dense(DenseMatrix<u16>),
    Sparse(SparseWeights),
}

impl Weights {
    pub fn from_sparse(sparse_weights: SparseWeights) -> Self {
        let (row_count, output_count) = sparse_weights.shape();
        let is_compact = output_count <= 32
            || row_count * compute_stride(output_count) <= 16 * sparse_weights.nnz();
        let Some(values) = is_compact
            .then(|| to_bf16_exact(sparse_weights.data()))
            .flatten()
        else {
            return Self::Sparse(sparse_weights);
        };
        let mut dense_matrix = DenseMatrix::zeros(row_count, output_count);
        for (row, entries) in sparse_weights.indptr().iter_outer_sz().enumerate() {
            let elements = dense_matrix.row_mut(row);
            for entry in entries {
                elements[sparse_weights.indices()[entry] as usize] = values[entry];
            }
        }
        Self::Dense(dense_matrix)
    }

    pub fn to_sparse(&self, output_count: usize) -> std::borrow::Cow<'_, SparseWeights> {
        match self {
            Self::Sparse(sparse_weights) => std::borrow::Cow::Borrowed(sparse_weights),
            Self::Dense(dense_matrix) => {
                let mut builder = SparseWeightsBuilder::new(output_count);
                for row in dense_matrix.as_slice().chunks_exact(dense_matrix.stride()) {
                    builder.push_row(row.iter().map(|element| element.to_f32()).enumerate());
                }
                std::borrow::Cow::Owned(builder.build())
            }
        }
    }

    #[inline(always)]
    pub fn prefetch_rows(&self, rows: &[u32]) {
        if let Self::Dense(dense_matrix) = self
            && size_of_val(dense_matrix.as_slice()) > PREFETCH_THRESHOLD_BYTES
        {
            dense_matrix.prefetch_rows(rows);
        }
    }

    /// Computes `scores = Σ value · row`. `scores` must have the padded width.
    #[inline(always)]
    pub fn accumulate_weighted_rows(&self, rows: &[u32], values: &[f32], scores: &mut [f32]) {
        match self {
            Self::Dense(dense_matrix) => {
                dense_matrix.accumulate_weighted_rows(rows, values, |weight| weight, scores)
            }
            Self::Sparse(sparse_weights) => {
                accumulate_sparse_rows(sparse_weights, rows, values, scores)
            }
        }
    }

    /// Appends `value · weight` for each of `rows` to `products`, using the column `output`.
    pub fn append_products(
        &self,
        rows: &[u32],
        values: &[f32],
        output: usize,
        products: &mut Vec<f32>,
    ) {
        let entries = rows.iter().map(|&row| row as usize).zip(values);
        match self {
            Self::Dense(dense_matrix) => {
                let (elements, stride) =
                    (&dense_matrix.as_slice()[output..], dense_matrix.stride());
                products
                    .extend(entries.map(|(row, value)| elements[row * stride].to_f32() * value));
            }
            Self::Sparse(sparse_weights) => {
                products.extend(entries.map(|(row, value)| {
                    sparse_weights
                        .get(row, output)
                        .map_or(0.0, |weight| weight * value)
                }));
            }
        }
    }

    pub fn memory_bytes(&self) -> usize {
        match self {
            Self::Dense(dense_matrix) => size_of_val(dense_matrix.as_slice()),
            Self::Sparse(sparse_weights) => 8 * (sparse_weights.nnz() + sparse_weights.rows()),
        }
    }
}

/// Computes `scores = Σ value · row` for a sparse weight matrix.
#[inline(always)]
pub fn accumulate_sparse_rows(
    sparse_weights: &SparseWeights,
    rows: &[u32],
    values: &[f32],
    scores: &mut [f32],
) {
    scores.fill(0.0);
    for (&row, &value) in rows.iter().zip(values) {
        let entries = sparse_weights.indptr().outer_inds_sz(row as usize);
        let weights = &sparse_weights.data()[entries.clone()];
        if weights.len() == sparse_weights.cols() {
            scores
                .iter_mut()
                .zip(weights)
                .for_each(|(sum, weight)| *sum += weight * value);
        } else {
            for (&output, weight) in sparse_weights.indices()[entries].iter().zip(weights) {
                scores[output as usize] += weight * value;
            }
        }
    }
}
