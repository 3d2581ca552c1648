//! The in-memory labelled dataset, which every reader produces and training consumes.

use crate::model::Task;
use crate::text::StringArena;

/// Texts with their targets. All three fields have one entry per row.
#[derive(Clone, Debug, PartialEq)]
pub struct Corpus {
    /// The text of each row.
    pub texts: StringArena,
    /// The ground truth of each row.
    pub targets: Targets,
    /// The 1-based line number at which each row starts in its source file.
    pub lines: Vec<u32>,
}

/// The ground truth of a corpus. Rows refer to labels by their index in `labels`.
#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    /// One label per row.
    Classes {
        /// The distinct labels, in any order.
        labels: Vec<String>,
        /// The label index of each row.
        rows: Vec<u32>,
    },
    /// Any number of distinct labels per row.
    Labels {
        /// The distinct labels, in any order.
        labels: Vec<String>,
        /// The label indices of each row.
        rows: Vec<Vec<u32>>,
    },
    /// One finite number per row.
    Values(Vec<f64>),
}

impl Targets {
    /// Returns the task that corresponds to this type of target.
    pub fn task(&self) -> Task {
        match self {
            Self::Classes { .. } => Task::Classification,
            Self::Labels { .. } => Task::Multilabel,
            Self::Values(_) => Task::Regression,
        }
    }

    /// Returns the distinct labels. The slice is empty for regression.
    #[inline]
    pub fn labels(&self) -> &[String] {
        match self {
            Self::Classes { labels, .. } | Self::Labels { labels, .. } => labels,
            Self::Values(_) => &[],
        }
    }

    /// Returns the label indices of `row`. The slice is empty for regression.
    #[inline]
    pub fn row_labels(&self, row: usize) -> &[u32] {
        match self {
            Self::Classes { rows, .. } => std::slice::from_ref(&rows[row]),
            Self::Labels { rows, .. } => &rows[row],
            Self::Values(_) => &[],
        }
    }
}

impl Corpus {
    /// Builds a classification corpus from `(text, label)` pairs, without normalizing the labels.
    pub fn from_pairs<T: AsRef<str>, L: AsRef<str>>(
        pairs: impl IntoIterator<Item = (T, L)>,
    ) -> Self {
        let mut texts = StringArena::default();
        let mut labels = Vec::new();
        let mut label_indices = hashbrown::HashMap::<String, u32>::new();
        let mut rows = Vec::new();
        for (text, label) in pairs {
            texts.push(text.as_ref());
            rows.push(*label_indices.entry_ref(label.as_ref()).or_insert_with(|| {
                labels.push(label.as_ref().to_owned());
                labels.len() as u32 - 1
            }));
        }
        Self {
            lines: (1..=texts.len() as u32).collect(),
            texts,
            targets: Targets::Classes { labels, rows },
        }
    }

    /// Returns an error message if the fields are inconsistent with each other. The fields are
    /// public, so no constructor can guarantee consistency.
    #[doc(hidden)]
    pub fn find_inconsistency(&self) -> Option<String> {
        let target_count = match &self.targets {
            Targets::Classes { rows, .. } => rows.len(),
            Targets::Labels { rows, .. } => rows.len(),
            Targets::Values(values) => values.len(),
        };
        let (text_count, line_count) = (self.len(), self.lines.len());
        if target_count != text_count || line_count != text_count {
            return Some(format!(
                "the corpus has {target_count} targets and {line_count} line numbers; \
                 expected {text_count} of each, one per text"
            ));
        }
        let labels = self.targets.labels();
        let mut used_labels = (0..text_count).flat_map(|row| self.targets.row_labels(row));
        if let Some(label_index) = used_labels.find(|&&index| index as usize >= labels.len()) {
            return Some(format!(
                "a row of the corpus has label index {label_index}; expected less than {}",
                labels.len()
            ));
        }
        let mut seen_labels = hashbrown::HashSet::new();
        let duplicate_index = labels.iter().position(|label| !seen_labels.insert(label))?;
        Some(format!(
            "the corpus has a duplicate label at index {duplicate_index}; labels must be distinct"
        ))
    }

    /// Returns a corpus with copies of `rows`, in the given order, and the same label list.
    #[doc(hidden)]
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        fn clone_rows<T: Clone>(all_values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all_values[row].clone()).collect()
        }
        let labels = self.targets.labels().to_vec();
        Self {
            texts: rows.iter().map(|&row| self.texts.get(row)).collect(),
            lines: clone_rows(&self.lines, rows),
            targets: match &self.targets {
                Targets::Classes {
                    rows: all_values, ..
                } => Targets::Classes {
                    labels,
                    rows: clone_rows(all_values, rows),
                },
                Targets::Labels {
                    rows: all_values, ..
                } => Targets::Labels {
                    labels,
                    rows: clone_rows(all_values, rows),
                },
                Targets::Values(all_values) => Targets::Values(clone_rows(all_values, rows)),
            },
        }
    }

    /// Returns the number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    /// Returns whether the corpus has no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }
}
