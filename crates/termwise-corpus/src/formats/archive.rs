//! In-memory decompression of gzip, zip and tar, within the size limits.

use std::io::{BufRead, Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

use super::CHUNK_BYTES;
use super::directory::FileEntry;
use super::encoding::decode_text;
use crate::{CorpusError, ResourceTracker};

/// Text typically has a compression ratio of about 4.
const MAX_PLAUSIBLE_COMPRESSION_RATIO: usize = 20;

/// Creates a decoder that accepts concatenated gzip members.
pub fn create_gzip_decoder<'a>(source: Box<dyn BufRead + Send + 'a>) -> impl Read + Send + 'a {
    MultiGzDecoder::new(source)
}

pub fn gunzip(bytes: &[u8], tracker: &ResourceTracker) -> Result<Vec<u8>, CorpusError> {
    inflate_stream(bytes.len(), tracker, |consume_stream| {
        consume_stream(&mut create_gzip_decoder(Box::new(bytes)))
    })
}

/// Returns whether a zip archive has an entry whose name ends with `suffix`.
pub fn has_entry_with_suffix(bytes: &[u8], suffix: &str) -> Result<bool, CorpusError> {
    let mut archive = open_zip(bytes)?;
    Ok((0..archive.len()).any(|index| {
        archive
            .by_index_raw(index)
            .is_ok_and(|entry| entry.name_raw().ends_with(suffix.as_bytes()))
    }))
}

pub fn read_entry(bytes: &[u8], name: &str) -> Result<Vec<u8>, CorpusError> {
    let mut contents = Vec::new();
    open_zip(bytes)?
        .by_name(name)
        .map_err(make_corruption_error)?
        .read_to_end(&mut contents)
        .map_err(make_corruption_error)?;
    Ok(contents)
}

pub fn unzip(bytes: &[u8], tracker: &ResourceTracker) -> Result<Vec<FileEntry>, CorpusError> {
    let mut archive = open_zip(bytes)?;
    if archive.len() > 1 {
        check_inflated_size(bytes, tracker)?;
    }
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(make_corruption_error)?;
        if !entry.is_file() {
            continue;
        }
        // macOS writes UTF-8 names without the UTF-8 flag, and Windows uses the system code page.
        let name = decode_text(entry.name_raw()).into_owned();
        drop(entry);
        let contents = inflate_stream(bytes.len(), tracker, |consume_stream| {
            consume_stream(&mut archive.by_index(index).map_err(make_corruption_error)?)
        })?;
        files.extend(FileEntry::from_archive_entry(&name, contents));
    }
    Ok(files)
}

pub fn untar(bytes: &[u8], tracker: &ResourceTracker) -> Result<Vec<FileEntry>, CorpusError> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(bytes)
        .entries()
        .map_err(make_corruption_error)?
    {
        let mut entry = entry.map_err(make_corruption_error)?;
        // This excludes sparse files, whose expanded size is unbounded.
        if entry.header().entry_type().is_file() {
            tracker.check_memory_and_cancellation()?;
            let mut contents = Vec::new();
            let byte_count = entry
                .read_to_end(&mut contents)
                .map_err(make_corruption_error)?;
            if (byte_count as u64) < entry.size() {
                return Err(make_corruption_error(format!(
                    "a tar entry has {byte_count} bytes; expected {}",
                    entry.size()
                )));
            }
            files.extend(FileEntry::from_archive_entry(
                &String::from_utf8_lossy(&entry.path_bytes()),
                contents,
            ));
        }
    }
    Ok(files)
}

/// Checks the size limit by decompressing and discarding every entry, because the declared sizes
/// may be false.
pub fn check_inflated_size(bytes: &[u8], tracker: &ResourceTracker) -> Result<(), CorpusError> {
    let mut archive = open_zip(bytes)?;
    let declared_bytes = archive.decompressed_size().unwrap_or(0);
    tracker.record_input_bytes(declared_bytes.try_into().unwrap_or(u64::MAX))?;
    let (mut total_bytes, mut scratch_buffer) = (0, vec![0; CHUNK_BYTES]);
    for index in 0..archive.len() {
        total_bytes = count_inflated_bytes(
            &mut archive.by_index(index).map_err(make_corruption_error)?,
            total_bytes,
            &mut scratch_buffer,
            tracker,
        )?;
    }
    Ok(())
}

fn open_zip(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, CorpusError> {
    ZipArchive::new(Cursor::new(bytes)).map_err(make_corruption_error)
}

type StreamConsumer<'a> = dyn FnMut(&mut dyn Read) -> Result<(), CorpusError> + 'a;

/// Decompresses the stream that `open_stream` passes to its callback. A stream with an implausible
/// compression ratio is first measured without being stored, so that rejecting a decompression
/// bomb takes no memory.
fn inflate_stream(
    compressed_bytes: usize,
    tracker: &ResourceTracker,
    mut open_stream: impl FnMut(&mut StreamConsumer) -> Result<(), CorpusError>,
) -> Result<Vec<u8>, CorpusError> {
    let max_plausible_bytes =
        (compressed_bytes * MAX_PLAUSIBLE_COMPRESSION_RATIO).max(16 * CHUNK_BYTES);
    let (mut bytes, mut is_complete) = (Vec::new(), true);
    open_stream(&mut |stream| {
        read_within_limits(
            &mut stream.take(max_plausible_bytes as u64),
            &mut bytes,
            tracker,
        )?;
        if bytes.len() == max_plausible_bytes {
            (bytes, is_complete) = (Vec::new(), false);
            count_inflated_bytes(
                stream,
                max_plausible_bytes as u64,
                &mut vec![0; CHUNK_BYTES],
                tracker,
            )?;
        }
        Ok(())
    })?;
    if !is_complete {
        open_stream(&mut |stream| read_within_limits(stream, &mut bytes, tracker))?;
    }
    Ok(bytes)
}

/// Discards the rest of `stream`, and returns its size plus `total_bytes`.
fn count_inflated_bytes(
    stream: &mut dyn Read,
    mut total_bytes: u64,
    scratch_buffer: &mut [u8],
    tracker: &ResourceTracker,
) -> Result<u64, CorpusError> {
    loop {
        match stream.read(scratch_buffer).map_err(make_corruption_error)? {
            0 => return Ok(total_bytes),
            bytes_read => total_bytes += bytes_read as u64,
        }
        tracker.record_input_bytes(total_bytes)?;
    }
}

fn read_within_limits(
    stream: &mut dyn Read,
    bytes: &mut Vec<u8>,
    tracker: &ResourceTracker,
) -> Result<(), CorpusError> {
    let mut last_boundary_offset = 0;
    loop {
        let start = bytes.len();
        let mut chunk = stream.take(CHUNK_BYTES as u64);
        if chunk.read_to_end(bytes).map_err(make_corruption_error)? == 0 {
            return Ok(());
        }
        tracker.record_input_bytes(bytes.len() as u64)?;
        // A quote counts as a row boundary, because a JSON array can be on one line. A chunk of
        // only whitespace has no boundary.
        let is_non_blank = |_: &usize| !bytes[start..].trim_ascii().is_empty();
        match memchr::memrchr3(b'\n', b'\r', b'"', &bytes[start..]).filter(is_non_blank) {
            Some(offset) => last_boundary_offset = start + offset,
            None if bytes.len() - last_boundary_offset > tracker.limits.row_bytes => {
                let line = memchr::memchr_iter(b'\n', &bytes[..=last_boundary_offset]).count() + 1;
                tracker.check_row_size(bytes.len() - last_boundary_offset, line as u32)?;
            }
            None => {}
        }
    }
}

fn make_corruption_error(cause: impl std::fmt::Display) -> CorpusError {
    CorpusError::corrupt("compressed file", cause)
}
