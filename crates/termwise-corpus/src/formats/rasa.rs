//! Rasa NLU training data: YAML with a list of examples for each intent.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::lines::detect_line_end;
use crate::table::{RowBlock, Table};
use crate::{CorpusError, Format, ResourceTracker};

/// The YAML parser needs many times the file's size in memory, and Rasa files are hand-written.
const MAX_FILE_BYTES: usize = 32 << 20;
/// The YAML parser takes time quadratic in the nesting depth.
const MAX_NESTING_DEPTH: usize = 1000;

#[derive(Deserialize)]
struct RasaFile {
    nlu: Vec<NluEntry>,
}

/// Synonym, regex and lookup table entries have `examples` but no `intent`.
#[derive(Deserialize)]
struct NluEntry {
    intent: Option<String>,
    examples: Option<IntentExamples>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "lines that start with `- `, or a list of texts")]
enum IntentExamples {
    Lines(String),
    Texts(Vec<String>),
    Objects(Vec<ExampleObject>),
}

#[derive(Deserialize)]
struct ExampleObject {
    text: String,
}

pub fn is_rasa(text: &str) -> bool {
    let lines = text
        .split(char::from(detect_line_end(text.as_bytes())))
        .take(200)
        .map(str::trim_end);
    let mut yaml_lines = lines.take_while(|line| {
        line.is_empty() || line.starts_with([' ', '#', '-']) || line.contains(':')
    });
    yaml_lines.any(|line| line == "nlu:")
}

pub fn read_table(text: &str, tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    // Matches entity annotations: `[London](city)`, `[London]{"entity": "city"}`, or the latter
    // with a list of objects.
    static ENTITY_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\{[^\[\]]*\}\])")
            .expect("`ENTITY_PATTERN` should be a valid regex")
    });
    let mut depths = text.bytes().scan(0usize, |depth, byte| {
        *depth = (*depth + usize::from(b"[{".contains(&byte)))
            .saturating_sub(b"]}".contains(&byte).into());
        Some(*depth)
    });
    if text.len() > MAX_FILE_BYTES || depths.any(|depth| depth > MAX_NESTING_DEPTH) {
        return Err(CorpusError::Unsupported(format!(
            "the Rasa file exceeds the limit of {} MB or of {MAX_NESTING_DEPTH} nested brackets; \
             save the rows as CSV",
            MAX_FILE_BYTES >> 20
        )));
    }
    let file: RasaFile =
        yaml_serde::from_str(text).map_err(|error| CorpusError::corrupt("Rasa file", error))?;
    let (mut block, mut row_number) = (RowBlock::default(), 0);
    for (intent, examples) in file
        .nlu
        .iter()
        .filter_map(|entry| entry.intent.as_ref().zip(entry.examples.as_ref()))
    {
        let texts: Vec<&str> = match examples {
            IntentExamples::Lines(lines) => lines
                .lines()
                .filter_map(|line| line.trim().strip_prefix('-'))
                .collect(),
            IntentExamples::Texts(texts) => texts.iter().map(String::as_str).collect(),
            IntentExamples::Objects(examples) => examples
                .iter()
                .map(|example| example.text.as_str())
                .collect(),
        };
        for text in texts {
            row_number += 1;
            block.push_cell(0, &ENTITY_PATTERN.replace_all(text.trim(), "$1"));
            block.push_cell(1, intent);
            block.end_row(row_number, 0, tracker)?;
        }
    }
    Ok(Table::new(
        Format::Rasa,
        vec!["text".into(), "intent".into()],
        vec![block],
    ))
}
