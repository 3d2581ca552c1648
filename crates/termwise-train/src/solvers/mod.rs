//! Solvers that fit linear model coefficients to a design matrix and its targets.

mod coefficients;
mod fit;
mod loss;
mod naive_bayes;
mod one_vs_rest;
mod sdca;

pub use coefficients::Coefficients;
pub use fit::{Candidate, LinearEstimator, compute_row_weights};
