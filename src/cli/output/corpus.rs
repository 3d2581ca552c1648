//! Terminal output for the summary of a parsed corpus.

use termwise_corpus::Summary;

use super::TerminalWriter;

const MAX_DISPLAYED_LABELS: usize = 20;
const MAX_DISPLAYED_SKIPPED_ROWS: usize = 10;

impl TerminalWriter {
    pub fn write_corpus_summary(&mut self, summary: &Summary) {
        let encoding = summary
            .encoding
            .as_ref()
            .map_or_else(String::new, |name| format!(", {name}"));
        let task = match summary.labels.len() {
            0 => summary.task.to_string(),
            1 => format!("{}, 1 label", summary.task),
            label_count => format!("{}, {label_count} labels", summary.task),
        };
        self.write_key_values([
            ("Format", format!("{}{encoding}", summary.format)),
            (
                "Rows",
                format!(
                    "{} used, {} skipped",
                    summary.rows_used, summary.rows_skipped
                ),
            ),
            ("Text column", summary.text_columns.join(" + ")),
            ("Label column", summary.label_column.clone()),
            ("Task", task),
        ]);
        let skipped_rows = summary.skipped.iter().take(MAX_DISPLAYED_SKIPPED_ROWS);
        self.write_table(
            &["Line", "Reason for skipping"],
            skipped_rows.map(|row| [row.line.to_string(), row.reason.clone()]),
        );
        self.write_truncation_note(MAX_DISPLAYED_SKIPPED_ROWS, summary.rows_skipped);
    }

    pub fn write_corpus_details(&mut self, summary: &Summary) {
        self.write_corpus_summary(summary);
        let mut labels: Vec<_> = summary.labels.iter().collect();
        labels.sort_by_key(|&(_, row_count)| std::cmp::Reverse(row_count));
        let top_labels = labels.iter().take(MAX_DISPLAYED_LABELS);
        self.write_table(
            &["Label", "Rows"],
            top_labels.map(|(label, row_count)| [label.to_string(), row_count.to_string()]),
        );
        self.write_truncation_note(MAX_DISPLAYED_LABELS, labels.len());
        let sample_rows = summary.sample.iter().map(|row| {
            [
                row.line.to_string(),
                row.label.clone(),
                row.text.to_string(),
            ]
        });
        self.write_table(&["Line", "Label", "Text"], sample_rows);
    }
}
