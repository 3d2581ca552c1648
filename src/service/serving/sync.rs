//! Synchronizes the model cache with the store. After a failure, cached models are still served.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use super::policy::ExperimentVersions;
use super::snapshot::ModelEntry;
use super::{LoadedVersion, ModelCache, ServingPolicy, ServingSnapshot};
use crate::store::{Id, ModelManifest, ModelName, Store, StoreError};

/// The delay before a failed load is retried. A corrupt file stays corrupt until it is restored,
/// and may be large.
const RELOAD_DELAY: Duration = Duration::from_secs(3);
const MAX_CONCURRENT_SYNCS: usize = 8;

impl ModelCache {
    /// Applies every change in the store. An error in one model does not block the others.
    pub async fn sync_models(&self, store: &Store, should_verify: bool) -> Result<(), StoreError> {
        // Keys are loaded first, so that a protected model is never served without authentication.
        self.sync_keys(store).await?;
        let mut names: hashbrown::HashMap<_, _> = (self.snapshot().entries.keys())
            .map(|name| (name.clone(), false))
            .collect();
        names.extend(
            store
                .list_model_names()
                .await?
                .into_iter()
                .map(|name| (name, true)),
        );
        let sync_model = |(name, is_listed): (ModelName, bool)| async move {
            let cached_entry = self.snapshot().entries.get(&name).cloned();
            if let Some(ModelEntry {
                manifest,
                failed_at,
                ..
            }) = cached_entry.as_deref()
                && is_listed
                && failed_at.is_none_or(|failure_time| failure_time.elapsed() < RELOAD_DELAY)
                && !store.has_newer_entry(&name, manifest).await?
                && (!should_verify
                    || failed_at.is_some()
                    || store.has_manifest_entry(&name, manifest).await?)
            {
                return Ok(());
            }
            self.refresh_model(store, &name).await.map(drop)
        };
        let results = stream::iter(names)
            .map(sync_model)
            .buffer_unordered(MAX_CONCURRENT_SYNCS);
        results.collect::<Vec<_>>().await.into_iter().collect()
    }

    pub async fn sync_keys(&self, store: &Store) -> Result<(), StoreError> {
        let _guard = self.key_sync_lock.lock().await;
        let current_keys = Arc::clone(&self.snapshot().keys);
        if let Some(keys) = current_keys.reload_if_changed(store).await?.map(Arc::new) {
            self.snapshot.rcu(|current_snapshot| ServingSnapshot {
                keys: Arc::clone(&keys),
                ..ServingSnapshot::clone(current_snapshot)
            });
        }
        Ok(())
    }

    /// Refreshes one random model that is in the store but is not served by this replica. Most such
    /// models have only examples.
    pub(super) async fn sync_random_unloaded_model(&self, store: &Store) -> Result<(), StoreError> {
        let mut names = store.list_model_names().await?;
        names.retain(|name| !self.snapshot().has_model(name));
        match fastrand::choice(names) {
            Some(name) => self.refresh_model(store, &name).await.map(drop),
            None => Ok(()),
        }
    }

    pub(super) async fn retry_failed_loads(&self, store: &Store) -> Result<(), StoreError> {
        let snapshot = self.snapshot.load_full();
        let is_due = |entry: &ModelEntry| {
            entry
                .failed_at
                .is_some_and(|failure_time| failure_time.elapsed() >= RELOAD_DELAY)
        };
        for (name, _) in snapshot.entries.iter().filter(|(_, entry)| is_due(entry)) {
            self.refresh_model(store, name).await?;
        }
        Ok(())
    }

    /// Serves the model's current manifest, and returns the sequence number of that manifest.
    pub async fn refresh_model(&self, store: &Store, name: &ModelName) -> Result<u64, StoreError> {
        // Refreshes of a model are serialized, or a slow load could overwrite a later change.
        let refresh_lock = self.get_refresh_lock(name);
        let _guard = refresh_lock.lock().await;
        let manifest = store.read_manifest(name).await?;
        let sequence = manifest.sequence;
        if manifest.deleted {
            self.tombstoned_models.lock().insert(name.clone());
        }
        // A deletion leaves a tombstone. With no manifest at all, the store is missing or has been
        // emptied, so the cached model is kept.
        if manifest.sequence > 0 {
            let has_versions = !manifest.versions.is_empty() || manifest.corruption.is_some();
            let entry = if has_versions {
                Some(Arc::new(self.load_entry(store, name, manifest).await))
            } else {
                None
            };
            self.install_entry(name, entry.as_ref());
        }
        Ok(sequence)
    }

    fn get_refresh_lock(&self, name: &ModelName) -> Arc<tokio::sync::Mutex<()>> {
        let mut refresh_locks = self.refresh_locks.lock();
        refresh_locks.retain(|_, refresh_lock| refresh_lock.strong_count() > 0);
        let refresh_lock: Arc<_> = refresh_locks
            .get(name)
            .and_then(|refresh_lock| refresh_lock.upgrade())
            .unwrap_or_default();
        refresh_locks.insert(name.clone(), Arc::downgrade(&refresh_lock));
        refresh_lock
    }

    async fn load_entry(
        &self,
        store: &Store,
        name: &ModelName,
        manifest: ModelManifest,
    ) -> ModelEntry {
        let cached_entry = self.snapshot().entries.get(name).cloned();
        let loaded_version = match (&manifest.corruption, manifest.active_version_and_id()) {
            (Some(corruption), _) => Err(corruption.clone()),
            (None, None) => Ok(None),
            (None, Some((version, id))) => self
                .get_or_load_version(store, name, version, id)
                .await
                .map(Some)
                .map_err(|error| error.to_string()),
        };
        let previous_version = cached_entry
            .as_ref()
            .and_then(|cached_entry| cached_entry.active_version.clone())
            .filter(|loaded_version| !loaded_version.is_starter());
        let mut has_failed = loaded_version.is_err();
        let active_version = loaded_version.unwrap_or_else(|error| {
            let is_new_failure = cached_entry.as_ref().is_none_or(|cached_entry| {
                cached_entry.failed_at.is_none() || cached_entry.manifest != manifest
            });
            if is_new_failure {
                tracing::error!(model = %name, version = manifest.active, error, "cannot load the active version");
            }
            previous_version.clone()
        });
        if let Some(active_version) = active_version.as_ref().filter(|active_version| {
            previous_version.is_none_or(|previous_version| previous_version.id != active_version.id)
        }) {
            tracing::info!(model = %name, version = active_version.version, "serving");
        }
        let mut policy = None;
        if let Some(active_version) = active_version
            .as_ref()
            .filter(|_| !manifest.settings.is_empty())
        {
            let new_policy = self
                .build_policy(store, name, &manifest, active_version)
                .await;
            let previous_policy = cached_entry
                .as_ref()
                .and_then(|cached_entry| cached_entry.policy.as_ref());
            if !new_policy.incompatibilities.is_empty()
                && previous_policy.is_none_or(|previous_policy| {
                    previous_policy.incompatibilities != new_policy.incompatibilities
                })
            {
                tracing::warn!(
                    model = %name,
                    settings = new_policy.incompatibilities.len(),
                    "some settings cannot be applied; GET /models/NAME/live lists the reasons"
                );
            }
            has_failed |= new_policy.has_load_failure;
            policy = Some(Arc::new(new_policy));
        }
        ModelEntry {
            manifest,
            active_version,
            policy,
            failed_at: has_failed.then(Instant::now),
        }
    }

    /// Reuses a version that is already in the snapshot, which preserves its traffic statistics.
    async fn get_or_load_version(
        &self,
        store: &Store,
        name: &ModelName,
        version: u32,
        id: &Id,
    ) -> Result<Arc<LoadedVersion>, StoreError> {
        let cached_entry = self.snapshot().entries.get(name).cloned();
        match cached_entry
            .iter()
            .flat_map(|cached_entry| cached_entry.iter_loaded_versions())
            .find(|loaded_version| loaded_version.id.as_ref() == Some(id))
        {
            Some(loaded_version) => Ok(Arc::clone(loaded_version)),
            None => Ok(Arc::new(
                LoadedVersion::load(store, name, version, id).await?,
            )),
        }
    }

    /// Compiles the settings in `manifest` for `active`, and loads the shadow and canary versions.
    pub async fn build_policy(
        &self,
        store: &Store,
        name: &ModelName,
        manifest: &ModelManifest,
        active_version: &LoadedVersion,
    ) -> ServingPolicy {
        let settings = &manifest.settings;
        let mut experiments = ExperimentVersions {
            shadow: None,
            canary: None,
            has_load_failure: false,
        };
        for (load_result, version) in [
            (
                &mut experiments.shadow,
                settings.shadow.map(|shadow| shadow.version),
            ),
            (
                &mut experiments.canary,
                settings.canary.map(|canary| canary.version),
            ),
        ] {
            let Some(version) = version else { continue };
            *load_result = Some(match manifest.versions.get(&version) {
                None => Err(format!("the model has no version {version}")),
                Some(_) if version == active_version.version => {
                    Err(format!("version {version} is the active version"))
                }
                Some(id) => self
                    .get_or_load_version(store, name, version, id)
                    .await
                    .map_err(|error| {
                        experiments.has_load_failure = true;
                        format!("version {version} cannot be loaded: {error}")
                    }),
            });
        }
        ServingPolicy::new(settings.clone(), active_version, experiments, self)
    }

    fn install_entry(&self, name: &ModelName, entry: Option<&Arc<ModelEntry>>) {
        self.snapshot.rcu(|current_snapshot| {
            let mut next_snapshot = ServingSnapshot::clone(current_snapshot);
            // The starter has sequence number 0, and is removed as soon as the store has a model.
            next_snapshot
                .entries
                .retain(|entry_name, entry| entry_name != name && entry.manifest.sequence > 0);
            next_snapshot
                .entries
                .extend(entry.map(|entry| (name.clone(), Arc::clone(entry))));
            next_snapshot
        });
        if let Some(inactive_versions) = &self.inactive_versions {
            let snapshot = self.snapshot();
            inactive_versions.retain(|loaded_version| {
                snapshot.get_version_id(&loaded_version.name, loaded_version.version)
                    == loaded_version.id.as_ref()
            });
        }
    }
}
