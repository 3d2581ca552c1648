//! Selects the label columns, and rejects a file with several equally plausible candidates.

use termwise_core::message::Message;

use super::column_name_hints::ColumnRole;
use super::column_profile::{ColumnProfile, ColumnProfiles, ValueType};
use super::find_text_columns;
use super::label_candidates::{LabelCandidate, find_label_candidates};
use crate::error::{quote_name, quote_names};
use crate::number_parsing::parse_flag;
use crate::table::Table;
use crate::warnings::Warnings;
use crate::{CorpusError, ReadOptions};

const MAX_REPORTED_CANDIDATES: usize = 200;

/// The selected label columns.
pub struct LabelColumns {
    pub indices: Vec<usize>,
    /// The value of `label_column` that selects these columns.
    pub name: String,
    /// Whether several columns are 0/1 indicators, one per label. Otherwise each contains a label.
    pub are_flags: bool,
    /// Whether the user or the column's name confirms the selection, even if most cells are blank.
    pub has_label_name: bool,
    /// Prodigy's `answer` column, which records whether the annotator accepted the row.
    pub decision_column: Option<usize>,
}

/// Selects the label columns. They are inferred if `specified_columns` is empty.
pub fn find_label_columns(
    profiles: &ColumnProfiles,
    specified_columns: &[usize],
    text_columns: &[usize],
    warnings: &mut Warnings,
) -> Result<LabelColumns, CorpusError> {
    if let Some(&conflicting_column) = specified_columns
        .iter()
        .find(|column| text_columns.contains(column))
    {
        return Err(CorpusError::InvalidOption {
            option: "label_column",
            problem: Message::from(format!(
                "column {} is already used in ",
                quote_name(&profiles.columns[conflicting_column].name)
            ))
            .option("text_column")
            .append(" or ")
            .option("field_columns"),
            candidates: profiles.describe_columns(),
        });
    }
    let decision_column = profiles
        .iter_non_empty()
        .find(|column| is_decision_column(column));
    let selected_candidate = if specified_columns.is_empty() {
        select_label_candidate(profiles, text_columns, decision_column, warnings)?
    } else {
        LabelCandidate {
            columns: specified_columns
                .iter()
                .map(|&index| &profiles.columns[index])
                .collect(),
            role: ColumnRole::Label,
        }
    };
    let iter_cells = || {
        selected_candidate
            .columns
            .iter()
            .flat_map(|column| &column.cells)
    };
    Ok(LabelColumns {
        indices: selected_candidate
            .columns
            .iter()
            .map(|column| column.index)
            .collect(),
        name: selected_candidate.build_name(),
        are_flags: 2 * iter_cells()
            .filter(|cell| parse_flag(cell).is_some())
            .count()
            >= iter_cells().count(),
        has_label_name: selected_candidate.role == ColumnRole::Label,
        decision_column: decision_column.map(|column| column.index),
    })
}

/// Returns `false` only if `table` has a text column and no plausible label column.
pub fn may_have_labels(table: &Table, options: &ReadOptions) -> bool {
    let profiles = ColumnProfiles::from_table(table);
    let Ok(text_columns) = find_text_columns(&profiles, options, &[], &mut Warnings::default())
    else {
        return true;
    };
    find_label_candidates(&profiles, &text_columns)
        .iter()
        .any(|candidate| candidate.role != ColumnRole::Metadata && !candidate.is_empty())
}

fn is_decision_column(column: &ColumnProfile) -> bool {
    column.name == "answer"
        && column
            .distinct_values
            .iter()
            .all(|cell| ["accept", "reject", "ignore"].contains(cell))
}

fn select_label_candidate<'p, 't>(
    profiles: &'p ColumnProfiles<'t>,
    text_columns: &[usize],
    decision_column: Option<&'p ColumnProfile<'t>>,
    warnings: &mut Warnings,
) -> Result<LabelCandidate<'p, 't>, CorpusError> {
    let is_varying =
        |candidate: &LabelCandidate| candidate.has_varying_labels(profiles.sample.len());
    let mut candidates = find_label_candidates(profiles, text_columns);
    if let Some(decision_column) = decision_column {
        candidates.retain(|candidate| candidate.columns[0].index != decision_column.index);
        let has_labels = |candidate: &LabelCandidate| {
            candidate.role.is_label_like()
                && candidate
                    .columns
                    .iter()
                    .any(|column| column.distinct_values.len() > 1)
        };
        if decision_column.distinct_values.len() > 1 && !candidates.iter().any(has_labels) {
            return Ok(LabelCandidate::from_column(decision_column));
        }
    }
    let RankedCandidates {
        mut top_candidates,
        alternatives,
    } = rank_candidates(candidates, is_varying);
    // `label` and `label_name` are equivalent, and names are more informative than ids.
    if let [first, second] = &top_candidates[..]
        && first.is_equivalent_to(second, profiles)
    {
        top_candidates.remove(usize::from(first.columns[0].value_type == ValueType::Text));
    }
    if top_candidates.len() > 1 {
        return Err(build_ambiguity_error(top_candidates, is_varying));
    }
    let make_no_label_error = || {
        CorpusError::ambiguous(
            Message::from("no label column was detected; set ").option("label_column"),
            profiles.describe_columns(),
        )
    };
    let selected_candidate = top_candidates.pop().ok_or_else(make_no_label_error)?;
    warn_about_selection(profiles, &selected_candidate, &alternatives, warnings);
    Ok(selected_candidate)
}

/// Builds the error for several equally plausible `candidates`.
fn build_ambiguity_error(
    mut candidates: Vec<LabelCandidate>,
    is_varying: impl Fn(&LabelCandidate) -> bool,
) -> CorpusError {
    // `tag_1` and `tag_2` may be one multi-label target or two annotators' labels, so their
    // combination is also offered.
    let get_name_stem = |candidate: &LabelCandidate| {
        candidate
            .build_name()
            .replace(|c: char| c.is_ascii_digit(), "")
    };
    let first_stem = get_name_stem(&candidates[0]);
    if !first_stem.is_empty()
        && (candidates.iter()).all(|candidate| get_name_stem(candidate) == first_stem)
    {
        let columns = candidates
            .iter()
            .flat_map(|candidate| candidate.columns.clone())
            .collect();
        candidates.push(LabelCandidate {
            columns,
            role: ColumnRole::Label,
        });
    }
    let cause = candidates
        .iter()
        .find(|candidate| !is_varying(candidate))
        .map_or_else(String::new, |constant_candidate| {
            let description = if constant_candidate.is_empty() {
                "is empty"
            } else {
                "has only one class"
            };
            format!(
                "column {} {description}, and ",
                quote_name(&constant_candidate.build_name())
            )
        });
    CorpusError::ambiguous(
        Message::from(format!(
            "{cause}more than one column could contain the labels; set "
        ))
        .option("label_column"),
        candidates
            .iter()
            .take(MAX_REPORTED_CANDIDATES)
            .map(LabelCandidate::to_column)
            .collect(),
    )
}

/// Warns if another column could be the label, or if only a metadata column was available.
fn warn_about_selection(
    profiles: &ColumnProfiles,
    selected_candidate: &LabelCandidate,
    alternatives: &[LabelCandidate],
    warnings: &mut Warnings,
) {
    let name = quote_name(&selected_candidate.build_name());
    let mut alternatives = alternatives
        .iter()
        .filter(|alternative| {
            alternative.role != ColumnRole::Metadata
                && !alternative.is_equivalent_to(selected_candidate, profiles)
        })
        .peekable();
    if alternatives.peek().is_some() {
        let alternative_names = quote_names(alternatives.map(LabelCandidate::build_name));
        warnings.push(
            Message::from(format!(
                "The label column is {name}; to use {alternative_names} instead, set "
            ))
            .option("label_column")
            .append("."),
        );
    } else if selected_candidate.role == ColumnRole::Metadata {
        warnings.push(format!(
            "The label column is {name}, because there is no other candidate."
        ));
    }
}

struct RankedCandidates<'p, 't> {
    /// The candidates whose roles have the highest priority.
    top_candidates: Vec<LabelCandidate<'p, 't>>,
    alternatives: Vec<LabelCandidate<'p, 't>>,
}

/// Discards the irrelevant constant candidates, and partitions the others by role priority.
fn rank_candidates<'p, 't>(
    mut candidates: Vec<LabelCandidate<'p, 't>>,
    is_varying: impl Fn(&LabelCandidate) -> bool,
) -> RankedCandidates<'p, 't> {
    let has_varying_candidate = |role| {
        candidates
            .iter()
            .any(|candidate| candidate.role == role && is_varying(candidate))
    };
    let (has_label, has_category) = (
        has_varying_candidate(ColumnRole::Label),
        has_varying_candidate(ColumnRole::Category),
    );
    // A constant `label` column indicates a single-class corpus, and must not cause another column
    // to be selected silently.
    let should_retain = |candidate: &LabelCandidate| match candidate.role {
        _ if is_varying(candidate) => true,
        ColumnRole::Label => !(has_label || has_category && candidate.is_empty()),
        ColumnRole::Category => !has_label && !has_category,
        _ => false,
    };
    if candidates.iter().any(should_retain) {
        candidates.retain(should_retain);
    }
    let is_all_metadata = candidates
        .iter()
        .all(|candidate| candidate.role == ColumnRole::Metadata);
    let (top_candidates, alternatives) =
        candidates
            .into_iter()
            .partition(|candidate| match candidate.role {
                ColumnRole::Label => true,
                _ if has_label => false,
                ColumnRole::Category | ColumnRole::Attribute => true,
                ColumnRole::Metadata => is_all_metadata,
                _ => !has_category,
            });
    RankedCandidates {
        top_candidates,
        alternatives,
    }
}
