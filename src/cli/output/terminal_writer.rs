//! Paragraphs and aligned tables. Paragraphs, values and cells pass through `sanitize_text`, so
//! they may contain untrusted text.

use comfy_table::{CellAlignment, Table};
use console::{style, truncate_str};

use super::sanitize_text;

const MAX_CELL_WIDTH: usize = 72;

#[derive(Default)]
pub struct TerminalWriter {
    blocks: Vec<String>,
}

impl TerminalWriter {
    pub fn write_paragraph(&mut self, text: impl AsRef<str>) {
        self.blocks.push(sanitize_text(text.as_ref()));
    }

    /// Writes one aligned line per entry. Unlike table cells, the values are not truncated.
    pub fn write_key_values<'n>(&mut self, entries: impl IntoIterator<Item = (&'n str, String)>) {
        let format_entry = |(name, value): (&str, String)| {
            format!(
                "{} {}",
                style(format!("{name:<17}")).bold(),
                sanitize_text(&value)
            )
        };
        self.write_lines(entries.into_iter().map(format_entry));
    }

    pub fn write_list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items
            .into_iter()
            .map(|item| format!("  {}", sanitize_text(&item)))
            .collect();
        if !items.is_empty() {
            self.write_lines(
                [style(sanitize_text(heading)).bold().to_string()]
                    .into_iter()
                    .chain(items),
            );
        }
    }

    /// Writes a table with numeric columns right-aligned. Writes nothing if `rows` is empty.
    pub fn write_table(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
    ) {
        let truncate_cell =
            |cell: &str| truncate_str(&sanitize_text(cell), MAX_CELL_WIDTH, "…").into_owned();
        let rows: Vec<Vec<_>> = rows
            .into_iter()
            .map(|row| row.into_iter().map(|cell| truncate_cell(&cell)).collect())
            .collect();
        if rows.is_empty() {
            return;
        }
        let mut table = Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        table
            .set_header(header.iter().map(|name| truncate_cell(name)))
            .add_rows(&rows);
        let is_number =
            |cell: &String| cell.is_empty() || cell.trim_end_matches('%').parse::<f64>().is_ok();
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if rows.iter().filter_map(|row| row.get(index)).all(is_number) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        let mut lines = table.lines().map(|line| line.trim_end().to_owned());
        let header = lines.next().map(|header| style(header).bold().to_string());
        self.write_lines(header.into_iter().chain(lines));
    }

    /// Appends the number of omitted rows to the last table, if `total_count` exceeds
    /// `displayed_count`.
    pub fn write_truncation_note(&mut self, displayed_count: usize, total_count: usize) {
        if let Some(block) = self
            .blocks
            .last_mut()
            .filter(|_| total_count > displayed_count)
        {
            *block += &format!(
                "\n{}",
                style(format!(
                    "… and {} more; see --json",
                    total_count - displayed_count
                ))
                .dim()
            );
        }
    }

    pub(super) fn into_text(self) -> String {
        self.blocks.join("\n\n")
    }

    fn write_lines(&mut self, lines: impl Iterator<Item = String>) {
        self.blocks.push(lines.collect::<Vec<_>>().join("\n"));
    }
}
