//! Sets the column names of a CSV file or a sheet from its header row, which may follow title rows.

use termwise_core::message::Message;

use super::column_name_hints::infer_role;
use super::header_detection::{HeaderDetector, is_name_like, trim_name};
use crate::ReadOptions;
use crate::error::quote_cells;
use crate::number_parsing::is_number;
use crate::table::{Row, Table};
use crate::warnings::Warnings;

struct ParsedHeader {
    column_names: Vec<String>,
    /// The expected number of delimited fields per row.
    field_count: usize,
}

/// Detects the title rows and the header of a table that has no column names yet, and sets
/// `column_names`, `field_count` and `preamble_row_count`.
pub fn detect_header(table: &mut Table, options: &ReadOptions) {
    if !table.column_names.is_empty() || table.len() == 0 {
        return;
    }
    let sample = table.sample_rows();
    // A subsample is enough for column statistics, but must include all header candidates.
    let (top_rows, remaining_rows) = sample.split_at(sample.len().min(200));
    let rows: Vec<_> = top_rows
        .iter()
        .chain(
            remaining_rows
                .iter()
                .step_by(remaining_rows.len() / 800 + 1),
        )
        .copied()
        .collect();
    let detector = HeaderDetector::from_rows(&rows, options);
    let header_index = match options.header {
        Some(false) => None,
        Some(true) => detector
            .find_header_row()
            .or(detector.find_first_non_title_row()),
        None => detector.find_header_row(),
    };
    let title_row_count = header_index
        .or(detector.find_first_non_title_row())
        .unwrap_or(0);
    let mut warnings = Warnings::default();
    if title_row_count > 0 {
        warnings.push(format!(
            "The rows above line {} were skipped as title rows.",
            sample[title_row_count].line
        ));
    }
    if let Some(row) = header_index.map(|index| sample[index]) {
        if options.header.is_none()
            && detector.count_known_names(row) == 0
            && row.cells().any(|(_, cell)| !is_name_like(cell))
        {
            warnings.push(
                Message::from(format!("Line {} (", row.line))
                    .append(quote_cells(row.cells().map(|(_, cell)| cell)))
                    .append(") was read as the header; if it is a data row, set ")
                    .option("header")
                    .append(" to false."),
            );
        }
        let header = parse_header(row, &sample[title_row_count + 1..]);
        table.column_names = header.column_names;
        table.field_count = header.field_count;
    }
    table.preamble_row_count = title_row_count + usize::from(header_index.is_some());
    table.warnings.0.extend(warnings.0);
}

fn parse_header(header: Row, rows: &[Row]) -> ParsedHeader {
    // R omits the header cell above its column of row numbers.
    let has_row_number = |row: &Row| {
        row.field_count == header.field_count + 1
            && row.get(header.field_count).is_some()
            && row.get(0).is_some_and(is_number)
    };
    let starts_with_labels = header
        .get(0)
        .is_none_or(|name| infer_role(name).is_label_like());
    let column_offset = usize::from(!starts_with_labels && rows.iter().all(has_row_number));
    let named_column_count = header
        .cells()
        .map(|(column, _)| column + column_offset + 1)
        .max()
        .unwrap_or(0);
    let mut column_names = vec![String::new(); named_column_count];
    for (column, name) in header.cells() {
        column_names[column + column_offset] = trim_name(name).to_owned();
    }
    // A spreadsheet pads the header to the widest row, which may have been split incorrectly.
    let wider_row_count = rows
        .iter()
        .filter(|row| row.cells().any(|(column, _)| column >= named_column_count))
        .count();
    let field_count = match header.field_count {
        0 => 0,
        _ if wider_row_count * 25 < rows.len() => named_column_count,
        field_count => field_count + column_offset,
    };
    ParsedHeader {
        column_names,
        field_count,
    }
}

/// Returns whether `row` repeats the header, as in concatenated files, or is a separator row of
/// dashes, as in a Markdown table.
pub fn is_repeated_header(table: &Table, row: Row) -> bool {
    const MAX_PADDING_BYTES: usize = 16;
    let is_name = |(column, cell): (usize, &str)| {
        let name = table
            .column_names
            .get(column)
            .filter(|name| cell.len() <= name.len() + MAX_PADDING_BYTES);
        name.is_some_and(|name| name.eq_ignore_ascii_case(trim_name(cell)))
    };
    let is_separator = |(_, cell): (usize, &str)| {
        cell.bytes().all(|byte| b"-: ".contains(&byte)) && cell.contains("--")
    };
    table.preamble_row_count > 0
        && row.non_blank_count() > 1
        && (row.cells().all(is_name) || row.cells().all(is_separator))
}

/// Returns whether `row` is a keyword such as `Total` followed only by numbers. The caller checks
/// that it is the last row.
pub fn is_total_row(row: Row) -> bool {
    const TOTAL_KEYWORDS: [&str; 8] = [
        "total",
        "totals",
        "grand total",
        "sum",
        "count",
        "average",
        "summe",
        "gesamt",
    ];
    let mut cells = row
        .cells()
        .map(|(_, cell)| cell.trim().trim_end_matches(':'));
    cells.next().is_some_and(|first_cell| {
        TOTAL_KEYWORDS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(first_cell))
    }) && cells.all(is_number)
}
