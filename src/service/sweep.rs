//! Finishes what killed processes left undone. Every replica does it, and doing it twice is harmless.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use chrono::{TimeDelta, Utc};

use super::removal::DeletionService;
use super::uploads::UploadDirectory;
use crate::api_error::ApiError;
use crate::examples::{compact_segments, purge_erased_examples};
use crate::store::{ModelName, SegmentKind};

/// The second sweep comes once the jobs of the process before this one count as dead.
const FIRST_PAUSE: Duration = Duration::from_secs(17);
const PAUSE: Duration = Duration::from_secs(300);
/// Longer than any replica keeps examples in memory, or takes to merge files.
const ERASURES_KEPT_FOR: TimeDelta = TimeDelta::hours(1);

/// In a bucket, where each look is paid for: the models that one sweep takes in turn, beside those that are known to need it.
const MODELS_IN_TURN: usize = 3;

pub async fn run_garbage_collection_loop(
    remover: Arc<DeletionService>,
    uploads: Arc<UploadDirectory>,
) {
    let (mut next, mut follows_first) = (fastrand::usize(..1 << 20), false);
    for pause in [FIRST_PAUSE].into_iter().chain(std::iter::repeat(PAUSE)) {
        uploads.remove_orphan_uploads().await;
        remover.examples.cache.evict_idle().await;
        // The second sweep is for dead jobs alone.
        let is_second = std::mem::replace(&mut follows_first, pause == FIRST_PAUSE);
        let in_turn = if is_second { 0 } else { MODELS_IN_TURN };
        if let Err(error) = sweep_store(&remover, next..next + in_turn).await {
            tracing::warn!(%error, "cannot garbage-collect the store");
        }
        next += in_turn;
        tokio::time::sleep(pause).await;
    }
}

async fn sweep_store(remover: &DeletionService, turns: Range<usize>) -> Result<(), ApiError> {
    let (store, models) = (&remover.registry.store, &remover.registry.models);
    store.remove_temp_files().await;
    let open = remover.jobs.list_running_jobs().await?;
    let mut due = std::mem::take(&mut *models.tombstoned_models.lock());
    due.extend(
        open.into_iter()
            .filter(|job| job.state.is_final())
            .map(|job| job.model),
    );
    if !store.is_bucket() {
        due.extend(store.list_model_names().await?);
    } else if !turns.is_empty() {
        let names = store.list_model_names().await?;
        due.extend(turns.filter_map(|turn| names.get(turn % names.len().max(1)).cloned()));
    }
    let mut outcome = Ok(());
    for name in due {
        outcome = outcome.and(sweep_model(remover, &name).await);
    }
    outcome
}

async fn sweep_model(remover: &DeletionService, name: &ModelName) -> Result<(), ApiError> {
    let store = &remover.registry.store;
    if store.read_manifest(name).await?.deleted {
        return remover.purge_model(name).await.map(drop);
    }
    remover.jobs.remove_orphan_files(name).await?;
    compact_segments(store, name).await?;
    let mut erasures = store.list_segments(name, SegmentKind::Erasures).await?;
    if !erasures.is_empty() {
        purge_erased_examples(store, name).await?;
        erasures.retain(|erasure| {
            erasure
                .id()
                .is_some_and(|id| Utc::now() - id.created_at() > ERASURES_KEPT_FOR)
        });
        store.remove_segments(erasures).await?;
    }
    Ok(())
}
