//! A model's settings. They are part of its head, so they change in order with its versions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A model's settings. A field in a prediction request overrides the setting of the same name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    /// A prediction whose confidence is below this value is marked `uncertain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 1)]
    pub min_confidence: Option<f64>,
    /// The decision threshold: for the positive label in binary classification, or for every label
    /// in multi-label classification.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 1)]
    pub threshold: Option<f64>,
    /// The label to return for an uncertain prediction. It does not have to be a label of the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_label: Option<String>,
    /// The class priors in production traffic, such as `{"spam": 0.01}`. Probabilities, `bias` and
    /// the recommended thresholds are adjusted to these priors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_rates: Option<BTreeMap<String, f64>>,
    /// Rules that override the prediction. The first rule that matches a text sets its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<LabelRule>>,
    /// Retrain automatically after this many new labelled examples. The promotion gate applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1)]
    pub retrain_after: Option<u32>,
    /// The fraction of predicted texts to sample at random and store as unlabelled examples.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 1)]
    pub collect: Option<f64>,
    /// A version that also scores the traffic. Its predictions are not returned to clients.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<ShadowSetting>,
    /// A version that serves a fraction of the traffic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canary: Option<CanarySetting>,
}

/// A rule that assigns a label to texts that contain any of `words`, or that match `pattern`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LabelRule {
    /// The name that identifies the rule in predictions.
    pub name: String,
    /// Words or phrases, matched case-insensitively.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<Vec<String>>,
    /// A regular expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// The label to assign, which must be one of the model's labels.
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ShadowSetting {
    /// The number of the shadow version.
    pub version: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CanarySetting {
    /// The number of the canary version.
    pub version: u32,
    /// The fraction of texts to route to the canary. A given text is always routed to the same
    /// version.
    #[schema(minimum = 0, maximum = 1)]
    #[serde(rename = "share")]
    pub fraction: f64,
}

impl ModelSettings {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn rules(&self) -> &[LabelRule] {
        self.rules.as_deref().unwrap_or_default()
    }

    /// The setting that is trying this version out, if one is.
    pub fn find_experiment_setting(&self, version: u32) -> Option<&'static str> {
        let is_shadow = self.shadow.is_some_and(|shadow| shadow.version == version);
        let is_canary = self.canary.is_some_and(|canary| canary.version == version);
        is_canary
            .then_some("canary")
            .or(is_shadow.then_some("shadow"))
    }

    /// A version that goes live is on trial no longer.
    pub(super) fn end_trial_of(&mut self, live: Option<u32>) {
        self.shadow.take_if(|shadow| Some(shadow.version) == live);
        self.canary.take_if(|canary| Some(canary.version) == live);
    }
}
