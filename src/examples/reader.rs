//! Reads a model's examples from the store, and on later calls only what has changed.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use hashbrown::HashMap;

use super::{ErasureRecord, Example, ExampleEdit, ExampleSet};
use crate::store::{Id, ModelName, Segment, SegmentKind, Store, StoreError};

/// An example in memory takes at most this many times the bytes of its line.
const MEMORY_A_BYTE: u64 = 3;
const READS_AT_ONCE: usize = 4;

#[derive(Default)]
pub struct ExampleReader {
    listing: Listing,
    segments: HashMap<Segment, Vec<ExampleEdit>>,
    erasures: Vec<ErasureRecord>,
}

/// The files that hold the examples at one moment.
#[derive(Clone, Default, PartialEq)]
struct Listing {
    uploads: Vec<Segment>,
    edits: Vec<Segment>,
    erasures: Vec<Segment>,
}

impl Listing {
    /// About the most memory that these examples take.
    fn memory_bytes(&self) -> u64 {
        let segments = self.uploads.iter().chain(&self.edits);
        segments.map(|segment| segment.bytes).sum::<u64>() * MEMORY_A_BYTE
    }
}

/// Lends a segment's edits to `read`, on a thread that may block. `None` when the segment has gone.
pub async fn with_segment_edits<T: Send + 'static>(
    store: &Store,
    segment: &Segment,
    read: impl FnOnce(Vec<ExampleEdit>) -> T + Send + 'static,
) -> Result<Option<T>, StoreError> {
    let Some(lines) = store.read_segment(segment).await? else {
        return Ok(None);
    };
    let decode = move || {
        let edits = serde_json::Deserializer::from_slice(&lines).into_iter();
        edits.collect::<Result<_, _>>().map(read)
    };
    let decoded = tokio::task::spawn_blocking(decode).await;
    let decoded = decoded.map_err(|panic| segment.build_corruption_error(panic))?;
    decoded
        .map(Some)
        .map_err(|error| segment.build_corruption_error(error))
}

impl ExampleReader {
    /// Reads them once, with no limit on memory.
    pub async fn load(
        store: &Store,
        name: &ModelName,
        uploads: Option<&Id>,
    ) -> Result<Self, StoreError> {
        let mut reader = Self::default();
        reader
            .refresh(store, name, uploads, |_| Ok::<_, StoreError>(()))
            .await?;
        Ok(reader)
    }

    /// Brings the reader up to date. `admit` is asked before anything is read. Says whether anything changed.
    pub async fn refresh<E: From<StoreError>>(
        &mut self,
        store: &Store,
        name: &ModelName,
        uploads: Option<&Id>,
        mut admit: impl FnMut(u64) -> Result<(), E>,
    ) -> Result<bool, E> {
        loop {
            let listing = Listing {
                uploads: match uploads {
                    Some(_) => {
                        store
                            .list_segments(name, SegmentKind::Uploads(uploads))
                            .await?
                    }
                    None => Vec::new(),
                },
                edits: store.list_edit_segments(name).await?,
                erasures: store.list_segments(name, SegmentKind::Erasures).await?,
            };
            admit(listing.memory_bytes())?;
            if listing == self.listing {
                return Ok(false);
            }
            if self.read(store, &listing).await? {
                self.listing = listing;
                return Ok(true);
            }
        }
    }

    /// `false` when a segment has gone since it was listed, so that its edits are in another.
    async fn read(&mut self, store: &Store, listing: &Listing) -> Result<bool, StoreError> {
        let known = std::mem::take(&mut self.listing);
        if listing.erasures != known.erasures {
            // An erasure rewrites segments, and what it removes must not stay in memory.
            self.segments.clear();
        }
        self.erasures = ErasureRecord::read_all(store, &listing.erasures).await?;
        let mut earlier = std::mem::take(&mut self.segments);
        let mut missing = Vec::new();
        for segment in listing.uploads.iter().chain(&listing.edits) {
            match earlier.remove(segment) {
                Some(edits) => drop(self.segments.insert(segment.clone(), edits)),
                None => missing.push(segment.clone()),
            }
        }
        drop(earlier);
        let fetch = |segment: Segment| async {
            (
                with_segment_edits(store, &segment, |edits| edits).await,
                segment,
            )
        };
        let mut fetched = stream::iter(missing).map(fetch).buffered(READS_AT_ONCE);
        let mut is_whole = true;
        while let Some((edits, segment)) = fetched.next().await {
            match edits? {
                Some(edits) => drop(self.segments.insert(segment, edits)),
                None => is_whole = false,
            }
        }
        self.listing.erasures.clone_from(&listing.erasures);
        Ok(is_whole)
    }

    fn edits_in<'a>(&'a self, segments: &'a [Segment]) -> impl Iterator<Item = &'a ExampleEdit> {
        let edits = segments
            .iter()
            .flat_map(|segment| self.segments[segment].iter());
        let is_erased =
            |example: &Arc<Example>| self.erasures.iter().any(|erasure| erasure.covers(example));
        edits.filter(move |edit| !edit.as_example().is_some_and(is_erased))
    }

    /// The rows that were uploaded, as they were then.
    pub fn uploaded_rows(&self) -> impl Iterator<Item = &Arc<Example>> {
        self.edits_in(&self.listing.uploads)
            .filter_map(ExampleEdit::as_example)
    }

    /// The model's examples.
    pub fn resolve_examples(&self) -> ExampleSet {
        self.resolve_with_uploads(self.uploaded_rows())
    }

    /// The examples that the model would have with other uploaded rows.
    pub fn resolve_with_uploads<'a>(
        &'a self,
        rows: impl Iterator<Item = &'a Arc<Example>>,
    ) -> ExampleSet {
        ExampleSet::new(rows, self.edits_in(&self.listing.edits).collect())
    }
}
