//! Redacts the user text in the records of jobs and versions.

use termwise_core::user_text::{Redact, Redaction};
use termwise_corpus::{Column, Summary};

use super::Job;
use crate::store::records::{TrainingProvenance, TrainingRecord, VersionSummary};

impl Redact for Job {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            rejection_reason,
            warnings,
            corpus,
            test,
            provenance,
            error,
            id: _,
            model: _,
            state: _,
            stage: _,
            progress: _,
            created_at: _,
            updated_at: _,
            version: _,
            is_activated: _,
            pretrained_usage: _,
            metrics: _,
        } = self;
        let is_changed = redaction.erase_each_matching(warnings.iter_mut().chain(rejection_reason))
            | corpus.redact(redaction)
            | test.redact(redaction)
            | provenance.redact(redaction)
            | error.redact(redaction);
        if is_changed {
            clear_summary_samples(corpus);
            clear_summary_samples(test);
            clear_samples(error.iter_mut().flat_map(|error| &mut error.candidates));
        }
        is_changed
    }
}

impl Redact for TrainingRecord {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            corpus,
            report,
            options: _,
        } = self;
        let is_changed = corpus.redact(redaction) | report.evaluation.redact(redaction);
        if is_changed {
            clear_summary_samples(corpus);
        }
        is_changed
    }
}

impl Redact for VersionSummary {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            provenance,
            rejection_reason,
            created_at: _,
            source: _,
            job: _,
            task: _,
            labels: _,
            positive_label: _,
            columns: _,
            field_columns: _,
            terms: _,
            file_bytes: _,
            rows_fitted: _,
            metrics: _,
        } = self;
        provenance.redact(redaction) | redaction.erase_each_matching(rejection_reason)
    }
}

impl Redact for TrainingProvenance {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            file,
            mode: _,
            examples: _,
            unlabelled: _,
            as_of: _,
            are_rows_stored: _,
        } = self;
        redaction.erase_each_matching(file.as_mut().and_then(|file| file.name.as_mut()))
    }
}

fn clear_summary_samples(summary: &mut Option<Summary>) {
    clear_samples(summary.iter_mut().flat_map(|summary| &mut summary.columns));
}

/// Clears the sample values, which may be other cells of an erased row.
fn clear_samples<'c>(columns: impl Iterator<Item = &'c mut Column>) {
    columns.for_each(|column| column.samples.clear());
}
