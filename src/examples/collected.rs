//! Texts that a model was asked about. They have a shelf of their own, from which the oldest files are dropped.

use super::merging::{MIN_SEGMENTS_TO_COMPACT, merge};
use super::{Example, ExampleEdit};
use crate::store::{Id, ModelName, Segment, SegmentKind, Store, StoreError};

/// However many texts are allowed.
const MOST_BYTES: u64 = 64 << 20;
/// A file holds at most one in so many of the texts allowed, so that dropping one loses few.
const LEAST_FILES: usize = 10;

/// Stores the texts, and keeps the newest `most` or a few fewer.
pub async fn store_sampled_texts(
    store: &Store,
    name: &ModelName,
    texts: Vec<Example>,
    most: usize,
) -> Result<(), StoreError> {
    let (a_file, surplus) = (most.div_ceil(LEAST_FILES), texts.len().saturating_sub(most));
    for texts in texts[surplus..].chunks(a_file) {
        let mut lines = Vec::new();
        texts
            .iter()
            .for_each(|text| ExampleEdit::Put(text.clone().into()).write_line(&mut lines));
        store
            .write_segment(
                name,
                SegmentKind::Collected,
                (&Id::generate(), texts.len()),
                lines.into(),
            )
            .await?;
    }
    let count = |segment: &Segment| segment.part().unwrap_or(a_file);
    let mut segments = store.list_segments(name, SegmentKind::Collected).await?;
    let (mut kept, mut bytes) = (0, 0);
    let last_surplus = segments.iter().rposition(|segment| {
        (kept, bytes) = (kept + count(segment), bytes + segment.bytes);
        kept > most || bytes > MOST_BYTES
    });
    store
        .remove_segments(
            segments
                .drain(..last_surplus.map_or(0, |last| last + 1))
                .collect(),
        )
        .await?;

    let has_many = segments.len() >= MIN_SEGMENTS_TO_COMPACT;
    while has_many && !segments.is_empty() {
        let mut total = 0;
        let fitting = segments.iter().take_while(|segment| {
            total += count(segment);
            total <= a_file
        });
        let parts: Vec<_> = segments.drain(..fitting.count().max(1)).collect();
        // Under the id of its newest part, the merged file keeps its place in the order.
        if let [_, .., last] = &parts[..]
            && let Some(id) = last.id()
        {
            let total = parts.iter().map(count).sum();
            merge(store, name, parts, SegmentKind::Collected, (&id, total)).await?;
        }
    }
    Ok(())
}
