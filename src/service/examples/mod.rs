//! Storing, listing and changing a model's examples.

mod cache;
mod changes;
mod collector;
mod feedback;
mod listing;
mod writer;

pub use changes::{ExampleService, RenameLabelsResponse};
pub use feedback::{FeedbackResponse, FeedbackStats, VersionFeedback};
pub use listing::{ExampleFilter, ExamplePage, LabelCounts};
