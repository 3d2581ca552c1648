//! Hugging Face datasets, which store class ids in the rows and class names in the file's metadata.

use serde_json::Value;

use crate::schema_inference::{ColumnRole, infer_role};
use crate::table::{Table, decode_list_cell, encode_list_cell};
use crate::{CorpusError, ResourceTracker};

/// Replaces the class ids in each `ClassLabel` column with class names.
///
/// `metadata_json` is the metadata that the `datasets` library writes. A class id of -1 marks an
/// unlabelled row, and becomes a blank cell.
pub fn apply_class_names(
    table: &mut Table,
    metadata_json: &str,
    tracker: &ResourceTracker,
) -> Result<(), CorpusError> {
    let metadata: Value = serde_json::from_str(metadata_json).unwrap_or_default();
    let find_class_names = |column_name: &String| {
        let feature = &metadata["info"]["features"][column_name];
        let mut feature_types = [feature, &feature["feature"], &feature[0]].into_iter();
        feature_types.find(|feature_type| feature_type["_type"] == "ClassLabel")?["names"]
            .as_array()
    };
    let class_names_by_column: Vec<_> = table.column_names.iter().map(find_class_names).collect();
    if class_names_by_column.iter().all(Option::is_none) {
        return Ok(());
    }
    let has_uncertain_role = |&column: &usize| {
        class_names_by_column[column].is_some()
            && matches!(
                infer_role(&table.column_names[column]),
                ColumnRole::Unknown | ColumnRole::Attribute
            )
    };
    let roles: Vec<_> = (0..class_names_by_column.len())
        .filter(has_uncertain_role)
        .map(|column| (column, ColumnRole::Category))
        .collect();
    table.roles.extend(roles);
    table.rewrite_cells(tracker, |_, column, cell| {
        let names = (*class_names_by_column.get(column)?)?;
        let get_class_name = |class_id: &str| {
            class_id
                .parse::<usize>()
                .ok()
                .and_then(|class_id| names.get(class_id)?.as_str())
                .unwrap_or_default()
        };
        Some(decode_list_cell(cell).map_or_else(
            || get_class_name(cell).to_owned(),
            |class_ids| encode_list_cell(class_ids.map(get_class_name)),
        ))
    })
}
