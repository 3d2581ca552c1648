//! Reads the bytes of a file, a pipe or standard input, either completely or as a stream.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use tempfile::{NamedTempFile, TempPath};

use super::archive::create_gzip_decoder;
use super::detection::GZIP_MAGIC;
use crate::{CorpusError, ResourceTracker};

/// The length of the prefix from which the format of a stream is detected.
const HEAD_BYTES: usize = 4 << 20;
const PARALLEL_READ_BYTES: usize = 4 << 20;
const GZIP_BUFFER_BYTES: usize = 32 << 10;

struct RawInput {
    reader: Box<dyn Read + Send>,
    /// `None` unless the input is a regular file, which can be reopened.
    file_size: Option<u64>,
}

impl RawInput {
    /// Opens `path`, or standard input if `path` is `-`.
    fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self {
                reader: Box::new(io::stdin()),
                file_size: None,
            });
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        Ok(Self {
            reader: Box::new(file),
            file_size: metadata.is_file().then_some(metadata.len()),
        })
    }
}

/// Reads a whole file into memory, without decompressing it.
pub fn read_file(path: &Path, tracker: &ResourceTracker) -> Result<Vec<u8>, CorpusError> {
    let input = RawInput::open(path)?;
    let Some(file_size) = input.file_size else {
        // The size of a pipe is unknown. One extra byte lets the caller detect an exceeded limit.
        let max_bytes = tracker.limits.inflated_bytes.saturating_add(1);
        let mut bytes = Vec::new();
        input.reader.take(max_bytes).read_to_end(&mut bytes)?;
        return Ok(bytes);
    };
    tracker.record_input_bytes(file_size)?;
    // Page faults on a new allocation take as long as parsing, so the read is parallel too.
    let mut bytes = vec![0; file_size as usize];
    bytes
        .par_chunks_mut(PARALLEL_READ_BYTES)
        .enumerate()
        .try_for_each(|(index, chunk)| {
            tracker.check_memory_and_cancellation()?;
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start((index * PARALLEL_READ_BYTES) as u64))?;
            file.read_exact(chunk).map_err(CorpusError::Io)
        })?;
    Ok(bytes)
}

/// Appends `byte_count` bytes to `bytes`, or fewer at the end of the input, and returns the count.
pub fn read_up_to(
    reader: &mut dyn Read,
    byte_count: usize,
    bytes: &mut Vec<u8>,
) -> io::Result<usize> {
    reader.take(byte_count as u64).read_to_end(bytes)
}

/// A byte stream that decompresses gzip and buffers a prefix for format detection.
pub struct InputStream {
    head: Cursor<Vec<u8>>,
    remaining_stream: Box<dyn Read + Send>,
    is_gzip: bool,
    path: PathBuf,
    /// See [`RawInput::file_size`].
    file_size: Option<u64>,
    /// The number of bytes read before decompression.
    bytes_read: Arc<AtomicU64>,
}

impl InputStream {
    pub fn open(path: &Path) -> Result<Self, CorpusError> {
        let RawInput { reader, file_size } = RawInput::open(path)?;
        let bytes_read = Arc::default();
        let mut remaining_stream: Box<dyn Read + Send> = Box::new(CountingReader {
            inner: reader,
            bytes_read: Arc::clone(&bytes_read),
        });
        let mut head = Vec::new();
        read_up_to(&mut remaining_stream, GZIP_MAGIC.len(), &mut head)?;
        let is_gzip = head == GZIP_MAGIC;
        if is_gzip {
            head.clear();
            let compressed_stream =
                BufReader::with_capacity(GZIP_BUFFER_BYTES, GZIP_MAGIC.chain(remaining_stream));
            let decoder = create_gzip_decoder(Box::new(compressed_stream));
            remaining_stream = Box::new(GzipErrorContext(decoder));
        }
        read_up_to(&mut remaining_stream, HEAD_BYTES - head.len(), &mut head)?;
        Ok(Self {
            head: Cursor::new(head),
            remaining_stream,
            is_gzip,
            path: path.to_owned(),
            file_size,
            bytes_read,
        })
    }

    /// Returns the first [`HEAD_BYTES`] decompressed bytes.
    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Returns whether the head is the complete input.
    pub fn fits_in_head(&self) -> bool {
        self.head().len() < HEAD_BYTES
    }

    /// Returns the fraction of the input that has been read, if its size is known.
    pub fn progress(&self) -> Option<f32> {
        Some(self.bytes_read.load(Relaxed) as f32 / self.file_size?.max(1) as f32)
    }

    pub fn into_bytes(mut self, tracker: &ResourceTracker) -> Result<Vec<u8>, CorpusError> {
        let mut bytes = Vec::new();
        while read_up_to(&mut self, HEAD_BYTES, &mut bytes)? > 0 {
            tracker.record_input_bytes(bytes.len() as u64)?;
        }
        Ok(bytes)
    }

    /// Returns the original file, which may be compressed, or a temporary copy of a pipe.
    pub fn into_file(self) -> io::Result<SeekableFile> {
        match self.file_size {
            Some(_) => Ok(SeekableFile::Original(self.path)),
            None => self.copy_to_temp_file(),
        }
    }

    /// Like [`Self::into_file`], but decompresses a gzip file into a temporary copy.
    pub fn into_uncompressed_file(self) -> io::Result<SeekableFile> {
        match self.is_gzip {
            true => self.copy_to_temp_file(),
            false => self.into_file(),
        }
    }

    fn copy_to_temp_file(mut self) -> io::Result<SeekableFile> {
        let copy_result = NamedTempFile::new().and_then(|mut temp_file| {
            io::copy(&mut self, &mut temp_file)?;
            Ok(SeekableFile::TempCopy(temp_file.into_temp_path()))
        });
        copy_result.map_err(|error| {
            let message = format!(
                "cannot copy the input to a temporary file in {} for a second pass: {error}",
                std::env::temp_dir().display()
            );
            io::Error::new(error.kind(), message)
        })
    }
}

impl Read for InputStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            // A read after EOF would block on a terminal until the user sends EOF again.
            0 if !self.fits_in_head() => self.remaining_stream.read(buffer),
            byte_count => Ok(byte_count),
        }
    }
}

/// A file that can be read more than once.
pub enum SeekableFile {
    Original(PathBuf),
    /// A copy that is deleted on drop.
    TempCopy(TempPath),
}

impl SeekableFile {
    pub fn path(&self) -> &Path {
        match self {
            Self::Original(path) => path,
            Self::TempCopy(path) => path,
        }
    }
}

struct CountingReader {
    inner: Box<dyn Read + Send>,
    bytes_read: Arc<AtomicU64>,
}

impl Read for CountingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.inner.read(buffer)?;
        self.bytes_read.fetch_add(byte_count as u64, Relaxed);
        Ok(byte_count)
    }
}

/// Reports the errors of a gzip decoder as corruption of the gzip file.
struct GzipErrorContext<R>(R);

impl<R: Read> Read for GzipErrorContext<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let add_context = |error: io::Error| {
            io::Error::new(error.kind(), CorpusError::corrupt("gzip file", &error))
        };
        self.0.read(buffer).map_err(add_context)
    }
}
