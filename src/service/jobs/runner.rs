//! Runs one local job, from queueing to storing its outcome.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::Utc;
use tokio::sync::{Notify, watch};
use tokio::time::sleep;
use tracing::Span;

use super::record::{Job, JobState, build_cancelled_error, build_interrupted_error};
use crate::api_error::ApiError;
use crate::service::Upload;
use crate::service::registry::{ActivationMode, ModelRegistry, PendingVersion, PublishResponse};
use crate::service::worker_client::{WorkerLauncher, WorkerProcess};
use crate::store::{Id, ModelName, StoreError};
use crate::worker::protocol::{
    DryRun, StoredVersion, TrainingJobConfig, TrainingTask, WorkerEvent, WorkerTask,
};

pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// How often to poll the store for a cancellation by another replica.
const CANCELLATION_POLL_INTERVAL: Duration = Duration::from_millis(300);

/// The inputs and options of a training job.
pub struct TrainingRequest {
    pub model: ModelName,
    pub activation_mode: ActivationMode,
    /// If `None`, the job trains on the stored examples.
    pub corpus: Option<Upload>,
    /// Evaluation rows, which replace the automatic validation split.
    pub test: Option<Upload>,
    pub unlabelled_upload: Option<Upload>,
    pub job_options: TrainingJobConfig,
    /// Whether the `retrain_after` setting triggered the job.
    pub is_auto_retrain: bool,
}

pub(super) struct JobOutcome {
    /// The job in its final state.
    pub job: Job,
    /// Whether this process has claimed the job, and so is the only one that may store its outcome.
    pub is_claimed: bool,
}

pub(super) struct JobRunner {
    id: Id,
    name: ModelName,
    registry: Arc<ModelRegistry>,
    job: watch::Sender<Job>,
    cancel_signal: Notify,
}

/// Logs the duration of a job's stage when it is dropped.
struct StageTimer {
    span: Span,
    start_time: Instant,
}

impl StageTimer {
    fn start(name: &str) -> Self {
        Self {
            span: tracing::debug_span!("stage", stage = name),
            start_time: Instant::now(),
        }
    }
}

impl Drop for StageTimer {
    fn drop(&mut self) {
        let seconds = self.start_time.elapsed().as_secs_f64();
        tracing::debug!(parent: &self.span, seconds, "stage ended");
    }
}

impl JobRunner {
    pub fn new(job: Job, registry: Arc<ModelRegistry>) -> Self {
        Self {
            id: job.id.clone(),
            name: job.model.clone(),
            registry,
            job: watch::Sender::new(job),
            cancel_signal: Notify::new(),
        }
    }

    pub fn state(&self) -> JobState {
        self.job.borrow().state
    }

    pub fn snapshot_job(&self) -> Job {
        let mut job = self.job.borrow().clone();
        if !job.state.is_final() {
            job.updated_at = Utc::now();
        }
        job
    }

    pub async fn wait_until_finished(&self) -> Job {
        let mut receiver = self.job.subscribe();
        let finished_job = receiver.wait_for(|job| job.state.is_final()).await;
        finished_job
            .expect("`self.job` should keep the channel open")
            .clone()
    }

    pub async fn cancel(&self) -> Job {
        self.cancel_signal.notify_one();
        self.wait_until_finished().await
    }

    pub async fn run_job(
        &self,
        request: TrainingRequest,
        workers: &WorkerLauncher,
        mut shutdown_signal: watch::Receiver<bool>,
    ) -> JobOutcome {
        // The worker holds the launcher's lock until the job ends, so that versions are numbered in
        // queue order.
        let (mut worker, mut is_claimed) = (None, false);
        let job_future = async {
            let pending_version = tokio::select! {
                biased;
                () = self.cancel_signal.notified() => Err(build_cancelled_error()),
                () = self.wait_for_remote_cancellation() => Err(build_cancelled_error()),
                _ = shutdown_signal.wait_for(|&is_shutting_down| is_shutting_down) => {
                    Err(build_interrupted_error())
                }
                pending_version = self.train_version(request, workers, &mut worker) => pending_version,
            };
            self.save_version(pending_version?, worker.as_mut(), &mut is_claimed)
                .await
        };
        let outcome = tokio::select! {
            outcome = job_future => outcome,
            never = self.send_heartbeats() => match never {},
        };
        if let Some(worker) = &mut worker {
            worker.kill().await;
        }
        // Check the manifest before deleting files, because an append that returned an error may
        // still have been committed.
        if outcome.is_err()
            && let Ok(manifest) = self.registry.store.read_manifest(&self.name).await
        {
            self.registry
                .remove_unreferenced_files(&self.name, std::slice::from_ref(&self.id), &manifest)
                .await;
        }
        JobOutcome {
            job: self.snapshot_job().with_outcome(outcome),
            is_claimed,
        }
    }

    async fn train_version(
        &self,
        request: TrainingRequest,
        workers: &WorkerLauncher,
        worker: &mut Option<WorkerProcess>,
    ) -> Result<PendingVersion, ApiError> {
        let uploads = [request.corpus, request.test, request.unlabelled_upload];
        let [corpus, test, unlabelled_upload] = uploads
            .each_ref()
            .map(|upload| upload.as_ref().map(Upload::to_upload_on_disk));
        let training_task = TrainingTask {
            model: request.model,
            id: self.id.clone(),
            corpus,
            test,
            unlabelled_upload,
            job_options: request.job_options,
        };
        let worker = worker.insert(
            workers
                .start_worker(WorkerTask::Train(Box::new(training_task)))
                .await?,
        );
        self.job.send_modify(|job| job.state = JobState::Running);
        tracing::info!(job = %self.id, model = %self.name, "job started");

        let (mut uploads, mut stage_timer) = (Some(uploads), None);
        self.update_progress(&mut stage_timer, "reading", 0.0);
        let on_event = |event| match event {
            WorkerEvent::Progress { stage, fraction } => {
                self.update_progress(&mut stage_timer, &stage, fraction)
            }
            WorkerEvent::CorpusRead(summaries) => {
                drop(uploads.take());
                self.record_corpus_summaries(*summaries);
            }
            WorkerEvent::Done(_) | WorkerEvent::Failed(_) => {}
        };
        let StoredVersion {
            summary,
            warnings,
            pretrained_usage,
            upload_id,
            base_upload,
        } = worker.receive_result(on_event).await?;
        self.job.send_modify(|job| {
            (job.metrics, job.provenance) = (summary.metrics.clone(), summary.provenance.clone());
            job.warnings.extend(warnings);
            job.pretrained_usage = pretrained_usage;
        });
        Ok(PendingVersion {
            id: self.id.clone(),
            name: self.name.clone(),
            activation_mode: request.activation_mode,
            is_auto_retrain: request.is_auto_retrain,
            summary,
            upload_id,
            base_upload,
        })
    }

    fn update_progress(&self, stage_timer: &mut Option<StageTimer>, stage: &str, fraction: f32) {
        self.job.send_modify(|job| {
            if job.stage != stage {
                drop(stage_timer.take());
                job.stage = stage.to_owned();
                *stage_timer = Some(StageTimer::start(stage));
            }
            job.progress = fraction;
        });
    }

    fn record_corpus_summaries(&self, DryRun { corpus, test }: DryRun) {
        self.job.send_modify(|job| {
            job.warnings.clone_from(&corpus.warnings);
            let test_warnings = test.iter().flat_map(|test| &test.warnings);
            job.warnings
                .extend(test_warnings.map(|warning| format!("In the test file: {warning}")));
            (job.corpus, job.test) = (Some(corpus), test);
        });
    }

    async fn save_version(
        &self,
        pending_version: PendingVersion,
        worker: Option<&mut WorkerProcess>,
        is_claimed: &mut bool,
    ) -> Result<PublishResponse, ApiError> {
        let mut stage_timer = None;
        self.update_progress(&mut stage_timer, "saving", 0.95);
        *is_claimed = self
            .registry
            .store
            .claim_job(&self.id, &self.snapshot_job())
            .await?;
        if !*is_claimed {
            return Err(build_cancelled_error());
        }
        self.registry.publish_version(pending_version, worker).await
    }

    /// Signals to other replicas that the job is alive. A failed write is ignored, because the next
    /// heartbeat supersedes it.
    async fn send_heartbeats(&self) -> ! {
        loop {
            sleep(HEARTBEAT_INTERVAL).await;
            let _ = self
                .registry
                .store
                .update_job(&self.id, &self.snapshot_job())
                .await;
        }
    }

    async fn wait_for_remote_cancellation(&self) {
        loop {
            sleep(CANCELLATION_POLL_INTERVAL).await;
            if let Ok(Some::<Job>(_)) = self.registry.store.read_finished_job(&self.id).await {
                return;
            }
        }
    }

    /// Stores the outcome and returns the stored job. If another replica finalized the job first,
    /// that replica's outcome takes precedence.
    pub async fn record_outcome(&self, job: &Job, is_claimed: bool) -> Result<Job, StoreError> {
        let store = &self.registry.store;
        let mut stored_job = None;
        if !is_claimed && !store.claim_job(&self.id, job).await? {
            stored_job = store.read_finished_job::<Job>(&self.id).await?;
        }
        let stored_job = stored_job.filter(|job| job.state.is_final());
        let job = stored_job.unwrap_or_else(|| job.clone());
        store.write_finished_job(&self.id, &job).await?;
        Ok(job)
    }

    pub fn broadcast_outcome(&self, job: Job) {
        // Log only the error code, because messages and warnings can contain corpus text.
        tracing::info!(
            job = %job.id,
            model = %job.model,
            state = %job.state,
            version = job.version,
            activated = job.is_activated,
            error = job.error.as_ref().map(|error| tracing::field::display(error.code)),
            "job ended"
        );
        self.job.send_replace(job);
    }
}
