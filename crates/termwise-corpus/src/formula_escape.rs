//! Prevents CSV formula injection in exports that may be opened in a spreadsheet.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Matches the start of a formula. The console's `lib/csv.js` must use the same pattern.
pub const FORMULA_PATTERN: &str = r"^([\t\r\n]|\s*[=+\-@＝＋－＠])";
/// Matches a signed number, which needs no escaping. `lib/csv.js` must use the same pattern.
pub const NUMBER_PATTERN: &str = r"^[+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$";

/// Prefixes `cell` with an apostrophe if a spreadsheet would otherwise evaluate it as a formula.
pub fn escape_formula(cell: Cow<str>) -> Cow<str> {
    static FORMULA_REGEX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(FORMULA_PATTERN).expect("FORMULA_PATTERN is a valid regex"));
    static NUMBER_REGEX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(NUMBER_PATTERN).expect("NUMBER_PATTERN is a valid regex"));
    let has_safe_prefix = cell
        .as_bytes()
        .first()
        .is_none_or(u8::is_ascii_alphanumeric);
    if !has_safe_prefix && FORMULA_REGEX.is_match(&cell) && !NUMBER_REGEX.is_match(&cell) {
        return format!("'{cell}").into();
    }
    cell
}

/// Reverses [`escape_formula`], so that an exported file can be used for training.
#[inline]
pub fn unescape_formula(cell: &str) -> &str {
    let was_escaped =
        |unprefixed_cell: &&str| matches!(escape_formula((*unprefixed_cell).into()), Cow::Owned(_));
    cell.strip_prefix('\'').filter(was_escaped).unwrap_or(cell)
}

/// Applies [`escape_formula`] and returns an owned string.
pub fn escape_formula_to_string(cell: Cow<str>) -> String {
    escape_formula(cell).into_owned()
}
