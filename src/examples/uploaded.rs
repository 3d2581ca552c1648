//! A file's rows as examples.

use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{Example, Origin, Target, Timestamp};
use termwise_core::text::StringArena;
use termwise_corpus::LabelledFile;

/// The labelled rows in order, and then the texts with no label.
pub fn build_examples(
    file: Option<&LabelledFile>,
    unlabelled: &[&StringArena],
    origin: Origin,
) -> Vec<Example> {
    let unlabelled: Vec<_> = unlabelled.iter().flat_map(|texts| texts.iter()).collect();
    let labelled = file.map_or(0, |file| file.corpus.len());
    let Timestamp(first) = Timestamp::reserve(labelled + unlabelled.len());
    let example = |row: usize| {
        let at = Timestamp(first + row as i64);
        match file.filter(|_| row < labelled) {
            Some(LabelledFile {
                corpus,
                line_to_row_map: sheet_rows,
                ..
            }) => {
                let target = Some(Target::from_row(&corpus.targets, row));
                Example {
                    line: corpus.lines[row],
                    row: sheet_rows
                        .find_row_number(corpus.lines[row])
                        .and_then(std::num::NonZeroU32::new),
                    ..Example::new(corpus.texts.get(row), target, origin, at)
                }
            }
            None => Example::new(unlabelled[row - labelled], None, origin, at),
        }
    };
    (0..labelled + unlabelled.len())
        .into_par_iter()
        .map(example)
        .collect()
}

/// Numbers the copies among a file's rows, and notes which labels differ from the `earlier` upload's.
pub fn merge_previous_upload_metadata<'a>(
    rows: &mut [Example],
    earlier: impl Iterator<Item = &'a Arc<Example>>,
) {
    let mut by_text = HashMap::<u64, Vec<&Example>>::new();
    for row in earlier.filter(|row| row.target.is_some()) {
        by_text.entry(row.fingerprint).or_default().push(row);
    }
    let mut copies = HashMap::<u64, u32>::with_capacity(rows.len());
    for row in rows {
        row.duplicate_index = *copies
            .entry(row.fingerprint)
            .and_modify(|copy| *copy += 1)
            .or_insert(0);
        let (Some(target), Some(before)) = (&row.target, by_text.get(&row.fingerprint)) else {
            continue;
        };
        let is_same = |old: &&&Example| {
            old.target
                .as_ref()
                .is_some_and(|old| old.agrees_with(target))
        };
        row.relabelled_at = before
            .iter()
            .find(is_same)
            .map_or(Some(row.timestamp), |old| old.relabelled_at);
    }
}
