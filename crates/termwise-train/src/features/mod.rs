//! Feature weighting: converts term counts to the design matrix that a solver fits.
//!
//! Term values are computed by the same `Weighting` that prediction uses. Each
//! [`FeatureBlock`](block::FeatureBlock) then maps those values linearly to its own columns, so the
//! coefficients of any block can be folded into per-term weights.

mod block;
mod custom_features;
mod design_matrix;
mod embedding_features;
mod feature_config;
mod function_word_frequencies;
mod scales;
mod sparse_accumulator;
mod statistics;
mod subwords;
mod terms;

pub use block::SparseVector;
pub use design_matrix::{DesignMatrix, FeatureTransform};
pub use feature_config::FeatureConfig;
pub use statistics::FeatureStatistics;
