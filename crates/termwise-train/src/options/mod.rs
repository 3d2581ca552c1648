//! Training options and their validation.

mod raw;
mod validated;

pub use raw::{Algorithm, Pretrained, TrainOptions};
pub(super) use validated::{ClassWeights, MAX_NGRAM_LENGTH, ValidatedOptions};
