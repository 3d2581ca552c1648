//! Infers a table's schema: its header row, its text columns and its label columns.

mod cell_types;
mod column_name_hints;
mod column_profile;
mod header;
mod header_detection;
mod label_candidates;
mod label_columns;
mod text_columns;

use std::cmp::Reverse;
use std::hash::Hash;

use hashbrown::HashMap;

pub use column_name_hints::{
    ColumnRole, NumericKind, infer_numeric_kind, infer_role, is_example_list_name, is_text_name,
};
pub use column_profile::ColumnProfiles;
pub use header::{detect_header, is_repeated_header, is_total_row};
pub use label_columns::{LabelColumns, find_label_columns, may_have_labels};
pub use text_columns::find_text_columns;

/// Returns the most common item. The first occurrence breaks a tie.
pub fn find_most_common<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = HashMap::new();
    for (index, item) in items.into_iter().enumerate() {
        let (count, _first_index) = counts.entry(item).or_insert((0, index));
        *count += 1;
    }
    counts
        .into_iter()
        .max_by_key(|&(_, (count, first_index))| (count, Reverse(first_index)))
        .map(|(item, _)| item)
}

/// Returns the index in `names` of `requested_name`, which is tried as an exact name, as a
/// case-insensitive name, and as a number starting at 1.
pub fn find_index_by_name(names: &[String], requested_name: &str) -> Option<usize> {
    let requested_name = requested_name.trim();
    let lowercase_name = requested_name.to_lowercase();
    let exact_index = names.iter().position(|name| name == requested_name);
    exact_index
        .or_else(|| {
            names
                .iter()
                .position(|name| name.to_lowercase() == lowercase_name)
        })
        .or_else(|| {
            requested_name
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&index| index < names.len())
        })
}
