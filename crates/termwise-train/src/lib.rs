//! Trains a model and builds its report from a labelled corpus. Start at [`train`].
//!
//! The modules are layered, and each depends only on earlier ones: `options` and `targets`,
//! `vectorizer`, `features`, `solvers`, `evaluation`, `calibration`, `model_selection`, `export`,
//! `distillation`, `cross_validation`, `transfer`, `final_fit`, `report_builder`, and `pipeline`,
//! which runs the stages.

#![warn(missing_docs)]

mod active_learning;
mod calibration;
pub mod checksum;
mod compare;
mod context;
mod control;
mod cross_validation;
mod distillation;
mod diversity_sampling;
mod error;
mod evaluation;
mod export;
mod features;
mod final_fit;
mod fingerprints;
mod model_selection;
mod options;
mod outliers;
mod pipeline;
pub mod pretrained;
mod redaction;
pub mod report;
mod report_builder;
mod solvers;
mod targets;
mod transfer;
mod vectorizer;

pub use active_learning::{select_diverse_texts, select_for_labelling};
pub use compare::{Comparison, compare};
pub use control::Control;
pub use error::TrainError;
pub use evaluation::statistics::{ConfidenceInterval, compute_label_loss, compute_wilson_interval};
pub use evaluation::warnings::format_quoted_list as quoted_list;
pub use evaluation::{RowResult, adjust_for_base_rates, evaluate};
pub use fingerprints::compute_fingerprints;
pub use options::{Algorithm, Pretrained, TrainOptions};
pub use pipeline::{
    TrainingInput, TrainingOutput, run_training_pipeline, train, train_with_unlabelled,
};
pub use report_builder::HeldOutResults;
