//! A queue of texts for background processing, bounded by memory size.

use parking_lot::Mutex;

const MAX_QUEUE_BYTES: usize = 16 << 20;
const OVERHEAD_BYTES_PER_ITEM: usize = 128;

/// A queue that rejects items while it is full, so that a request never waits for the consumer.
pub(super) struct BoundedQueue<T>(Mutex<QueueState<T>>);

struct QueueState<T> {
    items: Vec<T>,
    queued_bytes: usize,
}

impl<T> Default for BoundedQueue<T> {
    fn default() -> Self {
        Self(Mutex::new(QueueState {
            items: Vec::new(),
            queued_bytes: 0,
        }))
    }
}

impl<T> BoundedQueue<T> {
    /// Appends an item that holds a text of `text_bytes` bytes. If the queue is full, returns false
    /// without calling `build_item`.
    pub fn try_push(&self, text_bytes: usize, build_item: impl FnOnce() -> T) -> bool {
        let mut state = self.0.lock();
        let queued_bytes = state.queued_bytes + text_bytes + OVERHEAD_BYTES_PER_ITEM;
        if queued_bytes > MAX_QUEUE_BYTES {
            return false;
        }
        state.queued_bytes = queued_bytes;
        state.items.push(build_item());
        true
    }

    pub fn take_all(&self) -> Vec<T> {
        let mut state = self.0.lock();
        state.queued_bytes = 0;
        std::mem::take(&mut state.items)
    }
}
