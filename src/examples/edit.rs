//! The lines of a segment. Uploaded rows are written as edits too, all of the first kind.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Example, Timestamp};
use crate::store::{Id, ModelName, SegmentKind, Store, StoreError};
use termwise_core::model::labels;

/// Reading or rewriting one segment takes little memory, and a million examples take few files.
pub const SEGMENT_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExampleEdit {
    Put(Arc<Example>),
    Delete {
        #[serde(rename = "number")]
        id_hash: u64,
        #[serde(rename = "at")]
        timestamp: Timestamp,
    },
    Rename {
        labels: LabelRenames,
        #[serde(rename = "at")]
        timestamp: Timestamp,
    },
}

impl ExampleEdit {
    pub fn timestamp(&self) -> Timestamp {
        match self {
            Self::Put(example) => example.timestamp,
            Self::Delete { timestamp: at, .. } | Self::Rename { timestamp: at, .. } => *at,
        }
    }

    pub fn as_example(&self) -> Option<&Arc<Example>> {
        match self {
            Self::Put(example) => Some(example),
            _ => None,
        }
    }

    pub fn write_line(&self, lines: &mut Vec<u8>) {
        serde_json::to_writer(&mut *lines, self).expect("an edit should serialize to JSON");
        lines.push(b'\n');
    }
}

/// New names, by the keys of the old labels. All of them apply at once, so two labels can be swapped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
pub struct LabelRenames(BTreeMap<String, String>);

/// Stored keys are made again, since what counts as the same label can widen.
impl From<BTreeMap<String, String>> for LabelRenames {
    fn from(stored: BTreeMap<String, String>) -> Self {
        Self::new(stored)
    }
}

impl LabelRenames {
    pub fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(old, new)| (labels::normalize_label(&old), new))
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(&self, label: &str) -> String {
        self.0
            .get(&labels::normalize_label(label))
            .map_or(label, String::as_str)
            .to_owned()
    }

    /// These renames, and then the `later` ones.
    pub fn compose(&self, later: &Self) -> Self {
        let mut both = later.0.clone();
        both.extend(
            self.0
                .iter()
                .map(|(old, new)| (old.clone(), later.apply(new))),
        );
        Self(both)
    }
}

/// Writes edits as the segments of `id`. If one cannot be written, none stays.
pub async fn write_edits(
    store: &Store,
    name: &ModelName,
    (shelf, id): (SegmentKind<'_>, &Id),
    edits: impl Iterator<Item = ExampleEdit>,
) -> Result<(), StoreError> {
    let (mut edits, mut part) = (edits.peekable(), 0);
    while edits.peek().is_some() {
        let mut lines = Vec::new();
        while lines.len() < SEGMENT_BYTES
            && let Some(edit) = edits.next()
        {
            edit.write_line(&mut lines);
        }
        if let Err(error) = store
            .write_segment(name, shelf, (id, part), lines.into())
            .await
        {
            let mut written = store.list_segments(name, shelf).await.unwrap_or_default();
            written.retain(|segment| segment.id().as_ref() == Some(id));
            let _ = store.remove_segments(written).await;
            return Err(error);
        }
        part += 1;
    }
    Ok(())
}
