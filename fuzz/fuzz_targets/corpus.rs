//! Any input is either rejected with an error message, or yields a corpus that matches its summary.
#![no_main]

use libfuzzer_sys::fuzz_target;
use termwise::corpus::{Limits, ReadOptions, Targets, TaskChoice, read_bytes};

const LIMITS: Limits = Limits {
    inflated_bytes: 1 << 20,
    row_bytes: 64 << 10,
    labels: 1000,
    memory_bytes: 64 << 20,
};

fuzz_target!(|file_bytes: &[u8]| {
    // The reader catches panics from the workbook and Parquet libraries, but libFuzzer aborts on
    // every panic, so those formats are skipped.
    if file_bytes.starts_with(b"PK")
        || file_bytes.starts_with(b"PAR1")
        || file_bytes.starts_with(b"\xd0\xcf")
    {
        return;
    }
    let tasks = [
        TaskChoice::Auto,
        TaskChoice::Classification,
        TaskChoice::Multilabel,
        TaskChoice::Regression,
    ];
    let options = ReadOptions {
        task: Some(tasks[file_bytes.len() % tasks.len()]),
        ..ReadOptions::default()
    };
    let (corpus, summary) = match read_bytes(file_bytes, &options, &LIMITS) {
        Ok(parsed) => parsed,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let target_count = match &corpus.targets {
        Targets::Classes { rows, .. } => rows.len(),
        Targets::Labels { rows, .. } => rows.len(),
        Targets::Values(values) => values.iter().filter(|value| value.is_finite()).count(),
    };
    assert_eq!(
        [target_count, corpus.lines.len(), summary.rows_used],
        [corpus.len(); 3]
    );
    assert!(!corpus.is_empty() && corpus.lines.is_sorted());
    assert_eq!(summary.labels.len(), corpus.targets.labels().len());
    assert!(summary.labels.values().all(|&row_count| row_count > 0));
});
