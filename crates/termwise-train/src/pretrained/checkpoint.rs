//! Reads an encoder's `config.json` and `model.safetensors`, in the format of the Transformers
//! library.

use half::slice::HalfFloatSliceExt;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::EncoderError;

pub const CONFIG_FILE: &str = "config.json";
pub const TOKENIZER_FILE: &str = "tokenizer.json";
pub const WEIGHTS_FILE: &str = "model.safetensors";
pub const TOKEN_EMBEDDINGS_TENSOR: &str = "embeddings.word_embeddings.weight";

#[derive(Deserialize)]
pub struct EncoderConfig {
    pub model_type: Architecture,
    #[serde(alias = "dim")]
    pub hidden_size: usize,
    #[serde(alias = "n_heads")]
    pub num_attention_heads: usize,
    #[serde(alias = "n_layers")]
    pub num_hidden_layers: usize,
    pub layer_norm_eps: Option<f32>,
    #[serde(rename = "hidden_act", alias = "activation")]
    _activation: Option<Activation>,
    #[serde(rename = "position_embedding_type")]
    _positions: Option<PositionEmbeddingType>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Activation {
    #[serde(alias = "gelu_new", alias = "gelu_pytorch_tanh")]
    Gelu,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum PositionEmbeddingType {
    Absolute,
}

/// The supported architectures, which differ mainly in their tensor names.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    Bert,
    #[serde(alias = "xlm-roberta", alias = "camembert")]
    Roberta,
    Distilbert,
    Mpnet,
}

/// The tensor names of a transformer layer, which have the form `{module}.layer.{index}.{name}`.
pub struct LayerNames {
    pub module: &'static str,
    pub query: &'static str,
    pub key: &'static str,
    pub value: &'static str,
    pub attention_output: &'static str,
    pub attention_norm: &'static str,
    pub up_projection: &'static str,
    pub down_projection: &'static str,
    pub output_norm: &'static str,
}

impl Architecture {
    pub fn layer_names(self) -> LayerNames {
        match self {
            Self::Bert | Self::Roberta => LayerNames {
                module: "encoder",
                query: "attention.self.query",
                key: "attention.self.key",
                value: "attention.self.value",
                attention_output: "attention.output.dense",
                attention_norm: "attention.output.LayerNorm",
                up_projection: "intermediate.dense",
                down_projection: "output.dense",
                output_norm: "output.LayerNorm",
            },
            Self::Mpnet => LayerNames {
                module: "encoder",
                query: "attention.attn.q",
                key: "attention.attn.k",
                value: "attention.attn.v",
                attention_output: "attention.attn.o",
                attention_norm: "attention.LayerNorm",
                up_projection: "intermediate.dense",
                down_projection: "output.dense",
                output_norm: "output.LayerNorm",
            },
            Self::Distilbert => LayerNames {
                module: "transformer",
                query: "attention.q_lin",
                key: "attention.k_lin",
                value: "attention.v_lin",
                attention_output: "attention.out_lin",
                attention_norm: "sa_layer_norm",
                up_projection: "ffn.lin1",
                down_projection: "ffn.lin2",
                output_norm: "output_layer_norm",
            },
        }
    }

    /// The index of the position embedding for the first token of a text.
    pub fn first_position(self) -> usize {
        match self {
            Self::Bert | Self::Distilbert => 0,
            Self::Roberta | Self::Mpnet => 2,
        }
    }
}

pub struct Checkpoint<'b> {
    pub config: EncoderConfig,
    tensors: SafeTensors<'b>,
    /// The prefix of all tensor names, such as `bert.` in a checkpoint that includes a task head.
    prefix: String,
}

impl<'b> Checkpoint<'b> {
    pub fn new(config: &[u8], weights: &'b [u8]) -> Result<Self, EncoderError> {
        let config: EncoderConfig = serde_json::from_slice(config)
            .map_err(|error| EncoderError::invalid_file(CONFIG_FILE, error))?;
        if config.hidden_size == 0
            || !config
                .hidden_size
                .is_multiple_of(config.num_attention_heads)
        {
            return Err(EncoderError::invalid_file(
                CONFIG_FILE,
                format!(
                    "hidden_size is {}; expected a positive multiple of num_attention_heads ({})",
                    config.hidden_size, config.num_attention_heads
                ),
            ));
        }
        let tensors = SafeTensors::deserialize(weights)
            .map_err(|error| EncoderError::invalid_file(WEIGHTS_FILE, error))?;
        let prefixes = tensors
            .names()
            .into_iter()
            .filter_map(|name| name.strip_suffix(TOKEN_EMBEDDINGS_TENSOR));
        Ok(Self {
            prefix: prefixes.min().unwrap_or_default().to_owned(),
            config,
            tensors,
        })
    }

    pub fn has_tensor(&self, name: &str) -> bool {
        self.tensors.tensor(&(self.prefix.clone() + name)).is_ok()
    }

    /// Reads the tensor `name` as `f32` values. The tensor must be non-empty and finite, and its
    /// last dimension must equal `dimension`.
    pub fn read_tensor(&self, name: &str, dimension: usize) -> Result<Vec<f32>, EncoderError> {
        let build_error = |problem: &str| {
            EncoderError::invalid_file(WEIGHTS_FILE, format!("tensor {name} {problem}"))
        };
        let tensor = self
            .tensors
            .tensor(&(self.prefix.clone() + name))
            .map_err(|_| build_error("is missing"))?;
        if tensor.shape().last() != Some(&dimension) || tensor.data().is_empty() {
            return Err(build_error(&format!(
                "has shape {:?}; expected a non-empty tensor whose last dimension is {dimension}",
                tensor.shape()
            )));
        }
        let values: Vec<f32> = match tensor.dtype() {
            Dtype::F32 => bytemuck::pod_collect_to_vec(tensor.data()),
            Dtype::F16 => bytemuck::pod_collect_to_vec::<_, half::f16>(tensor.data()).to_f32_vec(),
            Dtype::BF16 => {
                bytemuck::pod_collect_to_vec::<_, half::bf16>(tensor.data()).to_f32_vec()
            }
            dtype => {
                return Err(build_error(&format!(
                    "has dtype {dtype:?}; expected F32, F16 or BF16"
                )));
            }
        };
        // Unlike `all`, a fold has no early exit, so the compiler can vectorize it.
        let is_finite = values
            .iter()
            .fold(true, |all_finite, value| all_finite & value.is_finite());
        if !is_finite {
            return Err(build_error("contains NaN or infinity"));
        }
        Ok(values)
    }
}
