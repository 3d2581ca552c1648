//! Handlers for a model's stored examples.

pub mod add;
pub mod change;
pub mod list;
