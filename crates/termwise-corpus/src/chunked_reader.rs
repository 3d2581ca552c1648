//! Reads a file of texts to be labelled in chunks of a few megabytes. The schema is inferred from
//! the first chunk.

use std::path::Path;
use std::sync::Arc;

use termwise_core::message::Message;
use termwise_core::model::Columns;
use termwise_core::text::StringArena;

pub use super::formats::stream::Projection;
use super::formats::stream::{self, TableChunk, TableStream};
use super::unlabelled::{make_no_rows_error, reject_unreadable_rows};
use super::{CorpusError, Limits, ReadOptions, ResourceTracker, UnlabelledFile, UnlabelledRow};

/// Receives each chunk's records, and the fraction of the file read, during the extra pass that
/// discovers the columns of JSON Lines and nested Parquet.
pub type PrescanCallback<'a> = &'a mut dyn FnMut(&StringArena, f32);

/// The streaming counterpart of [`UnlabelledFile`].
pub struct ChunkedReader {
    stream: Box<dyn TableStream>,
    head: Arc<UnlabelledFile>,
    /// The first chunk, buffered until it is returned, if the stream cannot rewind.
    first_chunk: Option<RowChunk>,
    limits: Limits,
}

/// Consecutive rows from a [`ChunkedReader`].
pub struct RowChunk {
    rows: Arc<UnlabelledFile>,
    lines: Vec<u32>,
    records: StringArena,
    /// The fraction of the file read so far, or `None` for a pipe, whose size is unknown.
    pub progress: Option<f32>,
}

impl ChunkedReader {
    /// Opens a file, and selects its columns as [`UnlabelledFile::read_with_columns`] does. A
    /// format that cannot be streamed yields a single chunk.
    pub fn open(
        path: &Path,
        options: &ReadOptions,
        expected_columns: Option<&Columns>,
        limits: &Limits,
        projection: Projection,
        on_prescan: PrescanCallback,
    ) -> Result<Self, CorpusError> {
        let create_tracker = || ResourceTracker::new(limits, &|_| true);
        let mut stream = stream::open_stream(path, options, projection, &create_tracker())?;
        if stream.has_dynamic_columns() {
            while let Some(chunk) = stream.next_chunk(&create_tracker())? {
                reject_unreadable_rows(&chunk.table)?;
                on_prescan(&chunk.records, chunk.progress.unwrap_or_default());
            }
            stream.rewind(None)?;
        }
        let chunk = loop {
            match stream.next_chunk(&create_tracker())? {
                Some(chunk) if chunk.table.len() > 0 || chunk.lines.is_empty() => break chunk,
                Some(_) => {}
                None => return Err(make_no_rows_error()),
            }
        };
        let mut head =
            UnlabelledFile::from_table(chunk.table, options, expected_columns, &create_tracker())?;
        if chunk.progress != Some(1.0) {
            head.widen_to_field_count();
        }
        let head = Arc::new(head);
        let first_chunk = (!stream.rewind(Some(&head.input_column_names()))?).then(|| RowChunk {
            rows: Arc::clone(&head),
            lines: chunk.lines,
            records: chunk.records,
            progress: chunk.progress,
        });
        Ok(Self {
            stream,
            head,
            first_chunk,
            limits: limits.clone(),
        })
    }

    /// Returns the first chunk, which provides the column names.
    pub fn head(&self) -> Arc<UnlabelledFile> {
        Arc::clone(&self.head)
    }

    /// Returns the path of the uncompressed file if the format is Parquet.
    pub fn parquet_path(&self) -> Option<&Path> {
        self.stream.parquet_path()
    }

    /// Returns the next chunk, or `None` at the end of the file.
    pub fn next_chunk(&mut self) -> Result<Option<RowChunk>, CorpusError> {
        if let Some(first_chunk) = self.first_chunk.take() {
            return Ok(Some(first_chunk));
        }
        let tracker = ResourceTracker::new(&self.limits, &|_| true);
        let build_row_chunk = |chunk: TableChunk| {
            Ok(RowChunk {
                rows: Arc::new(self.head.read_continuation(chunk.table, &tracker)?),
                lines: chunk.lines,
                records: chunk.records,
                progress: chunk.progress,
            })
        };
        self.stream
            .next_chunk(&tracker)?
            .map(build_row_chunk)
            .transpose()
    }
}

impl RowChunk {
    /// Iterates over the rows, and reinserts the all-null records that a table omits.
    pub fn rows(&self) -> impl Iterator<Item = UnlabelledRow<'_>> {
        let mut non_blank_rows = self.rows.rows().peekable();
        let mut lines = self.lines.iter().enumerate();
        std::iter::from_fn(move || {
            let Some((index, &line)) = lines.next() else {
                return non_blank_rows.next();
            };
            let row = non_blank_rows.next_if(|row| row.row.line == line);
            let mut row = row.unwrap_or_else(|| self.rows.create_blank_row());
            row.record = (!self.records.is_empty()).then(|| self.records.get(index));
            Some(row)
        })
    }

    /// Returns the warnings from reading this chunk, which can repeat those of earlier chunks.
    pub fn warnings(&self) -> &[Message] {
        self.rows.warnings()
    }
}
