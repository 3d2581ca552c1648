//! Worker tasks that process an upload and return their result in the same HTTP request.

use std::sync::Arc;

use termwise_corpus::ReadOptions;

use super::registry::{ActivationMode, ModelRegistry, PendingVersion, PublishResponse};
use super::worker_client::WorkerLauncher;
use super::{ServerConfig, Upload};
use crate::api_error::ApiError;
use crate::examples::Origin;
use crate::store::{Id, ModelName};
use crate::worker::protocol::{AddExamplesResponse, DryRun, EvaluateResponse, WorkerTask};

/// Runs synchronous tasks in their own worker process, so that they do not wait for training jobs.
pub struct SynchronousTaskRunner {
    registry: Arc<ModelRegistry>,
    workers: WorkerLauncher,
}

impl SynchronousTaskRunner {
    pub(super) fn new(registry: Arc<ModelRegistry>, settings: &ServerConfig) -> Self {
        let workers =
            WorkerLauncher::new("inspection", settings.synchronous_task_limits(), settings);
        Self { registry, workers }
    }

    /// Reports how `corpus` and `test` would be parsed, without training.
    pub async fn execute_dry_run(
        &self,
        corpus: &Upload,
        test: Option<&Upload>,
        read_options: ReadOptions,
    ) -> Result<DryRun, ApiError> {
        let (corpus, test) = (
            corpus.to_upload_on_disk(),
            test.map(Upload::to_upload_on_disk),
        );
        self.workers
            .run_task(WorkerTask::DryRun {
                corpus,
                test,
                read_options,
            })
            .await
    }

    /// Evaluates `version` on `corpus`. If `version` is `None`, evaluates the active version.
    pub async fn evaluate_version(
        &self,
        model: ModelName,
        version: Option<u32>,
        corpus: &Upload,
        read_options: ReadOptions,
    ) -> Result<EvaluateResponse, ApiError> {
        let (version, id) = self.registry.locate_version(&model, version).await?;
        let corpus = corpus.to_upload_on_disk();
        self.workers
            .run_task(WorkerTask::Evaluate {
                model,
                version,
                id,
                corpus,
                read_options,
            })
            .await
    }

    /// Saves an uploaded model as a new version.
    pub async fn import_model(
        &self,
        name: ModelName,
        activation_mode: ActivationMode,
        file: &Upload,
    ) -> Result<PublishResponse, ApiError> {
        let (id, model, file) = (Id::generate(), name.clone(), file.to_upload_on_disk());
        let summary = self
            .workers
            .run_task(WorkerTask::Import {
                model,
                id: id.clone(),
                file,
            })
            .await?;
        self.registry
            .publish_version(
                PendingVersion::from_import(id, name, activation_mode, summary),
                None,
            )
            .await
    }

    pub async fn add_examples(
        &self,
        model: ModelName,
        file: &Upload,
        read_options: ReadOptions,
        origin: Origin,
        is_labelled: bool,
    ) -> Result<AddExamplesResponse, ApiError> {
        let file = file.to_upload_on_disk();
        self.workers
            .run_task(WorkerTask::AddExamples {
                model,
                file,
                read_options,
                origin,
                is_labelled,
            })
            .await
    }
}
