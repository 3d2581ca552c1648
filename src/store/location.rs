//! Where a store is, and the client that reaches it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{BackoffConfig, ObjectStore, RetryConfig};
use serde::Deserialize;

use super::StoreError;

/// A folder, or `s3://BUCKET/PREFIX`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum StoreLocation {
    /// A folder on this machine, or on a shared file system.
    #[serde(rename = "Folder")]
    Directory(PathBuf),
    /// A bucket, reached as the `AWS_*` variables say.
    S3 {
        /// The bucket's name.
        bucket: String,
        /// The path inside it; may be empty.
        prefix: String,
    },
}

impl TryFrom<String> for StoreLocation {
    type Error = &'static str;

    fn try_from(location: String) -> Result<Self, Self::Error> {
        const EXPECTED: &str = "expected a directory or s3://BUCKET/PREFIX";
        match location.split_once("://") {
            None if !location.is_empty() => Ok(Self::Directory(location.into())),
            Some(("s3", rest)) => match rest.split_once('/').unwrap_or((rest, "")) {
                ("", _) => Err(EXPECTED),
                (bucket, prefix) => Ok(Self::S3 {
                    bucket: bucket.to_owned(),
                    prefix: prefix.to_owned(),
                }),
            },
            _ => Err(EXPECTED),
        }
    }
}

impl std::fmt::Display for StoreLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Directory(folder) => folder.display().fmt(f),
            Self::S3 { bucket, prefix } => write!(f, "s3://{bucket}/{prefix}"),
        }
    }
}

impl StoreLocation {
    pub(super) fn connect(&self) -> Result<Arc<dyn ObjectStore>, StoreError> {
        match self {
            Self::Directory(folder) => open_folder(folder),
            Self::S3 { bucket, prefix } => open_bucket(bucket, prefix),
        }
    }
}

fn open_folder(folder: &Path) -> Result<Arc<dyn ObjectStore>, StoreError> {
    let mut builder = fs::DirBuilder::new();
    // Reports quote corpus rows, so other users of the machine are kept out.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    // A folder that was there already may be open to all. Its group stays in, as replicas may share it by that.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o770);
    for inner in ["models", "jobs", "keys"] {
        // A store that cannot be written to can still be served.
        let _ = builder.create(folder.join(inner));
    }

    // object_store lists a file as an empty folder, which would pass for a new store.
    if let Err(error) = fs::read_dir(folder.join("models"))
        && error.kind() != io::ErrorKind::NotFound
    {
        return Err(StoreError::damaged(&"models".into(), error));
    }
    let files = LocalFileSystem::new_with_prefix(folder)?;
    Ok(Arc::new(files.with_fsync(true)))
}

fn open_bucket(bucket: &str, prefix: &str) -> Result<Arc<dyn ObjectStore>, StoreError> {
    // The default retries for three minutes, during which an operator would be told nothing.
    let retry = RetryConfig {
        backoff: BackoffConfig {
            max_backoff: Duration::from_secs(1),
            ..BackoffConfig::default()
        },
        max_retries: 6,
        retry_timeout: Duration::from_secs(5),
    };
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(bucket)
        .with_retry(retry);
    let endpoint = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint]
        .iter()
        .find_map(|key| builder.get_config_value(key));
    if endpoint.is_some_and(|endpoint| endpoint.starts_with("http://")) {
        builder = builder.with_allow_http(true);
    }
    let prefix = object_store::path::Path::parse(prefix).map_err(object_store::Error::from)?;
    Ok(Arc::new(PrefixStore::new(builder.build()?, prefix)))
}
