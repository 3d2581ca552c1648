//! Selects the text columns.

use termwise_core::message::Message;

use super::cell_types::MIN_SIGNIFICANT_ROWS;
use super::column_name_hints::{ColumnRole, is_link_name};
use super::column_profile::{ColumnProfile, ColumnProfiles, ValueType};
use crate::CorpusError;
use crate::error::{quote_name, quote_names};
use crate::options::{ReadOptions, get_non_empty};
use crate::warnings::Warnings;

/// Names of people or locations average about two words per cell, and sentences average more.
const MIN_PROSE_WORDS: f32 = 3.0;
const MAX_LABEL_WORDS: f32 = 12.0;
/// A file with more text columns than this is unlikely to have one row per text.
const MAX_JOINED_COLUMNS: usize = 16;

/// Returns the columns to concatenate into the text, in order. Inference skips `excluded_columns`,
/// which are known to contain labels or categorical fields.
pub fn find_text_columns(
    profiles: &ColumnProfiles,
    options: &ReadOptions,
    excluded_columns: &[usize],
    warnings: &mut Warnings,
) -> Result<Vec<usize>, CorpusError> {
    if let Some(requested_names) = get_non_empty(&options.text_column) {
        return profiles.find_by_name("text_column", requested_names);
    }
    let search = TextColumnSearch::new(profiles, excluded_columns);
    let mut selected_columns = search.select_by_role(!excluded_columns.is_empty());
    if selected_columns.is_empty() {
        selected_columns.extend(search.select_fallback());
    }
    if selected_columns.is_empty() {
        let empty_column = profiles.columns.iter().find(|column| {
            column.value_type == ValueType::Empty
                && matches!(column.role, ColumnRole::Text | ColumnRole::Body)
        });
        let cause = empty_column.map_or_else(String::new, |column| {
            format!("column {} is empty, and ", quote_name(&column.name))
        });
        return Err(CorpusError::ambiguous(
            Message::from(format!("{cause}no text column was detected; set "))
                .option("text_column"),
            profiles.describe_columns(),
        ));
    }
    if selected_columns.len() > MAX_JOINED_COLUMNS {
        return Err(CorpusError::ambiguous(
            Message::from(format!(
                "{} text columns were detected, but at most {MAX_JOINED_COLUMNS} are concatenated \
                 automatically; set ",
                selected_columns.len()
            ))
            .option("text_column"),
            profiles.describe_columns(),
        ));
    }
    let covered_indices: Vec<_> = selected_columns.iter().map(|column| column.index).collect();
    let mut selected_columns = remove_redundant_columns(profiles, selected_columns);
    selected_columns.sort_by_key(|column| (column.role != ColumnRole::Title, column.index));

    search.warn_about_selection(&selected_columns, &covered_indices, warnings);
    Ok(selected_columns.iter().map(|column| column.index).collect())
}

struct TextColumnSearch<'p, 't> {
    profiles: &'p ColumnProfiles<'t>,
    /// The columns that could contain the text.
    candidates: Vec<&'p ColumnProfile<'t>>,
    max_distinct_count: usize,
}

impl<'p, 't> TextColumnSearch<'p, 't> {
    fn new(profiles: &'p ColumnProfiles<'t>, excluded_columns: &[usize]) -> Self {
        let candidates: Vec<_> = profiles
            .iter_non_empty()
            .filter(|column| !excluded_columns.contains(&column.index))
            .filter(|column| {
                matches!(column.value_type, ValueType::Text | ValueType::Lists)
                    || column.role == ColumnRole::Text
            })
            .collect();
        let max_distinct_count = candidates
            .iter()
            .map(|column| column.distinct_values.len())
            .max()
            .unwrap_or(0);
        Self {
            profiles,
            candidates,
            max_distinct_count,
        }
    }

    /// Returns whether `column` has enough distinct values to be text. A column with far fewer than
    /// another candidate is categorical, as in `Subject: Billing`.
    fn has_high_cardinality(&self, column: &ColumnProfile) -> bool {
        !column.has_repeated_values()
            || column.cells.len() < MIN_SIGNIFICANT_ROWS.min(self.profiles.sample.len() / 2)
            || column.distinct_values.len() * 3 > self.max_distinct_count * 2
            || column.mean_word_count > MAX_LABEL_WORDS
                && column.distinct_values.len() * 10 > self.max_distinct_count
    }

    fn is_prose(&self, column: &ColumnProfile) -> bool {
        column.value_type == ValueType::Text
            && column.mean_word_count >= MIN_PROSE_WORDS
            && self.has_high_cardinality(column)
            && column.cells.len() * 10 >= self.profiles.sample.len()
    }

    fn filter_candidates(
        &self,
        predicate: &dyn Fn(&ColumnProfile) -> bool,
    ) -> Vec<&'p ColumnProfile<'t>> {
        self.candidates
            .iter()
            .copied()
            .filter(|column| predicate(column))
            .collect()
    }

    /// Selects the columns with a text role, or else the prose columns, and adds the title columns.
    fn select_by_role(&self, has_specified_labels: bool) -> Vec<&'p ColumnProfile<'t>> {
        let is_sufficiently_populated =
            |column: &ColumnProfile| column.cells.len() * 3 >= self.profiles.sample.len();

        let columns_by_role = [ColumnRole::Text, ColumnRole::Body, ColumnRole::Comment]
            .into_iter()
            .map(|role| {
                self.filter_candidates(&|column| {
                    column.role == role
                        && (role == ColumnRole::Text || self.has_high_cardinality(column))
                        && (role != ColumnRole::Comment || is_sufficiently_populated(column))
                })
            });
        let mut selected_columns = columns_by_role
            .into_iter()
            .find(|columns| !columns.is_empty())
            .unwrap_or_else(|| {
                self.filter_candidates(&|column| {
                    column.role == ColumnRole::Unknown && self.is_prose(column)
                })
            });
        // Low-cardinality titles are part of the text, unless they may be the only label column.
        let includes_repeated_titles = !selected_columns.is_empty()
            && (has_specified_labels
                || self
                    .profiles
                    .iter_non_empty()
                    .any(|column| column.role.is_label_like()));
        let is_title = |column: &ColumnProfile| {
            column.role == ColumnRole::Title
                && (self.has_high_cardinality(column)
                    || includes_repeated_titles
                        && column.mean_word_count >= 2.0
                        && !column.is_constant())
        };
        selected_columns.extend(self.filter_candidates(&is_title));
        selected_columns
    }

    fn select_fallback(&self) -> Option<&'p ColumnProfile<'t>> {
        let (links, other_columns): (Vec<_>, Vec<_>) = self
            .profiles
            .iter_non_empty()
            .partition(|column| is_link_name(&column.name));
        // A URL column is the text if every other column could be a label.
        let are_labels = other_columns
            .iter()
            .all(|column| column.has_repeated_values() || column.value_type == ValueType::Numbers);
        let link = links
            .into_iter()
            .find(|column| are_labels && !column.has_repeated_values());
        let non_label_columns = self.filter_candidates(&|column| !column.role.is_label_like());
        let best_column = non_label_columns
            .into_iter()
            .max_by(|left, right| compute_text_score(left).total_cmp(&compute_text_score(right)));
        link.or(best_column
            .filter(|column| column.role != ColumnRole::Ignored || self.is_prose(column)))
    }

    /// Warns about unused prose columns and possible target leakage. `covered_indices` contains the
    /// selected columns and those that were removed as redundant.
    fn warn_about_selection(
        &self,
        selected_columns: &[&ColumnProfile],
        covered_indices: &[usize],
        warnings: &mut Warnings,
    ) {
        let unused_columns = self.filter_candidates(&|column| {
            self.is_prose(column)
                && !covered_indices.contains(&column.index)
                && !matches!(
                    column.role,
                    ColumnRole::Label | ColumnRole::Category | ColumnRole::Ignored
                )
        });
        if !unused_columns.is_empty() {
            warnings.push(
                Message::from(format!(
                    "The text is read from {} and excludes {}; set ",
                    quote_names(selected_columns.iter().map(|column| &column.name)),
                    quote_names(unused_columns.iter().map(|column| &column.name))
                ))
                .option("text_column")
                .append(" to select other columns."),
            );
        }
        if selected_columns.len() > 1
            && selected_columns.iter().any(|column| {
                column.role == ColumnRole::Unknown && column.name.parse::<usize>().is_err()
            })
        {
            warnings.push(
                Message::from(format!(
                    "Columns {} were concatenated into the text. If one of them is written only \
                     after labelling, exclude it with ",
                    quote_names(selected_columns.iter().map(|column| &column.name))
                ))
                .option("text_column")
                .append("."),
            );
        }
    }
}

fn compute_text_score(column: &ColumnProfile) -> f32 {
    let byte_count: usize = column
        .distinct_values
        .iter()
        .map(|cell| cell.len().min(300))
        .sum();
    byte_count as f32 * column.mean_word_count
}

/// Removes each column whose cells are substrings of another column's cells, such as a title that
/// the body repeats.
fn remove_redundant_columns<'p, 't>(
    profiles: &ColumnProfiles,
    mut columns: Vec<&'p ColumnProfile<'t>>,
) -> Vec<&'p ColumnProfile<'t>> {
    let is_contained_in = |inner_column: &ColumnProfile, outer_column: &ColumnProfile| {
        let rows = profiles.sample.iter().take(100);
        let mut pairs = rows
            .filter_map(|row| Some((row.get(inner_column.index)?, row.get(outer_column.index))))
            .peekable();
        pairs.peek().is_some()
            && pairs.all(|(inner_cell, outer_cell)| {
                outer_cell.is_some_and(|outer_cell| outer_cell.contains(inner_cell.trim()))
            })
    };
    for index in (0..columns.len()).rev() {
        let inner_column = columns[index];
        if columns.iter().any(|outer_column| {
            outer_column.index != inner_column.index && is_contained_in(inner_column, outer_column)
        }) {
            columns.remove(index);
        }
    }
    columns
}
