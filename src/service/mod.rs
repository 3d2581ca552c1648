//! The server's application logic, independent of HTTP.
//!
//! Each module depends only on earlier modules in this list: `settings`, `secrets`, `webhook`,
//! `uploads`, `worker_client`, `serving`, `registry`, `keys`, `synchronous_tasks`, `jobs`,
//! `redaction`, `examples`, `retraining`, `removal`, `sweep` and `monitoring`.

mod examples;
mod jobs;
mod keys;
mod monitoring;
mod redaction;
mod registry;
mod removal;
mod retraining;
pub mod secrets;
mod serving;
mod settings;
mod sweep;
mod synchronous_tasks;
mod uploads;
mod webhook;
mod worker_client;

use std::sync::Arc;

use termwise_core::model::Model;

pub use examples::{
    ExampleFilter, ExamplePage, ExampleService, FeedbackResponse, FeedbackStats, LabelCounts,
    RenameLabelsResponse,
};
pub use jobs::{Job, JobQueue, JobState, TrainingRequest};
pub use keys::{ApiKeyService, CreateKeyRequest, CreateKeyResponse};
pub use monitoring::MonitoringResponse;
pub use registry::{
    ActivationMode, ModelRegistry, ModelSummary, PublishResponse, VersionDetail, VersionListItem,
};
pub use removal::{DeletionService, EraseResponse};
pub use retraining::Retrainer;
pub use serving::{
    ApiKey, DriftSignal, Histogram, KEY_PREFIX, LoadedVersion, ModelCache, PredictionRouter,
    ResolvedVersion, ServingSnapshot, TrafficSummary, TrafficTotals, VersionedPrediction,
};
pub use settings::{LoadedConfig, LogFormat, LogLevel, ServerConfig};
pub use synchronous_tasks::SynchronousTaskRunner;
pub use uploads::{Upload, UploadDirectory};
pub use webhook::WebhookNotifier;

use crate::api_error::{ApiError, ErrorCode};
use crate::starter;
use crate::store::Store;

/// The services that the HTTP routes call.
pub struct Service {
    /// The models that serve predictions.
    pub models: Arc<ModelCache>,
    /// The administration services, or `None` when the server has a single fixed model and no
    /// store.
    pub admin_services: Option<Arc<AdminServices>>,
    notifier: WebhookNotifier,
}

/// The services behind the admin routes.
pub struct AdminServices {
    pub registry: Arc<ModelRegistry>,
    pub jobs: Arc<JobQueue>,
    pub examples: Arc<ExampleService>,
    pub deletion_service: Arc<DeletionService>,
    pub retrainer: Arc<Retrainer>,
    pub keys: ApiKeyService,
    pub task_runner: SynchronousTaskRunner,
    pub uploads: Arc<UploadDirectory>,
}

impl Service {
    /// Serves `model` as version 1 of `default`.
    pub fn from_model(model: Model, settings: &ServerConfig) -> Result<Self, ApiError> {
        Ok(Self::with_monitoring(
            Arc::new(ModelCache::from_model(model)),
            None,
            create_notifier(settings)?,
        ))
    }

    fn with_monitoring(
        models: Arc<ModelCache>,
        admin_services: Option<AdminServices>,
        notifier: WebhookNotifier,
    ) -> Self {
        tokio::spawn(monitoring::run_monitoring_loop(
            Arc::clone(&models),
            notifier.clone(),
        ));
        Self {
            models,
            admin_services: admin_services.map(Arc::new),
            notifier,
        }
    }

    /// Stops the jobs, then flushes the sampled texts and the pending webhook deliveries.
    pub async fn shut_down(&self) {
        if let Some(admin_services) = &self.admin_services {
            admin_services.jobs.shut_down().await;
            admin_services.examples.flush_sampled_texts().await;
        }
        self.notifier.flush_pending().await;
    }

    /// Opens the store, loads every active version, and starts the background tasks, which include
    /// polling the store for changes.
    pub async fn from_settings(settings: &ServerConfig) -> Result<Self, ApiError> {
        let store = Store::open(&settings.store).await?;
        let models = Arc::new(ModelCache::new(
            store.clone(),
            settings.inactive_version_limit_bytes(),
        ));
        let notifier = create_notifier(settings)?;
        let change_cursor = store.get_change_cursor().await?;
        models.sync_models(&store, false).await?;
        if settings.starter
            && !store.is_bucket()
            && models.snapshot().is_empty()
            && !store.has_deleted_models().await?
        {
            models.serve_starter(starter::train_model()?);
        }
        tokio::spawn(Arc::clone(&models).poll_store(store.clone(), change_cursor));

        let registry = Arc::new(ModelRegistry {
            store,
            models: Arc::clone(&models),
            notifier: notifier.clone(),
        });
        let jobs = Arc::new(JobQueue::new(Arc::clone(&registry), settings));
        let examples = Arc::new(ExampleService::new(Arc::clone(&registry), settings));
        let deletion_service = Arc::new(DeletionService {
            registry: Arc::clone(&registry),
            jobs: Arc::clone(&jobs),
            examples: Arc::clone(&examples),
        });
        let uploads = Arc::new(UploadDirectory::open(settings)?);
        tokio::spawn(sweep::run_garbage_collection_loop(
            Arc::clone(&deletion_service),
            Arc::clone(&uploads),
        ));
        let task_runner = SynchronousTaskRunner::new(Arc::clone(&registry), settings);
        tokio::spawn(Arc::clone(&examples).run_collection_loop());
        let admin_services = AdminServices {
            retrainer: Arc::new(Retrainer {
                registry: Arc::clone(&registry),
                jobs: Arc::clone(&jobs),
                examples: Arc::clone(&examples),
                pending_checks: Default::default(),
            }),
            keys: ApiKeyService {
                registry: Arc::clone(&registry),
            },
            registry,
            jobs,
            examples,
            deletion_service,
            task_runner,
            uploads,
        };
        Ok(Self::with_monitoring(
            models,
            Some(admin_services),
            notifier,
        ))
    }
}

fn create_notifier(settings: &ServerConfig) -> Result<WebhookNotifier, ApiError> {
    WebhookNotifier::new(settings).map_err(|reason| ErrorCode::InvalidOption.with_message(reason))
}
