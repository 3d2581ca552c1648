//! Statistics of the predictions that one version has made on this replica since it was loaded.

use std::collections::{BTreeMap, VecDeque};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use termwise_core::model::{BaseRates, Model};
use utoipa::ToSchema;

use super::drift::{self, DriftAlert, DriftObservation, MIN_WINDOW_SIZE, WINDOW_SIZE};

const COVERAGE_BOUNDS: [f32; 7] = [0.1, 0.25, 0.5, 0.7, 0.8, 0.9, 0.95];
const CONFIDENCE_BOUNDS: [f32; 9] = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99];
const MAX_RECENT_TEXTS: usize = 1000;
const TEXTS_PER_DRIFT_CHECK: u64 = 50;
const HISTORY_MINUTES: usize = 60;

pub struct TrafficStats {
    pub totals: TrafficTotals,
    recent_observations: VecDeque<DriftObservation>,
    minutes: VecDeque<MinuteStats>,
    minute_start_time: DateTime<Utc>,
    /// The cumulative sums at `minute_start_time`.
    minute_start_sums: CumulativeSums,
    /// The latest alerts. They are cleared after a full window without an alert.
    pub drift_alerts: Vec<DriftAlert>,
    text_count_at_last_drift: u64,
    /// The first alerts of the current drift episode, until the monitoring loop reports them.
    pub unreported_drift: Option<Vec<DriftAlert>>,
}

#[derive(Clone, Copy, Default)]
struct CumulativeSums {
    text_count: u64,
    score_sum: f64,
    uncertain_count: u64,
}

/// Means over a set of predictions.
struct PredictionMeans {
    /// The mean top probability, or the mean regression value.
    score: f64,
    uncertain_fraction: f64,
    ood_fraction: f64,
}

#[derive(Clone)]
pub struct TrafficTotals {
    pub text_count: u64,
    pub label_counts: Vec<u64>,
    pub uncertain_count: u64,
    pub ood_count: u64,
    pub coverage: Histogram,
    /// The top probabilities. For regression it holds the predicted values, and only `sum` is used.
    pub confidence: Histogram,
}

/// A histogram. `counts[bounds.len()]` counts the values that exceed every bound.
#[derive(Clone)]
pub struct Histogram {
    pub bounds: &'static [f32],
    pub counts: [u64; 10],
    pub sum: f64,
}

impl Histogram {
    fn new(bounds: &'static [f32]) -> Self {
        Self {
            bounds,
            counts: [0; _],
            sum: 0.0,
        }
    }

    #[inline]
    fn observe(&mut self, value: f32) {
        self.counts[self.bounds.iter().filter(|&&bound| value > bound).count()] += 1;
        self.sum += f64::from(value);
    }
}

/// The traffic statistics of one minute.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct MinuteStats {
    #[schema(value_type = String, format = DateTime)]
    pub start: DateTime<Utc>,
    pub texts: u64,
    /// The mean top probability or, for regression, the mean value. Absent if there were no texts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
    /// The fraction of predictions that were uncertain.
    #[serde(rename = "uncertain", skip_serializing_if = "Option::is_none")]
    pub uncertain_fraction: Option<f64>,
}

/// Summary statistics of a set of predictions.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct TrafficSummary {
    /// The number of texts.
    pub texts: usize,
    /// For each label, the fraction of texts for which it is the most probable.
    pub labels: BTreeMap<String, f64>,
    /// The mean top probability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The mean predicted value of a regression model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The fraction of predictions that were uncertain. The training baseline does not apply
    /// `min_confidence`.
    #[serde(rename = "uncertain")]
    pub uncertain_fraction: f64,
    /// The fraction of predictions that were uncertain because of `off_topic` or `no_evidence`.
    pub off_topic: f64,
}

impl TrafficSummary {
    fn new(
        model: &Model,
        text_count: usize,
        label_fractions: impl Iterator<Item = f64>,
        means: PredictionMeans,
    ) -> Self {
        let has_labels = !model.labels().is_empty();
        Self {
            texts: text_count,
            labels: model
                .labels()
                .iter()
                .cloned()
                .zip(label_fractions)
                .filter(|&(_, fraction)| fraction > 0.0)
                .collect(),
            confidence: has_labels.then_some(means.score),
            value: (!has_labels).then_some(means.score),
            uncertain_fraction: means.uncertain_fraction,
            off_topic: means.ood_fraction,
        }
    }

    /// Summarizes the validation rows. `base_rates` replace their label distribution.
    pub fn from_baseline(model: &Model, base_rates: Option<&BaseRates>) -> Option<Self> {
        let baseline = model.header().drift_baseline.as_ref()?;
        let label_fractions = base_rates
            .map_or(&baseline.predicted_fractions, |base_rates| {
                &base_rates.rates
            })
            .iter()
            .map(|&fraction| fraction.into());
        Some(Self::new(
            model,
            baseline.rows as usize,
            label_fractions,
            PredictionMeans {
                score: baseline.mean.into(),
                uncertain_fraction: baseline.off_topic.into(),
                ood_fraction: baseline.off_topic.into(),
            },
        ))
    }
}

impl TrafficStats {
    pub fn new(label_count: usize) -> Self {
        let (coverage, confidence) = (
            Histogram::new(&COVERAGE_BOUNDS),
            Histogram::new(&CONFIDENCE_BOUNDS),
        );
        Self {
            totals: TrafficTotals {
                text_count: 0,
                label_counts: vec![0; label_count],
                uncertain_count: 0,
                ood_count: 0,
                coverage,
                confidence,
            },
            recent_observations: VecDeque::new(),
            minutes: VecDeque::new(),
            minute_start_time: Utc::now(),
            minute_start_sums: CumulativeSums::default(),
            drift_alerts: Vec::new(),
            text_count_at_last_drift: 0,
            unreported_drift: None,
        }
    }

    #[inline]
    pub fn record_observation(
        &mut self,
        observation: DriftObservation,
        coverage: f32,
        model: &Model,
        base_rates: Option<&BaseRates>,
    ) {
        let totals = &mut self.totals;
        totals.text_count += 1;
        totals.uncertain_count += u64::from(observation.is_uncertain);
        totals.ood_count += u64::from(observation.is_ood);
        totals.coverage.observe(coverage);
        totals.confidence.observe(observation.score);
        if self.recent_observations.len() == MAX_RECENT_TEXTS {
            self.recent_observations.pop_front();
        }
        self.recent_observations.push_back(observation);
        if totals.text_count.is_multiple_of(TEXTS_PER_DRIFT_CHECK)
            && self.recent_observations.len() >= MIN_WINDOW_SIZE
        {
            self.check_drift(model, base_rates);
        }
    }

    #[cold]
    fn check_drift(&mut self, model: &Model, base_rates: Option<&BaseRates>) {
        let Some(baseline) = &model.header().drift_baseline else {
            return;
        };
        let window = self
            .recent_observations
            .range(self.recent_observations.len().saturating_sub(WINDOW_SIZE)..)
            .copied();
        let alerts = drift::detect_drift(window, baseline, model.task(), base_rates);
        if !alerts.is_empty() {
            if self.drift_alerts.is_empty() {
                self.unreported_drift = Some(alerts.clone());
            }
            (self.drift_alerts, self.text_count_at_last_drift) = (alerts, self.totals.text_count);
        } else if self.totals.text_count >= self.text_count_at_last_drift + WINDOW_SIZE as u64 {
            self.drift_alerts.clear();
        }
    }

    fn cumulative_sums(&self) -> CumulativeSums {
        CumulativeSums {
            text_count: self.totals.text_count,
            score_sum: self.totals.confidence.sum,
            uncertain_count: self.totals.uncertain_count,
        }
    }

    fn summarize_current_minute(&self) -> MinuteStats {
        let (start_sums, current_sums) = (self.minute_start_sums, self.cumulative_sums());
        let text_count = current_sums.text_count - start_sums.text_count;
        let compute_mean = |sum: f64| (text_count > 0).then(|| sum / text_count as f64);
        MinuteStats {
            start: self.minute_start_time,
            texts: text_count,
            mean: compute_mean(current_sums.score_sum - start_sums.score_sum),
            uncertain_fraction: compute_mean(
                (current_sums.uncertain_count - start_sums.uncertain_count) as f64,
            ),
        }
    }

    /// Moves the current minute to the history if it has ended. A timer calls this, so that
    /// requests do not read the clock.
    pub fn rotate_minute(&mut self, now: DateTime<Utc>) {
        if now.timestamp() / 60 != self.minute_start_time.timestamp() / 60 {
            self.minutes.push_back(self.summarize_current_minute());
            self.minutes
                .drain(..(self.minutes.len() + 1).saturating_sub(HISTORY_MINUTES));
            self.minute_start_time = now;
            self.minute_start_sums = self.cumulative_sums();
        }
    }

    pub fn list_minutes(&self) -> Vec<MinuteStats> {
        self.minutes
            .iter()
            .cloned()
            .chain([self.summarize_current_minute()])
            .collect()
    }

    pub fn summarize_recent(&self, model: &Model) -> Option<TrafficSummary> {
        let text_count =
            Some(self.recent_observations.len() as f64).filter(|&text_count| text_count > 0.0)?;
        let mut counts = vec![0.0; model.labels().len().max(1)];
        self.recent_observations
            .iter()
            .for_each(|observation| counts[usize::from(observation.label)] += 1.0);
        let compute_mean = |get_value: fn(&DriftObservation) -> f32| {
            self.recent_observations
                .iter()
                .map(|observation| f64::from(get_value(observation)))
                .sum::<f64>()
                / text_count
        };
        let means = PredictionMeans {
            score: compute_mean(|observation| observation.score),
            uncertain_fraction: compute_mean(|observation| observation.is_uncertain.into()),
            ood_fraction: compute_mean(|observation| observation.is_ood.into()),
        };
        Some(TrafficSummary::new(
            model,
            self.recent_observations.len(),
            counts.into_iter().map(|count| count / text_count),
            means,
        ))
    }
}
