//! The promotion gate behind `activate=auto`, which decides whether a candidate version replaces
//! the active version.
//!
//! Metrics on the candidate's own corpus cannot detect that it is mislabelled or incomplete, so
//! most rules evaluate the candidate on the active version's validation rows.
//! [`evaluate_promotion`] applies the rules of `label_rules` and `loss_rules` in order.

mod active_version;
mod candidate_version;
mod comparison;
mod context;
mod decision;
mod label_rules;
mod loss_rules;
mod selection_bias;
mod significance_test;
mod validation_record;

pub use active_version::ActiveVersion;
pub use candidate_version::{CandidateData, CandidateVersion};
pub use decision::{GateDecision, evaluate_promotion};
pub use selection_bias::mark_biased_rows;
pub use validation_record::Fingerprints;
