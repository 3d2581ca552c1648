//! Compact storage for the rows of a table, and a borrowed view of one row.

use prefetch_index::prefetch_index;

use crate::{CorpusError, ResourceTracker, Skipped};

pub const MAX_COLUMNS: usize = 100_000;
const CHECK_INTERVAL_BYTES: usize = 256 << 10;

/// Consecutive rows that one thread parsed, with their cells in one contiguous buffer.
#[derive(Default)]
pub struct RowBlock {
    pub(super) text: String,
    cells: Vec<CellEnd>,
    rows: Vec<RowEnd>,
    pub(super) unreadable_rows: Vec<Skipped>,
    pub(super) width: usize,
    tracked_bytes: usize,
}

#[derive(Clone, Copy)]
struct CellEnd {
    column: u32,
    /// The byte offset of the cell's end, relative to the start of the row's text.
    end: u32,
}

#[derive(Clone, Copy, Default)]
struct RowEnd {
    text_offset: usize,
    cell_offset: usize,
    line: u32,
    field_count: u32,
}

impl RowBlock {
    pub fn with_capacity(text_bytes: usize) -> Self {
        Self {
            text: String::with_capacity(text_bytes),
            ..Self::default()
        }
    }

    /// Creates an empty block that takes over this block's unreadable rows and tracked memory.
    pub(super) fn create_replacement(&mut self) -> Self {
        Self {
            unreadable_rows: std::mem::take(&mut self.unreadable_rows),
            tracked_bytes: self.tracked_bytes,
            ..Self::default()
        }
    }

    /// Appends `cell` to the current row, unless it is blank.
    pub fn push_cell(&mut self, column: usize, cell: &str) {
        if !cell.as_bytes().first().is_some_and(u8::is_ascii_graphic)
            && cell.trim_start().is_empty()
        {
            return;
        }
        self.text.push_str(cell);
        self.width = self.width.max(column + 1);
        self.cells.push(CellEnd {
            column: column as u32,
            end: self.current_row_bytes() as u32,
        });
    }

    pub fn current_row_bytes(&self) -> usize {
        self.text.len() - self.last_row_end().text_offset
    }

    /// Finishes the current row, or discards it if it is blank. `field_count` is 0 in a format
    /// without delimiters.
    pub fn end_row(
        &mut self,
        line: u32,
        field_count: usize,
        tracker: &ResourceTracker,
    ) -> Result<(), CorpusError> {
        tracker.check_row_size(self.current_row_bytes(), line)?;
        check_column_count(self.width)?;
        if self.current_row_bytes() > 0 {
            self.rows.push(RowEnd {
                text_offset: self.text.len(),
                cell_offset: self.cells.len(),
                line,
                field_count: field_count as u32,
            });
        }
        self.track_memory(tracker)
    }

    /// Discards the current row, and records it as unreadable with `reason`.
    pub fn reject_row(
        &mut self,
        line: u32,
        reason: String,
        tracker: &ResourceTracker,
    ) -> Result<(), CorpusError> {
        self.clear_current_row();
        self.unreadable_rows.push(Skipped::new(line, reason.into()));
        self.track_memory(tracker)
    }

    /// Discards the cells of the current row, so that the row can be parsed again.
    pub fn clear_current_row(&mut self) {
        let end = self.last_row_end();
        self.text.truncate(end.text_offset);
        self.cells.truncate(end.cell_offset);
    }

    /// Changes each column index `i` to `new_indices[i]`.
    pub fn remap_columns(&mut self, new_indices: &[usize]) {
        for cell in &mut self.cells {
            cell.column = new_indices[cell.column as usize] as u32;
        }
        self.width = new_indices[..self.width.min(new_indices.len())]
            .iter()
            .max()
            .map_or(0, |max_index| max_index + 1);
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> {
        // A pass that reads only the first or last cell of each row has too large a stride for the
        // hardware prefetcher.
        const PREFETCH_DISTANCE: usize = 12;
        (0..self.len()).map(|index| {
            if let Some(prefetch_row) = self.rows.get(index + PREFETCH_DISTANCE) {
                prefetch_index(self.text.as_bytes(), prefetch_row.text_offset);
                prefetch_index(
                    self.text.as_bytes(),
                    prefetch_row.text_offset.wrapping_sub(32),
                );
            }
            self.get_row(index)
        })
    }

    #[inline]
    pub(super) fn get_row(&self, index: usize) -> Row<'_> {
        let start = index
            .checked_sub(1)
            .map(|previous_index| self.rows[previous_index])
            .unwrap_or_default();
        let end = self.rows[index];
        Row {
            text: &self.text,
            start: start.text_offset,
            cells: &self.cells[start.cell_offset..end.cell_offset],
            line: end.line,
            field_count: end.field_count as usize,
        }
    }

    fn last_row_end(&self) -> RowEnd {
        self.rows.last().copied().unwrap_or_default()
    }

    fn track_memory(&mut self, tracker: &ResourceTracker) -> Result<(), CorpusError> {
        const BYTES_PER_REASON: usize = 128;
        let byte_count = self.text.len()
            + size_of_val(self.cells.as_slice())
            + size_of_val(self.rows.as_slice())
            + self.unreadable_rows.len() * BYTES_PER_REASON;
        if byte_count < self.tracked_bytes + CHECK_INTERVAL_BYTES {
            return Ok(());
        }
        tracker.add_table_bytes(byte_count - std::mem::replace(&mut self.tracked_bytes, byte_count))
    }
}

pub fn check_column_count(column_count: usize) -> Result<(), CorpusError> {
    if column_count > MAX_COLUMNS {
        return Err(CorpusError::malformed(format!(
            "the file exceeds the limit of {MAX_COLUMNS} columns; expected one row per text"
        )));
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
pub struct Row<'t> {
    /// The text of the entire block. Slicing it would read memory to check UTF-8 boundaries, even
    /// for rows whose cells are never accessed.
    text: &'t str,
    start: usize,
    cells: &'t [CellEnd],
    pub line: u32,
    /// The number of delimited fields, including blank ones; 0 in a format without delimiters.
    pub field_count: usize,
}

impl<'t> Row<'t> {
    /// Iterates over the non-blank cells as `(column index, cell)`.
    pub fn cells(self) -> impl Iterator<Item = (usize, &'t str)> + Clone {
        self.cells.iter().scan(self.start, move |start, cell| {
            let end = self.start + cell.end as usize;
            Some((
                cell.column as usize,
                &self.text[std::mem::replace(start, end)..end],
            ))
        })
    }

    pub fn non_blank_count(self) -> usize {
        self.cells.len()
    }

    #[inline]
    pub fn get(self, column: usize) -> Option<&'t str> {
        let index = self
            .cells
            .iter()
            .position(|cell| cell.column as usize == column)?;
        let start = index
            .checked_sub(1)
            .map_or(0, |previous_index| self.cells[previous_index].end);
        Some(&self.text[self.start + start as usize..self.start + self.cells[index].end as usize])
    }
}
