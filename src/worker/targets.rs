//! Encodes the targets of the training examples, and detects misspelt labels in feedback.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use termwise_core::model::{Task, labels};
use termwise_corpus::Targets;
use termwise_train::quoted_list;

use crate::examples::{Origin, ResolvedExample, Target, find_label_within_one_edit};

pub struct LabelledRow<'a> {
    pub resolved_example: &'a ResolvedExample,
    pub target: &'a Target,
}

/// Encodes the targets of `rows` for `task`. A label's canonical form is taken from its first
/// uploaded row or, if it has none, from its first example.
pub fn encode_targets(rows: &[LabelledRow], task: Task) -> Targets {
    let (mut labels, mut index_by_key, mut index_by_label) =
        (Vec::new(), HashMap::new(), HashMap::<&str, u32>::new());
    let uploaded_rows = rows
        .iter()
        .filter(|row| row.resolved_example.example.line > 0);
    for label in uploaded_rows
        .chain(rows)
        .flat_map(|row| row.target.labels())
        .filter(|_| task != Task::Regression)
    {
        index_by_label.entry(label).or_insert_with(|| {
            *index_by_key
                .entry(labels::normalize_label(label))
                .or_insert_with(|| {
                    labels.push(label.clone());
                    labels.len() as u32 - 1
                })
        });
    }
    let targets = rows.iter().map(|row| row.target);
    let encode_labels = |target: &Target| {
        let mut label_indices: Vec<_> = target
            .labels()
            .iter()
            .map(|label| index_by_label[label.as_str()])
            .collect();
        label_indices.sort_unstable();
        label_indices.dedup();
        label_indices
    };
    match task {
        Task::Regression => Targets::Values(
            targets
                .filter_map(|target| target.convert_to_task(task)?.value())
                .collect(),
        ),
        Task::Classification => Targets::Classes {
            rows: targets.flat_map(encode_labels).collect(),
            labels,
        },
        Task::Multilabel => Targets::Labels {
            rows: targets.map(encode_labels).collect(),
            labels,
        },
    }
}

/// Removes feedback whose label is rare and within edit distance 1 of a frequent label. Returns a
/// warning if any was removed.
pub fn drop_misspelled_feedback(rows: &mut Vec<LabelledRow>) -> Option<String> {
    const MIN_ROWS_PER_LABEL: usize = 3;
    let mut counts = BTreeMap::<&String, usize>::new();
    for LabelledRow {
        resolved_example,
        target,
    } in rows.iter()
    {
        let weight = if resolved_example.example.origin == Origin::Feedback {
            1
        } else {
            MIN_ROWS_PER_LABEL
        };
        target
            .labels()
            .iter()
            .for_each(|label| *counts.entry(label).or_default() += weight);
    }
    let (frequent_labels, rare_labels): (Vec<_>, Vec<_>) = counts
        .keys()
        .copied()
        .partition(|label| counts[label] >= MIN_ROWS_PER_LABEL);
    let misspelled_labels: Vec<_> = rare_labels
        .into_iter()
        .filter(|label| {
            find_label_within_one_edit(label, frequent_labels.iter().copied()).is_some()
        })
        .collect();
    rows.retain(|row| {
        !row.target
            .labels()
            .iter()
            .any(|label| misspelled_labels.contains(&label))
    });
    (!misspelled_labels.is_empty()).then(|| {
        format!(
            "Excluded the feedback labelled {}, which differs from another label by one character. \
             If the label is misspelt, rename it. A new label is included once it has \
             {MIN_ROWS_PER_LABEL} rows.",
            quoted_list(misspelled_labels.iter())
        )
    })
}

/// Returns a warning about labels that occur only in feedback, which may be a client's typos.
pub fn check_feedback_only_labels(targets: &Targets, rows: &[LabelledRow]) -> Option<String> {
    let mut is_uploaded = vec![false; targets.labels().len()];
    for row in
        (0..rows.len()).filter(|&row| rows[row].resolved_example.example.origin != Origin::Feedback)
    {
        targets
            .row_labels(row)
            .iter()
            .for_each(|&label| is_uploaded[label as usize] = true);
    }
    let labels = targets.labels().iter().zip(&is_uploaded);
    let feedback_only_labels: Vec<_> = labels
        .filter(|(_, is_uploaded)| !**is_uploaded)
        .map(|(label, _)| label)
        .collect();
    (!feedback_only_labels.is_empty() && is_uploaded.contains(&true)).then(|| {
        format!(
            "These labels occur only in feedback: {}. If one is misspelt, rename it.",
            quoted_list(feedback_only_labels.into_iter())
        )
    })
}
