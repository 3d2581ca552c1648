//! Computes the metrics and warnings of a report from predictions and the ground truth.

mod classification_metrics;
mod evaluate_model;
pub mod histogram;
pub mod label_errors;
mod metrics;
mod prior_shift;
mod regression;
mod roc_auc;
mod row_result;
pub mod statistics;
mod thresholds;
pub mod warnings;

pub use evaluate_model::evaluate;
pub use metrics::{EvaluationOutput, RowPrediction};
pub use prior_shift::adjust_for_base_rates;
pub use row_result::{RowEvaluator, RowResult};
