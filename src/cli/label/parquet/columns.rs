//! Encodes the new columns of a row group. Rows fill all columns at once, but a file stores the
//! columns sequentially, so each column is encoded into its own buffer, which spills to disk.

use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use parquet::basic::{Compression, Type as PhysicalType};
use parquet::column::page::{CompressedPage, PageWriteSpec, PageWriter};
use parquet::column::writer::{ColumnWriter, get_column_writer};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};
use rayon::prelude::*;
use tempfile::{SpooledData, SpooledTempFile};

use super::schema_inference::{SchemaField, build_field_schemas};
use super::shredding::LeafBuffer;
use crate::cli::label::output_target::OutputStream;
use crate::cli::label::writer::{PredictedRow, ROWS_PER_TASK};

const SPILL_THRESHOLD_BYTES: usize = 16 << 20;

/// Disables the page index, because copied column chunks do not include theirs.
pub fn default_writer_properties() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
}

pub fn build_root_schema(fields: Vec<TypePtr>) -> Result<TypePtr> {
    Type::group_type_builder("schema")
        .with_fields(fields)
        .build()
        .map(Arc::new)
}

/// Extracts a wrapped I/O error, so that callers can recognize a closed pipe.
pub fn unwrap_io_error(error: ParquetError) -> anyhow::Error {
    match error {
        ParquetError::External(cause) => match cause.downcast::<std::io::Error>() {
            Ok(error) => (*error).into(),
            Err(other_error) => anyhow::anyhow!(other_error),
        },
        other_error => other_error.into(),
    }
}

pub struct ColumnEncoder {
    leaves: Vec<ColumnDescPtr>,
    /// One writer for each leaf, or empty between row groups.
    column_writers: Vec<BufferedColumnWriter>,
    /// The estimated size of the values in the current row group.
    pub buffered_bytes: usize,
}

struct BufferedColumnWriter {
    writer: ColumnWriter<'static>,
    spill_buffer: SpillBuffer,
}

impl ColumnEncoder {
    pub fn new(fields: &[SchemaField]) -> Result<Self> {
        let leaves = SchemaDescriptor::new(build_root_schema(build_field_schemas(fields)?)?)
            .columns()
            .to_vec();
        Ok(Self {
            leaves,
            column_writers: Vec::new(),
            buffered_bytes: 0,
        })
    }

    /// Encodes `rows`. `shred_row` appends one row to the leaf buffers.
    pub fn add_rows(
        &mut self,
        rows: &[PredictedRow],
        shred_row: impl Fn(&PredictedRow, &mut [LeafBuffer]) -> anyhow::Result<()> + Sync,
    ) -> anyhow::Result<()> {
        if self.column_writers.is_empty() {
            self.column_writers = self.leaves.iter().map(open_column_writer).collect();
        }
        let leaf_count = self.leaves.len();
        let chunks = rows.par_chunks(ROWS_PER_TASK).map(|rows| {
            let mut leaves = vec![LeafBuffer::default(); leaf_count];
            rows.iter()
                .try_for_each(|row| shred_row(row, &mut leaves))?;
            Ok(leaves)
        });
        let chunks: Vec<_> = chunks.collect::<anyhow::Result<_>>()?;
        self.buffered_bytes += chunks
            .iter()
            .flatten()
            .map(LeafBuffer::estimate_bytes)
            .sum::<usize>();
        let columns = self.column_writers.par_iter_mut().enumerate();
        columns
            .try_for_each(|(leaf_index, column)| {
                chunks
                    .iter()
                    .try_for_each(|chunk| chunk[leaf_index].write_to(&mut column.writer).map(drop))
            })
            .map_err(unwrap_io_error)
    }

    pub fn append_to(
        &mut self,
        row_group: &mut SerializedRowGroupWriter<OutputStream>,
    ) -> Result<()> {
        self.buffered_bytes = 0;
        for BufferedColumnWriter {
            writer,
            spill_buffer,
        } in self.column_writers.drain(..)
        {
            let close_result = writer.close()?;
            let pages = std::mem::replace(&mut *spill_buffer.0.lock(), SpooledTempFile::new(0));
            match pages.into_inner() {
                SpooledData::InMemory(pages) => row_group
                    .append_column(&bytes::Bytes::from(pages.into_inner()), close_result)?,
                SpooledData::OnDisk(pages) => row_group.append_column(&pages, close_result)?,
            }
        }
        Ok(())
    }
}

fn open_column_writer(leaf: &ColumnDescPtr) -> BufferedColumnWriter {
    // Probabilities rarely repeat, and a writer keeps its pages in memory while it builds a
    // dictionary.
    let properties = default_writer_properties()
        .set_dictionary_enabled(leaf.physical_type() != PhysicalType::DOUBLE);
    let spill_buffer = SpillBuffer(Arc::new(Mutex::new(SpooledTempFile::new(
        SPILL_THRESHOLD_BYTES,
    ))));
    let page_writer = Box::new(OwnedPageWriter(TrackedWrite::new(spill_buffer.clone())));
    BufferedColumnWriter {
        writer: get_column_writer(Arc::clone(leaf), Arc::new(properties.build()), page_writer),
        spill_buffer,
    }
}

#[derive(Clone)]
struct SpillBuffer(Arc<Mutex<SpooledTempFile>>);

impl Write for SpillBuffer {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.lock().flush()
    }
}

/// A page writer that owns its sink. `SerializedPageWriter` only borrows one.
struct OwnedPageWriter(TrackedWrite<SpillBuffer>);

impl PageWriter for OwnedPageWriter {
    fn write_page(&mut self, page: CompressedPage) -> Result<PageWriteSpec> {
        SerializedPageWriter::new(&mut self.0).write_page(page)
    }

    fn close(&mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}
