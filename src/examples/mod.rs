//! The rows that a model learns from.
//!
//! They are the uploaded rows of its active version, with its edits laid over them. Uploaded rows
//! belong to a version, so they change when it goes live, and change back with a rollback. Edits
//! (feedback, single examples, deletions and renames) belong to the model. Each has a time, and the
//! later one wins, so replicas write them with no coordination.

mod collected;
mod edit;
mod erasure;
mod example;
mod exports;
mod given;
pub mod matching;
mod merging;
mod reader;
mod resolve;
mod target;
mod uploaded;

pub use collected::store_sampled_texts;
pub use edit::{ExampleEdit, LabelRenames, write_edits};
pub use erasure::{ErasureRecord, list_all_segments, purge_erased_examples};
pub use example::{Example, Origin, PredictionAtFeedback, Timestamp};
pub use given::{ExampleInput, ExampleInputList, LabelSchema, LenientString, validate_label};
pub use merging::{MIN_SEGMENTS_TO_COMPACT, compact_segments};
pub use reader::{ExampleReader, with_segment_edits};
pub use resolve::{ExampleSet, ResolvedExample};
pub use target::{Target, find_label_within_one_edit};
pub use uploaded::{build_examples, merge_previous_upload_metadata};
