//! The model header: all parameters other than the vocabulary and the weights.

use serde::{Deserialize, Serialize};

use super::error::ensure_valid;
use super::{Columns, DriftBaseline, FeatureSpec, ModelError, OodDetector, Task, Weighting, math};
use crate::text::CleaningConfig;

/// The bound on weights and scales, which guarantees that no text can overflow a score.
const MAX_WEIGHT_MAGNITUDE: f32 = 1e18;

/// A model's metadata and parameters, stored as JSON in the model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// The prediction task.
    pub task: Task,
    /// The label names. With two classes, the second label is the positive one.
    pub labels: Vec<String>,
    /// The bias of each output. Two classes share one output, the positive label's log-odds.
    pub bias: Vec<f32>,
    /// The decision threshold of each label of a multi-label model. The list is empty for other
    /// tasks.
    pub thresholds: Vec<f32>,
    /// The calibration parameter for more than two classes; see
    /// [`math::compute_saturation_factor`].
    pub saturation: f32,
    /// The conversion from term counts to feature values.
    pub weighting: Weighting,
    /// The stemmer language, or `None` for no stemming.
    pub stem: Option<String>,
    /// The custom features.
    pub features: Vec<FeatureSpec>,
    /// The category terms, whose weight rows follow those of the custom features.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<String>,
    /// The text cleaning configuration. `None` disables all cleaning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleaning: Option<CleaningConfig>,
    /// The expected vocabulary coverage of in-distribution texts.
    #[serde(rename = "familiarity")]
    pub coverage_baseline: CoverageBaseline,
    /// The column schema of the training file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Columns>,
    /// The out-of-distribution detector, if training fitted one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "topic")]
    pub ood_detector: Option<OodDetector>,
    /// The reference statistics for drift detection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "expected")]
    pub drift_baseline: Option<DriftBaseline>,
    /// The `[min, max]` range to which a regression model clamps its predictions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<[f32; 2]>,
}

/// The vocabulary coverage that is expected of new texts from the training distribution.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoverageBaseline {
    /// The expected fraction of in-vocabulary words.
    pub coverage: f32,
    /// The id of the first rare word. Words are sorted by descending frequency, and those with a
    /// lower id are common.
    pub first_rare_word: u32,
    /// The expected fraction of common words.
    #[serde(rename = "common_share")]
    pub common_word_fraction: f32,
    /// The id of the first word that occurred only in augmented texts. This word and all later ones
    /// count as unknown for coverage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "first_unseen_word")]
    pub first_synthetic_word: Option<u32>,
}

impl CoverageBaseline {
    /// Returns whether a text has too few known words for a reliable prediction. A large vocabulary
    /// includes rare words from other languages, so a longer text must also have enough common
    /// words.
    pub(super) fn is_low_coverage(
        &self,
        word_count: usize,
        known_count: usize,
        common_count: usize,
    ) -> bool {
        const MIN_WORD_COUNT: usize = 6;
        let compute_fraction = |count: usize| count as f32 / word_count as f32;
        known_count == 0
            || compute_fraction(known_count) < 0.5 * self.coverage
            || (word_count >= MIN_WORD_COUNT
                && compute_fraction(common_count) < 0.4 * self.common_word_fraction)
    }
}

impl Task {
    /// Returns the number of scores that a model with `label_count` labels computes.
    #[doc(hidden)]
    #[inline]
    pub fn output_count(self, label_count: usize) -> usize {
        match self {
            Self::Regression => 1,
            Self::Classification if label_count == 2 => 1,
            _ => label_count,
        }
    }

    /// Converts scores to one probability per label. A regression score is copied unchanged.
    #[doc(hidden)]
    #[inline(always)]
    pub fn to_probabilities(self, scores: &[f32], probabilities: &mut Vec<f32>) {
        probabilities.clear();
        match (self, scores) {
            (Self::Classification, &[log_odds]) => {
                probabilities.extend([-log_odds, log_odds].map(math::sigmoid))
            }
            (Self::Classification, _) => {
                probabilities.extend_from_slice(scores);
                math::softmax(probabilities);
            }
            (Self::Multilabel, _) => {
                probabilities.extend_from_slice(scores);
                for value in probabilities {
                    *value = math::sigmoid(*value);
                }
            }
            (Self::Regression, _) => probabilities.extend_from_slice(scores),
        }
    }
}

/// Returns the labels that a multi-label model predicts: those whose probability is at least
/// `get_threshold(label)`.
#[inline]
pub fn select_labels(
    probabilities: &[f32],
    get_threshold: impl Fn(usize) -> f32,
) -> impl Iterator<Item = usize> {
    (0..probabilities.len()).filter(move |&label| probabilities[label] >= get_threshold(label))
}

/// Clamps a regression prediction to `range`, the `[min, max]` of the training targets.
#[inline]
pub fn clamp_to_range(range: Option<[f32; 2]>, prediction: &mut [f32]) {
    if let Some([low, high]) = range {
        prediction[0] = prediction[0].clamp(low, high);
    }
}

impl Header {
    /// Returns the name of a custom feature or category. Category indices follow feature indices.
    pub(super) fn get_feature_name(&self, feature_index: usize) -> &str {
        match feature_index.checked_sub(self.features.len()) {
            Some(category_index) => &self.categories[category_index],
            None => &self.features[feature_index].name,
        }
    }

    /// Returns whether the model is a two-class classifier, which has a single output.
    #[inline]
    pub fn is_binary(&self) -> bool {
        self.task == Task::Classification && self.labels.len() == 2
    }

    /// Validates the header. Messages use the field names of the model file.
    pub(super) fn validate(&self) -> Result<(), ModelError> {
        self.validate_labels()?;
        self.validate_calibration()?;
        if let Some(baseline) = &self.drift_baseline {
            baseline.validate(self.labels.len())?;
        }
        validate_magnitudes("bias", self.bias.iter().copied())?;
        validate_magnitudes("unknown_scale", [self.weighting.unknown_scale].into_iter())?;
        let boost = self.weighting.leading_token_boost;
        ensure_valid!(
            (1.0..=10.0).contains(&boost),
            "`opening_boost` is {boost}; expected a value from 1 to 10"
        );
        Ok(())
    }

    fn validate_labels(&self) -> Result<(), ModelError> {
        let label_count = self.labels.len();
        let (is_label_count_valid, expected_count) = match self.task {
            Task::Classification => (label_count >= 2, "at least two labels"),
            Task::Multilabel => (label_count >= 1, "at least one label"),
            Task::Regression => (label_count == 0, "no labels"),
        };
        ensure_valid!(
            is_label_count_valid,
            "`labels` has length {label_count}; expected {expected_count} for a {} model",
            self.task
        );
        ensure_valid!(
            label_count <= usize::from(u16::MAX),
            "`labels` has length {label_count}; expected at most 65,535 labels"
        );
        let mut seen_labels = hashbrown::HashSet::with_capacity(label_count);
        for label in &self.labels {
            ensure_valid!(
                seen_labels.insert(label),
                "label {label:?} is listed twice in `labels`"
            );
        }
        let output_count = self.task.output_count(label_count);
        ensure_valid!(
            self.bias.len() == output_count,
            "`bias` has {} elements; expected {output_count}",
            self.bias.len()
        );
        Ok(())
    }

    fn validate_calibration(&self) -> Result<(), ModelError> {
        let Self {
            task, saturation, ..
        } = *self;
        let threshold_count = match task {
            Task::Multilabel => self.labels.len(),
            Task::Classification | Task::Regression => 0,
        };
        ensure_valid!(
            self.thresholds.len() == threshold_count,
            "`thresholds` has {} elements; expected {threshold_count} for this {task} model",
            self.thresholds.len()
        );
        for threshold in &self.thresholds {
            ensure_valid!(
                (0.0..=1.0).contains(threshold),
                "`thresholds` contains {threshold}; expected values from 0 to 1"
            );
        }
        ensure_valid!(
            (0.0..=1e3).contains(&saturation),
            "`saturation` is {saturation}; expected a value from 0 to 1000"
        );
        if let Some([min, max]) = self.range {
            ensure_valid!(
                task == Task::Regression,
                "`range` is set on a {task} model; expected it only on a regression model"
            );
            ensure_valid!(min <= max, "`range` is [{min}, {max}]; expected [min, max]");
        }
        Ok(())
    }
}

/// Checks that each of `numbers`, the contents of the field or tensor `name`, is within
/// [`MAX_WEIGHT_MAGNITUDE`]. NaN is rejected.
pub(super) fn validate_magnitudes(
    name: &str,
    mut numbers: impl Iterator<Item = f32> + Clone,
) -> Result<(), ModelError> {
    let is_in_range = |number: f32| number.abs() <= MAX_WEIGHT_MAGNITUDE;
    // Unlike `all`, a fold has no early exit, so the compiler can vectorize it.
    let are_all_in_range = numbers.clone().fold(true, |all_in_range, number| {
        all_in_range & is_in_range(number)
    });
    ensure_valid!(
        are_all_in_range,
        "`{name}` contains {:e}; expected a magnitude of at most {MAX_WEIGHT_MAGNITUDE:e}",
        numbers
            .find(|&number| !is_in_range(number))
            .unwrap_or(f32::NAN)
    );
    Ok(())
}
