//! The bounded job queue, and lookup and cancellation of jobs on any replica.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use chrono::{TimeDelta, Utc};
use futures_util::{StreamExt, TryStreamExt, stream};
use hashbrown::HashMap;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tracing::Instrument;

use super::record::{Job, JobState, build_cancelled_error, build_interrupted_error};
use super::runner::{HEARTBEAT_INTERVAL, JobOutcome, JobRunner, TrainingRequest};
use crate::api_error::{ApiError, ErrorCode};
use crate::service::ServerConfig;
use crate::service::registry::{
    MAX_CONCURRENT_READS, ModelRegistry, PublishResponse, format_promotion_hint,
};
use crate::service::worker_client::WorkerLauncher;
use crate::store::records::VersionSummary;
use crate::store::{Id, StoreError, VersionFile};

/// A job's replica sends a heartbeat every second. This timeout allows for store latency and clock
/// skew.
pub(super) const HEARTBEAT_TIMEOUT: TimeDelta = TimeDelta::seconds(15);

const MAX_JOB_RECORDS: usize = 1000;

/// Runs this process's jobs one at a time, in FIFO order.
pub struct JobQueue {
    pub(super) registry: Arc<ModelRegistry>,
    workers: WorkerLauncher,
    shutdown_signal: watch::Sender<bool>,
    finished_counts: [AtomicU64; JobState::ALL.len()],
    queue_permits: Arc<Semaphore>,
    /// This process's jobs. A job is removed once its outcome has been stored.
    local_jobs: Mutex<HashMap<Id, Arc<JobRunner>>>,
}

impl JobQueue {
    pub fn new(registry: Arc<ModelRegistry>, settings: &ServerConfig) -> Self {
        Self {
            registry,
            workers: WorkerLauncher::new("job", settings.job_limits(), settings),
            shutdown_signal: watch::Sender::new(false),
            finished_counts: Default::default(),
            queue_permits: Arc::new(Semaphore::new(usize::from(settings.max_queued_jobs) + 1)),
            local_jobs: Mutex::default(),
        }
    }

    /// Fails if the queue would reject a job now, so that a request can fail before its upload.
    pub fn check_capacity(&self) -> Result<(), ApiError> {
        self.acquire_queue_permit().map(drop)
    }

    fn acquire_queue_permit(&self) -> Result<OwnedSemaphorePermit, ApiError> {
        if *self.shutdown_signal.borrow() {
            return Err(ErrorCode::Interrupted
                .with_message("the server is shutting down; upload the corpus again"));
        }
        Arc::clone(&self.queue_permits)
            .try_acquire_owned()
            .map_err(|_| {
                ErrorCode::Overloaded
                    .with_message("the job queue is full; try again when a job has finished")
            })
    }

    /// Queues a job. If `should_wait` is true, returns when the job has finished. The job continues
    /// if the returned future is dropped.
    pub async fn submit_job(
        self: &Arc<Self>,
        request: TrainingRequest,
        should_wait: bool,
    ) -> Result<Job, ApiError> {
        let permit = self.acquire_queue_permit()?;
        let job = Job::new_queued(request.model.clone());
        self.registry.store.update_job(&job.id, &job).await?;

        let runner = Arc::new(JobRunner::new(job.clone(), Arc::clone(&self.registry)));
        self.local_jobs
            .lock()
            .insert(job.id.clone(), Arc::clone(&runner));
        let span = tracing::debug_span!("job", job = %job.id, model = %job.model);
        tokio::spawn(
            Arc::clone(self)
                .run_and_record_job(Arc::clone(&runner), request, permit)
                .instrument(span),
        );
        Ok(if should_wait {
            runner.wait_until_finished().await
        } else {
            job
        })
    }

    async fn run_and_record_job(
        self: Arc<Self>,
        runner: Arc<JobRunner>,
        request: TrainingRequest,
        permit: OwnedSemaphorePermit,
    ) {
        let JobOutcome { job, is_claimed } = runner
            .run_job(request, &self.workers, self.shutdown_signal.subscribe())
            .await;
        drop(permit);
        let (job, mut is_recorded) = match runner.record_outcome(&job, is_claimed).await {
            Ok(stored_job) => (stored_job, true),
            Err(error) => {
                tracing::warn!(%error, "cannot store the job's outcome; retrying");
                (job, false)
            }
        };
        self.finished_counts[job.state as usize].fetch_add(1, Relaxed);
        runner.broadcast_outcome(job.clone());
        self.notify_job_ended(&job);
        // While the store is full or unavailable, this process serves the job's record from memory.
        while !is_recorded {
            tokio::time::sleep(HEARTBEAT_INTERVAL).await;
            is_recorded = runner.record_outcome(&job, is_claimed).await.is_ok();
        }
        self.local_jobs.lock().remove(&job.id);
        if let Err(error) = self.prune_job_records().await {
            tracing::warn!(%error, "cannot remove old job records");
        }
    }

    /// Sends only the error code, because messages and warnings can contain corpus text.
    fn notify_job_ended(&self, job: &Job) {
        let details = json!({
            "job": job.id, "state": job.state, "version": job.version, "activated": job.is_activated,
            "error": job.error.as_ref().map(|error| error.code),
        });
        self.registry
            .notifier
            .send_event("job.ended", &job.model, details);
    }

    async fn prune_job_records(&self) -> Result<(), StoreError> {
        let store = &self.registry.store;
        for id in store.list_job_ids().await?.iter().skip(MAX_JOB_RECORDS) {
            store.remove_job(id).await?;
        }
        Ok(())
    }

    pub async fn get_job(&self, id: &Id) -> Result<Job, ApiError> {
        match self.get_local_runner(id) {
            Some(runner) => Ok(runner.snapshot_job()),
            None => self.load_job(id).await,
        }
    }

    /// Returns the newest `limit` jobs whose model name matches `model_filter`, newest first.
    pub async fn list_jobs(
        &self,
        limit: usize,
        model_filter: impl Fn(&str) -> bool,
    ) -> Result<Vec<Job>, ApiError> {
        let ids = self.registry.store.list_job_ids().await?;
        let jobs = stream::iter(ids)
            .map(|id| async move {
                match self.get_job(&id).await {
                    Err(lookup_error)
                        if matches!(
                            lookup_error.code,
                            ErrorCode::JobNotFound | ErrorCode::StoreCorrupt
                        ) =>
                    {
                        Ok(None)
                    }
                    job => job.map(Some),
                }
            })
            .buffered(MAX_CONCURRENT_READS);
        let matching_jobs = jobs.try_filter_map(|job| {
            std::future::ready(Ok(job.filter(|job| model_filter(&job.model))))
        });
        matching_jobs.take(limit).try_collect().await
    }

    /// Cancels a job that has not started saving. A cancelled job never creates a version.
    pub async fn cancel_job(&self, id: &Id) -> Result<Job, ApiError> {
        let job = match self.get_local_runner(id) {
            Some(runner) => runner.cancel().await,
            None => {
                let job = self.load_job(id).await?;
                if !job.state.is_final() {
                    let job = job.with_outcome(Err(build_cancelled_error()));
                    self.registry.store.claim_job(id, &job).await?;
                }
                self.load_job(id).await?
            }
        };
        match job.state {
            JobState::Cancelled => Ok(job),
            JobState::Queued | JobState::Running => Err(ErrorCode::JobFinished.with_message(
                "the job is already saving its version; delete that version or roll back when the \
                 job has finished",
            )),
            state => {
                Err(ErrorCode::JobFinished.with_message(format!("the job has already {state}")))
            }
        }
    }

    /// Interrupts this process's jobs, except one that is already saving, and waits for them all.
    pub async fn shut_down(&self) {
        self.shutdown_signal.send_replace(true);
        let runners: Vec<_> = self.local_jobs.lock().values().cloned().collect();
        for runner in runners {
            runner.wait_until_finished().await;
        }
    }

    /// Counts this process's jobs that are in `state`. For a final state, the count is cumulative.
    pub fn count_jobs(&self, state: JobState) -> u64 {
        if state.is_final() {
            return self.finished_counts[state as usize].load(Relaxed);
        }
        let local_jobs = self.local_jobs.lock();
        local_jobs
            .values()
            .filter(|runner| runner.state() == state)
            .count() as u64
    }

    /// Reads a job from the store, and finalizes it if its replica's heartbeat has timed out.
    async fn load_job(&self, id: &Id) -> Result<Job, ApiError> {
        let store = &self.registry.store;
        // Read the running record first, so that a job that finishes between the reads is found.
        let running_record: Option<Job> = store.read_running_job(id).await?;
        let finished_record: Option<Job> = store.read_finished_job(id).await?;
        let is_claimed = finished_record.is_some();
        let last_heartbeat = running_record
            .iter()
            .chain(&finished_record)
            .map(|job| job.updated_at)
            .max();
        let (Some(job), Some(last_heartbeat)) =
            (finished_record.or(running_record), last_heartbeat)
        else {
            return Err(ErrorCode::JobNotFound.with_message(format!("job {id} does not exist")));
        };
        if job.state.is_final() || Utc::now() - last_heartbeat < HEARTBEAT_TIMEOUT {
            return Ok(job);
        }

        let outcome = self
            .find_published_version(&job)
            .await?
            .ok_or_else(build_interrupted_error);
        let job = job.with_outcome(outcome);
        if is_claimed || store.claim_job(id, &job).await? {
            store.write_finished_job(id, &job).await?;
            self.notify_job_ended(&job);
            return Ok(job);
        }
        Ok(store.read_finished_job(id).await?.unwrap_or(job))
    }

    /// Returns the version that `job` committed before its replica stopped, if any.
    async fn find_published_version(&self, job: &Job) -> Result<Option<PublishResponse>, ApiError> {
        let (registry, name) = (&self.registry, &job.model);
        let manifest = registry.store.read_manifest(name).await?;
        let Some((&version, id)) = manifest.versions.iter().find(|(_, id)| **id == job.id) else {
            return Ok(None);
        };
        let summary: VersionSummary = registry
            .store
            .read_version_json(name, id, VersionFile::Summary)
            .await?;
        Ok(Some(PublishResponse {
            model: name.clone(),
            version,
            activated: manifest.active == Some(version),
            rejection_reason: summary
                .rejection_reason
                .map(|reason| format_promotion_hint(&reason, name, version)),
            warnings: Vec::new(),
        }))
    }

    fn get_local_runner(&self, id: &Id) -> Option<Arc<JobRunner>> {
        self.local_jobs.lock().get(id).cloned()
    }
}
