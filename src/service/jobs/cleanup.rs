//! Job operations for deletion, erasure and garbage collection: cancels a model's jobs, lists job
//! records, and removes the files that failed jobs leave.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::queue::HEARTBEAT_TIMEOUT;
use super::{Job, JobQueue, JobState};
use crate::api_error::{ApiError, ErrorCode};
use crate::service::registry::MAX_CONCURRENT_READS;
use crate::store::{Id, ModelName, StoreError};

/// The age at which files that belong to no job are orphans. Such files are from an import, which
/// commits or fails much sooner.
const IMPORT_GRACE_PERIOD: TimeDelta = TimeDelta::minutes(10);

impl JobQueue {
    /// Cancels the model's jobs on every replica, and waits until none can write to the store.
    /// Returns the ids of the cancelled jobs.
    pub async fn cancel_model_jobs(&self, name: &ModelName) -> Result<Vec<Id>, ApiError> {
        let store = &self.registry.store;
        let mut running_ids = Vec::new();
        for id in store.list_running_job_ids().await? {
            let running_job = store.read_running_job::<Job>(&id).await;
            if running_job.is_ok_and(|job| job.is_some_and(|job| job.model == *name)) {
                running_ids.push(id);
            }
        }
        let mut cancelled_ids = Vec::new();
        // Cancel the newest job first. Otherwise each cancellation would start the next queued job.
        running_ids.sort_unstable();
        for id in running_ids.iter().rev() {
            match self.cancel_job(id).await {
                Ok(job) if job.state == JobState::Cancelled => cancelled_ids.push(job.id),
                Err(error) if error.code == ErrorCode::StoreUnavailable => return Err(error),
                _ => {}
            }
        }
        for id in &running_ids {
            let is_alive = |job: Job| Utc::now() - job.updated_at < HEARTBEAT_TIMEOUT;
            while store.read_running_job(id).await?.is_some_and(is_alive) {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            // `get_job` finalizes the job if its replica's heartbeat has timed out.
            let _ = self.get_job(id).await;
        }
        Ok(cancelled_ids)
    }

    /// Returns the stored records of the model's finished jobs.
    pub async fn list_finished_records(
        &self,
        name: &ModelName,
    ) -> Result<Vec<(Id, Value)>, StoreError> {
        let store = &self.registry.store;
        let read_record = |id: Id| async move {
            match store.read_finished_job::<Value>(&id).await {
                Err(StoreError::Corrupt { .. }) => Ok(None),
                result => result.map(|job| {
                    job.filter(|job| job["model"] == **name)
                        .map(|job| (id, job))
                }),
            }
        };
        let records = stream::iter(store.list_job_ids().await?)
            .map(read_record)
            .buffered(MAX_CONCURRENT_READS);
        records
            .try_filter_map(|record| async { Ok(record) })
            .try_collect()
            .await
    }

    /// Lists the jobs that the store records as running. A job whose heartbeat has timed out is
    /// finalized, and is returned in its final state.
    pub async fn list_running_jobs(&self) -> Result<Vec<Job>, StoreError> {
        let mut jobs = Vec::new();
        for id in self.registry.store.list_running_job_ids().await? {
            jobs.extend(self.get_job(&id).await.ok());
        }
        Ok(jobs)
    }

    /// Removes the model's files that no version references and that no job or import will commit.
    pub async fn remove_orphan_files(&self, name: &ModelName) -> Result<(), ApiError> {
        let store = &self.registry.store;
        let mut orphan_ids = Vec::new();
        for (id, written_at) in store
            .list_orphan_files(name, &store.read_manifest(name).await?)
            .await?
        {
            let is_orphan = match self.get_job(&id).await {
                Ok(job) => job.state.is_final(),
                Err(error) if error.code == ErrorCode::StoreUnavailable => return Err(error),
                Err(_) => Utc::now() - written_at > IMPORT_GRACE_PERIOD,
            };
            orphan_ids.extend(is_orphan.then_some(id));
        }
        if !orphan_ids.is_empty() {
            // Reread the manifest, because a job may have committed a version since the first read.
            let manifest = store.read_manifest(name).await?;
            self.registry
                .remove_unreferenced_files(name, &orphan_ids, &manifest)
                .await;
        }
        Ok(())
    }
}
