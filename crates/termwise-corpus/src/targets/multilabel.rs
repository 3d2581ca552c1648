//! Splits multi-label cells: native lists, list literals, and delimited values such as `a|b`.

use std::sync::LazyLock;

use hashbrown::HashSet;
use regex::Regex;
use termwise_core::message::Message;
use termwise_core::model::Task;

use super::CellCount;
use crate::CorpusError;
use crate::error::{quote_cell, quote_name};
use crate::number_parsing::is_number;
use crate::schema_inference::{NumericKind, infer_numeric_kind};
use crate::table::decode_list_cell;
use crate::warnings::Warnings;

/// The label separator in doccano's CSV export. Once detected, it needs no confirmation, because a
/// real label does not consist of other labels joined by `#`.
const DOCCANO_SEPARATOR: &str = "#";

/// Returns the labels in each cell, before normalization.
pub fn split_labels(
    cells: &[CellCount],
    column_name: &str,
    specified_separator: Option<&str>,
    task: Option<Task>,
    warnings: &mut Warnings,
) -> Result<Vec<Vec<String>>, CorpusError> {
    let list_literals: Vec<_> = cells
        .iter()
        .map(|cell| parse_list_literal(&cell.text))
        .collect();
    let separator = match specified_separator {
        None if task != Some(Task::Classification) && list_literals.iter().all(Option::is_none) => {
            detect_separator(cells, column_name, task, warnings)?
        }
        _ => specified_separator,
    };
    let extract_labels =
        |(cell, list_literal): (&CellCount, Option<Vec<String>>)| match (list_literal, separator) {
            (Some(items), _) => items,
            (None, Some(separator)) => split_cell(&cell.text, separator)
                .map(str::to_owned)
                .collect(),
            (None, None) => vec![cell.text.to_string()],
        };
    let mut label_lists: Vec<_> = cells
        .iter()
        .zip(list_literals)
        .map(extract_labels)
        .collect();
    if are_indicator_vectors(&label_lists) {
        warnings.push(format!(
            "Column {} contains 0/1 indicator vectors, so each label is named by its index, \
             starting at 0.",
            quote_name(column_name)
        ));
        for label_list in &mut label_lists {
            let set_flags = label_list
                .iter()
                .enumerate()
                .filter(|(_, flag)| flag.starts_with('1'));
            *label_list = set_flags.map(|(index, _)| index.to_string()).collect();
        }
    }
    Ok(label_lists)
}

fn split_cell<'c>(cell: &'c str, separator: &'c str) -> impl Iterator<Item = &'c str> {
    cell.split(separator)
        .map(str::trim)
        .filter(|part| !part.is_empty())
}

/// Parses a native list cell, or a list literal written by JSON, Python, NumPy or Label Studio.
fn parse_list_literal(cell: &str) -> Option<Vec<String>> {
    const ITEM_PATTERN: &str = r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?[0-9.]+"#;
    static ITEM_REGEX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(ITEM_PATTERN).expect("ITEM_PATTERN is a valid regex"));
    static LIST_REGEX: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r#"^(?:\{{"choices": *)?\[((?:\s*(?:{ITEM_PATTERN})\s*,?)*)\]\}}?$"#);
        Regex::new(&pattern).expect("the list pattern is a valid regex")
    });
    if let Some(items) = decode_list_cell(cell) {
        return Some(items.map(|item| item.trim().to_owned()).collect());
    }
    if !cell.starts_with(['[', '{']) {
        return None;
    }
    let items = ITEM_REGEX
        .find_iter(LIST_REGEX.captures(cell)?.get(1)?.as_str())
        .map(|item| {
            let item = item.as_str();
            match item
                .strip_prefix('\'')
                .and_then(|remainder| remainder.strip_suffix('\''))
            {
                Some(unquoted_item) => unquoted_item.replace("\\'", "'"),
                None => serde_json::from_str(item).unwrap_or_else(|_| item.to_owned()),
            }
        });
    Some(
        items
            .map(|item| item.trim().to_owned())
            .filter(|item| !item.is_empty())
            .collect(),
    )
}

/// Detects the separator between the labels in a cell.
///
/// `Billing, EU` is one label, but `billing,refund` may be two. A likely separator is therefore an
/// error, unless it is unambiguous or `task` confirms it.
fn detect_separator(
    cells: &[CellCount],
    column_name: &str,
    task: Option<Task>,
    warnings: &mut Warnings,
) -> Result<Option<&'static str>, CorpusError> {
    let standalone_labels: HashSet<_> = cells.iter().map(|cell| cell.text.to_lowercase()).collect();
    let has_plural_name = infer_numeric_kind(column_name) == NumericKind::CodeLists;
    for separator in ["|", ";", ",", DOCCANO_SEPARATOR, "\n", " "] {
        let multi_value_cells: Vec<_> = cells
            .iter()
            .filter(|cell| split_cell(&cell.text, separator).nth(1).is_some())
            .collect();
        let has_only_known_labels = |cell: &CellCount| {
            split_cell(&cell.text, separator)
                .all(|part| standalone_labels.contains(&part.to_lowercase()))
        };
        let Some(example_cell) = multi_value_cells
            .iter()
            .find(|cell| has_only_known_labels(cell))
            .or(multi_value_cells.first())
        else {
            continue;
        };
        let known_label_cell_count = multi_value_cells
            .iter()
            .filter(|cell| has_only_known_labels(cell))
            .count();
        let distinct_parts: HashSet<_> = multi_value_cells
            .iter()
            .flat_map(|cell| split_cell(&cell.text, separator))
            .collect();
        let expects_multilabel = has_plural_name || task == Some(Task::Multilabel);
        let is_likely_separator = match separator {
            " " => {
                known_label_cell_count > 2 && known_label_cell_count * 2 > multi_value_cells.len()
                    || expects_multilabel && distinct_parts.len() < multi_value_cells.len()
            }
            "|" if expects_multilabel => true,
            _ => {
                known_label_cell_count * 2 >= multi_value_cells.len()
                    || (expects_multilabel || separator == "|")
                        && distinct_parts.len() <= multi_value_cells.len()
            }
        };
        if !is_likely_separator {
            if separator == "|" {
                warnings.push(
                    Message::from("The cell ")
                        .append(quote_cell(&example_cell.text))
                        .append(" was read as one label; if it contains several labels, set ")
                        .option("label_separator")
                        .append(" to \"|\"."),
                );
            }
            continue;
        }
        // In a column such as `tags`, `a|b` is unambiguous if `a` and `b` also occur alone.
        let is_unambiguous = separator == DOCCANO_SEPARATOR
            || separator == "|" && has_plural_name && known_label_cell_count > 0;
        if task.is_none() && !is_unambiguous {
            return Err(build_ambiguous_separator_error(
                column_name,
                &example_cell.text,
                separator,
            ));
        }
        warnings.push(
            Message::from("Cells such as ")
                .append(quote_cell(&example_cell.text))
                .append(format!(" were split into labels at {separator:?}.")),
        );
        return Ok(Some(separator));
    }
    Ok(None)
}

fn build_ambiguous_separator_error(
    column_name: &str,
    example_cell: &str,
    separator: &str,
) -> CorpusError {
    let regression_hint = if is_number(example_cell) {
        ", or to regression if the comma is a decimal separator"
    } else {
        ""
    };
    let message = Message::from(format!(
        "column {} has cells such as ",
        quote_name(column_name)
    ))
    .append(quote_cell(example_cell))
    .append(", which may contain one label or several; set ")
    .option("label_separator")
    .append(format!(" to {separator:?} to split them, or "))
    .option("task")
    .append(format!(
        " to classification to treat each cell as one label{regression_hint}"
    ));
    CorpusError::ambiguous(message, Vec::new())
}

fn are_indicator_vectors(label_lists: &[Vec<String>]) -> bool {
    let vector_length = label_lists.first().map_or(0, Vec::len);
    let is_flag = |item: &String| ["0", "1", "0.", "1.", "0.0", "1.0"].contains(&item.as_str());
    vector_length > 1
        && label_lists
            .iter()
            .all(|list| list.len() == vector_length && list.iter().all(is_flag))
}
