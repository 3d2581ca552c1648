//! A model's settings, resolved for one version. An incompatible setting is reported and skipped.

use termwise_core::message::Message;
use termwise_core::model::labels::LabelIndex;
use termwise_core::model::{BaseRates, Model, OptionError, PredictOptions, Predictor, Task};

use crate::store::ModelSettings;

#[derive(Clone, Default)]
pub struct VersionSettings {
    min_confidence: Option<f32>,
    threshold: Option<f32>,
    pub base_rates: Option<BaseRates>,
    pub fallback: Option<Fallback>,
    /// The label index of each rule, or `None` if this version lacks the rule's label.
    pub rule_labels: Vec<Option<usize>>,
    /// One reason for each setting that cannot be applied to this version.
    pub incompatibilities: Vec<Message>,
}

#[derive(Clone, Copy)]
pub enum Fallback {
    /// The index of `fallback_label` among the version's labels.
    Label(usize),
    /// `fallback_label` is not one of the version's labels, and is returned as written.
    Verbatim,
}

impl VersionSettings {
    pub fn new(settings: &ModelSettings, model: &Model) -> Self {
        let mut incompatibilities = Vec::new();
        let mut validate_threshold =
            |value: Option<f64>, select_field: fn(&mut PredictOptions) -> &mut Option<f32>| {
                let mut options = PredictOptions::default();
                *select_field(&mut options) = value.map(|value| value as f32);
                model
                    .predictor(&options)
                    .map_err(|error| incompatibilities.push(error.message()))
                    .ok()?;
                *select_field(&mut options)
            };
        let min_confidence = validate_threshold(settings.min_confidence, |options| {
            &mut options.min_confidence
        });
        let threshold = validate_threshold(settings.threshold, |options| &mut options.threshold);
        let mut add_incompatibility =
            |option, reason: String| incompatibilities.push(Message::for_option(option, reason));
        let rates = settings
            .base_rates
            .as_ref()
            .filter(|rates| !rates.is_empty());
        let base_rates = rates.and_then(|rates| {
            model
                .compute_base_rates(rates)
                .map_err(|reason| add_incompatibility("base_rates", reason))
                .ok()
        });
        let label_index = LabelIndex::new(model.labels());
        let fallback = settings.fallback_label.as_ref().and_then(|label| {
            match label_index.find_index(label) {
                _ if model.task() == Task::Regression => {
                    add_incompatibility(
                        "fallback_label",
                        "a regression model has no labels".into(),
                    );
                    None
                }
                label_position => Some(label_position.map_or(Fallback::Verbatim, Fallback::Label)),
            }
        });
        let mut rule_labels = Vec::new();
        for rule in settings.rules() {
            if rule_labels
                .push_mut(label_index.find_index(&rule.label))
                .is_none()
            {
                add_incompatibility(
                    "rules",
                    format!(
                        "rule {:?} assigns the label {:?}, and the model has no such label",
                        rule.name, rule.label
                    ),
                );
            }
        }
        Self {
            min_confidence,
            threshold,
            base_rates,
            fallback,
            rule_labels,
            incompatibilities,
        }
    }

    /// Builds a predictor in which `request_options` take precedence over these settings.
    pub fn build_predictor<'m>(
        &self,
        model: &'m Model,
        request_options: &PredictOptions,
    ) -> Result<Predictor<'m>, OptionError> {
        let options = PredictOptions {
            min_confidence: request_options.min_confidence.or(self.min_confidence),
            threshold: request_options.threshold.or(self.threshold),
            ..request_options.clone()
        };
        Ok(model
            .predictor(&options)?
            .with_base_rates(self.base_rates.as_ref()))
    }
}
