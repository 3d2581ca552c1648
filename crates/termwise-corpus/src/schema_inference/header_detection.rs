//! Distinguishes a header from a data row by comparing it with the statistics of each column.

use std::cmp::Reverse;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cell_types::{MIN_SIGNIFICANT_ROWS, count_words, is_timestamp_or_address};
use super::column_name_hints::{ColumnRole, infer_role};
use super::find_most_common;
use crate::ReadOptions;
use crate::number_parsing::is_number;
use crate::options::get_non_empty;
use crate::table::Row;

const MAX_TITLE_ROWS: usize = 30;
/// A longer cell is not a label, so its repetitions are not tracked.
const MAX_VALUE_BYTES: usize = 100;

/// The sampled rows of a CSV file or a sheet, with statistics for each column.
pub struct HeaderDetector<'s, 't> {
    rows: &'s [Row<'t>],
    column_statistics: HashMap<usize, ColumnStatistics>,
    modal_cell_count: usize,
    /// The column names in the `text_column` and `label_column` options.
    requested_names: Vec<&'s str>,
}

#[derive(Default)]
struct ColumnStatistics {
    cell_count: usize,
    non_text_count: usize,
    word_count: f32,
    /// The lowercased values of up to [`MAX_VALUE_BYTES`].
    values: HashMap<String, ValueOccurrence>,
}

struct ValueOccurrence {
    first_row_hash: u64,
    /// Whether the value also occurs in a row with different content. Identical rows do not count,
    /// because concatenated files repeat their header.
    is_repeated: bool,
}

/// The ranking key of a header candidate. Fields are compared in declaration order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HeaderRank {
    known_name_count: usize,
    cell_count: usize,
    is_all_name_like: bool,
    row_index: Reverse<usize>,
}

impl<'s, 't> HeaderDetector<'s, 't> {
    pub fn from_rows(rows: &'s [Row<'t>], options: &'s ReadOptions) -> Self {
        let mut column_statistics = HashMap::<usize, ColumnStatistics>::new();
        for row in rows {
            let row_hash = row.cells().fold(0, |hash, (_, cell)| {
                xxh3_64_with_seed(trim_name(cell).as_bytes(), hash)
            });
            for (column, cell) in row.cells() {
                let statistics = column_statistics.entry(column).or_default();
                statistics.cell_count += 1;
                statistics.word_count +=
                    count_words(&cell[..cell.floor_char_boundary(MAX_VALUE_BYTES)]);
                if cell.len() <= MAX_VALUE_BYTES {
                    statistics.non_text_count += usize::from(is_non_text(cell));
                    let occurrence = statistics
                        .values
                        .entry(trim_name(cell).to_lowercase())
                        .or_insert(ValueOccurrence {
                            first_row_hash: row_hash,
                            is_repeated: false,
                        });
                    occurrence.is_repeated |= occurrence.first_row_hash != row_hash;
                }
            }
        }
        let column_options = [&options.text_column, &options.label_column]
            .into_iter()
            .filter_map(get_non_empty);
        Self {
            rows,
            column_statistics,
            modal_cell_count: find_most_common(rows.iter().rev().map(|row| row.non_blank_count()))
                .unwrap_or(0),
            requested_names: column_options
                .flat_map(|names| names.split(',').chain([names]))
                .collect(),
        }
    }

    /// Returns the index of the first row that is not a single-cell title.
    pub fn find_first_non_title_row(&self) -> Option<usize> {
        self.iter_header_candidates().next().map(|(index, _)| index)
    }

    /// Returns the index of the highest-ranked header candidate before the first clear data row.
    pub fn find_header_row(&self) -> Option<usize> {
        let mut best_rank = None;
        for (index, row) in self.iter_header_candidates() {
            let known_name_count = self.count_known_names(row);
            let is_all_name_like = row.cells().all(|(_, cell)| is_name_like(cell));
            // In a small file, a label such as `spam` may occur once and resemble a column name.
            let has_known_names = known_name_count > 0
                && is_all_name_like
                && (self.rows.len() >= MIN_SIGNIFICANT_ROWS
                    || row.cells().all(|(_, cell)| has_few_words(cell)));
            let is_data_row = self.has_typical_value(row);
            if has_known_names
                || index == 0 && is_index_header(row)
                || !is_data_row && self.is_header_like(row, known_name_count)
            {
                best_rank = best_rank.max(Some(HeaderRank {
                    known_name_count,
                    cell_count: row.non_blank_count(),
                    is_all_name_like,
                    row_index: Reverse(index),
                }));
            } else if is_data_row
                && row.non_blank_count() >= self.modal_cell_count
                && !row.cells().any(|(_, cell)| cell.ends_with(':'))
            {
                break;
            }
        }
        best_rank.map(|rank| rank.row_index.0)
    }

    pub fn count_known_names(&self, row: Row) -> usize {
        let is_known = |name: &str| {
            let is_requested = self
                .requested_names
                .iter()
                .any(|requested_name| requested_name.trim().eq_ignore_ascii_case(name));
            is_requested && !is_number(name)
                || has_few_words(name)
                    && !name.ends_with(':')
                    && infer_role(name) != ColumnRole::Unknown
        };
        row.cells()
            .filter(|&(column, cell)| {
                is_known(trim_name(cell)) && !self.is_repeated_value(column, cell)
            })
            .count()
    }

    fn iter_header_candidates(&self) -> impl Iterator<Item = (usize, Row<'t>)> {
        let top_rows = self.rows.iter().copied().enumerate().take(MAX_TITLE_ROWS);
        top_rows.filter(|(_, row)| row.non_blank_count() >= self.modal_cell_count.min(2))
    }

    fn is_repeated_value(&self, column: usize, cell: &str) -> bool {
        self.column_statistics[&column]
            .values
            .get(&trim_name(cell).to_lowercase())
            .is_some_and(|occurrence| occurrence.is_repeated)
    }

    fn has_typical_value(&self, row: Row) -> bool {
        row.cells().any(|(column, cell)| {
            self.is_repeated_value(column, cell)
                || self.column_statistics[&column].is_mostly_non_text() && is_non_text(cell)
        })
    }

    /// Returns whether `row`, which has no typical value, differs from the data as a header would.
    fn is_header_like(&self, row: Row, known_name_count: usize) -> bool {
        let is_all_name_like = row.cells().all(|(_, cell)| is_name_like(cell));
        // A survey export uses its questions as column names.
        let could_be_names = is_all_name_like
            || known_name_count > 0
            || row.cells().any(|(_, cell)| cell.trim_end().ends_with('?'));
        let is_atypical = |(column, cell): (usize, &str)| {
            let statistics = &self.column_statistics[&column];
            let is_shorter_than_average = has_few_words(cell)
                && count_words(cell) * 2.0 < statistics.word_count / statistics.cell_count as f32;
            statistics.is_mostly_non_text()
                || could_be_names && statistics.is_categorical()
                || is_all_name_like && is_shorter_than_average
        };
        row.non_blank_count() > 1 && row.cells().any(is_atypical)
    }
}

impl ColumnStatistics {
    fn is_mostly_non_text(&self) -> bool {
        self.non_text_count * 2 >= self.cell_count
    }

    /// Returns whether nearly every value is repeated, which makes a unique value an outlier.
    fn is_categorical(&self) -> bool {
        let singleton_count = self
            .values
            .values()
            .filter(|occurrence| !occurrence.is_repeated)
            .count();
        singleton_count <= 2
            && self.values.len() > singleton_count
            && self.values.len() * 2 <= self.cell_count
    }
}

pub fn trim_name(name: &str) -> &str {
    name.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '"')
}

/// Returns whether `cell` resembles a column name rather than a sentence.
pub fn is_name_like(cell: &str) -> bool {
    count_words(cell) <= 4.0 && !cell.trim_end().ends_with(['.', '?', '!', '。'])
}

fn has_few_words(cell: &str) -> bool {
    count_words(cell) <= 2.5
}

fn is_non_text(cell: &str) -> bool {
    is_number(cell) || is_timestamp_or_address(cell.trim())
}

/// Returns whether `row` is 0, 1, 2, ..., which pandas writes as the header of unnamed columns.
fn is_index_header(row: Row) -> bool {
    row.non_blank_count() > 1
        && (0..)
            .zip(row.cells())
            .all(|(number, (_, cell))| cell.parse() == Ok(number))
}
