//! The in-memory cache of the versions that this replica serves.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use arc_swap::{ArcSwap, Guard};
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use termwise_core::model::Model;

use super::loaded_version::STARTER_VERSION;
use super::shadow::ShadowQueue;
use super::snapshot::build_unavailable_error;
use super::traffic_sampling::SampleQueue;
use super::version_lru::InactiveVersionCache;
use super::{LoadedVersion, ServingSnapshot};
use crate::api_error::ApiError;
use crate::store::{ModelName, Store};

/// Holds the active version of every model, and the inactive versions that requests pin.
pub struct ModelCache {
    pub(super) snapshot: ArcSwap<ServingSnapshot>,
    pub(super) inactive_versions: Option<InactiveVersionCache>,
    pub(super) is_store_reachable: AtomicBool,
    /// One lock for each model that is being refreshed.
    pub(super) refresh_locks: Mutex<HashMap<ModelName, Weak<tokio::sync::Mutex<()>>>>,
    pub(super) key_sync_lock: tokio::sync::Mutex<()>,
    /// Deleted models whose files may remain, until garbage collection removes them.
    pub tombstoned_models: Mutex<HashSet<ModelName>>,
    pub(super) shadow_queue: Arc<ShadowQueue>,
    pub sample_queue: Arc<SampleQueue>,
}

impl ModelCache {
    pub fn new(store: Store, inactive_limit_bytes: u64) -> Self {
        Self::from_snapshot(
            ServingSnapshot::default(),
            Some(InactiveVersionCache::new(store, inactive_limit_bytes)),
        )
    }

    pub fn from_model(model: Model) -> Self {
        Self::from_snapshot(ServingSnapshot::with_default_model(1, model), None)
    }

    fn from_snapshot(
        snapshot: ServingSnapshot,
        inactive_versions: Option<InactiveVersionCache>,
    ) -> Self {
        Self {
            snapshot: ArcSwap::from_pointee(snapshot),
            inactive_versions,
            is_store_reachable: AtomicBool::new(true),
            refresh_locks: Mutex::default(),
            key_sync_lock: Default::default(),
            tombstoned_models: Mutex::default(),
            shadow_queue: Arc::default(),
            sample_queue: Arc::default(),
        }
    }

    pub fn serve_starter(&self, model: Model) {
        let snapshot = ServingSnapshot {
            keys: Arc::clone(&self.snapshot().keys),
            ..ServingSnapshot::with_default_model(STARTER_VERSION, model)
        };
        self.snapshot.store(Arc::new(snapshot));
    }

    /// Returns the current snapshot. Hold the guard briefly, or clone the `Arc`.
    #[inline]
    pub fn snapshot(&self) -> Guard<Arc<ServingSnapshot>> {
        self.snapshot.load()
    }

    /// Returns `version` of the model `name`, or its active version, loading it if necessary.
    pub async fn get_version(
        &self,
        name: &str,
        version: Option<u32>,
    ) -> Result<Arc<LoadedVersion>, ApiError> {
        let snapshot = self.snapshot.load_full();
        let Some(version) = version.filter(|&version| snapshot.requires_load(name, version)) else {
            return snapshot.find_version(name, version).cloned();
        };
        let (Some(inactive_versions), Some((name, _)), Some(id)) = (
            &self.inactive_versions,
            snapshot.entries.get_key_value(name),
            snapshot.get_version_id(name, version),
        ) else {
            return Err(ApiError::version_not_found(name, version));
        };
        inactive_versions
            .get_or_load(name, version, id)
            .await
            .map_err(|error| {
                tracing::error!(model = %name, version, %error, "cannot load a pinned version");
                build_unavailable_error(name, version)
            })
    }

    /// Lists the distinct versions in memory, sorted by model name and version number.
    pub fn list_loaded_versions(&self) -> Vec<Arc<LoadedVersion>> {
        let mut versions: Vec<_> = self
            .snapshot()
            .entries
            .values()
            .flat_map(|entry| entry.iter_loaded_versions())
            .cloned()
            .collect();
        versions.extend(
            self.inactive_versions
                .iter()
                .flat_map(InactiveVersionCache::list_versions),
        );
        versions.sort_by(|a, b| (&a.name, a.version).cmp(&(&b.name, b.version)));
        versions.dedup_by(|a, b| a.name == b.name && a.version == b.version);
        versions
    }

    /// Returns whether the last poll of the store succeeded.
    pub fn is_store_reachable(&self) -> bool {
        self.is_store_reachable.load(Relaxed)
    }
}
