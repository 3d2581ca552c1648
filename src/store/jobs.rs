//! Job records. The owner rewrites the open record as it goes. Whoever creates the closed record
//! decides how the job ends: its owner, a replica that cancels it, or one that finds it dead.

use object_store::path::Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::objects::to_json;
use super::{Id, Store, StoreError};

const OPEN: &str = "jobs/open";
const CLOSED: &str = "jobs/closed";

fn path(folder: &str, id: &Id) -> Path {
    format!("{folder}/{id}.json").into()
}

impl Store {
    /// The ids of all jobs, newest first.
    pub async fn list_job_ids(&self) -> Result<Vec<Id>, StoreError> {
        // In the order in which a job moves, so that one that closes meanwhile is not missed.
        let mut stems = self.list_json(OPEN).await?;
        stems.extend(self.list_json(CLOSED).await?);
        stems.sort_unstable_by(|a, b| b.cmp(a));
        stems.dedup();
        let ids = stems.into_iter().filter_map(|stem| stem.try_into().ok());
        Ok(ids.collect())
    }

    /// The ids of the jobs whose owners have not recorded an outcome.
    pub async fn list_running_job_ids(&self) -> Result<Vec<Id>, StoreError> {
        let stems = self.list_json(OPEN).await?.into_iter();
        Ok(stems.filter_map(|stem| stem.try_into().ok()).collect())
    }

    /// The job's progress, as its owner last wrote it.
    pub async fn read_running_job<T: DeserializeOwned>(
        &self,
        id: &Id,
    ) -> Result<Option<T>, StoreError> {
        self.get_json(&path(OPEN, id)).await
    }

    /// The job's outcome, or its owner's claim on it.
    pub async fn read_finished_job<T: DeserializeOwned>(
        &self,
        id: &Id,
    ) -> Result<Option<T>, StoreError> {
        self.get_json(&path(CLOSED, id)).await
    }

    /// Records progress.
    pub async fn update_job(&self, id: &Id, job: &impl Serialize) -> Result<(), StoreError> {
        self.put(&path(OPEN, id), to_json(job)).await
    }

    /// Takes the right to decide how the job ends. `false` when another process has it.
    pub async fn claim_job(&self, id: &Id, job: &impl Serialize) -> Result<bool, StoreError> {
        self.create_json(&path(CLOSED, id), job).await
    }

    /// Records the outcome of a claimed job.
    pub async fn write_finished_job(
        &self,
        id: &Id,
        job: &impl Serialize,
    ) -> Result<(), StoreError> {
        self.put(&path(CLOSED, id), to_json(job)).await?;
        self.remove(&path(OPEN, id)).await
    }

    /// Forgets a job.
    pub async fn remove_job(&self, id: &Id) -> Result<(), StoreError> {
        self.remove(&path(OPEN, id)).await?;
        self.remove(&path(CLOSED, id)).await
    }
}
