//! Normalizes the exports of annotation tools, independently of their file format.

mod argilla;
pub mod hugging_face;
pub mod label_studio;

use super::schema_inference::{ColumnRole, infer_role};
use super::table::{LIST_MARKER, Table};
use super::{CorpusError, ResourceTracker};

/// Converts each annotation to a plain label cell. `table` must already have its column names.
pub fn normalize_export(table: &mut Table, tracker: &ResourceTracker) -> Result<(), CorpusError> {
    argilla::normalize_export(table, tracker)?;
    label_studio::normalize_export(table, tracker)?;
    normalize_doccano_export(table, tracker)
}

/// Clears the empty label lists of a doccano export, where they mark unlabelled rows. Older doccano
/// releases name the text column `data`.
fn normalize_doccano_export(
    table: &mut Table,
    tracker: &ResourceTracker,
) -> Result<(), CorpusError> {
    let has_column = |name| table.find_column(name).is_some();
    let label_column = table.find_column("cats").or(table.find_column("label"));
    if label_column.is_none()
        || !(has_column("id") && (has_column("Comments") || has_column("data")))
    {
        return Ok(());
    }
    table.ignore_column("Comments");
    table.rewrite_cells(tracker, |_, column, cell| {
        (Some(column) == label_column && cell.trim_matches(LIST_MARKER).is_empty())
            .then(String::new)
    })
}

/// Returns the role of the column for `question`. Annotations are labels, unless the question's
/// name indicates a free-text response.
fn infer_annotation_role(question: &str) -> ColumnRole {
    match infer_role(question) {
        ColumnRole::Label => ColumnRole::Label,
        ColumnRole::Text | ColumnRole::Body | ColumnRole::Comment | ColumnRole::Outcome => {
            ColumnRole::Outcome
        }
        _ => ColumnRole::Category,
    }
}
