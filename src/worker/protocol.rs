//! The messages between the server and a worker process.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use termwise_corpus::{Limits, ReadOptions, Summary};
use termwise_train::TrainOptions;
use termwise_train::pretrained::EncoderSource;
use termwise_train::report::{Evaluation, PretrainedUse};
use utoipa::ToSchema;

use crate::api_error::ApiError;
use crate::examples::Origin;
use crate::store::records::{UploadMode, VersionSummary};
use crate::store::{Id, ModelName};

#[derive(Serialize, Deserialize)]
pub struct WorkerRequest {
    pub store: String,
    pub limits: Limits,
    /// 0 means one thread per core.
    pub thread_count: usize,
    pub encoder: EncoderSource,
    pub task: WorkerTask,
}

#[derive(Serialize, Deserialize)]
pub enum WorkerTask {
    /// Returns a [`DryRun`].
    DryRun {
        corpus: UploadOnDisk,
        test: Option<UploadOnDisk>,
        read_options: ReadOptions,
    },
    /// Returns an [`EvaluateResponse`]. If `id` is `None`, the starter model is evaluated.
    Evaluate {
        model: ModelName,
        version: u32,
        id: Option<Id>,
        corpus: UploadOnDisk,
        read_options: ReadOptions,
    },
    /// Stores the model under `id`, and returns its [`VersionSummary`].
    Import {
        model: ModelName,
        id: Id,
        file: UploadOnDisk,
    },
    /// Returns an [`AddExamplesResponse`].
    AddExamples {
        model: ModelName,
        file: UploadOnDisk,
        read_options: ReadOptions,
        origin: Origin,
        is_labelled: bool,
    },
    /// Returns a [`StoredVersion`], and then a `GateDecision` for each [`GateRequest`].
    Train(Box<TrainingTask>),
}

/// A reference to an upload's temporary file.
#[derive(Serialize, Deserialize)]
pub struct UploadOnDisk {
    pub path: PathBuf,
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct TrainingTask {
    pub model: ModelName,
    pub id: Id,
    /// If `None`, the job trains on the stored examples.
    pub corpus: Option<UploadOnDisk>,
    pub test: Option<UploadOnDisk>,
    #[serde(rename = "unlabelled")]
    pub unlabelled_upload: Option<UploadOnDisk>,
    pub job_options: TrainingJobConfig,
}

impl TrainingTask {
    /// Whether the uploaded rows replace those of the active version.
    pub fn is_replace_mode(&self) -> bool {
        self.corpus.is_some() && self.job_options.mode == UploadMode::Replace
    }
}

#[derive(Serialize, Deserialize)]
pub struct TrainingJobConfig {
    pub mode: UploadMode,
    pub keep_examples: bool,
    /// The origin of the file's rows. If `None`, the origin is inferred from the active version's
    /// predictions on those rows.
    pub origin: Option<Origin>,
    pub read_options: ReadOptions,
    pub train_options: TrainOptions,
}

/// Asks the worker whether its candidate version may replace the active `version`.
#[derive(Serialize, Deserialize)]
pub struct GateRequest {
    pub version: u32,
    pub id: Id,
    pub upload_id: Option<Id>,
}

#[derive(Serialize, Deserialize)]
pub enum WorkerEvent<T> {
    Progress { stage: String, fraction: f32 },
    CorpusRead(Box<DryRun>),
    Done(T),
    Failed(ApiError),
}

/// How the corpus and the test file are parsed.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DryRun {
    pub corpus: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Summary>,
}

/// The evaluation of a version on an uploaded corpus.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EvaluateResponse {
    /// The model's name.
    pub model: ModelName,
    /// The number of the evaluated version. The starter model is version 0.
    pub version: u32,
    /// How the corpus was parsed.
    pub corpus: Summary,
    /// The evaluation results.
    #[serde(flatten)]
    pub evaluation: Evaluation,
}

/// The result of storing examples.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AddExamplesResponse {
    /// The number of examples that were added or updated.
    #[serde(rename = "stored")]
    pub stored_count: usize,
    /// The examples' ids in request order, if the examples were sent as a list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ids: Vec<String>,
    /// How the file was parsed, if the examples were sent as a labelled corpus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corpus: Option<Summary>,
}

/// A trained version whose files have been stored, except for the summary, which the server writes.
#[derive(Serialize, Deserialize)]
pub struct StoredVersion {
    pub summary: VersionSummary,
    pub warnings: Vec<String>,
    #[serde(rename = "pretrained")]
    pub pretrained_usage: Option<PretrainedUse>,
    /// The upload that contains the version's rows.
    pub upload_id: Option<Id>,
    /// The upload that the version extends, or `None` in replace mode.
    pub base_upload: Option<BaseUploadId>,
}

#[derive(Serialize, Deserialize)]
pub struct BaseUploadId {
    /// The id of the model's upload, or `None` if the model had no uploaded rows.
    pub upload_id: Option<Id>,
}
