//! Generates and stores random secrets.

use std::io::{self, Write};
use std::path::Path;

pub fn generate_random_bytes() -> [u8; 24] {
    let mut bytes = [0; _];
    getrandom::fill(&mut bytes).expect("the OS random number generator should be available");
    bytes
}

/// Reads the secret at `path`. If the file is missing, it is first created with a random secret and
/// owner-only permissions.
pub fn load_or_create_secret(
    path: &Path,
    encode_secret: impl FnOnce(&[u8]) -> String,
) -> io::Result<String> {
    if !path.try_exists()? {
        // The file is created atomically and never overwritten, so replicas that start concurrently
        // all read the same secret.
        let mut temp_file =
            tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        writeln!(temp_file, "{}", encode_secret(&generate_random_bytes()))?;
        temp_file.as_file().sync_all()?;
        if let Err(persist_error) = temp_file.persist_noclobber(path)
            && persist_error.error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(persist_error.error);
        }
    }
    Ok(std::fs::read_to_string(path)?.trim().to_owned())
}
