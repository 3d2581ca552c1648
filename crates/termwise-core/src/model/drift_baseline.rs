//! The reference statistics that drift detection compares with production traffic.

use serde::{Deserialize, Serialize};

use super::Model;
use super::error::{ModelError, ensure_valid};

/// Statistics of a model's predictions on the validation rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DriftBaseline {
    /// The number of rows that the statistics were computed from.
    pub rows: u32,
    /// The class prior of each label, which the predicted probabilities assume.
    pub priors: Vec<f32>,
    /// For each label, the fraction of rows for which it is the most probable label.
    #[serde(rename = "shares")]
    pub predicted_fractions: Vec<f32>,
    /// The mean of the top probability or, for regression, of the predicted value.
    pub mean: f32,
    /// The standard deviation of the same quantity as `mean`.
    pub deviation: f32,
    /// The fraction of rows with the uncertainty reason `no_evidence` or `off_topic`.
    pub off_topic: f32,
}

impl DriftBaseline {
    /// Validates the baseline. Messages use the field names of the model file.
    pub(super) fn validate(&self, label_count: usize) -> Result<(), ModelError> {
        ensure_valid!(
            self.rows > 0,
            "drift baseline field `rows` is 0; expected at least 1"
        );
        for (field, length) in [
            ("priors", self.priors.len()),
            ("shares", self.predicted_fractions.len()),
        ] {
            ensure_valid!(
                length == label_count,
                "drift baseline field `{field}` has {length} elements; expected {label_count}"
            );
        }
        for &prior in &self.priors {
            ensure_valid!(
                prior > 0.0 && prior < 1.0,
                "drift baseline field `priors` contains {prior}; expected above 0 and below 1"
            );
        }
        Ok(())
    }
}

impl Model {
    /// Returns this model with `baseline` stored in its header.
    #[doc(hidden)]
    pub fn with_drift_baseline(mut self, baseline: DriftBaseline) -> Self {
        self.header.drift_baseline = Some(baseline);
        self
    }
}
