//! Probability calibration and decision thresholds, fitted on validation rows.

mod calibrated;
mod held_out;
mod out_of_distribution;
mod scaling;
mod thresholds;

pub use calibrated::{CalibratedScores, DecisionParameters};
pub use held_out::HeldOutScores;

#[cfg(test)]
mod tests;
