//! Reads a sheet of an xlsx, xls or ods workbook. An xlsx sheet is read cell by cell, because
//! calamine's `Range` allocates a dense grid.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::sync::LazyLock;

use calamine::{
    Data, DataRef, Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsOptions, Xlsx,
};
use regex::bytes::Regex;

use super::{archive, make_unsupported_error};
use crate::table::{RowBlock, Table};
use crate::{CorpusError, Format, ResourceTracker};

/// Allows 64 columns at the xls maximum of 65,536 rows.
const MAX_XLS_CELLS: usize = 1 << 22;

pub struct Workbook<'b> {
    sheets: Sheets<Cursor<&'b [u8]>>,
    format: Format,
}

impl<'b> Workbook<'b> {
    pub fn open(
        bytes: &'b [u8],
        format: Format,
        tracker: &ResourceTracker,
    ) -> Result<Self, CorpusError> {
        let file = Cursor::new(bytes);
        let sheets = if format == Format::Xls {
            let mut options = XlsOptions::default();
            options.max_cells = MAX_XLS_CELLS;
            let workbook = Xls::new_with_options(file, options).map_err(|error| match error {
                calamine::XlsError::CellLimitExceeded { .. } => make_corruption_error(error),
                _ => make_unsupported_error(
                    "a password-protected workbook, a corrupt .xls file, or another kind of \
                     Office document",
                ),
            })?;
            Sheets::Xls(workbook)
        } else if format == Format::Ods {
            archive::check_inflated_size(bytes, tracker)?;
            tracker.record_input_bytes(estimate_ods_bytes(&archive::read_entry(
                bytes,
                "content.xml",
            )?))?;
            Sheets::Ods(Ods::new(file).map_err(make_corruption_error)?)
        } else {
            archive::check_inflated_size(bytes, tracker)?;
            Sheets::Xlsx(Xlsx::new(file).map_err(make_corruption_error)?)
        };
        Ok(Self { sheets, format })
    }

    pub fn list_sheet_names(&self, include_hidden: bool) -> Vec<String> {
        let sheets = self.sheets.sheets_metadata().iter();
        let selected_sheets = sheets.filter(|sheet| {
            include_hidden
                || sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
        });
        selected_sheets.map(|sheet| sheet.name.clone()).collect()
    }

    pub fn read_sheet(
        &mut self,
        name: &str,
        tracker: &ResourceTracker,
    ) -> Result<Table, CorpusError> {
        let mut row_builder = SheetRowBuilder::new(match &mut self.sheets {
            Sheets::Xlsx(workbook) => workbook
                .merge_cells_by_sheet_name(name)
                .map_err(make_corruption_error)?,
            Sheets::Xls(workbook) => workbook
                .merge_cells_by_sheet_name(name)
                .map_err(make_corruption_error)?,
            _ => Vec::new(),
        });
        if let Sheets::Xlsx(workbook) = &mut self.sheets {
            let mut cells = workbook
                .worksheet_cells_reader(name)
                .map_err(make_corruption_error)?;
            while let Some(cell) = cells.next_cell().map_err(make_corruption_error)? {
                let text = match cell.get_value() {
                    DataRef::SharedString(text) => Cow::Borrowed(*text),
                    other_value => format_cell(&other_value.clone().into()).into_owned().into(),
                };
                let (row, column) = cell.get_position();
                row_builder.add_cell(row, column, text, tracker)?;
            }
        } else {
            let range = self
                .sheets
                .worksheet_range(name)
                .map_err(make_corruption_error)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                row_builder.add_cell(
                    top + row as u32,
                    left + column as u32,
                    format_cell(value),
                    tracker,
                )?;
            }
        }
        row_builder
            .block
            .end_row(row_builder.current_line, 0, tracker)?;
        Ok(Table::new(self.format, Vec::new(), vec![row_builder.block]))
    }
}

/// Builds rows from cells that arrive in row-major order.
struct SheetRowBuilder {
    block: RowBlock,
    current_line: u32,
    /// Maps the row and column of the first cell of each vertical merge to the merge's last row.
    last_merged_rows: HashMap<(u32, u32), u32>,
    /// The vertical merges that extend into the current row, by column.
    merged_cells: BTreeMap<u32, MergedCell>,
}

struct MergedCell {
    last_row: u32,
    text: String,
}

impl SheetRowBuilder {
    fn new(merges: Vec<Dimensions>) -> Self {
        let vertical_merges = merges.iter().filter(|range| range.end.0 > range.start.0);
        Self {
            block: RowBlock::default(),
            current_line: 1,
            last_merged_rows: vertical_merges
                .map(|range| (range.start, range.end.0))
                .collect(),
            merged_cells: BTreeMap::new(),
        }
    }

    fn add_cell(
        &mut self,
        row: u32,
        column: u32,
        text: Cow<str>,
        tracker: &ResourceTracker,
    ) -> Result<(), CorpusError> {
        let line = row.saturating_add(1);
        if text.is_empty()
            || self
                .merged_cells
                .get(&column)
                .is_some_and(|cell| cell.last_row >= row)
        {
            return Ok(());
        }
        if line != self.current_line {
            self.block
                .end_row(std::mem::replace(&mut self.current_line, line), 0, tracker)?;
            self.merged_cells.retain(|_, cell| cell.last_row >= row);
            for (&column, cell) in &self.merged_cells {
                self.block.push_cell(column as usize, &cell.text);
            }
        }
        self.block.push_cell(column as usize, &text);
        if let Some(&last_row) = self.last_merged_rows.get(&(row, column)) {
            let text = text.into_owned();
            self.merged_cells
                .insert(column, MergedCell { last_row, text });
        }
        // Many cells can reference one long shared string, so check the size after every cell.
        tracker.check_row_size(self.block.current_row_bytes(), line)
    }
}

fn format_cell(value: &Data) -> Cow<'_, str> {
    match value {
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => text.into(),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").into()
        }
        Data::Error(_) | Data::Empty => "".into(),
        other_value => other_value.to_string().into(),
    }
}

/// Estimates the memory that an ods file's sheets need. One tag can repeat a cell a million times.
fn estimate_ods_bytes(content: &[u8]) -> u64 {
    static TAG_PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?-u)<table:(table|table-row|(?:covered-)?table-cell)(\s[^>]*)?>",
            r#"(?-u)-repeated=["']([0-9]{1,9})"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("each of `TAG_PATTERNS` should be a valid regex"))
    });
    let [tag_pattern, repeat_pattern] = &*TAG_PATTERNS;
    let (mut total_bytes, mut copy_count, mut previous_tag_offset) = (0u64, 0u64, 0);
    let (mut row_count, mut row_repeat_count, mut column_count, mut width, mut sheet_bytes) =
        (0u64, 1, 0u64, 0, 0u64);
    for tag in tag_pattern.captures_iter(content) {
        let (tag_match, attributes) = (
            tag.get_match(),
            tag.get(2).map_or(&b""[..], |capture| capture.as_bytes()),
        );
        total_bytes = total_bytes.saturating_add(
            std::mem::take(&mut copy_count)
                .saturating_mul((tag_match.start() - previous_tag_offset) as u64),
        );
        previous_tag_offset = tag_match.start();
        let repeat_count = repeat_pattern
            .captures(attributes)
            .and_then(|capture| str::from_utf8(&capture[1]).ok()?.parse().ok())
            .unwrap_or(1);
        match &tag[1] {
            b"table" => {
                (total_bytes, row_count, width, sheet_bytes) =
                    (total_bytes.saturating_add(sheet_bytes), 0, 0, 0)
            }
            b"table-row" => {
                (row_count, row_repeat_count, column_count) =
                    (row_count + repeat_count, repeat_count, 0)
            }
            _ => column_count += repeat_count,
        }
        if memchr::memmem::find(attributes, b"value-type").is_some() {
            (copy_count, width) = (repeat_count * row_repeat_count, width.max(column_count));
            sheet_bytes = row_count
                .saturating_mul(width)
                .saturating_mul(size_of::<Data>() as u64);
        }
    }
    total_bytes
        .saturating_add(sheet_bytes)
        .saturating_add(copy_count.saturating_mul((content.len() - previous_tag_offset) as u64))
}

fn make_corruption_error(cause: impl std::fmt::Display) -> CorpusError {
    CorpusError::corrupt("workbook", cause)
}
