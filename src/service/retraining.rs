//! Automatic retraining: submits a job when a model has `retrain_after` new labelled examples.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::Utc;
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::examples::ExampleService;
use super::jobs::{JobQueue, TrainingRequest};
use super::registry::{ActivationMode, ModelRegistry};
use crate::api_error::ApiError;
use crate::examples::{ExampleSet, Timestamp};
use crate::store::ModelName;
use crate::store::records::UploadMode;
use crate::worker::protocol::TrainingJobConfig;

const MIN_CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// A check reads all the model's examples, so the delay before the next check is this multiple of
/// the last check's duration.
const CHECK_INTERVAL_FACTOR: u32 = 10;

#[derive(PartialEq, Eq)]
enum CheckOutcome {
    /// A job was submitted, or none is due.
    Complete,
    /// A running job, a full queue or another replica's write prevented the check.
    Retry,
}

pub struct Retrainer {
    pub(super) registry: Arc<ModelRegistry>,
    pub(super) jobs: Arc<JobQueue>,
    pub(super) examples: Arc<ExampleService>,
    /// The models that have a check loop. The value is a dirty flag: whether the model may have
    /// received labels since its last check began.
    pub(super) pending_checks: Mutex<HashMap<ModelName, bool>>,
}

impl Retrainer {
    /// Schedules a retraining check. Call this whenever model `name` may have new labels.
    pub fn schedule_check(self: &Arc<Self>, name: &ModelName) {
        let is_enabled = self
            .registry
            .models
            .snapshot()
            .get_policy(name)
            .is_some_and(|policy| policy.settings.retrain_after.is_some());
        if is_enabled
            && self
                .pending_checks
                .lock()
                .insert(name.clone(), true)
                .is_none()
        {
            tokio::spawn(Arc::clone(self).run_check_loop(name.clone()));
        }
    }

    async fn run_check_loop(self: Arc<Self>, name: ModelName) {
        let mut delay = MIN_CHECK_INTERVAL;
        loop {
            tokio::time::sleep(delay).await;
            self.pending_checks.lock().insert(name.clone(), false);
            let start_time = Instant::now();
            let outcome = self.retrain_if_due(&name).await.unwrap_or_else(|error| {
tracing::warn!(model = %name, error = %error.code, "cannot start automatic retraining");
CheckOutcome::Complete
});
            delay = MIN_CHECK_INTERVAL.max(CHECK_INTERVAL_FACTOR * start_time.elapsed());
            let mut pending_checks = self.pending_checks.lock();
            if outcome == CheckOutcome::Complete && !pending_checks[&name] {
                pending_checks.remove(&name);
                return;
            }
        }
    }

    async fn retrain_if_due(&self, name: &ModelName) -> Result<CheckOutcome, ApiError> {
        let store = &self.registry.store;
        let is_training = self
            .jobs
            .list_running_jobs()
            .await?
            .iter()
            .any(|job| job.model == *name && !job.state.is_final());
        if is_training || self.jobs.check_capacity().is_err() {
            return Ok(CheckOutcome::Retry);
        }
        let mut manifest = store.read_manifest(name).await?;
        let Some(min_new_labels) = manifest
            .settings
            .retrain_after
            .filter(|_| manifest.corruption.is_none())
        else {
            return Ok(CheckOutcome::Complete);
        };
        // An attempt that failed or was held back also resets the count. Otherwise the same labels
        // would trigger retraining indefinitely.
        let last_job_time = manifest.versions.values().max().map(|id| id.created_at());
        let cutoff_time =
            Timestamp::from(last_job_time.max(manifest.retrained_at).unwrap_or_default());
        let count_new_labels = move |examples: Arc<ExampleSet>| {
            let new_examples = examples
                .entries
                .iter()
                .rev()
                .take_while(|resolved_example| resolved_example.example.timestamp > cutoff_time);
            new_examples
                .filter(|resolved_example| {
                    resolved_example.target().is_some() && !resolved_example.is_uploaded
                })
                .count()
        };
        if self.examples.with_examples(name, count_new_labels).await? < min_new_labels as usize {
            return Ok(CheckOutcome::Complete);
        }
        // The append is conditional, so only one of several concurrent replicas submits a job.
        manifest.retrained_at = Some(Utc::now());
        if !store.append_manifest(name, &mut manifest).await? {
            return Ok(CheckOutcome::Retry);
        }
        let job_options = TrainingJobConfig {
            mode: UploadMode::Add,
            keep_examples: true,
            origin: None,
            read_options: Default::default(),
            train_options: Default::default(),
        };
        let request = TrainingRequest {
            model: name.clone(),
            activation_mode: ActivationMode::Auto,
            is_auto_retrain: true,
            corpus: None,
            test: None,
            unlabelled_upload: None,
            job_options,
        };
        self.jobs.submit_job(request, false).await?;
        Ok(CheckOutcome::Complete)
    }
}
