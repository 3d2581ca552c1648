//! Listing, saving, promoting and deleting versions. Each call reads the store, so any replica can answer.

mod changes;
mod publish;
mod queries;
mod settings;
mod views;

pub use publish::{ActivationMode, PendingVersion, PublishResponse, format_promotion_hint};
pub use queries::{MAX_CONCURRENT_READS, ModelRegistry};
pub use views::{ModelSummary, VersionDetail, VersionListItem};
