//! The right answer for one text, and what such answers say of the live version.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ExampleService;
use crate::api_error::ApiError;
use crate::examples::{Example, ExampleEdit, ExampleSet, PredictionAtFeedback, Target, Timestamp};
use crate::service::LoadedVersion;
use crate::store::ModelName;
use termwise_train::compute_wilson_interval;

/// The result of storing feedback.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct FeedbackResponse {
    /// The model's name.
    pub model: ModelName,
    /// The example's id.
    pub id: String,
    /// The version that was active, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The active version's prediction: a label, a list of labels or a number.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "answered")]
    pub prediction: Option<serde_json::Value>,
    /// Whether the prediction matches the feedback. Absent for regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreed: Option<bool>,
    /// The labels in the feedback that the active version does not have. The next version will
    /// include them, so check their spelling.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new_labels: Vec<String>,
}

/// Feedback statistics per version.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct FeedbackStats {
    /// The versions that were active when feedback was received, oldest first.
    pub versions: Vec<VersionFeedback>,
}

/// Statistics of the feedback that was received while a version was active.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct VersionFeedback {
    /// The version number.
    pub version: u32,
    /// The total number of feedback examples.
    pub received: usize,
    /// The number of feedback examples that differ from the prediction. Many clients send only
    /// corrections, so this count does not give an error rate.
    pub corrections: usize,
    /// The number of feedback examples that were sent with `random_sample`, or that label
    /// consecutive collected texts.
    pub random_sample: usize,
    /// The accuracy on the random sample. Absent if the sample is empty, and for regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The 95% confidence interval of `accuracy`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy_interval: Option<[f64; 2]>,
    /// For regression, the root mean squared error on the random sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
}

impl ExampleService {
    /// `live` is the version that is live, with its answer for the example's text.
    pub async fn record_feedback(
        &self,
        name: ModelName,
        mut example: Example,
        live: Option<(&LoadedVersion, Target)>,
    ) -> Result<FeedbackResponse, ApiError> {
        // A misspelt name must not make a model.
        if !self.registry.models.snapshot().has_model(&name) {
            self.registry.load_manifest_or_not_found(&name).await?;
        }
        let id = example.id().into_owned();
        let mut recorded = FeedbackResponse {
            model: name,
            id,
            version: None,
            prediction: None,
            agreed: None,
            new_labels: Vec::new(),
        };
        if let (Some((live, answer)), Some(target)) = (live, &example.target) {
            recorded.version = Some(live.version);
            recorded.agreed = target
                .value()
                .is_none()
                .then(|| target.agrees_with(&answer));
            recorded.prediction = Some(match &answer {
                Target::Label(label) => label.as_str().into(),
                Target::Labels(labels) => labels.as_slice().into(),
                &Target::Value(value) => value.into(),
            });
            let is_new = |label: &&String| !live.model.labels().contains(label);
            recorded.new_labels = target.labels().iter().filter(is_new).cloned().collect();
            attach_prediction(&mut example, live, answer);
        }
        self.writer
            .write(&recorded.model, [ExampleEdit::Put(example.into())])
            .await?;
        Ok(recorded)
    }

    pub async fn compute_feedback_stats(
        &self,
        name: &ModelName,
    ) -> Result<FeedbackStats, ApiError> {
        self.with_examples(name, |examples| FeedbackStats {
            versions: tally(&examples),
        })
        .await
    }
}

pub(super) fn attach_prediction(example: &mut Example, live: &LoadedVersion, answer: Target) {
    let begun = live
        .id
        .as_ref()
        .map_or(example.timestamp, |id| Timestamp::from(id.created_at()));
    example.prediction = Some(Box::new(PredictionAtFeedback {
        version: live.version,
        version_created_at: begun,
        target: answer,
    }));
}

fn tally(examples: &ExampleSet) -> Vec<VersionFeedback> {
    let mut versions = BTreeMap::<u32, (VersionFeedback, f64, bool)>::new();
    for held in &examples.entries {
        let example = &held.example;
        let (Some(answered), Some(target)) = (&example.prediction, held.target()) else {
            continue;
        };
        let (tally, sample_loss, is_regression) = versions.entry(answered.version).or_default();
        let renamed = examples
            .renames_since(answered.version_created_at)
            .map(|renames| answered.target.map_labels(|label| renames.apply(label)));
        let is_correction = !target.agrees_with(renamed.as_ref().unwrap_or(&answered.target));
        (tally.version, *is_regression) = (answered.version, target.value().is_some());
        tally.received += 1;
        tally.corrections += usize::from(is_correction);
        if held.is_random_sample() {
            tally.random_sample += 1;
            *sample_loss += if *is_regression {
                target.compute_loss(&answered.target)
            } else {
                is_correction.into()
            };
        }
    }
    let finish = |(mut tally, loss, is_regression): (VersionFeedback, f64, bool)| {
        let rows = tally.random_sample as f64;
        let loss = (rows > 0.0).then(|| loss / rows);
        tally.rmse = loss.filter(|_| is_regression).map(f64::sqrt);
        tally.accuracy = loss.filter(|_| !is_regression).map(|loss| 1.0 - loss);
        tally.accuracy_interval = tally
            .accuracy
            .map(|accuracy| compute_wilson_interval(accuracy, rows).into());
        tally
    };
    versions.into_values().map(finish).collect()
}
