//! Atomic file replacement: a failed write leaves the existing file intact.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A temporary file in the directory of the destination. [`commit`](Self::commit) renames it to
/// the destination, and dropping it without a commit deletes it.
pub struct AtomicFile {
    temp_file: NamedTempFile,
    path: PathBuf,
}

impl AtomicFile {
    /// Creates the temporary file for the destination `path`, with the permissions of the existing
    /// file, if there is one.
    pub fn create(path: &Path) -> io::Result<Self> {
        // If `path` is a symbolic link, the link's target is replaced.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let directory = path
            .parent()
            .filter(|directory| !directory.as_os_str().is_empty());
        // `File::create_new` respects the umask, whereas `tempfile` defaults to mode 0600.
        let temp_file = tempfile::Builder::new()
            .prefix("termwise-")
            .suffix(".partial")
            .make_in(directory.unwrap_or(Path::new(".")), |temp_path| {
                File::create_new(temp_path)
            })?;
        if let Ok(existing_metadata) = path.metadata() {
            temp_file
                .as_file()
                .set_permissions(existing_metadata.permissions())?;
        }
        Ok(Self { temp_file, path })
    }

    /// Returns the temporary file, for writing.
    pub fn file(&self) -> &File {
        self.temp_file.as_file()
    }

    /// Syncs the temporary file to disk and renames it to the destination.
    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.temp_file.persist(self.path)?;
        Ok(())
    }
}

#[cfg(unix)]
#[test]
fn commit_preserves_file_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let existing_file = NamedTempFile::new().unwrap();
    let atomic_file = AtomicFile::create(existing_file.path()).unwrap();
    io::Write::write_all(&mut atomic_file.file(), b"new").unwrap();
    atomic_file.commit().unwrap();
    assert_eq!(std::fs::read(&existing_file).unwrap(), b"new");
    assert_eq!(
        existing_file
            .path()
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}
