//! Quantized linear layers and matrix multiplication, using the GEMM kernels of the RTen runtime.

use fearless_simd::{Level, dispatch};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_tensor::prelude::*;
use rten_vecmath::MinMax;
use termwise_core::model::math;

/// Larger weights would overflow the 16-bit accumulators of CPUs without VNNI. The limit applies on
/// all CPUs, so that they produce identical results.
const MAX_QUANTIZED_WEIGHT: f32 = 63.0;
const SHAPE_INVARIANT: &str = "matrix shapes are validated when the encoder is loaded";

/// Computes `y = W·x + b` in 8-bit integers, which is about three times as fast as in `f32`.
pub struct QuantizedLinear {
    weights: PackedBMatrix<i8>,
    /// The dequantization scale of each output.
    scales: Vec<f32>,
    bias: Vec<f32>,
}

/// Scratch buffers that are reused across layers.
#[derive(Default)]
pub struct GemmWorkspace {
    kernel: GemmExecutor<u8, i8, i32>,
    inputs: Vec<u8>,
    zero_points: Vec<u8>,
    scales: Vec<f32>,
    accumulators: Vec<i32>,
}

impl QuantizedLinear {
    /// `weights` is a row-major matrix with one row per element of `bias`.
    pub fn new(weights: &[f32], bias: Vec<f32>) -> Self {
        let input_count = weights.len() / bias.len();
        let (mut scales, mut quantized_values) = (Vec::new(), vec![0; weights.len()]);
        for (row, quantized_values) in weights
            .chunks_exact(input_count)
            .zip(quantized_values.chunks_exact_mut(input_count))
        {
            let (min_value, max_value) = MinMax::new(row).dispatch();
            let scale = max_value.max(-min_value).max(1e-20) / MAX_QUANTIZED_WEIGHT;
            quantize_row(row, scale.recip(), 0, quantized_values);
            scales.push(scale);
        }
        let matrix = Matrix::from_data(
            [bias.len(), input_count],
            bytemuck::cast_slice::<u8, i8>(&quantized_values),
        );
        let weights = GemmExecutor::<u8, i8, i32>::new().prepack_b(matrix.transposed());
        Self {
            weights,
            scales,
            bias,
        }
    }

    pub fn output_count(&self) -> usize {
        self.bias.len()
    }

    /// Applies the layer to `rows`. Each row is quantized independently, so the result for a text
    /// does not depend on the other texts in its batch.
    pub fn forward(
        &self,
        rows: &[f32],
        row_count: usize,
        output: &mut Vec<f32>,
        workspace: &mut GemmWorkspace,
    ) {
        let input_count = rows.len() / row_count;
        workspace.inputs.resize(rows.len(), 0);
        workspace.zero_points.clear();
        workspace.scales.clear();
        for (row, quantized_values) in rows
            .chunks_exact(input_count)
            .zip(workspace.inputs.chunks_exact_mut(input_count))
        {
            let (min_value, max_value) = MinMax::new(row).dispatch();
            // One quantization level is left unused, so that rounding cannot overflow a `u8`.
            let scale = (max_value.max(0.0) - min_value.min(0.0)).max(1e-20) / 254.0;
            let zero_point = (-min_value / scale).ceil() as u8;
            quantize_row(row, scale.recip(), zero_point, quantized_values);
            workspace.zero_points.push(zero_point);
            workspace.scales.push(scale);
        }
        let output_size = row_count * self.output_count();
        workspace
            .accumulators
            .resize(output_size.max(workspace.accumulators.len()), 0);
        let inputs = GemmInputA::Unpacked(Matrix::from_data(
            [row_count, input_count],
            workspace.inputs.as_slice(),
        ));
        let options = GemmOptions {
            a_quant: Some(QuantParams {
                zero_point: &workspace.zero_points,
            }),
            ..Default::default()
        };
        let sums = &mut workspace.accumulators[..output_size];
        workspace
            .kernel
            .gemm(sums, inputs, GemmInputB::Packed(&self.weights), options)
            .expect(SHAPE_INVARIANT);
        output.resize(output_size, 0.0);
        let rows = output
            .chunks_exact_mut(self.output_count())
            .zip(sums.chunks_exact(self.output_count()));
        dispatch!(Level::new(), _ => for ((outputs, sums), scale) in rows.zip(&workspace.scales) {
            let columns = outputs.iter_mut().zip(sums).zip(&self.scales).zip(&self.bias);
            for (((output, &sum), weight_scale), bias) in columns {
                *output = sum as f32 * (scale * weight_scale) + bias;
            }
        });
    }
}

/// Writes the low byte of `round(value · factor + zero_point)` for each of `values`.
fn quantize_row(values: &[f32], factor: f32, zero_point: u8, bytes: &mut [u8]) {
    let offset = math::ROUNDING_BIAS + f32::from(zero_point);
    dispatch!(Level::new(), _ => for (byte, value) in bytes.iter_mut().zip(values) {
        *byte = (value * factor + offset).to_bits() as u8;
    });
}

/// Computes `output = factor · a · b` in `f32`.
pub fn multiply_matrices(a: Matrix, b: Matrix, factor: f32, output: &mut Vec<f32>) {
    output.resize(a.size(0) * b.size(1), 0.0);
    let options = GemmOptions {
        alpha: factor,
        ..Default::default()
    };
    let (a, b) = (GemmInputA::Unpacked(a), GemmInputB::Unpacked(b));
    GemmExecutor::<f32>::new()
        .gemm(output, a, b, options)
        .expect(SHAPE_INVARIANT);
}
