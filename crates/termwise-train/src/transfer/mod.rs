//! Transfer learning: loads the applicable pretrained resources, and reports their use.

mod pretrained_resources;
mod usage_report;

pub use pretrained_resources::PretrainedResources;
pub use usage_report::{DistillationSummary, EmbeddingSummary, PretrainedUsage};
