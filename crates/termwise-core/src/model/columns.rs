//! The column schema of a model's training file, which also applies to records and later files.

use serde::{Deserialize, Serialize};

use super::{Model, OptionError};
use crate::text::PackedRecord;

/// The names of the columns that a model was trained on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    /// The text columns, in the order in which they are joined.
    pub text: Vec<String>,
    /// The categorical columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The label column.
    pub label: Option<String>,
}

fn is_same_name(left: &str, right: &str) -> bool {
    left == right || left.trim().to_lowercase() == right.trim().to_lowercase()
}

fn format_names<'n>(names: impl Iterator<Item = &'n str>) -> String {
    names
        .take(20)
        .map(|name| format!("{name:.64?}"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl Columns {
    /// Infers the schema from packed records, for a model that has no stored schema. Returns
    /// `None` if all of `texts` are plain texts.
    pub fn infer_from_records<'t>(texts: impl Iterator<Item = &'t str>) -> Option<Self> {
        const MAX_COLUMNS: usize = 100;
        fn add_unique_names<'n>(
            known_names: &mut Vec<String>,
            names: impl Iterator<Item = &'n str>,
        ) {
            for name in names {
                if known_names.len() < MAX_COLUMNS
                    && !known_names
                        .iter()
                        .any(|known_name| is_same_name(known_name, name))
                {
                    known_names.push(name.to_owned());
                }
            }
        }
        let mut columns = Self::default();
        for record in texts.map(PackedRecord::parse) {
            add_unique_names(&mut columns.text, record.fields().map(|(name, _)| name));
            add_unique_names(
                &mut columns.fields,
                record.categories().map(|(name, _)| name),
            );
        }
        (columns != Self::default()).then_some(columns)
    }

    /// Returns whether rows are records, that is, have several text columns or any category.
    pub fn has_records(&self) -> bool {
        self.text.len() > 1 || !self.fields.is_empty()
    }

    /// Returns the text column names. A file without a header has one text column, named `text`.
    fn text_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.text
            .iter()
            .map(String::as_str)
            .chain(self.text.is_empty().then_some("text"))
    }

    /// Returns the names of the text columns, followed by those of the categorical columns.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.text_names()
            .chain(self.fields.iter().map(String::as_str))
    }

    /// Packs the `(column, value)` pairs that match this schema into a record. Unknown and missing
    /// columns are ignored.
    pub fn pack_unchecked(&self, cells: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
        let find_cell = |name| {
            let matched_cell = cells
                .iter()
                .find(|(column_name, _)| column_name.as_ref() == name);
            let matched_cell = matched_cell.or_else(|| {
                cells
                    .iter()
                    .find(|(column_name, _)| is_same_name(column_name.as_ref(), name))
            })?;
            Some((name, matched_cell.1.as_ref()))
        };
        PackedRecord::pack(
            self.text_names().filter_map(find_cell),
            self.fields.iter().map(String::as_str).filter_map(find_cell),
        )
    }

    /// Like [`pack_unchecked`](Self::pack_unchecked), but rejects probable mistakes: `cells` lacks
    /// all of the columns, or lacks one and also has an unknown column.
    pub fn pack_record(
        &self,
        cells: &[(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<String, OptionError> {
        let iter_provided_names = || cells.iter().map(|(name, _)| name.as_ref());
        let iter_missing_names = || {
            self.names().filter(|name| {
                !iter_provided_names().any(|column_name| is_same_name(column_name, name))
            })
        };
        let is_known = |name: &str| {
            self.names()
                .chain(self.label.as_deref())
                .any(|column_name| is_same_name(column_name, name))
        };
        let iter_unknown_names = || iter_provided_names().filter(|name| !is_known(name));
        if iter_missing_names().next().is_some()
            && (iter_unknown_names().next().is_some()
                || iter_missing_names().count() == self.names().count())
        {
            let unknown_clause = iter_unknown_names().next().map(|_| {
                format!(
                    " and unknown columns {}",
                    format_names(iter_unknown_names())
                )
            });
            let problem = format!(
                "missing columns {}{}; expected columns {} (use null for a blank value)",
                format_names(iter_missing_names()),
                unknown_clause.unwrap_or_default(),
                format_names(self.names())
            );
            return Err(OptionError {
                option: "record",
                problem,
            });
        }
        Ok(self.pack_unchecked(cells))
    }
}

impl Model {
    /// Returns the column names of a [record](Self::record): the text columns, followed by the
    /// categorical columns.
    pub fn columns(&self) -> Vec<&str> {
        self.input_columns().names().collect()
    }

    /// Returns whether `name` is one of the model's [`columns`](Self::columns), ignoring case.
    pub fn reads_column(&self, name: &str) -> bool {
        self.input_columns()
            .names()
            .any(|column_name| is_same_name(column_name, name))
    }

    /// Returns the model's column schema, which is empty if the model stores none.
    #[doc(hidden)]
    pub fn input_columns(&self) -> &Columns {
        static EMPTY_COLUMNS: Columns = Columns {
            text: Vec::new(),
            fields: Vec::new(),
            label: None,
        };
        self.header.columns.as_ref().unwrap_or(&EMPTY_COLUMNS)
    }

    /// Packs `(column, value)` pairs into a string that [`predict`](Self::predict) accepts.
    ///
    /// Each term of the prediction then has a `field`, and its spans are offsets into the value of
    /// that field. `cells` may include other columns of the training file.
    pub fn record(
        &self,
        cells: &[(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<String, OptionError> {
        self.input_columns().pack_record(cells)
    }
}
