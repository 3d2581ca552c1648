//! Redacts the user text in an evaluation.

use termwise_core::user_text::{Redact, Redaction};

use crate::report::{Evaluation, LabelConflict, SuspectedLabelError};

/// [`Redaction::All`] keeps the line numbers and labels, which locate the rows in their file.
impl Redact for Evaluation {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            suspects,
            conflicts,
            warnings,
            task: _,
            rows: _,
            metrics: _,
            classes: _,
            confusion: _,
            most_confused: _,
            calibration: _,
            thresholds: _,
            threshold_curve: _,
            scatter: _,
            suspects_unlisted: _,
        } = self;
        redaction.remove_matching_rows(suspects)
            | redaction.remove_matching_rows(conflicts)
            | redaction.erase_each_matching(warnings)
    }
}

impl Redact for SuspectedLabelError {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            id,
            text,
            line: _,
            row: _,
            label: _,
            suggested: _,
            confidence: _,
        } = self;
        let is_changed = id.redact(redaction) | text.redact(redaction);
        if is_changed {
            *id = None;
        }
        is_changed
    }
}

impl Redact for LabelConflict {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            text,
            ids,
            lines: _,
            rows: _,
            labels: _,
        } = self;
        let is_changed = ids.redact(redaction) | text.redact(redaction);
        if is_changed {
            ids.clear();
        }
        is_changed
    }
}
