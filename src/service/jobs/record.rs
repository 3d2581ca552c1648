//! The record of a training job, which is both stored and returned by the API.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use termwise_corpus::Summary;
use termwise_train::report::{Metrics, PretrainedUse};
use utoipa::ToSchema;

use crate::api_error::{ApiError, ErrorCode};
use crate::service::registry::PublishResponse;
use crate::store::records::TrainingProvenance;
use crate::store::{Id, ModelName};

/// A training job.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Job {
    /// The job's id.
    pub id: Id,
    /// The name of the model that the job trains.
    pub model: ModelName,
    /// The job's state.
    pub state: JobState,
    /// A short name for the job's current stage.
    #[schema(example = "done")]
    pub stage: String,
    /// The job's progress, from 0 to 1.
    pub progress: f32,
    /// When the job was submitted.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: DateTime<Utc>,
    /// The time of the job's last heartbeat or, for a finished job, when it finished.
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: DateTime<Utc>,
    /// The number of the version that the job created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// Whether the new version was activated.
    #[serde(rename = "activated")]
    pub is_activated: bool,
    /// Why the promotion gate held the version back, and how to activate it anyway.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "held_back")]
    pub rejection_reason: Option<String>,
    /// Human-readable warnings about the corpus, the training run and the new version.
    pub warnings: Vec<String>,
    /// How the corpus was parsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corpus: Option<Summary>,
    /// How the test file was parsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Summary>,
    /// The provenance of the training data.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "trained_on")]
    pub provenance: Option<TrainingProvenance>,
    /// Which pretrained resources were used and how much they improved the model, or why none were
    /// used.
    #[serde(rename = "pretrained", skip_serializing_if = "Option::is_none")]
    pub pretrained_usage: Option<PretrainedUse>,
    /// Metrics on rows that were excluded from fitting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Metrics>,
    /// The error, if the job failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
}

/// The state of a job. `succeeded`, `failed` and `cancelled` are final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    /// The job is waiting for earlier jobs to finish.
    Queued,
    /// The job is reading its files, training or saving.
    Running,
    /// The job created a version.
    Succeeded,
    /// The job created no version. `error` gives the reason.
    Failed,
    /// The job was cancelled, and created no version.
    Cancelled,
}

impl JobState {
    /// Every state, in the order of their discriminants.
    pub const ALL: [Self; 5] = [
        Self::Queued,
        Self::Running,
        Self::Succeeded,
        Self::Failed,
        Self::Cancelled,
    ];

    /// Whether the job has ended.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl std::fmt::Display for JobState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

pub(super) fn build_cancelled_error() -> ApiError {
    ErrorCode::Cancelled.with_message("the job was cancelled")
}

pub(super) fn build_interrupted_error() -> ApiError {
    ErrorCode::Interrupted
        .with_message("the server stopped before the job finished; upload the corpus again")
}

impl Job {
    pub(super) fn new_queued(model: ModelName) -> Self {
        let now = Utc::now();
        Self {
            id: Id::generate(),
            model,
            state: JobState::Queued,
            stage: "queued".to_owned(),
            progress: 0.0,
            created_at: now,
            updated_at: now,
            version: None,
            is_activated: false,
            rejection_reason: None,
            warnings: Vec::new(),
            corpus: None,
            test: None,
            provenance: None,
            pretrained_usage: None,
            metrics: None,
            error: None,
        }
    }

    /// Returns this job in the final state that corresponds to `outcome`.
    pub(super) fn with_outcome(mut self, outcome: Result<PublishResponse, ApiError>) -> Self {
        self.updated_at = Utc::now();
        match outcome {
            Ok(publish_response) => {
                self.state = JobState::Succeeded;
                (self.stage, self.progress) = ("done".to_owned(), 1.0);
                (self.version, self.is_activated) =
                    (Some(publish_response.version), publish_response.activated);
                self.warnings.extend(
                    publish_response
                        .warnings
                        .into_iter()
                        .chain(publish_response.rejection_reason.clone()),
                );
                self.rejection_reason = publish_response.rejection_reason;
            }
            Err(error) if error.code == ErrorCode::Cancelled => self.state = JobState::Cancelled,
            Err(error) => (self.state, self.error) = (JobState::Failed, Some(error)),
        }
        self
    }

    /// Returns the job if it succeeded, and its error otherwise.
    pub fn into_result(self) -> Result<Self, ApiError> {
        match self.state {
            JobState::Succeeded => Ok(self),
            _ => Err(self.error.unwrap_or_else(build_cancelled_error)),
        }
    }
}
