//! Merges the small files that feedback makes, so that reading a model's edits stays a few requests.
//!
//! The merged file is written before its parts are removed, and copies of an edit do no harm. So any
//! replica may do this at any time, and be killed in the middle of it.

use futures_util::{StreamExt, TryStreamExt, stream};

use super::edit::SEGMENT_BYTES;
use super::erasure::scrub_once;
use crate::store::{Id, MAX_TIER, ModelName, Segment, SegmentKind, Store, StoreError};

/// A tier is merged once it has this many files.
pub const MIN_SEGMENTS_TO_COMPACT: usize = 48;

pub async fn compact_segments(store: &Store, name: &ModelName) -> Result<(), StoreError> {
    for tier in 0..MAX_TIER {
        let mut waiting = store
            .list_segments(name, SegmentKind::Edits { tier })
            .await?;
        while waiting.len() >= MIN_SEGMENTS_TO_COMPACT {
            let mut bytes = 0;
            let fitting = waiting.iter().take_while(|segment| {
                bytes += segment.bytes;
                bytes - segment.bytes < SEGMENT_BYTES as u64
            });
            let count = fitting.count();
            let parts: Vec<_> = waiting.drain(..count).collect();
            if !merge(
                store,
                name,
                parts,
                SegmentKind::Edits { tier: tier + 1 },
                (&Id::generate(), 0),
            )
            .await?
            {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// `false` when another replica is merging them.
pub(super) async fn merge(
    store: &Store,
    name: &ModelName,
    parts: Vec<Segment>,
    shelf: SegmentKind<'_>,
    (id, part): (&Id, usize),
) -> Result<bool, StoreError> {
    let read = |segment| async move { store.read_segment(&segment).await };
    let lines: Vec<_> = stream::iter(parts.clone())
        .map(read)
        .buffered(16)
        .try_collect()
        .await?;
    let Some(lines) = lines.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok(false);
    };
    store
        .write_segment(name, shelf, (id, part), lines.concat().into())
        .await?;
    store.remove_segments(parts).await?;
    // An erasure that was under way may have passed the new file by.
    if !store
        .list_segments(name, SegmentKind::Erasures)
        .await?
        .is_empty()
    {
        let mut merged = store.list_segments(name, shelf).await?;
        merged.retain(|segment| segment.id().as_ref() == Some(id));
        scrub_once(store, name, merged).await?;
    }
    Ok(true)
}
