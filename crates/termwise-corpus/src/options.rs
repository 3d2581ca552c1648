//! Parsing options and size limits.

use serde::{Deserialize, Serialize};
use termwise_core::model::Task;

/// Options for parsing a file. Any option that is omitted is inferred from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReadOptions {
    /// The text column, as a name or a number starting at 1. Several comma-separated columns are
    /// concatenated.
    pub text_column: Option<String>,
    /// Comma-separated categorical columns, such as `plan`. Each value becomes a feature, such as
    /// `plan=free`.
    pub field_columns: Option<String>,
    /// The label column, as a name or a number starting at 1. Several comma-separated columns are
    /// read as one 0/1 indicator column per label, or as columns that each contain a label.
    pub label_column: Option<String>,
    /// The type of target: `classification` (one label per row), `multilabel` (any number of labels
    /// per row) or `regression` (one number per row). Default: `auto`, which infers the task from
    /// the label column.
    #[param(inline)]
    pub task: Option<TaskChoice>,
    /// The separator between several labels in one cell, such as `|`.
    pub label_separator: Option<String>,
    /// Whether a CSV file or a sheet has a header row. Default: inferred from the first rows.
    pub header: Option<bool>,
    /// The sheet to read from a workbook, as a name or a number starting at 1.
    pub sheet: Option<String>,
}

impl ReadOptions {
    /// Returns the requested task, or `None` if the task must be inferred.
    #[doc(hidden)]
    pub fn explicit_task(&self) -> Option<Task> {
        match self.task? {
            TaskChoice::Auto => None,
            TaskChoice::Classification => Some(Task::Classification),
            TaskChoice::Multilabel => Some(Task::Multilabel),
            TaskChoice::Regression => Some(Task::Regression),
        }
    }
}

/// Returns the option's value, or `None` for the empty string that a blank form field sends.
pub(super) fn get_non_empty(option: &Option<String>) -> Option<&str> {
    option.as_deref().filter(|value| !value.is_empty())
}

/// An explicit task, or `auto` to infer the task from the labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskChoice {
    /// Infers multi-label from lists, regression from fractional or high-cardinality numbers, and
    /// otherwise classification.
    Auto,
    /// One label per row.
    Classification,
    /// Any number of labels per row.
    Multilabel,
    /// One number per row.
    Regression,
}

impl From<Task> for TaskChoice {
    fn from(task: Task) -> Self {
        match task {
            Task::Classification => Self::Classification,
            Task::Multilabel => Self::Multilabel,
            Task::Regression => Self::Regression,
        }
    }
}

/// Size limits. A file that exceeds any of them is rejected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The maximum size of the decompressed file. Default: 4 GiB.
    pub inflated_bytes: u64,
    /// The maximum size of one row. Default: 16 MiB.
    pub row_bytes: usize,
    /// The maximum number of distinct labels. Default: 20,000.
    pub labels: usize,
    /// The maximum memory for the file's bytes and its parsed cells. Default: 16 GiB.
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            inflated_bytes: 4 << 30,
            row_bytes: 16 << 20,
            labels: 20_000,
            memory_bytes: 16 << 30,
        }
    }
}
