//! Routes a text to the requested version or its canary, applies the model's settings to the
//! prediction, and records the traffic.

use std::borrow::Cow;

use termwise_core::model::{OptionError, PredictOptions, Prediction, Predictor};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::version_settings::{Fallback, VersionSettings};
use super::{LoadedVersion, ServingPolicy};
use crate::examples::Target;

/// The version that a request selected, with its model's settings.
#[derive(Clone, Copy)]
pub struct ResolvedVersion<'m> {
    pub loaded_version: &'m LoadedVersion,
    pub policy: Option<&'m ServingPolicy>,
    /// Whether `loaded_version` is the model's active version.
    pub is_active: bool,
    /// Whether the request specified a version number, which disables the canary.
    pub is_pinned: bool,
    /// Whether the texts count toward metrics, drift detection, shadow scoring and sampling.
    pub is_monitored: bool,
}

/// A prediction, and the number of the version that made it.
pub struct VersionedPrediction<'m> {
    pub prediction: Prediction<'m>,
    pub version: u32,
}

/// Predicts the texts of one request, with options that are validated for each eligible version.
pub struct PredictionRouter<'m> {
    resolved_version: ResolvedVersion<'m>,
    primary_predictor: VersionPredictor<'m>,
    canary: Option<Box<CanaryRoute<'m>>>,
    /// The shadow uses the model's threshold, so its predictions are not comparable with those of a
    /// request that overrides the threshold.
    has_request_threshold: bool,
}

struct CanaryRoute<'m> {
    predictor: VersionPredictor<'m>,
    traffic_fraction: f64,
}

struct VersionPredictor<'m> {
    loaded_version: &'m LoadedVersion,
    predictor: Predictor<'m>,
    version_settings: Option<Cow<'m, VersionSettings>>,
}

impl<'m> ResolvedVersion<'m> {
    pub fn has_canary(&self) -> bool {
        !self.is_pinned && self.policy.is_some_and(|policy| policy.canary.is_some())
    }

    pub fn has_rules(&self) -> bool {
        self.policy
            .is_some_and(|policy| !policy.settings.rules().is_empty())
    }

    /// Returns the number of regular expressions that may run on each text.
    pub fn pattern_count(&self) -> usize {
        let canary_pattern_count = self
            .policy
            .and_then(|policy| policy.canary.as_ref())
            .map_or(0, |canary| canary.loaded_version.model.pattern_count());
        self.loaded_version
            .model
            .pattern_count()
            .max(canary_pattern_count)
            + self.policy.map_or(0, ServingPolicy::pattern_count)
    }

    /// Predicts `text` with the model's settings, except for the fallback label, which is not a
    /// prediction of the model.
    pub fn predict_without_fallback(self, text: &str) -> Target {
        let options = PredictOptions::without_explanation();
        let PredictionRouter {
            primary_predictor, ..
        } = self
            .into_router(&options)
            .expect("the options without explanation are valid for every model");
        let mut prediction = primary_predictor.predictor.predict(text);
        prediction.uncertain = false;
        if let Some((policy, version_settings)) = self
            .policy
            .zip(primary_predictor.version_settings.as_deref())
        {
            primary_predictor.apply_rules_and_fallback(
                policy,
                version_settings,
                text,
                &mut prediction,
            );
        }
        Target::from_prediction(&prediction)
    }

    #[inline]
    pub fn into_router(
        self,
        options: &PredictOptions,
    ) -> Result<PredictionRouter<'m>, OptionError> {
        let Some(policy) = self.policy else {
            let primary_predictor = VersionPredictor {
                loaded_version: self.loaded_version,
                predictor: self.loaded_version.model.predictor(options)?,
                version_settings: None,
            };
            return Ok(PredictionRouter {
                resolved_version: self,
                primary_predictor,
                canary: None,
                has_request_threshold: false,
            });
        };
        let build_predictor =
            |loaded_version: &'m LoadedVersion, version_settings: Cow<'m, VersionSettings>| {
                Ok(VersionPredictor {
                    loaded_version,
                    predictor: version_settings.build_predictor(&loaded_version.model, options)?,
                    version_settings: Some(version_settings),
                })
            };
        let version_settings = match self.is_active {
            true => Cow::Borrowed(&policy.active_settings),
            false => Cow::Owned(VersionSettings::new(
                &policy.settings,
                &self.loaded_version.model,
            )),
        };
        // If the options are invalid only for the canary, the request skips the canary.
        let canary = policy
            .canary
            .as_ref()
            .zip(policy.settings.canary)
            .filter(|_| !self.is_pinned);
        let canary = canary.and_then(|(experiment, canary_setting)| {
            let canary_settings = Cow::Borrowed(&experiment.version_settings);
            Some(Box::new(CanaryRoute {
                predictor: build_predictor(&experiment.loaded_version, canary_settings).ok()?,
                traffic_fraction: canary_setting.fraction,
            }))
        });
        Ok(PredictionRouter {
            resolved_version: self,
            primary_predictor: build_predictor(self.loaded_version, version_settings)?,
            canary,
            has_request_threshold: options.threshold.is_some(),
        })
    }
}

impl CanaryRoute<'_> {
    /// Returns whether the canary predicts `text`. The version number seeds the hash, so that each
    /// canary receives a different subset of the texts.
    #[inline]
    fn accepts_text(&self, text: &str) -> bool {
        let hash = xxh3_64_with_seed(
            text.as_bytes(),
            self.predictor.loaded_version.version.into(),
        );
        (hash as f64) < self.traffic_fraction * u64::MAX as f64
    }
}

impl<'m> PredictionRouter<'m> {
    /// Predicts `text`, and records the prediction if the request is monitored.
    #[inline]
    pub fn predict(&self, text: &str) -> VersionedPrediction<'m> {
        let Some(policy) = self.resolved_version.policy else {
            let prediction = self.primary_predictor.predictor.predict(text);
            if self.resolved_version.is_monitored {
                self.primary_predictor
                    .loaded_version
                    .record_prediction(&prediction, None);
            }
            return VersionedPrediction {
                prediction,
                version: self.primary_predictor.loaded_version.version,
            };
        };
        let canary = self
            .canary
            .as_deref()
            .filter(|canary| canary.accepts_text(text));
        let version_predictor = canary.map_or(&self.primary_predictor, |canary| &canary.predictor);
        let loaded_version = version_predictor.loaded_version;
        let mut prediction = version_predictor.predictor.predict(text);
        if self.resolved_version.is_active && self.resolved_version.is_monitored {
            if let Some(shadow) = &policy.shadow
                && canary.is_none()
                && !self.has_request_threshold
            {
                policy.shadow_queue.enqueue_text(
                    shadow,
                    text,
                    Target::from_prediction(&prediction),
                );
            }
            if policy
                .settings
                .collect
                .is_some_and(|fraction| fastrand::f64() < fraction)
            {
                policy.sample_queue.enqueue_text(&loaded_version.name, text);
            }
        }
        let version_settings = version_predictor
            .version_settings
            .as_deref()
            .expect("`into_router` sets `version_settings` when the model has a policy");
        version_predictor.apply_rules_and_fallback(policy, version_settings, text, &mut prediction);
        if self.resolved_version.is_monitored {
            loaded_version.record_prediction(&prediction, version_settings.base_rates.as_ref());
        }
        VersionedPrediction {
            prediction,
            version: loaded_version.version,
        }
    }
}

impl<'m> VersionPredictor<'m> {
    /// Applies the first matching rule, or else the fallback label if `prediction` is uncertain. In
    /// a multi-label prediction, a rule adds its label and the fallback replaces all the labels.
    fn apply_rules_and_fallback(
        &self,
        policy: &'m ServingPolicy,
        version_settings: &VersionSettings,
        text: &str,
        prediction: &mut Prediction<'m>,
    ) {
        let get_label_name = |label: usize| self.loaded_version.model.labels()[label].as_str();
        let label = match (
            policy.find_matching_rule(text, version_settings),
            version_settings.fallback,
        ) {
            (Some(rule_match), _) => {
                prediction.rule = Some(rule_match.rule_name);
                prediction.uncertain = false;
                prediction.reason = None;
                get_label_name(rule_match.label_index)
            }
            (None, Some(Fallback::Label(label))) if prediction.uncertain => get_label_name(label),
            (None, Some(Fallback::Verbatim)) if prediction.uncertain => policy
                .settings
                .fallback_label
                .as_deref()
                .unwrap_or_default(),
            (None, _) => return,
        };
        match &mut prediction.labels {
            Some(labels) => {
                labels
                    .retain(|&existing_label| existing_label != label && prediction.rule.is_some());
                labels.insert(0, label);
            }
            None => prediction.label = Some(label),
        }
    }
}
