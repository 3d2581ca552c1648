//! The source of an input file: a path or a byte buffer.

use std::path::{Path, PathBuf};

/// A file to read.
#[derive(Clone, Copy, Debug)]
pub enum FileSource<'a> {
    /// A file, a directory with one subdirectory per class, or `-` for standard input.
    Path(&'a Path),
    /// A file that is already in memory.
    Bytes(&'a [u8]),
}

impl<'a> From<&'a Path> for FileSource<'a> {
    fn from(path: &'a Path) -> Self {
        Self::Path(path)
    }
}

impl<'a> From<&'a PathBuf> for FileSource<'a> {
    fn from(path: &'a PathBuf) -> Self {
        Self::Path(path)
    }
}
