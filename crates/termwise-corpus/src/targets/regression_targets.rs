//! Distinguishes regression targets from numeric class codes, and parses their values.

use std::collections::BTreeSet;

use termwise_core::message::Message;

use super::{CellCount, ParsedLabel};
use crate::CorpusError;
use crate::error::{quote_cell, quote_name};
use crate::number_parsing::{ParsedNumber, parse_number};
use crate::schema_inference::{NumericKind, infer_numeric_kind};
use crate::table::to_plain_text;
use crate::warnings::Warnings;

/// A column with at most this many distinct integers is assumed to contain ratings or codes.
const MAX_DISTINCT_RATINGS: usize = 20;
/// The markers of a missing number in R, pandas, SQL and manually edited files.
const MISSING_VALUE_MARKERS: [&str; 8] = ["na", "n/a", "nan", "null", "none", "\\n", "-", "?"];

/// Returns whether `cells` are regression targets rather than class labels.
pub fn are_regression_targets(
    cells: &[CellCount],
    column_name: &str,
    warnings: &mut Warnings,
) -> bool {
    let (mut numeric_row_count, mut non_numeric_row_count) = (0, 0);
    let mut integers = BTreeSet::new();
    let (mut has_fractions, mut has_commas, mut has_leading_zeros) = (false, false, false);
    for cell in cells.iter().filter(|cell| !is_missing(cell)) {
        let Some(number) = parse_number(&to_plain_text(&cell.text, "|")) else {
            non_numeric_row_count += cell.row_count;
            continue;
        };
        let value = number.resolve_value('.');
        numeric_row_count += cell.row_count;
        has_fractions |= value.fract() != 0.0 || matches!(number, ParsedNumber::Ambiguous { .. });
        has_commas |= cell.text.contains(',');
        has_leading_zeros |= matches!(cell.text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        if !has_fractions {
            integers.insert(value as i64);
        }
    }
    let numeric_kind = infer_numeric_kind(column_name);
    let is_list =
        has_commas && (numeric_kind == NumericKind::CodeLists || may_be_code_lists(cells));
    if numeric_row_count <= non_numeric_row_count * 4
        || has_leading_zeros
        || is_list
        || numeric_kind == NumericKind::Codes
    {
        return false;
    }
    if has_fractions {
        if cells.len() <= MAX_DISTINCT_RATINGS && numeric_row_count > cells.len() * 3 {
            warnings.push(
                Message::from(format!(
                    "The numbers in column {} were read as regression targets; if they are class \
                     labels, set ",
                    quote_name(column_name)
                ))
                .option("task")
                .append(" to classification."),
            );
        }
        return true;
    }
    if integers.len() <= MAX_DISTINCT_RATINGS {
        return numeric_kind == NumericKind::Quantities
            && integers
                .last()
                .is_some_and(|&max_value| max_value > MAX_DISTINCT_RATINGS as i64);
    }
    let are_codes =
        numeric_kind != NumericKind::Quantities && are_category_codes(&integers, numeric_row_count);
    let (interpretation, other_task) = if are_codes {
        ("class labels", "regression")
    } else {
        ("regression targets", "classification")
    };
    warnings.push(
        Message::from(format!(
            "The {} distinct integers in column {} were read as {interpretation}; to override \
             this, set ",
            integers.len(),
            quote_name(column_name)
        ))
        .option("task")
        .append(format!(" to {other_task}.")),
    );
    !are_codes
}

/// Returns whether a cell such as `2,7` could be a list of codes that also occur alone. Half-star
/// ratings such as `3,5` are excluded.
fn may_be_code_lists(cells: &[CellCount]) -> bool {
    let (multi_value_cells, single_value_cells): (Vec<_>, Vec<_>) =
        cells.iter().partition(|cell| cell.text.contains(','));
    let codes: BTreeSet<_> = single_value_cells.iter().map(|cell| &*cell.text).collect();
    let count_rows = |cells: &[&CellCount]| cells.iter().map(|cell| cell.row_count).sum::<usize>();
    let code_list_cells = multi_value_cells
        .iter()
        .filter(|cell| cell.text.split(',').all(|part| codes.contains(part.trim())));
    count_rows(&single_value_cells) * 2 > count_rows(&multi_value_cells)
        && code_list_cells.count() * 2 > multi_value_cells.len()
        && !multi_value_cells
            .iter()
            .all(|cell| cell.text.ends_with(",5"))
}

/// Returns whether `numbers` resemble class codes: frequently repeated, and either sequential from
/// 0 or 1, or sparse with a fixed number of digits.
fn are_category_codes(numbers: &BTreeSet<i64>, row_count: usize) -> bool {
    let (Some(&min_value), Some(&max_value)) = (numbers.first(), numbers.last()) else {
        return false;
    };
    let span = max_value.abs_diff(min_value).saturating_add(1);
    let is_sequential = (0..=1).contains(&min_value)
        && span.saturating_mul(9) <= numbers.len() as u64 * 10
        && max_value != 100;
    let is_sparse = min_value >= 100
        && min_value.ilog10() == max_value.ilog10()
        && span > numbers.len() as u64 * 3;
    is_sequential && row_count >= numbers.len() * 3 || is_sparse && row_count >= numbers.len() * 8
}

pub fn parse_regression_targets(cells: &[CellCount]) -> Result<Vec<ParsedLabel>, CorpusError> {
    let numbers: Vec<_> = cells
        .iter()
        .map(|cell| parse_number(&to_plain_text(&cell.text, "|")))
        .collect();
    let uses_separator = |separator| {
        numbers.iter().any(|number| match number {
            Some(ParsedNumber::Unambiguous {
                decimal_separator, ..
            }) => *decimal_separator == Some(separator),
            _ => false,
        })
    };
    let (uses_comma, uses_point) = (uses_separator(','), uses_separator('.'));
    let is_ambiguous = |number: &Option<ParsedNumber>| match number {
        Some(ParsedNumber::Ambiguous { separator, .. }) => {
            uses_comma == uses_point && (*separator == ',' || uses_comma)
        }
        _ => false,
    };
    if let Some(cell) = numbers
        .iter()
        .position(is_ambiguous)
        .map(|index| &cells[index])
    {
        let message = Message::from("the number ")
            .append(quote_cell(&cell.text))
            .append(format!(
                " at line {} is ambiguous: its separator could be a decimal separator or a \
                 thousands separator; save the numbers with a decimal point and no thousands \
                 separator",
                cell.first_line
            ));
        return Err(CorpusError::ambiguous(message, Vec::new()));
    }
    let to_parsed_label = |(cell, number): (&CellCount, Option<ParsedNumber>)| match number {
        Some(number) => {
            ParsedLabel::Value(number.resolve_value(if uses_comma { ',' } else { '.' }))
        }
        None if is_missing(cell) => ParsedLabel::Missing,
        None => ParsedLabel::Unreadable(
            Message::from(quote_cell(&to_plain_text(&cell.text, ", "))).append(" is not a number"),
        ),
    };
    Ok(cells.iter().zip(numbers).map(to_parsed_label).collect())
}

fn is_missing(cell: &CellCount) -> bool {
    MISSING_VALUE_MARKERS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(&cell.text))
}
