//! Argilla exports, which list every annotator's response alongside a model's suggestion.

use serde_json::Value;

use super::infer_annotation_role;
use crate::schema_inference::{ColumnRole, find_most_common};
use crate::table::{Row, Table, decode_list_cell, encode_list_cell};
use crate::{CorpusError, ResourceTracker};

struct QuestionColumns {
    response_column: usize,
    status_column: Option<usize>,
}

/// Replaces each list of responses with its majority vote, and ignores Argilla's internal columns.
pub fn normalize_export(table: &mut Table, tracker: &ResourceTracker) -> Result<(), CorpusError> {
    let (mut questions, mut roles) = (Vec::new(), Vec::new());
    for (column, name) in table.column_names.iter().enumerate() {
        // A flattened export names the column `label.responses`. A nested export names it
        // `responses.label.value`, or `label.value` before Argilla 2.
        let nested_parent = name
            .strip_suffix(".value")
            .filter(|parent| table.find_column(&format!("{parent}.user_id")).is_some());
        let Some(question) = name.strip_suffix(".responses").or(nested_parent) else {
            continue;
        };
        let parent = nested_parent.unwrap_or(name);
        let find_sibling_column = |member: &str| table.find_column(&format!("{parent}.{member}"));
        roles.push((
            column,
            infer_annotation_role(question.trim_start_matches("responses.")),
        ));
        roles.extend(
            ["users", "status", "user_id"]
                .into_iter()
                .filter_map(find_sibling_column)
                .map(|sibling_column| (sibling_column, ColumnRole::Ignored)),
        );
        questions.push(QuestionColumns {
            response_column: column,
            status_column: find_sibling_column("status"),
        });
    }
    table.roles.extend(roles);
    let has_suggestions = (table.column_names.iter())
        .any(|name| name.ends_with(".suggestion") || name.starts_with("suggestions."));
    if !questions.is_empty() || has_suggestions {
        table.ignore_column("status");
    }
    if questions.is_empty() {
        return Ok(());
    }
    table.rewrite_cells(tracker, |row, column, _| {
        let question = questions
            .iter()
            .find(|question| question.response_column == column)?;
        Some(question.find_majority_response(row).unwrap_or_default())
    })
}

impl QuestionColumns {
    /// Returns the most common submitted response, or `None` if the vote is tied.
    fn find_majority_response(&self, row: Row) -> Option<String> {
        let read_list = |column: Option<usize>| {
            column
                .and_then(|column| row.get(column))
                .map(parse_list_items)
                .unwrap_or_default()
        };
        let statuses = read_list(self.status_column);
        let is_submitted = |index: usize| {
            statuses
                .get(index)
                .is_none_or(|status| status != "draft" && status != "discarded")
        };
        let responses = read_list(Some(self.response_column))
            .into_iter()
            .enumerate();
        let votes: Vec<_> = responses
            .filter(|&(index, _)| is_submitted(index))
            .map(|(_, response)| encode_response(response))
            .collect();
        find_most_common(&votes)
            .filter(|&top_vote| !is_tied(&votes, top_vote))
            .cloned()
    }
}

fn is_tied(votes: &[String], top_vote: &String) -> bool {
    let count_votes =
        |target_vote: &String| votes.iter().filter(|&vote| vote == target_vote).count();
    find_most_common(votes.iter().filter(|&vote| vote != top_vote))
        .is_some_and(|second_vote| count_votes(second_vote) == count_votes(top_vote))
}

/// Parses a native list cell, or a JSON or Python list literal. Any other cell is a single item.
fn parse_list_items(cell: &str) -> Vec<String> {
    if let Some(items) = decode_list_cell(cell) {
        return items.map(str::to_owned).collect();
    }
    let convert_to_json = || cell.replace('\'', "\"").replace("None", "null");
    let parsed_items = serde_json::from_str::<Vec<Value>>(cell)
        .or_else(|_| serde_json::from_str(&convert_to_json()));
    let format_item = |item: &Value| {
        item.as_str()
            .map_or_else(|| item.to_string(), str::to_owned)
    };
    parsed_items.map_or_else(
        |_| vec![cell.to_owned()],
        |items| items.iter().map(format_item).collect(),
    )
}

/// Encodes one response as a cell. The response to a multi-label question is a JSON array.
fn encode_response(response: String) -> String {
    serde_json::from_str::<Vec<String>>(&response).map_or(response, |mut labels| {
        labels.sort();
        encode_list_cell(labels)
    })
}
