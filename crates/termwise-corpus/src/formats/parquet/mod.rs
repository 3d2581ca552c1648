//! Apache Parquet. Nested rows are flattened in the same way as JSON records.
//!
//! [`ParquetFile`] opens a cursor on a range of rows. [`read_table`] runs cursors over all rows in
//! parallel, and [`ParquetStream`] advances one cursor at a time.

mod cursor;
mod file;
mod flat_column;
mod stream;
mod values;

use std::ops::Range;

use rayon::prelude::*;

use super::catch_parser_panic;
use super::flatten::Flattener;
use crate::table::{Table, check_column_count};
use crate::{CorpusError, ResourceTracker};
use cursor::RowBuffer;
use file::{ParquetFile, ParquetSource, ReadMode};
pub use stream::ParquetStream;

const FILE_KIND: &str = "Parquet file";
const MIN_PARTITION_BYTES: usize = 8 << 20;

/// The rows of one row group that one parallel task reads.
struct Partition {
    group_index: usize,
    /// The line number of the row group's first row.
    group_first_line: u32,
    /// Row indices within the row group.
    rows: Range<usize>,
    /// The number of text bytes to preallocate.
    capacity: usize,
}

pub fn read_table(bytes: Vec<u8>, tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    catch_parser_panic(FILE_KIND, || {
        let file = ParquetFile::open(ParquetSource::Memory(bytes.into()), ReadMode::WholeFile)?;
        let partitions = plan_partitions(&file, tracker)?;
        if file.is_flat() {
            check_column_count(file.metadata().file_metadata().schema_descr().num_columns())?;
        }
        let flatteners = partitions
            .par_iter()
            .map(|partition| read_partition(&file, partition, tracker))
            .collect::<Result<_, _>>()?;
        let mut table = file.build_table(flatteners)?;
        file.apply_class_names(&mut table, tracker)?;
        Ok(table)
    })
}

/// Validates the row groups against the limits, and splits them into partitions.
///
/// Writers put up to a million rows in a row group, so a large flat group is split between
/// threads. The partition count is limited because each partition decodes the dictionaries again.
fn plan_partitions(
    file: &ParquetFile,
    tracker: &ResourceTracker,
) -> Result<Vec<Partition>, CorpusError> {
    let mut partitions = Vec::new();
    let (mut group_first_line, mut total_bytes) = (1u32, 0u64);
    for (group_index, group) in file.metadata().row_groups().iter().enumerate() {
        let row_count = u32::try_from(group.num_rows()).map_err(make_corruption_error)?;
        let row_count = row_count.min(u32::MAX - group_first_line);
        let group_bytes = file.check_row_group(group_index, group_first_line, tracker)?;
        total_bytes = total_bytes.saturating_add(group_bytes);
        // A cursor cannot skip nested rows, and their size does not predict the size of the cells.
        let flat_bytes = if file.is_flat() {
            group_bytes as usize
        } else {
            0
        };
        let partition_count =
            (flat_bytes / MIN_PARTITION_BYTES).clamp(1, 2 * rayon::current_num_threads());
        let partition_bytes = flat_bytes / partition_count;
        let compute_boundary = |index| row_count as usize * index / partition_count;
        partitions.extend((0..partition_count).map(|index| Partition {
            group_index,
            group_first_line,
            rows: compute_boundary(index)..compute_boundary(index + 1),
            // The margin absorbs variation between partitions, so that the text is not reallocated.
            capacity: partition_bytes.saturating_add(partition_bytes / 16),
        }));
        group_first_line += row_count;
    }
    tracker.record_input_bytes(total_bytes)?;
    Ok(partitions)
}

fn read_partition(
    file: &ParquetFile,
    partition: &Partition,
    tracker: &ResourceTracker,
) -> Result<Flattener, CorpusError> {
    let mut cursor = file.open_cursor(
        partition.group_index,
        partition.group_first_line,
        partition.rows.clone(),
    )?;
    let mut buffer = RowBuffer {
        flattener: Flattener::with_capacity(partition.capacity),
        ..RowBuffer::default()
    };
    while !cursor.is_exhausted() {
        cursor.read_batch(&mut buffer, tracker)?;
    }
    Ok(buffer.flattener)
}

fn make_corruption_error(cause: impl std::fmt::Display) -> CorpusError {
    CorpusError::corrupt(FILE_KIND, cause)
}
