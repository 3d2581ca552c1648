//! An LRU cache, bounded by memory size, of the inactive versions that requests pin.

use std::sync::Arc;

use parking_lot::Mutex;

use super::LoadedVersion;
use crate::store::{Id, ModelName, Store, StoreError};

pub(super) struct InactiveVersionCache {
    store: Store,
    limit_bytes: u64,
    /// Least recently used first.
    versions: Mutex<Vec<Arc<LoadedVersion>>>,
    /// Serializes loads, so concurrent requests read a file once and cannot exhaust the memory.
    load_lock: tokio::sync::Mutex<()>,
}

impl InactiveVersionCache {
    pub fn new(store: Store, limit_bytes: u64) -> Self {
        Self {
            store,
            limit_bytes,
            versions: Mutex::default(),
            load_lock: tokio::sync::Mutex::default(),
        }
    }

    pub async fn get_or_load(
        &self,
        name: &ModelName,
        version: u32,
        id: &Id,
    ) -> Result<Arc<LoadedVersion>, StoreError> {
        if let Some(loaded_version) = self.get_and_promote(id) {
            return Ok(loaded_version);
        }
        let _guard = self.load_lock.lock().await;
        if let Some(loaded_version) = self.get_and_promote(id) {
            return Ok(loaded_version);
        }
        let loaded_version = Arc::new(LoadedVersion::load(&self.store, name, version, id).await?);
        self.insert_and_evict(Arc::clone(&loaded_version));
        Ok(loaded_version)
    }

    pub fn list_versions(&self) -> Vec<Arc<LoadedVersion>> {
        self.versions.lock().clone()
    }

    pub fn retain(&self, predicate: impl Fn(&LoadedVersion) -> bool) {
        self.versions
            .lock()
            .retain(|loaded_version| predicate(loaded_version));
    }

    fn get_and_promote(&self, id: &Id) -> Option<Arc<LoadedVersion>> {
        let mut versions = self.versions.lock();
        let index = versions
            .iter()
            .rposition(|loaded_version| loaded_version.id.as_ref() == Some(id))?;
        versions[index..].rotate_left(1);
        versions.last().cloned()
    }

    /// Inserts `loaded_version` and evicts other versions. The new version is never evicted, even
    /// if it alone exceeds the limit, or every request would reload it.
    fn insert_and_evict(&self, loaded_version: Arc<LoadedVersion>) {
        let get_size_bytes =
            |loaded_version: &Arc<LoadedVersion>| loaded_version.model.memory_bytes() as u64;
        let mut versions = self.versions.lock();
        versions.push(loaded_version);
        let mut total_bytes: u64 = versions.iter().map(get_size_bytes).sum();
        while total_bytes > self.limit_bytes && versions.len() > 1 {
            total_bytes -= get_size_bytes(&versions.remove(0));
        }
    }
}
