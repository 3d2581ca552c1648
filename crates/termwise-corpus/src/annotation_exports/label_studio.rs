//! Extracts labels from the annotations in Label Studio exports.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::infer_annotation_role;
use crate::schema_inference::find_most_common;
use crate::table::{Table, encode_list_cell};
use crate::{CorpusError, ResourceTracker};

const SAMPLE_ROW_COUNT: usize = 2000;

/// The keys under which a task stores its annotations. `completions` predates Label Studio 1.0.
pub const ANNOTATION_KEYS: [&str; 2] = ["annotations", "completions"];

/// Maps each annotated question to a label cell, or returns `None` if `annotations` does not have
/// Label Studio's structure.
///
/// A ground-truth annotation takes precedence. Otherwise the majority vote is used, and the most
/// recent annotation breaks a tie.
pub fn resolve_annotations(annotations: &Value) -> Option<BTreeMap<&str, String>> {
    let annotations = annotations.as_array()?;
    let has_ground_truth = annotations
        .iter()
        .any(|annotation| annotation["ground_truth"] == true);
    let mut votes = BTreeMap::<&str, Vec<String>>::new();
    for annotation in annotations.iter().rev() {
        let results = annotation["result"].as_array()?;
        if annotation["was_cancelled"] == true
            || has_ground_truth && annotation["ground_truth"] != true
        {
            continue;
        }
        for result in results {
            let question = result["from_name"].as_str().unwrap_or("label");
            if let Some(cell) = encode_annotation(&result["value"]) {
                votes.entry(question).or_default().push(cell);
            }
        }
    }
    let majority_votes = votes
        .into_iter()
        .filter_map(|(question, cells)| Some((question, find_most_common(cells)?)));
    Some(majority_votes.collect())
}

fn encode_annotation(value: &Value) -> Option<String> {
    // A `start` offset marks a span annotation, which does not label the whole text.
    if value.get("start").is_some() {
        return None;
    }
    if let Some(number) = value["rating"].as_f64().or(value["number"].as_f64()) {
        return Some(number.to_string());
    }
    let choices = value["choices"]
        .as_array()
        .or(value["taxonomy"].as_array())?;
    let mut labels: Vec<_> = choices.iter().filter_map(format_choice).collect();
    labels.sort();
    Some(encode_list_cell(labels))
}

/// Formats a choice, or a taxonomy path, as a label.
pub fn format_choice(choice: &Value) -> Option<String> {
    match choice {
        Value::Array(path) => Some(
            path.iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(" / "),
        ),
        _ => choice.as_str().map(str::to_owned),
    }
}

/// Parses an annotation from a CSV or TSV export: `[{"rating": 3}]` or `{"choices": ["a", "b"]}`.
fn parse_serialized_annotation(json_text: &str) -> Option<String> {
    match serde_json::from_str(json_text.starts_with(['[', '{']).then_some(json_text)?).ok()? {
        Value::Array(results) => results.iter().find_map(encode_annotation),
        result => encode_annotation(&result),
    }
}

/// Converts the annotations of a CSV, TSV or JSON-MIN export to the label cells that
/// [`resolve_annotations`] produces for a full JSON export.
pub fn normalize_export(table: &mut Table, tracker: &ResourceTracker) -> Result<(), CorpusError> {
    let mut annotation_columns = find_serialized_annotation_columns(table);
    if !annotation_columns.is_empty() {
        table.rewrite_cells(tracker, |_, column, cell| {
            annotation_columns
                .contains(&column)
                .then(|| parse_serialized_annotation(cell))
                .flatten()
        })?;
    }
    if table.find_column("annotation_id").is_some() {
        annotation_columns.extend(strip_annotation_type_suffixes(table));
        for name in ["annotator", "lead_time", "agreement", "history"] {
            table.ignore_column(name);
        }
    }
    for column in annotation_columns {
        let role = infer_annotation_role(&table.get_column_name(column));
        table.roles.insert(column, role);
    }
    Ok(())
}

fn find_serialized_annotation_columns(table: &Table) -> Vec<usize> {
    let cells = table
        .rows()
        .take(SAMPLE_ROW_COUNT)
        .flat_map(|row| row.cells());
    let columns: BTreeSet<_> = cells
        .filter(|(_, cell)| cell.starts_with("[{\"") && parse_serialized_annotation(cell).is_some())
        .map(|(column, _)| column)
        .collect();
    columns.into_iter().collect()
}

/// Renames a column such as `stars.rating` to `stars`, unless that name already exists. Returns
/// the indices of the renamed columns.
fn strip_annotation_type_suffixes(table: &mut Table) -> Vec<usize> {
    let mut renamed_columns = Vec::new();
    for column in 0..table.column_names.len() {
        let name = &table.column_names[column];
        let question = [".rating", ".number", ".taxonomy"]
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix));
        if let Some(question) = question.filter(|question| table.find_column(question).is_none()) {
            table.column_names[column] = question.to_owned();
            renamed_columns.push(column);
        }
    }
    renamed_columns
}
