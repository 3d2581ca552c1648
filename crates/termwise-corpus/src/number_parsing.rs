//! Parses numbers in spreadsheet display formats: `0,5`, `1.234,50 €`, `$1,200`, `−3`, `85%`.

use termwise_core::model::labels::strip_zero_fraction;

const UNIT_SYMBOLS: &[char] = &['$', '€', '£', '¥', '₹', '%'];
/// Thousands separators that are never decimal separators.
const GROUP_SEPARATORS: &[char] = &[' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParsedNumber {
    /// A number with one interpretation. `decimal_separator` is set if the notation implies one.
    Unambiguous {
        value: f64,
        decimal_separator: Option<char>,
    },
    /// A number such as `1,234`, whose `separator` may be a decimal or a thousands separator.
    Ambiguous { separator: char, decimal_value: f64 },
}

impl ParsedNumber {
    /// Returns the value, given the `decimal_separator` of the number's column.
    pub fn resolve_value(self, decimal_separator: char) -> f64 {
        match self {
            Self::Unambiguous { value, .. } => value,
            Self::Ambiguous {
                separator,
                decimal_value,
            } if separator == decimal_separator => decimal_value,
            Self::Ambiguous { decimal_value, .. } => (decimal_value * 1000.0).round(),
        }
    }
}

pub fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some()
}

pub fn parse_number(cell: &str) -> Option<ParsedNumber> {
    let is_padding = |c: char| c.is_whitespace() || UNIT_SYMBOLS.contains(&c);
    let cell = cell.trim_matches(is_padding);
    let parenthesized_text = cell.strip_circumfix('(', ')');
    let (sign, digits) = match parenthesized_text.or(cell.strip_prefix(['-', '−'])) {
        Some(unsigned_text) => (-1.0, unsigned_text),
        None => (1.0, cell.trim_prefix('+')),
    };
    let digits = digits.trim_matches(is_padding);
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return None;
    }
    let parse_signed_value = |digits: &str| {
        digits
            .parse::<f64>()
            .ok()
            .filter(|value| value.is_finite())
            .map(|value| sign * value)
    };
    let Some(separator_offset) = digits.rfind(['.', ',']) else {
        return Some(ParsedNumber::Unambiguous {
            value: parse_signed_value(&strip_group_separators(digits)?)?,
            decimal_separator: None,
        });
    };
    let integer_part = &digits[..separator_offset];
    let separator = digits.as_bytes()[separator_offset] as char;
    let fraction = &digits[separator_offset + 1..];
    if integer_part.contains(separator) {
        let other_separator = if separator == '.' { ',' } else { '.' };
        return Some(ParsedNumber::Unambiguous {
            value: parse_signed_value(&strip_group_separators(digits)?)?,
            decimal_separator: Some(other_separator),
        });
    }
    let decimal_value = parse_signed_value(&format!(
        "{}.{fraction}",
        strip_group_separators(integer_part)?
    ))?;
    let may_be_group_separator = (1..=3).contains(&integer_part.len())
        && !integer_part.starts_with('0')
        && is_digit_group(fraction);
    Some(if may_be_group_separator {
        ParsedNumber::Ambiguous {
            separator,
            decimal_value,
        }
    } else {
        ParsedNumber::Unambiguous {
            value: decimal_value,
            decimal_separator: Some(separator),
        }
    })
}

/// Removes the thousands separators, or returns `None` unless three digits follow each of them.
fn strip_group_separators(digits: &str) -> Option<String> {
    let groups = digits.split(|c| c == '.' || c == ',' || GROUP_SEPARATORS.contains(&c));
    groups
        .clone()
        .skip(1)
        .all(is_digit_group)
        .then(|| groups.collect())
}

fn is_digit_group(digits: &str) -> bool {
    digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Parses a cell of a 0/1 indicator column, or returns `None` if `cell` is not a boolean value.
pub fn parse_flag(cell: &str) -> Option<bool> {
    let cell = strip_zero_fraction(cell.trim());
    let matches_any = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if matches_any(&["1", "true", "yes", "y", "x", "✓", "✔", "wahr", "vrai"]) {
        Some(true)
    } else {
        matches_any(&["0", "false", "no", "n", "falsch", "faux"]).then_some(false)
    }
}
