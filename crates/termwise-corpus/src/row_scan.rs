//! The two passes over a table: the first reads the label cells, and the second collects the texts.
//! Both process the partitions in parallel.

use hashbrown::HashSet;
use rayon::prelude::*;
use termwise_core::text::StringArena;

use super::CorpusError;
use super::row_reader::{RowLabel, RowReader};
use super::skipped_rows::SkippedRows;
use super::table::{RowPartition, Table};
use super::targets::{CellCount, DistinctCells, ParsedLabel};

/// The result of the first pass: the distinct label cells, and the label cell of each row.
pub struct LabelScan<'t> {
    reader: RowReader<'t>,
    partitions: Vec<PartitionScan<'t>>,
    pub cells: Vec<CellCount<'t>>,
}

struct PartitionScan<'t> {
    partition: RowPartition<'t>,
    /// The result of [`RowReader::read_label_cell`] for each row, with partition-local indices.
    row_labels: Vec<RowLabel>,
    /// Maps each partition-local cell index to an index into [`LabelScan::cells`].
    global_indices: Vec<u32>,
}

/// The text, line number and label cell index of each usable row, and the unlabelled texts.
#[derive(Default)]
pub struct CollectedRows {
    pub texts: StringArena,
    pub lines: Vec<u32>,
    pub cell_indices: Vec<u32>,
    pub unlabelled_texts: StringArena,
}

impl<'t> LabelScan<'t> {
    pub fn from_table(
        table: &'t Table,
        reader: RowReader<'t>,
        skipped_rows: &mut SkippedRows,
    ) -> Self {
        let scan_partition = |partition: RowPartition<'t>| {
            let (mut cells, mut skipped_rows) = (DistinctCells::default(), SkippedRows::default());
            let row_labels = partition
                .rows()
                .map(|row| reader.read_label_cell(row, &mut cells, &mut skipped_rows));
            (partition, row_labels.collect(), cells.counts, skipped_rows)
        };
        let scan_results: Vec<_> = table
            .partition_rows()
            .into_par_iter()
            .map(scan_partition)
            .collect();
        let (mut cells, mut partitions) = (DistinctCells::default(), Vec::new());
        for (partition, row_labels, partition_cells, partition_skipped_rows) in scan_results {
            skipped_rows.append(partition_skipped_rows);
            partitions.push(PartitionScan {
                partition,
                row_labels,
                global_indices: partition_cells
                    .into_iter()
                    .map(|cell| cells.add_cell(cell))
                    .collect(),
            });
        }
        Self {
            reader,
            partitions,
            cells: cells.counts,
        }
    }

    /// Runs the second pass. `parsed_labels` has one entry for each element of `self.cells`.
    pub fn collect_rows(
        &self,
        parsed_labels: &[ParsedLabel],
        skipped_rows: &mut SkippedRows,
    ) -> Result<CollectedRows, CorpusError> {
        let repeated_cells = self.cells.iter().filter(|cell| cell.row_count > 1);
        let labels: HashSet<_> = repeated_cells.map(|cell| &*cell.text).collect();
        let partition_results: Vec<_> = (self.partitions.par_iter())
            .map(|scan| -> Result<_, CorpusError> {
                self.reader.check_stray_quotes(scan.partition, &labels)?;
                let mut skipped_rows = SkippedRows::default();
                let rows = self.collect_partition(scan, parsed_labels, &mut skipped_rows);
                Ok((rows, skipped_rows))
            })
            .collect();
        let mut all_rows = CollectedRows::default();
        // Merge sequentially, so that the reported error is always the first one in the file.
        for partition_result in partition_results {
            let (partition_rows, partition_skipped_rows) = partition_result?;
            skipped_rows.append(partition_skipped_rows);
            all_rows.texts.append(partition_rows.texts);
            all_rows.lines.extend(partition_rows.lines);
            all_rows.cell_indices.extend(partition_rows.cell_indices);
            all_rows
                .unlabelled_texts
                .append(partition_rows.unlabelled_texts);
        }
        Ok(all_rows)
    }

    fn collect_partition(
        &self,
        partition_scan: &PartitionScan<'t>,
        parsed_labels: &[ParsedLabel],
        skipped_rows: &mut SkippedRows,
    ) -> CollectedRows {
        let partition = partition_scan.partition;
        let mut partition_rows = CollectedRows {
            texts: StringArena::with_capacity(partition.len(), partition.text_bytes()),
            ..CollectedRows::default()
        };
        for (row, &row_label) in partition.rows().zip(&partition_scan.row_labels) {
            let cell_index = match row_label {
                RowLabel::Skipped => continue,
                RowLabel::Blank => None,
                RowLabel::Cell(local_index) => {
                    Some(partition_scan.global_indices[local_index as usize])
                }
            };
            match cell_index.map_or(&ParsedLabel::Missing, |index| {
                &parsed_labels[index as usize]
            }) {
                ParsedLabel::Missing => {
                    skipped_rows.skip_row(row.line, "no label");
                    self.reader
                        .for_each_text(row, |text| partition_rows.unlabelled_texts.push(text));
                }
                ParsedLabel::Unreadable(reason) => {
                    skipped_rows.reject_row(row.line, reason.clone())
                }
                ParsedLabel::Labels(_) | ParsedLabel::Value(_) => {
                    self.reader.for_each_text(row, |text| {
                        partition_rows.texts.push(text);
                        partition_rows.lines.push(row.line);
                        partition_rows.cell_indices.extend(cell_index);
                    })
                }
            }
        }
        partition_rows
    }
}
