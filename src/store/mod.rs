//! Versions, examples and jobs, kept in a folder or an S3 bucket.
//!
//! ```text
//! format.json                          the layout's version
//! models/NAME/log/NUMBER.json          its versions, the active one and its settings; the highest wins
//! models/NAME/versions/ID.*            the files of one version
//! models/NAME/uploads/ID.PART.jsonl    the uploaded rows of one version or more
//! models/NAME/edits/TIER/ID.PART.jsonl feedback, and other changes to the examples
//! models/NAME/collected/ID.COUNT.jsonl texts that it was asked about
//! models/NAME/erasures/ID.PART.jsonl   fingerprints of texts that are being erased
//! keys/ID.json, keys/closed-HASH.json  a key; a model that stays closed
//! changes/NUMBER.json                  in a bucket: what is about to change
//! retired/HASH.json                    the numbers that a deleted model had reached
//! jobs/open/ID.json                    a job's progress, rewritten by its owner
//! jobs/closed/ID.json                  its outcome
//! ```
//!
//! The only coordination between processes is the create-only write, which both backends have.

mod changes;
mod error;
mod examples;
mod format;
mod head;
mod id;
mod jobs;
pub mod keys;
mod leftovers;
mod location;
mod log;
mod name;
mod objects;
pub mod records;
mod retirement;
mod settings;
mod versions;

use std::sync::Arc;

use object_store::ObjectStore;

pub use changes::{ChangeCursor, StoreChange};
pub use error::StoreError;
pub use examples::{MAX_TIER, Segment, SegmentKind};
pub use head::ModelManifest;
pub use id::Id;
pub use location::StoreLocation;
pub use name::ModelName;
pub use settings::ModelSettings;
pub use versions::VersionFile;

/// A handle on the store. Clones share one client.
#[derive(Clone, Debug)]
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    location: Arc<StoreLocation>,
}

impl Store {
    /// Opens the store at `location`, making it if there is none and upgrading it if it is older.
    pub async fn open(location: &StoreLocation) -> Result<Self, StoreError> {
        let store = Self::connect(location)?;
        store.check_format().await?;
        Ok(store)
    }

    /// A store that has been opened already.
    pub fn connect(location: &StoreLocation) -> Result<Self, StoreError> {
        Ok(Self {
            objects: location.connect()?,
            location: Arc::new(location.clone()),
        })
    }
}
