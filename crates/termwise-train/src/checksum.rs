//! SHA-256 checksums of files, in the format of `sha256sum`.

use std::io::{self, Read, Write};

use sha2::{Digest, Sha256};

/// The checksum and the size of a file.
pub struct FileDigest {
    /// The SHA-256 checksum, in lowercase hexadecimal.
    pub sha256: String,
    /// The size in bytes.
    pub size_bytes: u64,
}

/// Encodes `bytes` as lowercase hexadecimal.
pub fn encode_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Copies `reader` to `writer`, and returns the digest of the copied bytes.
///
/// `on_progress` receives the cumulative byte count, and aborts the copy by returning an error.
pub fn copy_and_hash<E: From<io::Error>>(
    mut reader: impl Read,
    mut writer: impl Write,
    on_progress: impl Fn(u64) -> Result<(), E>,
) -> Result<FileDigest, E> {
    let (mut hasher, mut buffer, mut copied_bytes) = (Sha256::new(), vec![0; 256 << 10], 0);
    while let length @ 1.. = reader.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
        writer.write_all(&buffer[..length])?;
        copied_bytes += length as u64;
        on_progress(copied_bytes)?;
    }
    Ok(FileDigest {
        sha256: encode_hex(&hasher.finalize()),
        size_bytes: copied_bytes,
    })
}
