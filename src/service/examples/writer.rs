//! Writes edits durably. Those that arrive during one write go out together in the next, so that
//! many callers share the cost of a flush.

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::api_error::{ApiError, ErrorCode};
use crate::examples::{ExampleEdit, MIN_SEGMENTS_TO_COMPACT, compact_segments};
use crate::store::{Id, ModelName, SegmentKind, Store};

/// A store that has stalled must not let edits fill the memory.
const MOST_WAITING_BYTES: usize = 32 << 20;

pub struct EditWriter {
    store: Store,
    queues: Mutex<HashMap<ModelName, Queue>>,
}

#[derive(Default)]
struct Queue {
    lines: Vec<u8>,
    callers: Vec<oneshot::Sender<Result<(), ApiError>>>,
    is_writing: bool,
    is_merging: bool,
    writes_since_merge: usize,
}

impl EditWriter {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            queues: Mutex::default(),
        }
    }

    /// Returns once the edits are durable, all of them or none.
    pub async fn write(
        self: &Arc<Self>,
        name: &ModelName,
        edits: impl IntoIterator<Item = ExampleEdit>,
    ) -> Result<(), ApiError> {
        let mut lines = Vec::new();
        edits
            .into_iter()
            .for_each(|edit| edit.write_line(&mut lines));
        if lines.is_empty() {
            return Ok(());
        }
        let (caller, outcome) = oneshot::channel();
        {
            let mut queues = self.queues.lock();
            let queue = queues.entry(name.clone()).or_default();
            if queue.lines.len() > MOST_WAITING_BYTES {
                return Err(ErrorCode::Overloaded.with_message(
                    "the write queue for this model's examples is full; retry later",
                ));
            }
            queue.lines.append(&mut lines);
            queue.callers.push(caller);
            if !std::mem::replace(&mut queue.is_writing, true) {
                tokio::spawn(Arc::clone(self).drain(name.clone()));
            }
        }
        outcome
            .await
            .map_err(|error| ErrorCode::Internal.with_message(error))?
    }

    async fn drain(self: Arc<Self>, name: ModelName) {
        loop {
            let (lines, callers) = {
                let mut queues = self.queues.lock();
                let queue = queues.entry(name.clone()).or_default();
                queue.is_writing = !queue.callers.is_empty();
                if !queue.is_writing {
                    return;
                }
                queue.writes_since_merge += 1;
                if queue.writes_since_merge > MIN_SEGMENTS_TO_COMPACT
                    && !std::mem::replace(&mut queue.is_merging, true)
                {
                    queue.writes_since_merge = 0;
                    tokio::spawn(Arc::clone(&self).merge(name.clone()));
                }
                (
                    std::mem::take(&mut queue.lines),
                    std::mem::take(&mut queue.callers),
                )
            };
            let (shelf, id) = (SegmentKind::Edits { tier: 0 }, Id::generate());
            let written = self
                .store
                .write_segment(&name, shelf, (&id, 0), lines.into())
                .await;
            let written = written.map_err(ApiError::from);
            callers
                .into_iter()
                .for_each(|caller| drop(caller.send(written.clone())));
        }
    }

    async fn merge(self: Arc<Self>, name: ModelName) {
        if let Err(error) = compact_segments(&self.store, &name).await {
            tracing::warn!(model = %name, %error, "cannot compact the example segments");
        }
        self.queues.lock().entry(name).or_default().is_merging = false;
    }
}
