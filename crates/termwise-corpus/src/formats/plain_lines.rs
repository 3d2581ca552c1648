//! Files with one row on each line and a non-standard delimiter, such as `1 great film`,
//! `Sales rose .@positive` or `7 ::: drama ::: …`.

use hashbrown::HashSet;

use super::dialect::DELIMITERS;
use super::lines::{NumberedText, iter_non_blank_lines};
use crate::number_parsing::is_number;
use crate::table::{MAX_COLUMNS, RowBlock, Table};
use crate::{CorpusError, Format, ResourceTracker};

const SAMPLE_LINE_COUNT: usize = 2000;
const MAX_LABEL_BYTES: usize = 40;
const MULTI_CHAR_DELIMITERS: [&str; 4] = [":::", "_!_", "+++$+++", "::"];
/// Ordinary words that are accepted as labels. Others could be the first or last word of a text.
const LABEL_WORDS: &str = "spam ham pos neg neu positive negative neutral";

/// How a line is split into cells.
#[derive(Clone, Copy)]
pub enum SplitRule {
    /// At each occurrence of `delimiter`, into at most `field_count` cells.
    EveryDelimiter {
        delimiter: &'static str,
        field_count: usize,
    },
    /// At the first occurrence of the delimiter, which follows the label.
    AfterLabel(&'static str),
    /// At the last occurrence of the delimiter, which precedes the label.
    BeforeLabel(&'static str),
}

/// Returns the first rule that matches at least 98% of the sampled lines. `has_standard_delimiter`
/// states whether nearly every line contains one of [`DELIMITERS`].
pub fn detect_split_rule(text: &str, has_standard_delimiter: bool) -> Option<SplitRule> {
    // Many files are sorted by label, so the sample spans the whole file.
    let step = iter_non_blank_lines(text).count() / SAMPLE_LINE_COUNT + 1;
    let lines: Vec<_> = iter_non_blank_lines(text)
        .step_by(step)
        .map(|line| line.text)
        .collect();
    let first_line = lines.first()?;
    let multi_char_rules = MULTI_CHAR_DELIMITERS.map(|delimiter| SplitRule::EveryDelimiter {
        delimiter,
        field_count: first_line.split(delimiter).count(),
    });
    let edge_rules = [
        SplitRule::AfterLabel(": "),
        SplitRule::AfterLabel(" "),
        SplitRule::BeforeLabel("@"),
        SplitRule::BeforeLabel(" "),
    ];
    multi_char_rules
        .into_iter()
        .chain([SplitRule::BeforeLabel(",")])
        .chain(edge_rules.into_iter().filter(|_| !has_standard_delimiter))
        .find(|split_rule| split_rule.matches_lines(&lines))
}

pub fn read_table(
    text: &str,
    split_rule: SplitRule,
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let mut block = RowBlock::with_capacity(text.len());
    for NumberedText {
        line_number,
        text: line,
    } in iter_non_blank_lines(text)
    {
        tracker.check_row_size(line.len(), line_number)?;
        let cells = split_rule.split_line(line);
        for (column, cell) in cells.iter().enumerate() {
            block.push_cell(column, cell.trim());
        }
        block.end_row(line_number, cells.len(), tracker)?;
    }
    let (position_description, delimiter, field_count) = match split_rule {
        SplitRule::EveryDelimiter {
            delimiter,
            field_count,
        } => ("every", delimiter, field_count),
        SplitRule::AfterLabel(delimiter) => ("its first", delimiter, 2),
        SplitRule::BeforeLabel(delimiter) => ("its last", delimiter, 2),
    };
    let mut table = Table::new(Format::Csv, Vec::new(), vec![block]);
    table.field_count = field_count;
    table.warnings.push(format!(
        "Split each line at {position_description} {delimiter:?}."
    ));
    Ok(table)
}

impl SplitRule {
    fn split_line(self, line: &str) -> Vec<&str> {
        let pair = match self {
            Self::EveryDelimiter {
                delimiter,
                field_count,
            } => {
                return line.splitn(field_count, delimiter).collect();
            }
            Self::AfterLabel(delimiter) => line.split_once(delimiter),
            Self::BeforeLabel(delimiter) => line.rsplit_once(delimiter),
        };
        pair.map_or_else(|| vec![line], |(left, right)| vec![left, right])
    }

    fn matches_lines(self, lines: &[&str]) -> bool {
        let is_nearly_all = |count: usize| count * 50 >= lines.len() * 49;
        let (delimiter, label_index) = match self {
            Self::EveryDelimiter {
                delimiter,
                field_count,
            } => {
                let consistent_lines = lines
                    .iter()
                    .filter(|line| line.split(delimiter).count() == field_count);
                return (2..MAX_COLUMNS).contains(&field_count)
                    && is_nearly_all(consistent_lines.count());
            }
            Self::AfterLabel(delimiter) => (delimiter, 0),
            Self::BeforeLabel(delimiter) => (delimiter, 1),
        };
        let labels: Vec<_> = lines
            .iter()
            .map(|line| self.split_line(line))
            .filter(|cells| cells.len() == 2)
            .map(|cells| cells[label_index].trim())
            .filter(|label| is_plausible_label(label, delimiter))
            .collect();
        let distinct_labels: HashSet<_> = labels.iter().copied().collect();
        is_nearly_all(labels.len())
            && (2..=labels.len() / 4).contains(&distinct_labels.len())
            && (delimiter != "," || has_unquoted_texts(lines, &distinct_labels))
    }
}

fn is_plausible_label(cell: &str, delimiter: &str) -> bool {
    let is_plain = (1..=MAX_LABEL_BYTES).contains(&cell.len())
        && !cell
            .bytes()
            .any(|byte| byte == b'"' || DELIMITERS.contains(&byte));
    let is_word = !cell.contains(char::is_whitespace);
    is_plain
        && match delimiter {
            "," => true,
            " " => {
                is_number(cell)
                    || cell.contains([':', '_'])
                    || LABEL_WORDS
                        .split(' ')
                        .any(|word| word.eq_ignore_ascii_case(cell))
            }
            // A dot indicates the domain of an email address.
            _ => is_word && !cell.contains('.'),
        }
}

/// Returns whether the commas before the last one are punctuation, and not delimiters of further
/// columns or labels.
fn has_unquoted_texts(lines: &[&str], labels: &HashSet<&str>) -> bool {
    let compute_fraction = |predicate: &dyn Fn(&str) -> bool| {
        lines.iter().filter(|line| predicate(line)).count() as f32 / lines.len() as f32
    };
    let ends_in_two_labels = |line: &str| {
        let previous_cell = line.rsplit(',').nth(1);
        previous_cell.is_some_and(|cell| labels.contains(cell.trim()))
    };
    let has_one_comma = |line: &str| line.split(',').count() == 2;
    // A comma in prose is followed by a space.
    let has_column_separator = |line: &str| {
        let mut inner_cells = line.rsplit(',').take(line.split(',').count() - 1).skip(1);
        inner_cells.any(|cell| !cell.starts_with(' '))
    };
    compute_fraction(&has_one_comma) > 0.1
        && compute_fraction(&|line| line.starts_with('"')) < 0.02
        && compute_fraction(&ends_in_two_labels) < 0.02
        && compute_fraction(&has_column_separator) < 0.1
}
