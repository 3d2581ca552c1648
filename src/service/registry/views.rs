//! What is known about a model and its versions.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::store::ModelName;
use crate::store::records::VersionSummary;
use termwise_corpus::Summary;
use termwise_train::TrainOptions;
use termwise_train::report::Report;

/// A model and its versions.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ModelSummary {
    /// The model's name.
    pub name: ModelName,
    /// The number of the active version. Null if no version has been activated.
    #[schema(required)]
    pub active: Option<u32>,
    /// The model's versions, oldest first.
    pub versions: Vec<VersionListItem>,
    /// Whether predictions require an API key.
    #[serde(default)]
    #[serde(rename = "closed")]
    pub requires_authentication: bool,
    /// The error, if the model's log is corrupt. Activating a version restores predictions.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "damage")]
    pub corruption: Option<String>,
}

/// One entry in a list of versions.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionListItem {
    /// The version number. Numbers start at 1 and are never reused.
    pub version: u32,
    /// Whether this is the active version.
    pub active: bool,
    /// The metadata that was recorded when the version was created.
    #[serde(flatten)]
    pub summary: VersionSummary,
}

/// The details of a version. An imported version has no `options`, `corpus` or `report`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionDetail {
    /// The model's name.
    pub model: ModelName,
    /// The version's summary, as in the model's list of versions.
    #[serde(flatten)]
    pub version: VersionListItem,
    /// The training options. An option is null if the hyperparameter search selected its value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub options: Option<TrainOptions>,
    /// How the corpus file was parsed. Absent if the version was trained on the stored examples.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corpus: Option<Summary>,
    /// The full training report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Report>,
}
