//! The BERT encoder (Devlin et al., 2019), with MPNet's relative position bias (Song et al., 2020).

use rayon::prelude::*;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use super::EncoderError;
use super::checkpoint::{Checkpoint, TOKEN_EMBEDDINGS_TENSOR, WEIGHTS_FILE};
use super::quantized_linear::{GemmWorkspace, QuantizedLinear, multiply_matrices};

const TOKEN_TYPES_TENSOR: &str = "embeddings.token_type_embeddings.weight";
const RELATIVE_BIAS_TENSOR: &str = "encoder.relative_attention_bias.weight";
const RELATIVE_POSITION_BUCKETS: usize = 32;
const MIN_POSITIONS: usize = 8;

pub struct BertModel {
    pub hidden_size: usize,
    /// A row-major matrix with one row per token id.
    pub token_embeddings: Vec<f32>,
    /// A row-major matrix with one row per position, which includes the embedding of token type 0.
    position_embeddings: Vec<f32>,
    embedding_norm: LayerNorm,
    layers: Vec<TransformerLayer>,
    head_count: usize,
    /// The attention bias, indexed by relative position bucket and then by head. The table is empty
    /// for most architectures.
    relative_position_bias: Vec<f32>,
}

struct TransformerLayer {
    /// The fused query, key and value projections.
    qkv_projection: QuantizedLinear,
    attention_output: QuantizedLinear,
    attention_norm: LayerNorm,
    up_projection: QuantizedLinear,
    down_projection: QuantizedLinear,
    output_norm: LayerNorm,
}

struct LayerNorm {
    scales: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    fn from_checkpoint(checkpoint: &Checkpoint, name: &str) -> Result<Self, EncoderError> {
        let config = &checkpoint.config;
        let read_parameter = |current_name: &str, legacy_name: &str| {
            let parameter = if checkpoint.has_tensor(&format!("{name}.{legacy_name}")) {
                legacy_name
            } else {
                current_name
            };
            checkpoint.read_tensor(&format!("{name}.{parameter}"), config.hidden_size)
        };
        Ok(Self {
            scales: read_parameter("weight", "gamma")?,
            bias: read_parameter("bias", "beta")?,
            epsilon: config.layer_norm_eps.unwrap_or(1e-12),
        })
    }

    /// Adds `residual` to `rows`, and applies layer normalization to each row.
    fn add_and_normalize(&self, rows: &mut [f32], residual: &[f32], hidden_size: usize) {
        add_elementwise(rows, residual);
        for row in rows.chunks_exact_mut(hidden_size) {
            let mean = Sum::new(row).dispatch() / hidden_size as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / hidden_size as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scales[..hidden_size]),
                bias: 0.0,
                element_bias: Some(&self.bias[..hidden_size]),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

impl TransformerLayer {
    fn from_checkpoint(checkpoint: &Checkpoint, index: usize) -> Result<Self, EncoderError> {
        let hidden_size = checkpoint.config.hidden_size;
        let names = checkpoint.config.model_type.layer_names();
        let qualify_name = |sublayer: &str| format!("{}.layer.{index}.{sublayer}", names.module);
        let read_norm = |sublayer| LayerNorm::from_checkpoint(checkpoint, &qualify_name(sublayer));
        let read_linear = |sublayers: &[&str], input_count, outputs_per_tensor| {
            let tensor_names: Vec<_> = sublayers.iter().copied().map(qualify_name).collect();
            read_fused_linear(checkpoint, &tensor_names, input_count, outputs_per_tensor)
        };
        let up_projection = read_linear(&[names.up_projection], hidden_size, None)?;
        Ok(Self {
            qkv_projection: read_linear(
                &[names.query, names.key, names.value],
                hidden_size,
                Some(hidden_size),
            )?,
            attention_output: read_linear(
                &[names.attention_output],
                hidden_size,
                Some(hidden_size),
            )?,
            attention_norm: read_norm(names.attention_norm)?,
            down_projection: read_linear(
                &[names.down_projection],
                up_projection.output_count(),
                Some(hidden_size),
            )?,
            up_projection,
            output_norm: read_norm(names.output_norm)?,
        })
    }
}

/// Reads the linear layers `names`, and fuses them into one layer with concatenated outputs. If
/// `outputs_per_tensor` is `None`, it is inferred from the weights.
fn read_fused_linear(
    checkpoint: &Checkpoint,
    names: &[String],
    input_count: usize,
    outputs_per_tensor: Option<usize>,
) -> Result<QuantizedLinear, EncoderError> {
    let (mut weights, mut bias) = (Vec::new(), Vec::new());
    for name in names {
        let layer_weights = checkpoint.read_tensor(&format!("{name}.weight"), input_count)?;
        let bias_length = outputs_per_tensor.unwrap_or(layer_weights.len() / input_count);
        bias.extend(checkpoint.read_tensor(&format!("{name}.bias"), bias_length)?);
        weights.extend(layer_weights);
    }
    let output_count =
        outputs_per_tensor.map_or(weights.len() / input_count, |count| count * names.len());
    if bias.len() != output_count || weights.len() != output_count * input_count {
        return Err(EncoderError::invalid_file(
            WEIGHTS_FILE,
            format!(
                "layer {} has {} weights and {} biases; expected {} and {output_count}",
                names.join(" + "),
                weights.len(),
                bias.len(),
                output_count * input_count
            ),
        ));
    }
    Ok(QuantizedLinear::new(&weights, bias))
}

impl BertModel {
    pub fn from_checkpoint(checkpoint: &Checkpoint) -> Result<Self, EncoderError> {
        let config = &checkpoint.config;
        let (hidden_size, head_count) = (config.hidden_size, config.num_attention_heads);
        let read_optional_tensor = |name, dimension| {
            checkpoint
                .has_tensor(name)
                .then(|| checkpoint.read_tensor(name, dimension))
                .transpose()
        };
        let position_embeddings =
            checkpoint.read_tensor("embeddings.position_embeddings.weight", hidden_size)?;
        let mut position_embeddings: Vec<_> = position_embeddings
            .into_iter()
            .skip(config.model_type.first_position() * hidden_size)
            .collect();
        if let Some(token_type_embeddings) = read_optional_tensor(TOKEN_TYPES_TENSOR, hidden_size)?
        {
            position_embeddings
                .chunks_exact_mut(hidden_size)
                .for_each(|row| add_elementwise(row, &token_type_embeddings));
        }
        let relative_position_bias =
            read_optional_tensor(RELATIVE_BIAS_TENSOR, head_count)?.unwrap_or_default();
        let position_count = position_embeddings.len() / hidden_size;
        if position_count < MIN_POSITIONS {
            return Err(EncoderError::invalid_file(
                WEIGHTS_FILE,
                format!(
                    "the encoder has {position_count} position embeddings; expected at least \
                     {MIN_POSITIONS}"
                ),
            ));
        }
        let bucket_count = relative_position_bias.len() / head_count;
        if ![0, RELATIVE_POSITION_BUCKETS].contains(&bucket_count) {
            return Err(EncoderError::invalid_file(
                WEIGHTS_FILE,
                format!(
                    "tensor {RELATIVE_BIAS_TENSOR} has {bucket_count} buckets; expected \
                     {RELATIVE_POSITION_BUCKETS}"
                ),
            ));
        }
        let layers = (0..config.num_hidden_layers).into_par_iter();
        Ok(Self {
            token_embeddings: checkpoint.read_tensor(TOKEN_EMBEDDINGS_TENSOR, hidden_size)?,
            embedding_norm: LayerNorm::from_checkpoint(checkpoint, "embeddings.LayerNorm")?,
            layers: layers
                .map(|index| TransformerLayer::from_checkpoint(checkpoint, index))
                .collect::<Result<_, _>>()?,
            hidden_size,
            position_embeddings,
            head_count,
            relative_position_bias,
        })
    }

    pub fn max_tokens(&self) -> usize {
        self.position_embeddings.len() / self.hidden_size
    }

    /// The number of multiplications per token in the linear layers, excluding attention scores.
    pub fn multiplications_per_token(&self) -> usize {
        let layers = self.layers.iter();
        layers
            .map(|layer| {
                self.hidden_size * (4 * self.hidden_size + 2 * layer.up_projection.output_count())
            })
            .sum()
    }

    /// Returns the mean-pooled, L2-normalized final hidden states of each text. The texts are
    /// packed into one sequence without padding.
    pub fn embed_batch(&self, texts: &[Vec<u32>]) -> Vec<f32> {
        let (hidden_size, token_count) = (self.hidden_size, texts.iter().map(Vec::len).sum());
        let (mut hidden_states, mut residual, mut intermediate_states) =
            (Vec::new(), Vec::new(), Vec::new());
        for text in texts {
            text.iter().for_each(|&id| {
                hidden_states.extend_from_slice(
                    &self.token_embeddings[id as usize * hidden_size..][..hidden_size],
                )
            });
            residual.extend_from_slice(&self.position_embeddings[..text.len() * hidden_size]);
        }
        self.embedding_norm
            .add_and_normalize(&mut hidden_states, &residual, hidden_size);
        let (workspace, mut attention_context, mut qkv) = (
            &mut GemmWorkspace::default(),
            vec![0.0; hidden_states.len()],
            Vec::new(),
        );
        for layer in &self.layers {
            layer
                .qkv_projection
                .forward(&hidden_states, token_count, &mut qkv, workspace);
            let mut token_offset = 0;
            for length in texts.iter().map(Vec::len) {
                let attention_output =
                    &mut attention_context[token_offset * hidden_size..][..length * hidden_size];
                self.compute_attention(
                    &qkv[3 * token_offset * hidden_size..][..3 * length * hidden_size],
                    attention_output,
                );
                token_offset += length;
            }
            layer.attention_output.forward(
                &attention_context,
                token_count,
                &mut residual,
                workspace,
            );
            layer
                .attention_norm
                .add_and_normalize(&mut hidden_states, &residual, hidden_size);
            layer.up_projection.forward(
                &hidden_states,
                token_count,
                &mut intermediate_states,
                workspace,
            );
            Gelu {}.map_mut(&mut intermediate_states);
            layer.down_projection.forward(
                &intermediate_states,
                token_count,
                &mut residual,
                workspace,
            );
            layer
                .output_norm
                .add_and_normalize(&mut hidden_states, &residual, hidden_size);
        }
        mean_pool_and_normalize(&hidden_states, texts, hidden_size)
    }

    /// Computes multi-head self-attention for one text. `qkv` holds each token's query, key and
    /// value.
    fn compute_attention(&self, qkv: &[f32], output: &mut [f32]) {
        let (token_count, head_size) = (
            output.len() / self.hidden_size,
            self.hidden_size / self.head_count,
        );
        let qkv_matrix = Matrix::from_data([token_count, 3 * self.hidden_size], qkv);
        let (mut attention_weights, mut head_output) = (Vec::new(), Vec::new());
        for head in 0..self.head_count {
            let [queries, keys, values] = [0, 1, 2].map(|projection_index| {
                let first_column = projection_index * self.hidden_size + head * head_size;
                qkv_matrix.slice((.., first_column..first_column + head_size))
            });
            multiply_matrices(
                queries,
                keys.transposed(),
                (head_size as f32).sqrt().recip(),
                &mut attention_weights,
            );
            for (query_position, attention_weights) in
                attention_weights.chunks_exact_mut(token_count).enumerate()
            {
                for (key_position, attention_weight) in attention_weights
                    .iter_mut()
                    .enumerate()
                    .filter(|_| !self.relative_position_bias.is_empty())
                {
                    *attention_weight += self.relative_position_bias[compute_relative_bucket(
                        query_position,
                        key_position,
                    ) * self.head_count
                        + head];
                }
                Softmax::new_mut(attention_weights).dispatch();
            }
            multiply_matrices(
                Matrix::from_data([token_count, token_count], attention_weights.as_slice()),
                values,
                1.0,
                &mut head_output,
            );
            for (output, head_output) in output
                .chunks_exact_mut(self.hidden_size)
                .zip(head_output.chunks_exact(head_size))
            {
                output[head * head_size..][..head_size].copy_from_slice(head_output);
            }
        }
    }
}

/// Returns the mean of each text's `hidden_states`, scaled to unit L2 norm.
fn mean_pool_and_normalize(
    hidden_states: &[f32],
    texts: &[Vec<u32>],
    hidden_size: usize,
) -> Vec<f32> {
    let mut embeddings = vec![0.0; texts.len() * hidden_size];
    let mut token_states = hidden_states.chunks_exact(hidden_size);
    for (embedding, text) in embeddings.chunks_exact_mut(hidden_size).zip(texts) {
        token_states
            .by_ref()
            .take(text.len())
            .for_each(|state| add_elementwise(embedding, state));
        let norm = SumSquareSub::new(embedding, 0.0)
            .dispatch()
            .sqrt()
            .max(1e-20);
        embedding
            .iter_mut()
            .for_each(|component| *component /= norm);
    }
    embeddings
}

/// Maps a relative position to one of 16 buckets per direction: one bucket for each distance below
/// 8, and then two for each doubling of the distance.
fn compute_relative_bucket(query_position: usize, key_position: usize) -> usize {
    let distance = query_position.abs_diff(key_position);
    let bucket = if distance < 8 {
        distance
    } else {
        (2 + (distance * distance).ilog2() as usize).min(15)
    };
    bucket + 16 * usize::from(key_position > query_position)
}

fn add_elementwise(sums: &mut [f32], addends: &[f32]) {
    sums.iter_mut()
        .zip(addends)
        .for_each(|(sum, addend)| *sum += addend);
}
