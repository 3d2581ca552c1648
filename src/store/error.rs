use std::error::Error;
use std::io;

/// Why the store could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// There is no room for a write.
    #[error("the disk is full ({0}); free some space and try again")]
    Full(String),
    /// The folder or bucket cannot be reached, read or written.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    /// An object is missing, or is not what was written.
    #[error("{path} in the store is corrupt: {problem}")]
    Corrupt {
        /// The object's path inside the store.
        path: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A later release laid the store out.
    #[error("the store is in format {0}, which this release cannot read; upgrade termwise")]
    UnknownFormat(u32),
    /// A create-only write replaced an object.
    #[error("the S3 server ignores `If-None-Match: *`, so versions could be lost; upgrade it")]
    ConditionalWriteUnsupported,
}

impl StoreError {
    pub(super) fn damaged(path: &object_store::path::Path, problem: impl ToString) -> Self {
        Self::Corrupt {
            path: path.to_string(),
            problem: problem.to_string(),
        }
    }

    fn classify(error: &(dyn Error + 'static)) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        std::iter::successors(Some(error), |&error| error.source())
            .filter_map(|cause| cause.downcast_ref::<io::Error>())
            .find(|cause| matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge))
            .map_or_else(
                || Self::Unavailable(error.to_string()),
                |cause| Self::Full(cause.to_string()),
            )
    }
}

impl From<object_store::Error> for StoreError {
    fn from(error: object_store::Error) -> Self {
        Self::classify(&error)
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        Self::classify(&error)
    }
}
