//! Per-column statistics, computed from a sample of the rows.

use hashbrown::{HashMap, HashSet};

use super::cell_types::{MIN_SIGNIFICANT_ROWS, count_words, is_timestamp_or_address};
use super::column_name_hints::{ColumnRole, infer_role, is_tool_output};
use super::{find_index_by_name, is_repeated_header};
use crate::error::{make_excerpt, quote_name};
use crate::number_parsing::{is_number, parse_flag};
use crate::table::{LIST_MARKER, Row, Table, to_plain_text};
use crate::{Column, CorpusError};

/// The maximum number of cells from which a column's value type is inferred.
const TYPE_SAMPLE_SIZE: usize = 200;
const MAX_DESCRIBED_COLUMNS: usize = 200;

pub struct ColumnProfiles<'t> {
    pub sample: Vec<Row<'t>>,
    pub columns: Vec<ColumnProfile<'t>>,
}

pub struct ColumnProfile<'t> {
    pub index: usize,
    pub name: String,
    pub role: ColumnRole,
    /// The non-blank cells in the sample, trimmed.
    pub cells: Vec<&'t str>,
    /// The distinct cells, in order of first occurrence.
    pub distinct_values: Vec<&'t str>,
    pub value_type: ValueType,
    pub mean_word_count: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ValueType {
    Empty,
    /// Only boolean values, such as 0 and 1.
    Flags,
    Numbers,
    /// Dates, times, URLs and email addresses.
    TimestampsOrAddresses,
    Lists,
    Text,
}

impl<'t> ColumnProfiles<'t> {
    pub fn from_table(table: &'t Table) -> Self {
        let mut sample = table.sample_rows();
        sample.retain(|&row| !is_repeated_header(table, row));
        // Extra cells from unquoted delimiters must not create additional columns.
        let width = if table.field_count > 0 {
            table.field_count
        } else {
            table.width()
        };
        let mut cells = vec![Vec::new(); width];
        for (column, cell) in sample
            .iter()
            .flat_map(|row| row.cells())
            .filter(|&(column, _)| column < width)
        {
            cells[column].push(cell.trim());
        }
        let mut name_counts = HashMap::<String, usize>::new();
        let columns = cells.into_iter().enumerate().map(|(index, cells)| {
            let mut profile = ColumnProfile::new(index, table.get_column_name(index), cells);
            if let occurrence_count @ 2.. = *name_counts
                .entry(profile.name.clone())
                .and_modify(|occurrence_count| *occurrence_count += 1)
                .or_insert(1)
            {
                profile.name += &format!(" ({occurrence_count})");
            }
            profile.role = table.roles.get(&index).copied().unwrap_or(profile.role);
            profile
        });
        Self {
            columns: columns.collect(),
            sample,
        }
    }

    pub fn iter_non_empty(&self) -> impl Iterator<Item = &ColumnProfile<'t>> {
        self.columns
            .iter()
            .filter(|column| column.value_type != ValueType::Empty)
    }

    /// Returns the name and sample values of each non-empty column, for summaries and errors.
    pub fn describe_columns(&self) -> Vec<Column> {
        self.iter_non_empty()
            .take(MAX_DESCRIBED_COLUMNS)
            .map(ColumnProfile::to_column)
            .collect()
    }

    /// Resolves the value of `option` to column indices. `requested_name` is a comma-separated list
    /// of column names, column numbers, or parent or child names of nested columns.
    pub fn find_by_name(
        &self,
        option: &'static str,
        requested_name: &str,
    ) -> Result<Vec<usize>, CorpusError> {
        let names: Vec<_> = self
            .columns
            .iter()
            .map(|column| column.name.clone())
            .collect();
        let find_indices = |requested_name: &str| {
            if let Some(index) = find_index_by_name(&names, requested_name) {
                return vec![index];
            }
            let is_nested = |name: &str| {
                name.split_once('.')
                    .is_some_and(|(parent, child)| [parent, child].contains(&requested_name.trim()))
            };
            (0..names.len())
                .filter(|&index| is_nested(&names[index]))
                .collect()
        };
        let make_option_error = |problem: String| CorpusError::InvalidOption {
            option,
            problem: problem.into(),
            candidates: self.describe_columns(),
        };
        let segments: Vec<_> = requested_name.split(',').collect();
        // A column name may contain commas, so match the longest sequence of segments first.
        let max_segment_count = names
            .iter()
            .map(|name| name.split(',').count())
            .max()
            .unwrap_or(1);
        let (mut remaining_segments, mut matched_columns) = (&segments[..], Vec::new());
        while let Some(first_segment) = remaining_segments.first() {
            let mut prefix_matches = (1..=max_segment_count.min(remaining_segments.len()))
                .rev()
                .map(|segment_count| {
                    (
                        segment_count,
                        find_indices(&remaining_segments[..segment_count].join(",")),
                    )
                });
            let (segment_count, columns) = prefix_matches
                .find(|(_, columns)| !columns.is_empty())
                .ok_or_else(|| {
                    make_option_error(format!(
                        "the file has no column {}",
                        quote_name(first_segment)
                    ))
                })?;
            matched_columns.extend(columns);
            remaining_segments = &remaining_segments[segment_count..];
        }
        let mut seen_columns = HashSet::new();
        matched_columns.retain(|&column| seen_columns.insert(column));
        Ok(matched_columns)
    }
}

impl<'t> ColumnProfile<'t> {
    fn new(index: usize, name: String, cells: Vec<&'t str>) -> Self {
        let mut seen_values = HashSet::new();
        let distinct_values: Vec<_> = cells
            .iter()
            .copied()
            .filter(|&cell| seen_values.insert(cell))
            .collect();
        let sampled_cells: Vec<_> = cells
            .iter()
            .copied()
            .step_by(cells.len() / TYPE_SAMPLE_SIZE + 1)
            .collect();
        let value_type = infer_value_type(&distinct_values, &sampled_cells);
        let mean_word_count = sampled_cells
            .iter()
            .map(|cell| count_words(cell))
            .sum::<f32>()
            / sampled_cells.len().max(1) as f32;
        let role = match infer_role(&name) {
            // A column such as `email` may contain either an address or the entire message.
            ColumnRole::Metadata | ColumnRole::Ignored
                if value_type == ValueType::Text
                    && mean_word_count >= 8.0
                    && !is_tool_output(&name) =>
            {
                ColumnRole::Unknown
            }
            role => role,
        };
        Self {
            index,
            role,
            name,
            cells,
            distinct_values,
            value_type,
            mean_word_count,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.distinct_values.len() == 1 && self.cells.len() >= MIN_SIGNIFICANT_ROWS
    }

    /// Returns whether the values repeat as labels do, or the sample is too small to decide.
    pub fn has_repeated_values(&self) -> bool {
        self.cells.len() < MIN_SIGNIFICANT_ROWS
            || self.distinct_values.len() * 4 <= self.cells.len() * 3
    }

    /// Returns whether the column contains row ids: unique integers that are sorted, fixed-width or
    /// dense.
    pub fn is_row_id(&self) -> bool {
        let numbers: Option<Vec<u64>> = self.cells.iter().map(|cell| cell.parse().ok()).collect();
        numbers.is_some_and(|numbers| {
            let is_sorted = numbers.is_sorted() || numbers.iter().rev().is_sorted();
            let is_fixed_width = self
                .cells
                .iter()
                .all(|cell| cell.len() > 4 && cell.len() == self.cells[0].len());
            let is_dense = numbers
                .iter()
                .max()
                .is_some_and(|&max_value| max_value <= numbers.len() as u64);
            numbers.len() > 2
                && self.distinct_values.len() == numbers.len()
                && (is_sorted || is_fixed_width || is_dense)
        })
    }

    pub fn to_column(&self) -> Column {
        let samples = self.distinct_values.iter().take(3);
        Column {
            name: self.name.clone(),
            samples: samples
                .map(|cell| make_excerpt(&to_plain_text(cell, ", "), 60).into())
                .collect(),
        }
    }
}

/// `Empty` and `Flags` must match all `distinct_values`. Other types need 90% of `sampled_cells`.
fn infer_value_type(distinct_values: &[&str], sampled_cells: &[&str]) -> ValueType {
    let matches_most_cells = |predicate: fn(&str) -> bool| {
        sampled_cells.iter().filter(|cell| predicate(cell)).count() * 10 >= sampled_cells.len() * 9
    };
    let is_list =
        |cell: &str| cell.starts_with(LIST_MARKER) || cell.starts_with('[') && cell.ends_with(']');
    if (distinct_values.iter()).all(|cell| cell.trim_matches(LIST_MARKER).is_empty()) {
        ValueType::Empty
    } else if (distinct_values.iter()).all(|cell| parse_flag(cell).is_some()) {
        ValueType::Flags
    } else if matches_most_cells(is_timestamp_or_address) {
        ValueType::TimestampsOrAddresses
    } else if matches_most_cells(is_number) {
        ValueType::Numbers
    } else if matches_most_cells(is_list) {
        ValueType::Lists
    } else {
        ValueType::Text
    }
}
