//! Detects drift between a version's recent predictions and its validation baseline.
//!
//! Production traffic never matches the corpus exactly, so with enough texts any test of equality
//! rejects. A signal therefore has to exceed a minimum effect size plus the sampling error of both
//! the window and the validation rows.

use serde::{Deserialize, Serialize};
use termwise_core::model::{BaseRates, DriftBaseline, Task};
use utoipa::ToSchema;

/// The number of most recent predictions that one drift check uses.
pub const WINDOW_SIZE: usize = 400;
/// The number of predictions that the first drift check requires.
pub const MIN_WINDOW_SIZE: usize = 200;
const Z_THRESHOLD: f64 = 3.5;
const OOD_MARGIN: f64 = 0.06;
const CONFIDENCE_MARGIN: f64 = 0.05;
/// The label drift margin, as a total variation distance: the fraction of texts whose label would
/// have to change.
const LABEL_MARGIN: f64 = 0.15;
/// The value drift margin, in standard deviations of the predicted value.
const VALUE_MARGIN: f64 = 0.4;

/// The parts of one prediction that drift detection uses.
#[derive(Clone, Copy)]
pub struct DriftObservation {
    /// The index of the most probable label, before any threshold or rule.
    pub label: u16,
    /// The probability of that label, or the regression value.
    pub score: f32,
    pub is_ood: bool,
    pub is_uncertain: bool,
}

/// A statistic that is monitored for drift.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriftSignal {
    /// The fraction of out-of-distribution texts (`off_topic` or `no_evidence`) has risen.
    OffTopic,
    /// The mean of the top probability has fallen.
    Confidence,
    /// The distribution of the predicted labels has changed.
    Labels,
    /// The mean value that a regression model predicts has changed.
    Value,
}

impl DriftSignal {
    pub const ALL: [Self; 4] = [Self::OffTopic, Self::Confidence, Self::Labels, Self::Value];
}

impl std::fmt::Display for DriftSignal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A signal that has drifted.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DriftAlert {
    pub signal: DriftSignal,
    /// The signal's value on the latest 400 texts. For `labels`, the total variation distance from
    /// the expected distribution: the fraction of texts whose label would have to change.
    #[serde(rename = "observed")]
    pub observed_value: f64,
    /// The value on the validation rows. For `labels`, the distance due to sampling error alone.
    #[serde(rename = "expected")]
    pub expected_value: f64,
}

/// Compares `window` with `drift_baseline`. `base_rates` shift the probabilities, so they
/// replace the baseline's label distribution and disable the confidence signal.
pub fn detect_drift(
    window: impl ExactSizeIterator<Item = DriftObservation>,
    drift_baseline: &DriftBaseline,
    task: Task,
    base_rates: Option<&BaseRates>,
) -> Vec<DriftAlert> {
    let text_count = window.len() as f64;
    let (mut ood_count, mut score_sum) = (0.0, 0.0);
    let mut label_counts = vec![0.0; drift_baseline.predicted_fractions.len().max(1)];
    for observation in window {
        ood_count += f64::from(u8::from(observation.is_ood));
        score_sum += f64::from(observation.score);
        label_counts[usize::from(observation.label)] += 1.0;
    }
    let (ood_fraction, mean) = (ood_count / text_count, score_sum / text_count);
    // The variance of the difference of two sample means is σ² (1/n₁ + 1/n₂).
    let variance_factor = text_count.recip() + f64::from(drift_baseline.rows).recip();
    let compute_sampling_margin = |std_dev: f64| Z_THRESHOLD * std_dev * variance_factor.sqrt();
    let mut alerts = Vec::new();
    let mut check_signal =
        |signal, observed_value: f64, expected_value: f64, exceeds_margin: bool| {
            alerts.extend(exceeds_margin.then_some(DriftAlert {
                signal,
                observed_value,
                expected_value,
            }))
        };

    let baseline = f64::from(drift_baseline.off_topic);
    let ood_std_dev = (baseline.max(0.02) * (1.0 - baseline)).sqrt();
    check_signal(
        DriftSignal::OffTopic,
        ood_fraction,
        baseline,
        ood_fraction > baseline + OOD_MARGIN + compute_sampling_margin(ood_std_dev),
    );

    let (baseline, std_dev) = (
        f64::from(drift_baseline.mean),
        f64::from(drift_baseline.deviation),
    );
    if task == Task::Regression {
        check_signal(
            DriftSignal::Value,
            mean,
            baseline,
            (mean - baseline).abs() > VALUE_MARGIN * std_dev + compute_sampling_margin(std_dev),
        );
        return alerts;
    }
    check_signal(
        DriftSignal::Confidence,
        mean,
        baseline,
        base_rates.is_none()
            && mean < baseline - CONFIDENCE_MARGIN - compute_sampling_margin(std_dev.max(0.1)),
    );

    let baseline = match base_rates {
        Some(_) if task == Task::Multilabel => return alerts,
        Some(base_rates) => &base_rates.rates,
        None => &drift_baseline.predicted_fractions,
    };
    let baseline = baseline.iter().map(|&fraction| f64::from(fraction));
    let total_variation = baseline
        .clone()
        .zip(label_counts)
        .map(|(baseline, count)| (count / text_count - baseline).abs())
        .sum::<f64>()
        / 2.0;
    // For each label, half the mean of a half-normal distribution: σ / √(2π).
    let expected_distance: f64 = baseline
        .map(|fraction| {
            (fraction * (1.0 - fraction).max(0.0) * variance_factor / std::f64::consts::TAU).sqrt()
        })
        .sum();
    check_signal(
        DriftSignal::Labels,
        total_variation,
        expected_distance,
        total_variation > expected_distance + LABEL_MARGIN + compute_sampling_margin(0.4),
    );
    alerts
}
