//! Records the skipped rows, and rejects a file that has too many of them.

use std::collections::BTreeMap;

use termwise_core::message::Message;

use super::error::quote_name;
use super::table::Table;
use super::warnings::Warnings;
use super::{CorpusError, LineToRowMap, Skipped};

const MAX_REPORTED_ROWS: usize = 1000;

#[derive(Default)]
pub struct SkippedRows {
    reported_rows: Vec<Skipped>,
    /// The number of well-formed but unusable rows for each reason.
    unusable_counts: BTreeMap<&'static str, usize>,
    unreadable_count: usize,
    first_unreadable_row: Option<Skipped>,
}

impl SkippedRows {
    /// Starts with the rows that the format reader could not parse. Fails if there are too many
    /// such rows, or if `table` has no data rows.
    pub fn from_table(table: &Table) -> Result<Self, CorpusError> {
        let mut skipped_rows = Self::default();
        table
            .unreadable_rows()
            .for_each(|row| skipped_rows.reject_row(row.line, row.reason_parts.clone()));
        skipped_rows.check_unreadable_count(table.len() + skipped_rows.unreadable_count)?;
        if table.len() == 0 {
            let cause = if table.preamble_row_count > 0 {
                "has a header and no rows"
            } else {
                "is empty"
            };
            return Err(CorpusError::Empty(format!("the file {cause}")));
        }
        Ok(skipped_rows)
    }

    /// Records a row that is well-formed but unusable for training.
    pub fn skip_row(&mut self, line: u32, reason: &'static str) {
        *self.unusable_counts.entry(reason).or_default() += 1;
        self.record_row(Skipped::new(line, reason.into()));
    }

    /// Records a malformed row, which counts towards the tolerance for unreadable rows.
    pub fn reject_row(&mut self, line: u32, reason: impl Into<Message>) {
        let skipped_row = Skipped::new(line, reason.into());
        self.unreadable_count += 1;
        self.first_unreadable_row
            .get_or_insert_with(|| skipped_row.clone());
        self.record_row(skipped_row);
    }

    /// Merges the records of `later_rows`, which must follow the rows in `self`.
    pub fn append(&mut self, later_rows: Self) {
        for (reason, row_count) in later_rows.unusable_counts {
            *self.unusable_counts.entry(reason).or_default() += row_count;
        }
        self.unreadable_count += later_rows.unreadable_count;
        self.first_unreadable_row = self
            .first_unreadable_row
            .take()
            .or(later_rows.first_unreadable_row);
        self.reported_rows.extend(later_rows.reported_rows);
        self.truncate_reported_rows();
    }

    pub fn count_rows(&self) -> usize {
        self.unreadable_count + self.unusable_counts.values().sum::<usize>()
    }

    /// Fails if too many rows were skipped, and otherwise adds a warning if any were.
    ///
    /// `inferred_label_column` is the name of the label column, if neither the user nor that name
    /// confirms the selection. Skipping most rows then suggests that the selection is wrong.
    pub fn check_and_warn(
        &self,
        used_count: usize,
        inferred_label_column: Option<&str>,
        warnings: &mut Warnings,
    ) -> Result<(), CorpusError> {
        let skipped_count = self.count_rows();
        let total_count = used_count + skipped_count;
        self.check_unreadable_count(total_count)?;
        let reasons = self.format_reason_counts();
        if used_count == 0 {
            return Err(CorpusError::Empty(format!(
                "no row has both a text and a label ({reasons})"
            )));
        }
        if let Some(column_name) = inferred_label_column.filter(|_| skipped_count > used_count) {
            let message = Message::from(format!(
                "only {used_count} of {total_count} rows are usable ({reasons}); to continue with \
                 those rows, set "
            ))
            .option("label_column")
            .append(format!(" to {}", quote_name(column_name)));
            return Err(CorpusError::ambiguous(message, Vec::new()));
        }
        if skipped_count > 0 {
            warnings.push(format!(
                "Skipped {skipped_count} of {total_count} rows ({reasons})."
            ));
        }
        Ok(())
    }

    /// Returns the first [`MAX_REPORTED_ROWS`] skipped rows, with their spreadsheet row numbers.
    pub fn into_reported_rows(mut self, line_to_row_map: &LineToRowMap) -> Vec<Skipped> {
        self.truncate_reported_rows();
        for skipped_row in &mut self.reported_rows {
            skipped_row.row = line_to_row_map.find_row_number(skipped_row.line);
        }
        self.reported_rows
    }

    fn format_reason_counts(&self) -> String {
        (self.unusable_counts.iter())
            .map(|(&reason, &row_count)| (reason, row_count))
            .chain((self.unreadable_count > 0).then_some(("malformed", self.unreadable_count)))
            .map(|(reason, row_count)| format!("{reason}: {row_count}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Tolerates 5% of `total_count`. To allow for a footer in a small file, two unreadable rows
    /// are also tolerated, up to 25% of the rows.
    fn check_unreadable_count(&self, total_count: usize) -> Result<(), CorpusError> {
        let is_within_tolerance = self.unreadable_count * 20 <= total_count
            || self.unreadable_count <= 2 && self.unreadable_count * 4 <= total_count;
        match &self.first_unreadable_row {
            Some(first_row) if !is_within_tolerance => {
                let message = Message::from(format!(
                    "{} of {total_count} rows are malformed, which exceeds the limit of 5%. \
                     Line {}: ",
                    self.unreadable_count, first_row.line
                ));
                Err(CorpusError::malformed(
                    message.append(first_row.reason_parts.clone()),
                ))
            }
            _ => Ok(()),
        }
    }

    fn record_row(&mut self, skipped_row: Skipped) {
        self.reported_rows.push(skipped_row);
        if self.reported_rows.len() >= 2 * MAX_REPORTED_ROWS {
            self.truncate_reported_rows();
        }
    }

    fn truncate_reported_rows(&mut self) {
        self.reported_rows.sort_by_key(|row| row.line);
        self.reported_rows.truncate(MAX_REPORTED_ROWS);
    }
}
