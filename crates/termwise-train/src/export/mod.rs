//! Converts a fitted estimator to a model: folds the feature blocks and the calibration into
//! per-term weights, and prunes the negligible weights.

mod assemble;
mod domain_log_odds;
mod pruning;
mod vocabulary;
mod weight_folding;

pub use assemble::ModelExporter;
pub use pruning::PruningLevel;
pub use weight_folding::FoldedWeights;
