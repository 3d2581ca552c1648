//! Selects the sheets of a workbook that contain the rows.

use termwise_core::message::Message;

use super::directory::is_documentation_file;
use super::sheets::Workbook;
use super::splits::Splits;
use super::{ContentKind, TableReader};
use crate::error::{make_excerpt, quote_name, quote_names};
use crate::options::get_non_empty;
use crate::schema_inference::{self, ColumnRole, find_index_by_name};
use crate::table::{RowBlock, Table};
use crate::{Column, CorpusError, Format};

/// The default sheet names of spreadsheet programs in several locales, without the number.
const DEFAULT_SHEET_NAMES: [&str; 8] = [
    "sheet", "tabelle", "feuil", "hoja", "foglio", "planilha", "blad", "лист",
];

struct Sheet {
    name: String,
    table: Table,
}

impl TableReader<'_> {
    pub(super) fn read_workbook(self, bytes: &[u8], format: Format) -> Result<Table, CorpusError> {
        let mut workbook = Workbook::open(bytes, format, self.tracker)?;
        if let Some(requested_sheet) = get_non_empty(&self.options.sheet) {
            let names = workbook.list_sheet_names(true);
            let index = find_index_by_name(&names, requested_sheet).ok_or_else(|| {
                CorpusError::InvalidOption {
                    option: "sheet",
                    problem: format!(
                        "the workbook has no sheet {}; its sheets are {}",
                        quote_name(requested_sheet),
                        quote_names(&names)
                    )
                    .into(),
                    candidates: Vec::new(),
                }
            })?;
            return workbook.read_sheet(&names[index], self.tracker);
        }
        let mut sheets = Vec::new();
        for name in workbook.list_sheet_names(false) {
            let table = workbook.read_sheet(&name, self.tracker)?;
            sheets.push(Sheet { name, table });
        }
        sheets.retain(|sheet| sheet.table.len() > 0);
        // With two sheets, `select_sheet` recognizes documentation by size and adds a warning.
        if sheets.len() > 2 {
            sheets.retain(|sheet| !is_documentation_file(&sheet.name.replace(' ', "")));
        }
        if self.content_kind == ContentKind::Labelled && sheets.len() > 1 {
            let names: Vec<_> = sheets.iter().map(|sheet| sheet.name.clone()).collect();
            if let Some(splits) = Splits::from_names(&names).filter(Splits::are_all_split_names) {
                let create_empty_table = || Table::new(format, Vec::new(), Vec::new());
                return splits.read_tables(|split_index| {
                    Ok(std::mem::replace(
                        &mut sheets[split_index].table,
                        create_empty_table(),
                    ))
                });
            }
            if let Some(table) = self.label_rows_by_sheet(&mut sheets)? {
                return Ok(table);
            }
        }
        select_sheet(sheets)
    }

    /// Concatenates the sheets with each sheet's name as the label, if all sheets have the same
    /// columns and none has a label column.
    fn label_rows_by_sheet(self, sheets: &mut [Sheet]) -> Result<Option<Table>, CorpusError> {
        let is_default_name = |name: &str| {
            DEFAULT_SHEET_NAMES.contains(
                &name
                    .to_lowercase()
                    .trim_end_matches(|c: char| !c.is_alphabetic()),
            )
        };
        if get_non_empty(&self.options.label_column).is_some_and(|column| column != "sheet")
            || sheets.iter().any(|sheet| is_default_name(&sheet.name))
        {
            return Ok(None);
        }
        for sheet in &mut *sheets {
            schema_inference::detect_header(&mut sheet.table, self.options);
        }
        let (first_table, width) = (&sheets[0].table, sheets[0].table.width());
        let has_same_schema = |table: &Table| {
            table.width() == width
                && table
                    .column_names
                    .iter()
                    .map(|name| name.to_lowercase())
                    .eq(first_table
                        .column_names
                        .iter()
                        .map(|name| name.to_lowercase()))
        };
        if !sheets.iter().all(|Sheet { table, .. }| {
            has_same_schema(table) && !schema_inference::may_have_labels(table, self.options)
        }) {
            return Ok(None);
        }
        let mut block = RowBlock::default();
        for sheet in &*sheets {
            for row in sheet.table.rows() {
                row.cells()
                    .for_each(|(column, cell)| block.push_cell(column, cell));
                block.push_cell(width, &sheet.name);
                block.end_row(row.line, 0, self.tracker)?;
            }
        }
        let mut table = Table::new(
            first_table.format,
            first_table.column_names.clone(),
            vec![block],
        );
        table.column_names.resize(width, String::new());
        table.column_names.push("sheet".into());
        table.roles.insert(width, ColumnRole::Label);
        table
            .warnings
            .push("No column contains labels, so each row is labelled with its sheet's name.");
        Ok(Some(table))
    }
}

/// Selects the only data sheet. Much smaller sheets are assumed to be notes or label lists.
fn select_sheet(mut sheets: Vec<Sheet>) -> Result<Table, CorpusError> {
    let count_records =
        |table: &Table| table.rows().filter(|row| row.non_blank_count() > 1).count();
    sheets.sort_by_cached_key(|sheet| (count_records(&sheet.table), sheet.table.len()));
    let Some(mut largest_sheet) = sheets.pop() else {
        return Err(CorpusError::Empty(
            "the workbook has no visible sheet with cells".into(),
        ));
    };
    let Some(second_largest_sheet) = sheets.last() else {
        return Ok(largest_sheet.table);
    };
    // If no sheet has rows with two cells, the sheets are compared by row count.
    let has_records = count_records(&largest_sheet.table) > 0;
    let compute_size = |sheet: &Sheet| match has_records {
        true => count_records(&sheet.table),
        false => sheet.table.len() + 5,
    };
    let second_largest_size = compute_size(second_largest_sheet);
    let is_unambiguous = second_largest_size < 5
        || second_largest_size < 100 && second_largest_size * 5 < compute_size(&largest_sheet);
    let largest_name = quote_name(&largest_sheet.name);
    let other_names = quote_names(sheets.iter().rev().map(|sheet| &sheet.name));
    if !is_unambiguous {
        let message = format!("several sheets contain rows ({largest_name}, {other_names}); set ");
        let candidates = std::iter::once(&largest_sheet).chain(sheets.iter().rev());
        return Err(CorpusError::ambiguous(
            Message::from(message)
                .option("sheet")
                .append(" to one of them"),
            candidates.map(describe_sheet).collect(),
        ));
    }
    let warning = Message::from(format!(
        "Read the sheet {largest_name} and ignored {other_names}; set "
    ))
    .option("sheet")
    .append(" to select another.");
    largest_sheet.table.warnings.push(warning);
    Ok(largest_sheet.table)
}

fn describe_sheet(sheet: &Sheet) -> Column {
    let first_cells = sheet
        .table
        .rows()
        .take(3)
        .filter_map(|row| row.cells().next());
    Column {
        name: sheet.name.clone(),
        samples: first_cells
            .map(|(_, cell)| make_excerpt(cell, 60).into())
            .collect(),
    }
}
