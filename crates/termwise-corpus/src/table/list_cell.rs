//! The encoding of a list, such as a JSON array, in a single string cell.

use std::borrow::Cow;

/// The prefix of each item in a list cell. A cell with only this character is the empty list.
pub const LIST_MARKER: char = '\u{1f}';

/// Returns the non-blank items of a list cell, or `None` if `cell` is not a list.
pub fn decode_list_cell(cell: &str) -> Option<impl Iterator<Item = &str>> {
    let items = cell.strip_prefix(LIST_MARKER)?.split(LIST_MARKER);
    Some(items.filter(|item| !item.trim().is_empty()))
}

/// Encodes `items` as a list cell.
pub fn encode_list_cell(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut cell = String::from(LIST_MARKER);
    for item in items {
        cell.push_str(item.as_ref());
        cell.push(LIST_MARKER);
    }
    cell
}

/// Returns `cell` as plain text, joining the items of a list with `separator`.
pub fn to_plain_text<'a>(cell: &'a str, separator: &str) -> Cow<'a, str> {
    match decode_list_cell(cell) {
        Some(items) => items.collect::<Vec<_>>().join(separator).into(),
        None => cell.into(),
    }
}
