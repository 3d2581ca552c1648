//! The tokenizer and the sparse linear model of termwise: loading, prediction and explanation.
//!
//! Start at [`Model`]. The `termwise` crate re-exports the stable API; the other public items exist
//! for the sibling crates of the workspace.

#![warn(missing_docs)]

pub mod atomic_file;
pub mod bulk;
pub mod corpus;
pub mod message;
pub mod model;
pub mod text;
pub mod user_text;

pub use corpus::Corpus;
pub use model::Model;
