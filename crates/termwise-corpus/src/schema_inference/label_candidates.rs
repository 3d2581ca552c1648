//! Enumerates the columns, and groups of columns, that could contain the labels.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::column_name_hints::{ColumnRole, infer_role, is_tool_output};
use super::column_profile::{ColumnProfile, ColumnProfiles, ValueType};
use crate::Column;

/// One label column, or a group with one 0/1 indicator column per label.
pub struct LabelCandidate<'p, 't> {
    pub columns: Vec<&'p ColumnProfile<'t>>,
    pub role: ColumnRole,
}

pub fn find_label_candidates<'p, 't>(
    profiles: &'p ColumnProfiles<'t>,
    text_columns: &[usize],
) -> Vec<LabelCandidate<'p, 't>> {
    let parents: HashSet<_> = profiles.iter_non_empty().map(find_parent_name).collect();
    let mut candidates = Vec::new();
    let mut flag_columns = BTreeMap::<&str, Vec<&ColumnProfile>>::new();
    for column in profiles
        .columns
        .iter()
        .filter(|column| !text_columns.contains(&column.index))
    {
        let has_label_name = match column.value_type {
            // An empty `label` column is a candidate so that the error can name it, unless it is
            // only the parent of nested columns.
            ValueType::Empty => {
                column.role == ColumnRole::Label
                    && !column.name.contains('.')
                    && !parents.contains(&*column.name)
            }
            _ => column.role.is_label_like(),
        };
        if column.value_type == ValueType::Flags && !is_tool_output(&column.name) {
            flag_columns
                .entry(find_parent_name(column))
                .or_default()
                .push(column);
        } else if has_label_name || is_plausible_label_column(profiles, column) {
            candidates.push(LabelCandidate::from_column(column));
        }
    }
    for (parent, columns) in flag_columns {
        match parent {
            "" => candidates.extend(build_flag_candidates(columns)),
            _ => candidates.push(LabelCandidate {
                columns,
                role: infer_role(parent),
            }),
        }
    }
    candidates.retain(|candidate| candidate.role != ColumnRole::Ignored);
    candidates
}

fn is_plausible_label_column(profiles: &ColumnProfiles, column: &ColumnProfile) -> bool {
    let is_sparse = column.cells.len() * 10 < profiles.sample.len();
    let has_label_type = match column.value_type {
        ValueType::Empty | ValueType::TimestampsOrAddresses => false,
        ValueType::Flags => true,
        ValueType::Lists => !column.is_constant() && column.role != ColumnRole::Outcome,
        ValueType::Numbers => !column.is_row_id(),
        // With thousands of classes, a sample still has some repeated labels. Ids never repeat.
        ValueType::Text => {
            column.has_repeated_values()
                || column.cells.len() > 2000
                    && column.mean_word_count < 5.0
                    && column.distinct_values.len() * 20 < column.cells.len() * 19
        }
    };
    has_label_type && !is_sparse
}

/// Builds the candidates for top-level 0/1 columns, which are either one group of label indicators,
/// or a binary label alongside unrelated boolean attributes.
fn build_flag_candidates<'p, 't>(
    columns: Vec<&'p ColumnProfile<'t>>,
) -> Vec<LabelCandidate<'p, 't>> {
    let count_roles = |roles: &[ColumnRole]| {
        columns
            .iter()
            .filter(|column| roles.contains(&column.role))
            .count()
    };
    let informative_count =
        columns.len() - count_roles(&[ColumnRole::Metadata, ColumnRole::Ignored]);
    let single_candidates = columns
        .iter()
        .map(|column| LabelCandidate::from_column(column));
    let role = match (count_roles(&[ColumnRole::Label]), informative_count) {
        (1, _) | (_, 0 | 1) => return single_candidates.collect(),
        (2.., _) => ColumnRole::Label,
        (0, 2) if count_roles(&[ColumnRole::Category]) > 0 => {
            let to_attribute_candidate = |candidate| LabelCandidate {
                role: ColumnRole::Attribute,
                ..candidate
            };
            let mut candidates: Vec<_> = single_candidates.map(to_attribute_candidate).collect();
            candidates.push(LabelCandidate {
                columns,
                role: ColumnRole::Attribute,
            });
            return candidates;
        }
        (0, 2) => ColumnRole::Unknown,
        (0, _) => ColumnRole::Attribute,
    };
    vec![LabelCandidate { columns, role }]
}

impl<'p, 't> LabelCandidate<'p, 't> {
    pub fn from_column(column: &'p ColumnProfile<'t>) -> Self {
        Self {
            columns: vec![column],
            role: column.role,
        }
    }

    /// Returns the value of `label_column` that selects this candidate.
    pub fn build_name(&self) -> String {
        let parent = find_parent_name(self.columns[0]);
        if self.columns.len() > 1
            && !parent.is_empty()
            && self
                .columns
                .iter()
                .all(|column| find_parent_name(column) == parent)
        {
            return parent.to_owned();
        }
        let names: Vec<_> = self
            .columns
            .iter()
            .map(|column| column.name.as_str())
            .collect();
        names.join(",")
    }

    pub fn to_column(&self) -> Column {
        Column {
            name: self.build_name(),
            ..self.columns[0].to_column()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.columns
            .iter()
            .all(|column| column.value_type == ValueType::Empty)
    }

    /// Returns whether the labels differ between rows.
    pub fn has_varying_labels(&self, row_count: usize) -> bool {
        let is_sparse_flag =
            |column: &ColumnProfile| self.columns.len() > 1 && column.cells.len() < row_count;
        !self.is_empty()
            && self
                .columns
                .iter()
                .any(|column| !column.is_constant() || is_sparse_flag(column))
    }

    /// Returns whether the candidates have the same labels, or are label ids and their names.
    pub fn is_equivalent_to(&self, other: &Self, profiles: &ColumnProfiles) -> bool {
        let ([left], [right]) = (&self.columns[..], &other.columns[..]) else {
            return false;
        };
        let rows = profiles.sample.iter();
        let pairs: HashSet<_> = rows
            .filter_map(|row| Some((row.get(left.index)?.trim(), row.get(right.index)?.trim())))
            .collect();
        let is_code_and_name = (left.value_type == ValueType::Text)
            != (right.value_type == ValueType::Text)
            || left.cells == right.cells;
        is_code_and_name
            && [left.distinct_values.len(), right.distinct_values.len()] == [pairs.len(); 2]
            && pairs.len() < left.cells.len()
    }
}

/// Returns the name of the JSON object that contains `column`, or an empty string if no such name
/// has a recognized role.
fn find_parent_name<'p>(column: &'p ColumnProfile) -> &'p str {
    // A label such as `sci.space` contains dots, so the parent is the shortest recognized prefix.
    let parents = column
        .name
        .match_indices('.')
        .map(|(dot_offset, _)| &column.name[..dot_offset]);
    let mut recognized_parents = parents.take(3).filter(|parent| {
        matches!(
            infer_role(parent),
            ColumnRole::Label | ColumnRole::Category | ColumnRole::Metadata | ColumnRole::Ignored
        )
    });
    recognized_parents.next().unwrap_or_default()
}
