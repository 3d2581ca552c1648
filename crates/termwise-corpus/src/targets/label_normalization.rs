//! Merges labels that differ only in case, whitespace or trailing punctuation.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use termwise_core::model::labels::{normalize_label, strip_zero_fraction};

use crate::error::{quote_name, quote_names};
use crate::warnings::Warnings;

const MAX_GROUPS_PER_WARNING: usize = 10;

pub struct NormalizedLabels {
    /// The canonical form of each label, which is its most common variant.
    pub labels: Vec<String>,
    /// For each input list, its sorted and deduplicated indices into `labels`.
    pub id_lists: Vec<Vec<u32>>,
}

/// Merges the variants of each label in `label_lists`, or returns `None` if there are more than
/// `max_labels` distinct labels.
///
/// `row_counts` yields the number of rows that have each list.
pub fn normalize_labels(
    label_lists: &[Vec<String>],
    row_counts: impl Iterator<Item = usize>,
    max_labels: usize,
    warnings: &mut Warnings,
) -> Option<NormalizedLabels> {
    let mut ids = HashMap::<String, u32>::new();
    let mut variant_counts = Vec::<BTreeMap<&str, usize>>::new();
    let mut id_lists = Vec::new();
    for (label_list, row_count) in label_lists.iter().zip(row_counts) {
        let mut id_list = Vec::new();
        for label in label_list {
            let id = *ids
                .entry(normalize_label(label))
                .or_insert(variant_counts.len() as u32);
            variant_counts.resize_with(ids.len(), BTreeMap::new);
            *variant_counts[id as usize].entry(label).or_default() += row_count;
            id_list.push(id);
        }
        if ids.len() > max_labels {
            return None;
        }
        id_list.sort_unstable();
        id_list.dedup();
        id_lists.push(id_list);
    }

    // pandas writes 1 as `1.0` in a column with missing values. If the column also has a label such
    // as `1.1`, then `1.0` is kept as written.
    let are_all_integers = ids.keys().all(|key| key.parse::<i64>().is_ok());
    let mut merge_descriptions = Vec::new();
    let labels = variant_counts.iter().map(|counts| {
        // The map's key order breaks ties, so the result does not depend on row order.
        let most_common_variant = counts
            .iter()
            .max_by_key(|&(_, row_count)| row_count)
            .map_or("", |(variant, _)| variant);
        let label = if are_all_integers {
            strip_zero_fraction(most_common_variant)
        } else {
            most_common_variant
        };
        if counts.len() > 1 {
            let other_variants = counts.keys().filter(|&&variant| variant != label);
            merge_descriptions.push(format!(
                "{} into {}",
                quote_names(other_variants),
                quote_name(label)
            ));
        }
        label.to_owned()
    });
    let labels: Vec<_> = labels.collect();
    if let Some(warning) = describe_similar_labels(&labels) {
        warnings.push(warning);
    }
    if !merge_descriptions.is_empty() {
        let overflow_suffix = if merge_descriptions.len() > MAX_GROUPS_PER_WARNING {
            "; and more"
        } else {
            ""
        };
        merge_descriptions.truncate(MAX_GROUPS_PER_WARNING);
        warnings.push(format!(
            "Merged variants of the same label: {}{overflow_suffix}.",
            merge_descriptions.join("; ")
        ));
    }
    Some(NormalizedLabels { labels, id_lists })
}

/// Returns a warning about near-duplicate labels, such as `late_delivery` and `late delivery`.
fn describe_similar_labels(labels: &[String]) -> Option<String> {
    let mut groups = BTreeMap::<String, Vec<&str>>::new();
    for label in labels
        .iter()
        .filter(|label| label.contains(char::is_alphabetic))
    {
        let normalized_key =
            normalize_label(label).replace([' ', '.', ',', '_', '-', '"', '\''], "");
        groups.entry(normalized_key).or_default().push(label);
    }
    let similar_groups: Vec<_> = groups
        .values()
        .filter(|group| group.len() > 1)
        .take(MAX_GROUPS_PER_WARNING)
        .map(quote_names)
        .collect();
    (!similar_groups.is_empty()).then(|| {
        format!(
            "These labels differ only in punctuation, and were not merged: {}.",
            similar_groups.join("; ")
        )
    })
}
