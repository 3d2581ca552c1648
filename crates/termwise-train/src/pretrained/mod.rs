//! Pretrained sentence encoders for transfer learning. Prediction does not use them.
//!
//! `source` locates an encoder's files, `hub` downloads them and `checkpoint` parses them. `bert`
//! and `quantized_linear` run inference, and `token_embeddings` extracts the input embeddings.

mod bert;
mod checkpoint;
mod encoder;
mod error;
#[cfg(feature = "download")]
mod hub;
mod quantized_linear;
mod source;
mod token_embeddings;

pub use encoder::Encoder;
pub use error::EncoderError;
pub(crate) use quantized_linear::multiply_matrices;
pub use source::EncoderSource;
pub(crate) use token_embeddings::{TokenEmbeddings, is_word};
