//! Redacts the user text in the description of a file.

use termwise_core::message::Message;
use termwise_core::user_text::{Redact, Redaction};

use crate::{Column, SampleRow, Skipped, Summary};

impl Redact for Summary {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            skipped,
            columns,
            sample,
            warnings,
            warning_parts,
            format: _,
            encoding: _,
            task: _,
            text_columns: _,
            field_columns: _,
            label_column: _,
            rows_used: _,
            rows_skipped: _,
            rows_unlabelled: _,
            labels: _,
        } = self;
        let is_changed = skipped.redact(redaction)
            | columns.redact(redaction)
            | redaction.remove_matching_rows(sample)
            | warning_parts.redact(redaction)
            | redaction.erase_each_matching(&mut *warnings);
        if matches!(redaction, Redaction::All) {
            sample.clear();
            *warnings = warning_parts.iter().map(Message::to_string).collect();
        }
        is_changed
    }
}

impl Redact for Column {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self { name, samples } = self;
        let is_changed = redaction.erase_if_matching(name) | samples.redact(redaction);
        if matches!(redaction, Redaction::All) {
            samples.clear();
        }
        is_changed
    }
}

impl Redact for Skipped {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            reason,
            reason_parts,
            line: _,
            row: _,
        } = self;
        if reason_parts.redact(redaction) {
            *reason = reason_parts.to_string();
            return true;
        }
        redaction.erase_if_matching(reason)
    }
}

impl Redact for SampleRow {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            text,
            record,
            line: _,
            label: _,
        } = self;
        (record.values_mut()).fold(text.redact(redaction), |is_changed, cell| {
            cell.redact(redaction) | is_changed
        })
    }
}
