//! Polls the store for changes for the lifetime of the process.
//!
//! A directory is scanned every second. A bucket is billed per request, so an idle replica sends
//! one request per poll to its change log, regardless of the number of models.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::ModelCache;
use crate::store::{ChangeCursor, ModelName, Store, StoreChange, StoreError};

const DIRECTORY_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The interval exceeds a second, which leaves part of the request budget for garbage collection.
const BUCKET_POLL_INTERVAL: Duration = Duration::from_millis(1250);
/// Every nth poll verifies that the log that was read has not been replaced.
const DIRECTORY_POLLS_PER_VERIFICATION: u64 = 3;
const BUCKET_POLLS_PER_VERIFICATION: u64 = 8;
/// Every nth poll also scans for changes that are not in the change log, such as a copied model.
const POLLS_PER_LISTING: u64 = 240;
/// A logged change that is not yet visible is retried on this many consecutive polls, and then at
/// this interval until `MAX_POLLS_PER_CHANGE`.
const EAGER_POLL_COUNT: u64 = 8;
const MAX_POLLS_PER_CHANGE: u64 = 64;

/// A replica's position in a bucket's change log.
struct ChangePoller {
    cursor: ChangeCursor,
    pending_changes: Vec<PendingChange>,
    needs_full_sync: bool,
}

/// A change that was read from the change log but is not applied yet.
#[derive(Clone)]
struct PendingChange {
    change: StoreChange,
    first_poll_index: u64,
}

impl ModelCache {
    /// Polls forever. Obtain `cursor` before first reading the store, so that no change is missed.
    pub async fn poll_store(self: Arc<Self>, store: Store, cursor: ChangeCursor) {
        let mut poller = ChangePoller {
            cursor,
            pending_changes: Vec::new(),
            needs_full_sync: false,
        };
        let polls_per_verification = match store.is_bucket() {
            true => BUCKET_POLLS_PER_VERIFICATION,
            false => DIRECTORY_POLLS_PER_VERIFICATION,
        };
        for poll_index in 1..u64::MAX {
            let should_verify = poll_index.is_multiple_of(polls_per_verification);
            let result = if store.is_bucket() {
                tokio::time::sleep(BUCKET_POLL_INTERVAL).await;
                poller
                    .poll_once(&self, &store, poll_index, should_verify)
                    .await
            } else {
                tokio::time::sleep(DIRECTORY_POLL_INTERVAL).await;
                self.sync_models(&store, should_verify).await
            };
            match (
                self.is_store_reachable.swap(result.is_ok(), Relaxed),
                result,
            ) {
                (true, Err(error)) => {
                    tracing::warn!(%error, "the store is unreachable; serving the cached models");
                }
                (false, Ok(())) => tracing::info!("the store is reachable again"),
                _ => {}
            }
        }
    }

    fn has_applied(&self, change: &StoreChange) -> bool {
        let snapshot = self.snapshot();
        match change {
            StoreChange::Key { file, exists } => snapshot.keys.files.contains(file) == *exists,
            StoreChange::Model { hash, sequence } => {
                snapshot.entries.iter().any(|(name, entry)| {
                    entry.manifest.sequence >= *sequence && ModelName::hash_name(name) == *hash
                })
            }
        }
    }
}

impl ChangePoller {
    async fn poll_once(
        &mut self,
        models: &ModelCache,
        store: &Store,
        poll_index: u64,
        should_verify: bool,
    ) -> Result<(), StoreError> {
        let read_result = self.read_changes(store, poll_index, should_verify).await;
        self.needs_full_sync |= matches!(read_result, Err(StoreError::Corrupt { .. }));
        if self.needs_full_sync {
            models.sync_models(store, true).await?;
            self.needs_full_sync = false;
        } else {
            read_result?;
        }
        if poll_index.is_multiple_of(POLLS_PER_LISTING) {
            models.sync_keys(store).await?;
            models.sync_random_unloaded_model(store).await?;
        }
        self.apply_pending_changes(models, store, poll_index)
            .await?;
        models.retry_failed_loads(store).await
    }

    async fn read_changes(
        &mut self,
        store: &Store,
        poll_index: u64,
        should_verify: bool,
    ) -> Result<(), StoreError> {
        if !should_verify {
            while let Some(change) = store.read_next_change(&mut self.cursor).await? {
                self.pending_changes.push(PendingChange {
                    change,
                    first_poll_index: poll_index,
                });
            }
        } else if !store.is_cursor_valid(&self.cursor).await? {
            (self.cursor, self.needs_full_sync) = (store.get_change_cursor().await?, true);
        }
        Ok(())
    }

    /// Applies the changes that are due. After an error, all the changes remain pending.
    async fn apply_pending_changes(
        &mut self,
        models: &ModelCache,
        store: &Store,
        poll_index: u64,
    ) -> Result<(), StoreError> {
        let (mut pending_changes, mut model_names, mut has_read_keys) = (Vec::new(), None, false);
        let mut sequence_by_hash = hashbrown::HashMap::new();
        for pending_check in self
            .pending_changes
            .iter()
            .filter(|pending_check| !models.has_applied(&pending_check.change))
        {
            let (change, age) = (
                &pending_check.change,
                poll_index - pending_check.first_poll_index,
            );
            let is_due = !(EAGER_POLL_COUNT..MAX_POLLS_PER_CHANGE).contains(&age)
                || age.is_multiple_of(EAGER_POLL_COUNT);
            let is_applied = match change {
                _ if !is_due => false,
                StoreChange::Key { .. } => {
                    if !std::mem::replace(&mut has_read_keys, true) {
                        models.sync_keys(store).await?;
                    }
                    models.has_applied(change)
                }
                StoreChange::Model { hash, sequence } => {
                    if !sequence_by_hash.contains_key(hash) {
                        let matches_hash = |name: &&ModelName| ModelName::hash_name(name) == *hash;
                        let mut name = models.snapshot().entries.keys().find(matches_hash).cloned();
                        if name.is_none() {
                            if model_names.is_none() {
                                model_names = Some(store.list_model_names().await?);
                            }
                            name = model_names.iter().flatten().find(matches_hash).cloned();
                        }
                        sequence_by_hash.insert(
                            *hash,
                            match name {
                                Some(name) => models.refresh_model(store, &name).await?,
                                None => store.read_tombstone_sequence(*hash).await?,
                            },
                        );
                    }
                    sequence_by_hash[hash] >= *sequence
                }
            };
            if !is_applied && age < MAX_POLLS_PER_CHANGE {
                pending_changes.push(pending_check.clone());
            }
        }
        self.pending_changes = pending_changes;
        Ok(())
    }
}
