//! What is stored about a version, beside its model.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Id;
use termwise_core::model::{Columns, Model, Task};
use termwise_corpus::{ReadOptions, Summary};
use termwise_train::TrainOptions;
use termwise_train::report::{Metrics, Report};

/// The metadata that is recorded when a version is created.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionSummary {
    /// When the version was saved.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: DateTime<Utc>,
    /// Whether the version was trained or imported.
    pub source: VersionSource,
    /// The id of the job that trained the version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<Id>,
    /// The version's prediction task.
    pub task: Task,
    /// The version's labels. Empty for regression.
    pub labels: Vec<String>,
    /// For binary classification, the label that `threshold` applies to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub positive_label: Option<String>,
    /// The columns of a `record`, if the version was trained on several: first the text columns,
    /// then the categorical columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// The categorical columns among `columns`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub field_columns: Vec<String>,
    /// The number of terms that have weights in the model.
    pub terms: usize,
    /// The size of the model file, in bytes.
    pub file_bytes: usize,
    /// The number of training rows. Absent for an imported version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_fitted: Option<usize>,
    /// The provenance of the training data. Absent for an imported version.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "trained_on")]
    pub provenance: Option<TrainingProvenance>,
    /// The validation metrics. Absent for an imported version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Metrics>,
    /// Why the promotion gate held the version back when it was created with `activate=auto`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "held_back")]
    pub rejection_reason: Option<String>,
}

impl VersionSummary {
    /// The summary of a model that was imported.
    pub fn from_model(model: &Model, file_bytes: usize) -> Self {
        let columns = model.input_columns();
        Self {
            created_at: Utc::now(),
            source: VersionSource::Imported,
            job: None,
            task: model.task(),
            labels: model.labels().to_vec(),
            positive_label: model.positive_label().map(str::to_owned),
            columns: columns
                .names()
                .filter(|_| columns.has_records())
                .map(str::to_owned)
                .collect(),
            field_columns: columns.fields.clone(),
            terms: model.term_count(),
            file_bytes,
            rows_fitted: None,
            provenance: None,
            metrics: None,
            rejection_reason: None,
        }
    }
}

/// The provenance of a version's training data.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrainingProvenance {
    /// The uploaded corpus file, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<UploadedFile>,
    /// Whether the file's rows replaced or extended those of the previous upload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<UploadMode>,
    /// The number of labelled rows per origin.
    pub examples: BTreeMap<String, usize>,
    /// The number of unlabelled texts.
    pub unlabelled: usize,
    /// Changes to the examples up to this time are included.
    #[schema(value_type = String, format = DateTime)]
    pub as_of: DateTime<Utc>,
    /// Whether all the training rows are stored.
    #[serde(rename = "kept")]
    pub are_rows_stored: bool,
}

/// The metadata of an uploaded file.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UploadedFile {
    /// The file name from the multipart form. Absent for a raw request body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The file size, in bytes.
    pub bytes: u64,
    /// The file's SHA-256 digest, in hexadecimal.
    pub sha256: String,
}

/// How an uploaded file is combined with the rows of the previous upload.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum UploadMode {
    /// Replace the previous upload's rows.
    #[default]
    Replace,
    /// Add to the previous upload's rows.
    Add,
}

/// How a version was created.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum VersionSource {
    /// Created by a training job.
    Trained,
    /// Imported from an uploaded model file or weight table.
    Imported,
}

/// What a trained version was made from, and how well it did.
#[derive(Debug, Serialize, Deserialize)]
pub struct TrainingRecord {
    /// The training options; null for those that were left to the search.
    pub options: TrainOptions,
    /// How the file was read, if there was one.
    pub corpus: Option<Summary>,
    /// The full report.
    pub report: Report,
}

impl TrainingRecord {
    /// The columns that `model`, this version's, was trained on. A model file of format 1 does not say.
    pub fn resolve_columns(&self, model: &Model) -> Option<Columns> {
        let read = || {
            Some(
                self.corpus
                    .as_ref()?
                    .select_columns_to_save(&ReadOptions::default()),
            )
        };
        model.header().columns.clone().or_else(read)
    }
}
