//! Converts scores to a prediction.

use super::explain::Explainer;
use super::labels::LabelIndex;
use super::{
    BaseRates, Model, OptionError, PredictOptions, Prediction, Task, UncertaintyReason, math,
    select_labels,
};
use crate::text::PackedRecord;

/// A model together with validated prediction options.
#[derive(Clone, Debug)]
pub struct Predictor<'m> {
    model: &'m Model,
    /// The options, except for `explain`, which is resolved to `explained_label`.
    options: PredictOptions,
    explained_label: Option<usize>,
    /// The base-rate adjustment of each output's score.
    score_shifts: Option<std::sync::Arc<[f32]>>,
}

/// The result of applying the decision rule to the probabilities.
struct Decision {
    /// The index of the label that is explained by default.
    label: usize,
    /// The probability that is compared with `min_confidence`.
    confidence: f32,
}

impl Model {
    /// Predicts with the default options.
    pub fn predict(&self, text: &str) -> Prediction<'_> {
        Predictor {
            model: self,
            options: PredictOptions::default(),
            explained_label: None,
            score_shifts: None,
        }
        .predict(text)
    }

    /// Validates `options` for this model, and returns a predictor for any number of texts.
    pub fn predictor(&self, options: &PredictOptions) -> Result<Predictor<'_>, OptionError> {
        let reject_option = |option, problem: &str| {
            Err(OptionError {
                option,
                problem: problem.to_owned(),
            })
        };
        for (option, value) in [
            ("threshold", options.threshold),
            ("min_confidence", options.min_confidence),
        ] {
            match value {
                Some(value) if !(0.0..=1.0).contains(&value) => {
                    return reject_option(option, &format!("{value} is not from 0 to 1"));
                }
                Some(_) if self.task() == Task::Regression => {
                    return reject_option(option, "a regression model has no probabilities");
                }
                _ => {}
            }
        }
        if options.threshold.is_some()
            && self.task() == Task::Classification
            && !self.header.is_binary()
        {
            return reject_option(
                "threshold",
                "requires a two-class or multi-label model; use min_confidence for more classes",
            );
        }
        if options.top_labels == Some(0) {
            return reject_option("top_labels", "must be at least 1, but is 0");
        }
        let explained_label = match &options.explain {
            None => None,
            Some(label) => match LabelIndex::new(self.labels()).find_index(label) {
                None => {
                    return reject_option("explain", &format!("the model has no label {label:?}"));
                }
                label_index => label_index,
            },
        };
        Ok(Predictor {
            model: self,
            options: PredictOptions {
                explain: None,
                ..*options
            },
            explained_label,
            score_shifts: None,
        })
    }
}

impl<'m> Predictor<'m> {
    /// Returns this predictor with its scores adjusted for `rates`, or unadjusted for `None`.
    #[doc(hidden)]
    pub fn with_base_rates(self, rates: Option<&BaseRates>) -> Self {
        Self {
            score_shifts: rates.map(|rates| rates.score_shifts.clone()),
            ..self
        }
    }

    /// Predicts the target of one text or [record](Model::record).
    pub fn predict(&self, text: &str) -> Prediction<'m> {
        self.model.with_scores(text, |buffers| {
            let mut prediction = Prediction::default();
            let mut shifted_probabilities = Vec::new();
            if let Some(score_shifts) = &self.score_shifts {
                let scores: Vec<_> = buffers
                    .scores
                    .iter()
                    .zip(&**score_shifts)
                    .map(|(score, shift)| score + shift)
                    .collect();
                self.model
                    .task()
                    .to_probabilities(&scores, &mut shifted_probabilities);
            }
            let probabilities = if shifted_probabilities.is_empty() {
                &buffers.probabilities
            } else {
                &shifted_probabilities
            };
            let decision = self.apply_decision_rule(probabilities, &mut prediction);
            let ood_features = self.model.compute_ood_features(buffers);
            let is_low_confidence = self
                .options
                .min_confidence
                .is_some_and(|min_confidence| decision.confidence < min_confidence);
            let reason =
                ood_features.get_uncertainty_reason(self.model.header.ood_detector.as_ref());
            prediction.reason =
                reason.or(is_low_confidence.then_some(UncertaintyReason::LowConfidence));
            (prediction.coverage, prediction.uncertain) =
                (ood_features.coverage, prediction.reason.is_some());
            if self.options.top_terms > 0 {
                let explainer = Explainer {
                    model: self.model,
                    buffers,
                    record: PackedRecord::parse(text),
                    score_shifts: self.score_shifts.as_deref(),
                };
                explainer.write_explanation(
                    self.explained_label.unwrap_or(decision.label),
                    &self.options,
                    &mut prediction,
                );
            }
            prediction
        })
    }

    /// Writes the probabilities and the predicted label, labels or value to `prediction`.
    fn apply_decision_rule(
        &self,
        probabilities: &[f32],
        prediction: &mut Prediction<'m>,
    ) -> Decision {
        let header = &self.model.header;
        if header.task == Task::Regression {
            prediction.value = Some(probabilities[0]);
            return Decision {
                label: 0,
                confidence: 1.0,
            };
        }
        let get_label_name = |label: usize| header.labels[label].as_str();
        let top_label = math::argmax(probabilities);
        prediction.probabilities = match self.options.top_labels {
            Some(1) => vec![(get_label_name(top_label), probabilities[top_label])],
            max_count => {
                let ranked_labels = rank_labels(
                    probabilities,
                    0..probabilities.len(),
                    max_count.unwrap_or(usize::MAX),
                );
                ranked_labels
                    .map(|label| (get_label_name(label), probabilities[label]))
                    .collect()
            }
        };
        if header.task == Task::Classification {
            let label = self.options.threshold.map_or(top_label, |threshold| {
                usize::from(probabilities[1] >= threshold)
            });
            prediction.label = Some(get_label_name(label));
            return Decision {
                label,
                confidence: probabilities[label],
            };
        }
        let selected_labels = select_labels(probabilities, |label| {
            self.options.threshold.unwrap_or(header.thresholds[label])
        });
        let selected_labels: Vec<_> =
            rank_labels(probabilities, selected_labels, usize::MAX).collect();
        prediction.labels = Some(
            selected_labels
                .iter()
                .map(|&label| get_label_name(label))
                .collect(),
        );
        let confidence = selected_labels
            .last()
            .map_or(1.0 - probabilities[top_label], |&least_probable_label| {
                probabilities[least_probable_label]
            });
        Decision {
            label: selected_labels.first().copied().unwrap_or(top_label),
            confidence,
        }
    }
}

/// Returns the `max_count` most probable of `labels`, in descending order of probability.
fn rank_labels(
    probabilities: &[f32],
    labels: impl Iterator<Item = usize>,
    max_count: usize,
) -> impl Iterator<Item = usize> {
    // Non-negative floats have the same order as their bit patterns, and integers sort several
    // times faster.
    let mut sort_keys: Vec<_> = labels
        .map(|label| u64::from(!probabilities[label].to_bits()) << 32 | label as u64)
        .collect();
    if max_count < sort_keys.len() {
        sort_keys.select_nth_unstable(max_count);
        sort_keys.truncate(max_count);
    }
    sort_keys.sort_unstable();
    sort_keys.into_iter().map(|key| key as u32 as usize)
}
