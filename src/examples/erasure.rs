//! Removing texts from the files that hold them.
//!
//! An erasure is first written down as fingerprints, which hides the texts from every reader at once.
//! `scrub` then rewrites the segments. It can be run again at any time, by any replica, and a sweep does.

use std::sync::Arc;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::{Example, ExampleEdit, Timestamp, with_segment_edits};
use crate::store::{Id, ModelName, Segment, SegmentKind, Store, StoreError};

#[derive(Serialize, Deserialize)]
pub struct ErasureRecord {
    at: Timestamp,
    keys: std::collections::HashSet<u64>,
}

impl ErasureRecord {
    pub async fn record(
        store: &Store,
        name: &ModelName,
        keys: &HashSet<u64>,
    ) -> Result<(), StoreError> {
        let erasure = Self {
            at: Timestamp::now(),
            keys: keys.iter().copied().collect(),
        };
        let line = serde_json::to_vec(&erasure).expect("an erasure should serialize to JSON");
        store
            .write_segment(
                name,
                SegmentKind::Erasures,
                (&Id::generate(), 0),
                line.into(),
            )
            .await
    }

    pub(super) async fn read_all(
        store: &Store,
        segments: &[Segment],
    ) -> Result<Vec<Self>, StoreError> {
        let mut erasures = Vec::new();
        for segment in segments {
            if let Some(line) = store.read_segment(segment).await? {
                erasures.push(
                    serde_json::from_slice(&line)
                        .map_err(|error| segment.build_corruption_error(error))?,
                );
            }
        }
        Ok(erasures)
    }

    /// A text that is sent again afterwards is a new example.
    pub fn covers(&self, example: &Example) -> bool {
        example.timestamp <= self.at && self.keys.contains(&example.fingerprint)
    }
}

/// The segments of every version's uploads, and those of the edits.
pub async fn list_all_segments(
    store: &Store,
    name: &ModelName,
) -> Result<Vec<Segment>, StoreError> {
    let mut segments = store
        .list_segments(name, SegmentKind::Uploads(None))
        .await?;
    segments.extend(store.list_edit_segments(name).await?);
    Ok(segments)
}

/// Rewrites the segments that hold erased examples, until a whole pass finds none.
pub async fn purge_erased_examples(store: &Store, name: &ModelName) -> Result<(), StoreError> {
    while !scrub_once(store, name, list_all_segments(store, name).await?).await? {}
    Ok(())
}

/// Says whether the segments were all there, and were clean already.
pub(super) async fn scrub_once(
    store: &Store,
    name: &ModelName,
    segments: Vec<Segment>,
) -> Result<bool, StoreError> {
    let recorded = store.list_segments(name, SegmentKind::Erasures).await?;
    let erasures = Arc::new(ErasureRecord::read_all(store, &recorded).await?);
    if erasures.is_empty() {
        return Ok(true);
    }
    let mut is_clean = true;
    for segment in segments {
        let erasures = Arc::clone(&erasures);
        match with_segment_edits(store, &segment, move |edits| without(&erasures, edits)).await? {
            Some(None) => continue,
            Some(Some(lines)) => store.rewrite_segment(&segment, lines.into()).await?,
            None => {}
        }
        is_clean = false;
    }
    Ok(is_clean)
}

/// The edits' lines without the erased examples, if there are any.
fn without(erasures: &[ErasureRecord], edits: Vec<ExampleEdit>) -> Option<Vec<u8>> {
    let is_erased = |example: &Example| erasures.iter().any(|erasure| erasure.covers(example));
    edits
        .iter()
        .filter_map(ExampleEdit::as_example)
        .find(|example| is_erased(example))?;
    let mut lines = Vec::new();
    for edit in edits {
        match edit {
            // The text that its id had before must not come back.
            ExampleEdit::Put(example) if is_erased(&example) => {
                let (number, at) = (example.id_hash(), example.timestamp);
                if example.external_id.is_some() {
                    ExampleEdit::Delete {
                        id_hash: number,
                        timestamp: at,
                    }
                    .write_line(&mut lines);
                }
            }
            kept => kept.write_line(&mut lines),
        }
    }
    Some(lines)
}
