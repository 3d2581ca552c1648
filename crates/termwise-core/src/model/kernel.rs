//! Sparse vector × dense matrix products: the inner loop of both scoring and training.
//!
//! The loops have fixed widths, so they compile to the SIMD instruction set that the caller
//! dispatched to. They use no fused multiply-add, so results are bit-identical on every CPU.

use bytemuck::{Pod, Zeroable};
use prefetch_index::prefetch_index;

/// A stored weight: an `f32`, or its upper half (bfloat16) as a `u16`.
pub trait StoredWeight: Pod {
    /// Converts the weight to `f32` without loss.
    fn to_f32(self) -> f32;
}

impl StoredWeight for f32 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }
}

impl StoredWeight for u16 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self) << 16)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A row-major matrix in cache-line-aligned storage, with rows padded to whole SIMD vectors.
#[derive(Clone)]
pub struct DenseMatrix<T> {
    cache_lines: Vec<CacheLine>,
    row_count: usize,
    stride: usize,
    element_type: std::marker::PhantomData<T>,
}

/// Returns the padded width of a row with `column_count` columns.
#[inline]
pub fn compute_stride(column_count: usize) -> usize {
    match column_count {
        1 => 1,
        ..=4 => 4,
        _ => column_count.next_multiple_of(8),
    }
}

/// Runs `$block::<WIDTH>(first_column, ...)` over blocks of columns that fit in registers.
macro_rules! for_each_block {
    ($matrix:ident . $block:ident ( $($argument:expr),* )) => {{
        let mut first_column = 0;
        while first_column < $matrix.stride {
            first_column += match $matrix.stride - first_column {
                4 => $matrix.$block::<4>(first_column, $($argument),*),
                8 => $matrix.$block::<8>(first_column, $($argument),*),
                16 => $matrix.$block::<16>(first_column, $($argument),*),
                24 => $matrix.$block::<24>(first_column, $($argument),*),
                ..64 => $matrix.$block::<32>(first_column, $($argument),*),
                _ => $matrix.$block::<64>(first_column, $($argument),*),
            };
        }
    }};
}

impl<T: StoredWeight> DenseMatrix<T> {
    /// Creates a matrix filled with zeros.
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        let stride = compute_stride(column_count);
        let cache_line_count =
            (row_count * stride * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        Self {
            cache_lines: bytemuck::zeroed_vec(cache_line_count),
            row_count,
            stride,
            element_type: std::marker::PhantomData,
        }
    }

    /// Returns the padded width of a row.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Returns all elements in row-major order, including the padding.
    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        &bytemuck::cast_slice(&self.cache_lines)[..self.row_count * self.stride]
    }

    /// Returns all elements mutably in row-major order, including the padding.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.cache_lines)[..self.row_count * self.stride]
    }

    /// Returns one row, including its padding.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        &self.as_slice()[row * self.stride..][..self.stride]
    }

    /// Returns one row mutably, including its padding.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        let stride = self.stride;
        &mut self.as_mut_slice()[row * stride..][..stride]
    }

    /// Prefetches `rows` into the CPU cache.
    #[inline(always)]
    pub fn prefetch_rows(&self, rows: &[u32]) {
        let (elements, stride) = (self.as_slice(), self.stride);
        let crosses_cache_lines = !size_of::<CacheLine>().is_multiple_of(stride * size_of::<T>());
        for &row in rows {
            prefetch_index(elements, row as usize * stride);
            if crosses_cache_lines {
                prefetch_index(elements, row as usize * stride + stride - 1);
            }
        }
    }

    /// Computes `output = Σ value · transform(row)`. `output` must have the padded width.
    #[inline(always)]
    pub fn accumulate_weighted_rows(
        &self,
        rows: &[u32],
        values: &[f32],
        transform: impl Fn(f32) -> f32 + Copy,
        output: &mut [f32],
    ) {
        if self.stride > 1 {
            return for_each_block!(self.accumulate_block(rows, values, transform, output));
        }
        // Four independent accumulators hide the latency of floating-point addition.
        let elements = self.as_slice();
        let compute_product =
            |row: u32, value: f32| transform(elements[row as usize].to_f32()) * value;
        let ((row_chunks, remainder_rows), (value_chunks, remainder_values)) =
            (rows.as_chunks::<4>(), values.as_chunks::<4>());
        let mut sums = [0.0; 4];
        for (rows, values) in row_chunks.iter().zip(value_chunks) {
            for lane in 0..4 {
                sums[lane] += compute_product(rows[lane], values[lane]);
            }
        }
        for (&row, &value) in remainder_rows.iter().zip(remainder_values) {
            sums[0] += compute_product(row, value);
        }
        output[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }

    #[inline(always)]
    fn accumulate_block<const WIDTH: usize>(
        &self,
        first_column: usize,
        rows: &[u32],
        values: &[f32],
        transform: impl Fn(f32) -> f32,
        output: &mut [f32],
    ) -> usize {
        let (elements, stride) = (&self.as_slice()[first_column..], self.stride);
        let mut sums = [0.0; WIDTH];
        for (&row, &value) in rows.iter().zip(values) {
            let start = row as usize * stride;
            let block = &elements[start..start + WIDTH];
            for lane in 0..WIDTH {
                sums[lane] += transform(block[lane].to_f32()) * value;
            }
        }
        output[first_column..first_column + WIDTH].copy_from_slice(&sums);
        WIDTH
    }
}

impl DenseMatrix<f32> {
    /// Adds `value · step` to each of `rows`. `step` must have the padded width.
    #[inline(always)]
    pub fn add_outer_product(&mut self, rows: &[u32], values: &[f32], step: &[f32]) {
        if self.stride > 1 {
            return for_each_block!(self.add_block(rows, values, step));
        }
        let (elements, step) = (self.as_mut_slice(), step[0]);
        if step != 0.0 {
            for (&row, &value) in rows.iter().zip(values) {
                elements[row as usize] += step * value;
            }
        }
    }

    #[inline(always)]
    fn add_block<const WIDTH: usize>(
        &mut self,
        first_column: usize,
        rows: &[u32],
        values: &[f32],
        step: &[f32],
    ) -> usize {
        let step: [f32; WIDTH] = *step[first_column..]
            .first_chunk()
            .expect("`step` must have `stride` elements");
        if step == [0.0; WIDTH] {
            return WIDTH;
        }
        let stride = self.stride;
        let elements = &mut self.as_mut_slice()[first_column..];
        for (&row, &value) in rows.iter().zip(values) {
            let start = row as usize * stride;
            let block = &mut elements[start..start + WIDTH];
            for lane in 0..WIDTH {
                block[lane] += step[lane] * value;
            }
        }
        WIDTH
    }
}

#[cfg(test)]
mod tests {
    use sprs::{CsMat, CsVec};

    use super::*;

    #[test]
    fn kernel_matches_sprs_for_every_width() {
        let (rows, values) = ([0, 2, 3, 5, 6], [0.5, -1.0, 2.0, 0.25, 3.0]);
        let vector = CsVec::new(7, rows.map(|row| row as usize).to_vec(), values.to_vec());
        for column_count in [1, 3, 6, 16, 20, 40, 77, 130] {
            let mut dense_matrix = DenseMatrix::<f32>::zeros(7, column_count);
            let step: Vec<f32> = (0..dense_matrix.stride())
                .map(|column| column as f32 - 2.0)
                .collect();
            dense_matrix.add_outer_product(&rows, &values, &step);
            let mut output = vec![0.0; dense_matrix.stride()];
            dense_matrix.accumulate_weighted_rows(&rows, &values, |weight| weight, &mut output);

            let steps = CsVec::new(step.len(), (0..step.len()).collect(), step);
            let outer_product: CsMat<f32> =
                &vector.col_view::<usize>().to_csr() * &steps.row_view::<usize>();
            assert_eq!(
                output,
                (&vector * &outer_product).to_dense().to_vec(),
                "{column_count} columns"
            );
        }
    }
}
