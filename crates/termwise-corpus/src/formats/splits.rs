//! Files that contain a training split and a test split.

use crate::CorpusError;
use crate::error::{quote_name, quote_names};
use crate::table::Table;

const TRAIN_SPLIT_NAMES: [&str; 2] = ["train", "training"];
/// The names of evaluation splits, in order of preference.
const EVALUATION_SPLIT_NAMES: [&str; 7] = [
    "test",
    "testing",
    "validation",
    "valid",
    "val",
    "dev",
    "eval",
];

/// The indices of the training split and the test split in a list of names.
pub struct Splits<'n> {
    names: &'n [String],
    train_index: usize,
    test_index: usize,
}

fn split_words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

impl<'n> Splits<'n> {
    /// Recognizes names such as `train` and `test`, or `tickets_train.csv` and `tickets_test.csv`.
    pub fn from_names(names: &'n [String]) -> Option<Self> {
        // The name with the fewest words is selected, so `train` takes precedence over `oos_train`.
        // A tie means that the files are shards or that the choice is ambiguous.
        let find_unique_split = |keywords: &[&str]| {
            let matches = names.iter().map(|name| split_words(name)).enumerate();
            let matches = matches
                .filter(|(_, words)| words.iter().any(|word| keywords.contains(&word.as_str())));
            let mut matches: Vec<_> = matches.map(|(index, words)| (words.len(), index)).collect();
            matches.sort_unstable();
            matches
                .first()
                .filter(|best_match| {
                    matches
                        .get(1)
                        .is_none_or(|next_match| next_match.0 > best_match.0)
                })
                .map(|best_match| best_match.1)
        };
        let train_index = find_unique_split(&TRAIN_SPLIT_NAMES)?;
        let test_index = EVALUATION_SPLIT_NAMES
            .iter()
            .find_map(|keyword| find_unique_split(&[keyword]))
            .filter(|&test_index| test_index != train_index)?;
        Some(Self {
            names,
            train_index,
            test_index,
        })
    }

    /// Returns whether every name denotes a split. Classes can be named `training` and `testing`
    /// too.
    pub fn are_all_split_names(&self) -> bool {
        let is_split = |word: &String| {
            TRAIN_SPLIT_NAMES
                .iter()
                .chain(&EVALUATION_SPLIT_NAMES)
                .chain(&["unsupervised"])
                .any(|keyword| keyword == word)
        };
        self.names
            .iter()
            .all(|name| split_words(name).iter().any(is_split))
    }

    /// Returns the training table, with the test table in its `test` field.
    pub fn read_tables(
        &self,
        mut read_split: impl FnMut(usize) -> Result<Table, CorpusError>,
    ) -> Result<Table, CorpusError> {
        let [train_name, test_name] =
            [self.train_index, self.test_index].map(|index| quote_name(&self.names[index]));
        let mut table = read_split(self.train_index)?;
        let unused_splits = self
            .names
            .iter()
            .enumerate()
            .filter(|(index, _)| ![self.train_index, self.test_index].contains(index));
        let unused_splits = quote_names(unused_splits.map(|(_, name)| name));
        let unused_splits_note = if unused_splits.is_empty() {
            unused_splits
        } else {
            format!(" Ignored {unused_splits}.")
        };
        table.warnings.push(format!(
            "The file contains splits: {train_name} is used for training and {test_name} for \
             evaluation.{unused_splits_note}"
        ));
        match read_split(self.test_index) {
            Ok(test_table) => table.test = Some(Box::new(test_table)),
            Err(error) => table.warnings.push(error.into_test_split_warning()?),
        }
        Ok(table)
    }
}
