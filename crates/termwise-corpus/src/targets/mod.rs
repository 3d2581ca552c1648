//! Converts label cells to targets. Each distinct cell is parsed only once.

mod cells;
mod label_normalization;
mod multilabel;
mod regression_targets;

use termwise_core::message::Message;
use termwise_core::model::Task;

use super::error::{quote_cell, quote_name};
use super::options::get_non_empty;
use super::warnings::Warnings;
use super::{CorpusError, Limits, ReadOptions, Targets};
pub use cells::{CellCount, DistinctCells, LabelCellReader};
use label_normalization::{NormalizedLabels, normalize_labels};

/// The parsed value of one label cell.
pub enum ParsedLabel {
    Labels(Vec<u32>),
    Value(f64),
    /// The row is unlabelled.
    Missing,
    /// The cell is invalid for the task. The message states the reason.
    Unreadable(Message),
}

/// The task, its labels, and the parsed value of each distinct label cell.
pub struct LabelMapping {
    task: Task,
    labels: Vec<String>,
    pub parsed_labels: Vec<ParsedLabel>,
}

/// Parses the distinct `cells` of the label column, and infers the task unless `options` sets it.
pub fn parse_labels(
    cells: &[CellCount],
    column_name: &str,
    options: &ReadOptions,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<LabelMapping, CorpusError> {
    let explicit_task = options.explicit_task();
    let separator = get_non_empty(&options.label_separator);
    if explicit_task == Some(Task::Regression)
        || explicit_task.is_none()
            && separator.is_none()
            && regression_targets::are_regression_targets(cells, column_name, warnings)
    {
        return Ok(LabelMapping {
            task: Task::Regression,
            labels: Vec::new(),
            parsed_labels: regression_targets::parse_regression_targets(cells)?,
        });
    }

    if explicit_task.is_none() {
        reject_nested_cells(cells, column_name)?;
    }
    let label_lists =
        multilabel::split_labels(cells, column_name, separator, explicit_task, warnings)?;
    let make_label_limit_error = || CorpusError::TooManyLabels {
        column: quote_name(column_name),
        limit: limits.labels,
    };
    let row_counts = cells.iter().map(|cell| cell.row_count);
    let NormalizedLabels { labels, id_lists } =
        normalize_labels(&label_lists, row_counts, limits.labels, warnings)
            .ok_or_else(make_label_limit_error)?;
    let has_multiple_labels = id_lists.iter().any(|ids| ids.len() > 1);
    // A single label that only some rows have is multi-label: classification needs two classes.
    let is_single_optional_label = labels.len() == 1 && id_lists.iter().any(Vec::is_empty);
    let task = explicit_task.unwrap_or(if has_multiple_labels || is_single_optional_label {
        Task::Multilabel
    } else {
        Task::Classification
    });
    let negative_row_count: usize = cells
        .iter()
        .zip(&id_lists)
        .filter(|(_, ids)| ids.is_empty())
        .map(|(cell, _)| cell.row_count)
        .sum();
    if task == Task::Multilabel && negative_row_count > 0 {
        warnings.push(format!(
            "Rows with an empty label set ({negative_row_count}) were used as negative examples \
             for every label. Remove any that have not been labelled yet."
        ));
    }
    let to_parsed_label = |ids: Vec<u32>| match (task, ids.len()) {
        (Task::Classification, 0) => ParsedLabel::Missing,
        (Task::Classification, label_count @ 2..) => ParsedLabel::Unreadable(
            format!("expected 1 label for classification, found {label_count}").into(),
        ),
        _ => ParsedLabel::Labels(ids),
    };
    Ok(LabelMapping {
        task,
        labels,
        parsed_labels: id_lists.into_iter().map(to_parsed_label).collect(),
    })
}

/// Rejects a label column that contains JSON arrays of objects or of arrays.
fn reject_nested_cells(cells: &[CellCount], column_name: &str) -> Result<(), CorpusError> {
    let is_nested = |cell: &&CellCount| cell.text.starts_with("[{") || cell.text.starts_with("[[");
    let Some(nested_cell) = cells.iter().find(is_nested) else {
        return Ok(());
    };
    let message = Message::from(format!(
        "column {} contains nested data such as ",
        quote_name(column_name)
    ))
    .append(quote_cell(&nested_cell.text))
    .append(" instead of labels; set ")
    .option("label_column")
    .append(" to another column, or ")
    .option("task")
    .append(" to classification to treat each cell as one label");
    Err(CorpusError::ambiguous(message, Vec::new()))
}

impl LabelMapping {
    /// Builds the targets from each row's index into `parsed_labels`. Every index must refer to a
    /// [`ParsedLabel::Labels`] or a [`ParsedLabel::Value`].
    pub fn build_targets(&self, cell_indices: &[u32]) -> Targets {
        let parsed_labels = cell_indices
            .iter()
            .map(|&index| &self.parsed_labels[index as usize]);
        if self.task == Task::Regression {
            let get_value = |parsed_label: &ParsedLabel| match parsed_label {
                ParsedLabel::Value(value) => Some(*value),
                _ => None,
            };
            return Targets::Values(parsed_labels.filter_map(get_value).collect());
        }
        // Renumber the labels, to drop those that occur only in skipped rows.
        let mut labels = Vec::new();
        let mut new_ids = vec![None; self.labels.len()];
        let mut remap_label_id = |&id: &u32| {
            *new_ids[id as usize].get_or_insert_with(|| {
                labels.push(self.labels[id as usize].clone());
                labels.len() as u32 - 1
            })
        };
        let id_lists = parsed_labels.filter_map(|parsed_label| match parsed_label {
            ParsedLabel::Labels(ids) => Some(ids),
            _ => None,
        });
        if self.task == Task::Classification {
            let rows = id_lists.flatten().map(remap_label_id).collect();
            Targets::Classes { labels, rows }
        } else {
            let rows = id_lists
                .map(|ids| ids.iter().map(&mut remap_label_id).collect())
                .collect();
            Targets::Labels { labels, rows }
        }
    }
}
