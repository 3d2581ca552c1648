//! Temporary files for uploads. A file is deleted on drop or, after a crash, by garbage collection.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::ServerConfig;
use crate::api_error::{ApiError, ErrorCode};
use crate::store::StoreError;
use crate::worker::protocol::UploadOnDisk;

const MAX_FILE_NAME_BYTES: usize = 255;
/// An upper bound on the time between creating an upload file and locking it.
const LOCK_GRACE_PERIOD: Duration = Duration::from_secs(10);
const TEMP_FILE_PREFIX: &str = "termwise-upload-";
/// Together with the job queue's capacity, this bounds the disk space that uploads use.
const MAX_CONCURRENT_UPLOADS: usize = 32;

/// The directory that stores uploads (the `upload_folder` setting).
pub struct UploadDirectory {
    directory: PathBuf,
    permits: Semaphore,
}

/// One uploaded file.
pub struct Upload {
    path: TempPath,
    /// The file stays open because its lock signals to other processes that it is in use.
    file: BufWriter<tokio::fs::File>,
    size_bytes: u64,
    /// The file name from the multipart form.
    name: Option<String>,
}

fn map_write_error(error: io::Error) -> ApiError {
    match StoreError::from(error) {
        StoreError::Unavailable(cause) => ErrorCode::StoreUnavailable
            .with_message(format!("cannot write to upload_folder: {cause}")),
        store_error => store_error.into(),
    }
}

impl UploadDirectory {
    pub(super) fn open(settings: &ServerConfig) -> Result<Self, ApiError> {
        let directory = settings.upload_directory.clone();
        let directory = directory.unwrap_or_else(std::env::temp_dir);
        fs::create_dir_all(&directory).map_err(map_write_error)?;
        Ok(Self {
            directory,
            permits: Semaphore::new(MAX_CONCURRENT_UPLOADS),
        })
    }

    /// Deletes the upload files of processes that have exited.
    pub(super) async fn remove_orphan_uploads(&self) {
        let directory = self.directory.clone();
        let _ = tokio::task::spawn_blocking(move || remove_orphan_files(&directory)).await;
    }

    /// Acquires a permit for one upload request, or fails immediately if none is available.
    pub fn acquire_permit(&self) -> Result<SemaphorePermit<'_>, ApiError> {
        self.permits.try_acquire().map_err(|_| {
            ErrorCode::Overloaded.with_message(format!(
"the limit of {MAX_CONCURRENT_UPLOADS} concurrent uploads has been reached; retry later"
            ))
        })
    }

    /// Creates an empty upload file with owner-only permissions.
    pub fn create_upload(&self, name: Option<&str>) -> Result<Upload, ApiError> {
        let temp_file = tempfile::Builder::new()
            .prefix(TEMP_FILE_PREFIX)
            .tempfile_in(&self.directory);
        let (file, path) = temp_file.map_err(map_write_error)?.into_parts();
        // If the file system does not support locks, `remove_orphan_files` cannot lock the file
        // either, and so does not delete it.
        #[cfg(unix)]
        let _ = file.try_lock();
        Ok(Upload {
            path,
            file: BufWriter::with_capacity(1 << 20, file.into()),
            size_bytes: 0,
            name: name.map(|name| name[..name.floor_char_boundary(MAX_FILE_NAME_BYTES)].to_owned()),
        })
    }
}

/// Deletes upload files that no process owns. An owner locks its file before the first write, so an
/// unlocked file is an orphan if it is non-empty or older than `LOCK_GRACE_PERIOD`.
fn remove_orphan_files(directory: &Path) {
    let is_expired = |metadata: &fs::Metadata| {
        metadata.modified().is_ok_and(|modified_at| {
            modified_at
                .elapsed()
                .is_ok_and(|age| age > LOCK_GRACE_PERIOD)
        })
    };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if cfg!(unix)
            && entry
                .file_name()
                .to_string_lossy()
                .starts_with(TEMP_FILE_PREFIX)
            && entry.metadata().is_ok_and(|metadata| {
                metadata.is_file() && (metadata.len() > 0 || is_expired(&metadata))
            })
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl Upload {
    pub async fn write_chunk(&mut self, chunk: &[u8]) -> Result<(), ApiError> {
        self.size_bytes += chunk.len() as u64;
        self.file.write_all(chunk).await.map_err(map_write_error)
    }

    /// Flushes the buffer, so that other processes can read the complete file.
    pub async fn flush(&mut self) -> Result<(), ApiError> {
        self.file.flush().await.map_err(map_write_error)
    }

    /// The number of bytes written so far.
    pub fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    /// Reads the whole file into memory. The caller must check `size_bytes` first.
    pub async fn read_to_vec(&self) -> Result<Vec<u8>, ApiError> {
        tokio::fs::read(&self.path)
            .await
            .map_err(|error| ErrorCode::IoError.with_message(error))
    }

    /// Returns a reference for a worker process, which is valid until `self` is dropped.
    pub(super) fn to_upload_on_disk(&self) -> UploadOnDisk {
        UploadOnDisk {
            path: self.path.to_path_buf(),
            name: self.name.clone(),
        }
    }
}
