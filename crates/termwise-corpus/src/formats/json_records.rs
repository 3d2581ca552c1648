//! Parses JSON records, from JSON Lines or from a document, into a table.

use std::borrow::Cow;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::{Captures, Regex};

use super::CHUNK_BYTES;
use super::flatten::{self, Flattener};
use super::lines::NumberedText;
use crate::table::Table;
use crate::{CorpusError, Format, ResourceTracker};

pub const NOT_AN_OBJECT_REASON: &str = "not a JSON object";

/// Parses `records` in parallel. An invalid record becomes an unreadable row.
pub fn read_records(
    records: &[NumberedText],
    format: Format,
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let count_bytes = |records: &[NumberedText]| {
        records
            .iter()
            .map(|record| record.text.len())
            .sum::<usize>()
    };
    let records_per_chunk = records
        .len()
        .div_ceil(count_bytes(records) / CHUNK_BYTES + 1)
        .max(1);
    let flatteners = records.par_chunks(records_per_chunk).map(|chunk| {
        let mut flattener = Flattener::with_capacity(count_bytes(chunk));
        for &NumberedText { line_number, text } in chunk {
            tracker.check_row_size(text.len(), line_number)?;
            match read_record(text, &mut flattener)
                .or_else(|_| read_record(&repair_json(text), &mut flattener))
            {
                Ok(()) => flattener.block.end_row(line_number, 0, tracker)?,
                Err(reason) => flattener.block.reject_row(line_number, reason, tracker)?,
            }
        }
        Ok(flattener)
    });
    flatten::merge_into_table(format, flatteners.collect::<Result<_, CorpusError>>()?)
}

fn read_record(record: &str, flattener: &mut Flattener) -> Result<(), String> {
    if !record.starts_with(['{', '[']) {
        return Err(NOT_AN_OBJECT_REASON.into());
    }
    let mut parser = serde_json::Deserializer::from_str(record);
    flattener
        .add_record(&mut parser)
        .and_then(|()| parser.end())
        .map_err(|error| {
            let cause = error.to_string();
            format!(
                "not valid JSON: {}",
                cause.split(" at line ").next().unwrap_or_default()
            )
        })
}

/// Replaces two kinds of invalid JSON that common writers emit: Python's `NaN` and `Infinity`
/// become null, and unpaired UTF-16 surrogates become U+FFFD. The lenient parsers that accept one
/// kind reject the other.
pub fn repair_json(json: &str) -> Cow<'_, str> {
    static TOKEN_PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#""(?:[^"\\]|\\.)*"|NaN|-?Infinity"#,
            r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.",
        ]
        .map(|pattern| {
            Regex::new(pattern).expect("each of `TOKEN_PATTERNS` should be a valid regex")
        })
    });
    let [value_pattern, escape_pattern] = &*TOKEN_PATTERNS;
    value_pattern.replace_all(json, |value: &Captures| {
        if !value[0].starts_with('"') {
            return "null".to_owned();
        }
        let repaired_value =
            escape_pattern.replace_all(&value[0], |escape: &Captures| match escape.get(1) {
                Some(_) => "\u{fffd}".to_owned(),
                None => escape[0].to_owned(),
            });
        repaired_value.into_owned()
    })
}
