//! Knowledge distillation: a teacher that is too slow to serve assigns soft targets to additional
//! texts, and the linear student is fitted to them.
//!
//! These texts form the *transfer set*: the user's unlabelled texts, and augmented texts generated
//! from the corpus. To prevent leakage, each split fits a separate teacher and excludes the
//! augmented texts that derive from its validation rows.

mod augmentation;
mod label_name_samples;
mod linear_probe;
mod nearest_neighbors;
mod teacher;
mod token_budget;
mod transfer_set;

pub use teacher::Teacher;
pub use transfer_set::{SampleCounts, TransferSet};
