//! The examples of the models that are being looked at, kept within a memory limit.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::api_error::{ApiError, ErrorCode};
use crate::examples::{ExampleReader, ExampleSet};
use crate::store::{ModelManifest, ModelName, Store};
use termwise_core::message::Message;

const KEPT_FOR: Duration = Duration::from_secs(300);

pub struct ExampleCache {
    limit_bytes: u64,
    /// Least recently used first. Reading holds the lock, so that two loads cannot pass the limit together.
    entries: Mutex<Vec<Entry>>,
}

struct Entry {
    name: ModelName,
    reader: ExampleReader,
    examples: Arc<ExampleSet>,
    bytes: u64,
    used: Instant,
}

impl ExampleCache {
    pub fn new(limit_bytes: u64) -> Self {
        Self {
            limit_bytes,
            entries: Mutex::default(),
        }
    }

    /// The model's examples, with every change that any replica has acknowledged.
    pub async fn get(
        &self,
        store: &Store,
        name: &ModelName,
        head: &ModelManifest,
    ) -> Result<Arc<ExampleSet>, ApiError> {
        let mut entries = self.entries.lock().await;
        let known = entries
            .iter()
            .position(|entry| entry.name == *name)
            .map(|at| entries.remove(at));
        let (mut reader, mut examples) = known
            .map(|entry| (entry.reader, entry.examples))
            .unwrap_or_default();
        let mut bytes = 0;
        let admit = |needed| {
            bytes = needed;
            self.make_room(&mut entries, needed)
        };
        if reader
            .refresh(store, name, head.active_upload_id(), admit)
            .await?
        {
            let resolve = move || {
                drop(examples);
                (Arc::new(reader.resolve_examples()), reader)
            };
            let resolved = tokio::task::spawn_blocking(resolve).await;
            (examples, reader) =
                resolved.map_err(|panic| ErrorCode::Internal.with_message(panic))?;
        }
        let (name, used) = (name.clone(), Instant::now());
        entries.push(Entry {
            name,
            reader,
            examples: Arc::clone(&examples),
            bytes,
            used,
        });
        Ok(examples)
    }

    fn make_room(&self, entries: &mut Vec<Entry>, needed: u64) -> Result<(), ApiError> {
        let Some(room) = self.limit_bytes.checked_sub(needed) else {
            let problem = format!(
                "loading this model's examples requires {} MB, and the limit is {} MB; raise ",
                needed.div_ceil(1 << 20),
                self.limit_bytes >> 20
            );
            return Err(ErrorCode::MemoryLimit
                .with_structured_message(Message::from(problem).setting("examples_memory_mb")));
        };
        while entries.iter().map(|entry| entry.bytes).sum::<u64>() > room {
            entries.remove(0);
        }
        Ok(())
    }

    pub async fn invalidate(&self, name: &ModelName) {
        self.entries
            .lock()
            .await
            .retain(|entry| entry.name != *name);
    }

    pub async fn evict_idle(&self) {
        self.entries
            .lock()
            .await
            .retain(|entry| entry.used.elapsed() < KEPT_FOR);
    }
}
