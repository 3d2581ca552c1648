//! Shadow scoring: a background thread predicts request texts with a second version, and compares
//! the results with the predictions of the active version.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use termwise_core::model::PredictOptions;
use utoipa::ToSchema;

use super::bounded_queue::BoundedQueue;
use super::policy::ExperimentVersion;
use crate::examples::Target;
use crate::thread_priority;

/// The thread polls the queue, because waking it would cost each request a system call.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_DISAGREEMENT_PAIRS: usize = 2000;
const MAX_REPORTED_PAIRS: usize = 20;

/// The texts that await shadow scoring, for all models. The first text starts the scoring thread.
pub(super) struct ShadowQueue {
    tasks: BoundedQueue<ShadowTask>,
    thread_started: Once,
}

struct ShadowTask {
    shadow: Arc<ShadowExperiment>,
    text: Box<str>,
    active_prediction: Target,
}

impl Default for ShadowQueue {
    fn default() -> Self {
        Self {
            tasks: BoundedQueue::default(),
            thread_started: Once::new(),
        }
    }
}

impl ShadowQueue {
    /// Queues `text` for `shadow`, or counts it as skipped if the queue is full.
    pub fn enqueue_text(
        self: &Arc<Self>,
        shadow: &Arc<ShadowExperiment>,
        text: &str,
        active_prediction: Target,
    ) {
        self.thread_started.call_once(|| {
            let queue = Arc::clone(self);
            if let Err(error) = std::thread::Builder::new()
                .name("shadow".into())
                .spawn(move || queue.run_scoring_loop())
            {
                tracing::error!(%error, "cannot start the shadow scoring thread");
            }
        });
        let build_task = || ShadowTask {
            shadow: Arc::clone(shadow),
            text: text.into(),
            active_prediction,
        };
        if !self.tasks.try_push(text.len(), build_task) {
            shadow.counters.skipped_count.fetch_add(1, Relaxed);
        }
    }

    fn run_scoring_loop(&self) {
        thread_priority::lower_thread_priority(thread_priority::WORKER_NICENESS);
        loop {
            for task in self.tasks.take_all() {
                task.shadow
                    .compare_prediction(&task.text, &task.active_prediction);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

pub struct ShadowExperiment {
    pub experiment: ExperimentVersion,
    active_version: u32,
    counters: Arc<ShadowCounters>,
}

#[derive(Default)]
struct ShadowCounters {
    skipped_count: AtomicU64,
    comparison: Mutex<ComparisonStats>,
}

#[derive(Default)]
struct ComparisonStats {
    text_count: u64,
    disagreement_count: u64,
    absolute_difference_sum: f64,
    pair_counts: BTreeMap<LabelPair, u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LabelPair {
    active_label: String,
    shadow: String,
}

/// A comparison of the shadow's predictions with the active version's, before rules and fallback.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct ShadowStats {
    /// The shadow's version number.
    pub version: u32,
    /// The number of texts that both versions predicted.
    #[serde(rename = "compared")]
    pub compared_count: u64,
    /// The number of texts for which the labels differ.
    #[serde(rename = "disagreed")]
    pub disagreement_count: u64,
    /// The fraction of texts with equal labels. Absent for regression, or if no text was compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agreement: Option<f64>,
    /// For regression, the mean absolute difference between the predicted values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_difference: Option<f64>,
    /// The number of texts that were skipped because the shadow queue was full.
    #[serde(rename = "skipped")]
    pub skipped_count: u64,
    /// The most frequent disagreements.
    pub disagreements: Vec<Disagreement>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Disagreement {
    /// The active version's prediction.
    #[serde(rename = "live")]
    pub active_prediction: String,
    /// The shadow's prediction.
    pub shadow: String,
    pub count: u64,
}

impl ShadowExperiment {
    pub(super) fn new(
        experiment: ExperimentVersion,
        active_version: u32,
        previous_shadow: Option<&Self>,
    ) -> Self {
        let same_experiment = previous_shadow.filter(|previous_shadow| {
            previous_shadow.active_version == active_version
                && previous_shadow.experiment.loaded_version.id == experiment.loaded_version.id
        });
        Self {
            counters: same_experiment
                .map(|same_experiment| Arc::clone(&same_experiment.counters))
                .unwrap_or_default(),
            experiment,
            active_version,
        }
    }

    fn lock_comparison(&self) -> MutexGuard<'_, ComparisonStats> {
        self.counters.comparison.lock()
    }

    fn compare_prediction(&self, text: &str, active_prediction: &Target) {
        let options = PredictOptions::without_explanation();
        let Ok(predictor) = self
            .experiment
            .version_settings
            .build_predictor(&self.experiment.loaded_version.model, &options)
        else {
            return;
        };
        let shadow_prediction = Target::from_prediction(&predictor.predict(text));
        let is_disagreement = shadow_prediction.value().is_none()
            && !shadow_prediction.agrees_with(active_prediction);
        let mut stats = self.lock_comparison();
        stats.text_count += 1;
        stats.absolute_difference_sum += shadow_prediction
            .value()
            .zip(active_prediction.value())
            .map_or(0.0, |(shadow_value, active_value)| {
                (shadow_value - active_value).abs()
            });
        if is_disagreement {
            stats.disagreement_count += 1;
            let pair = LabelPair {
                active_label: active_prediction.labels().join(", "),
                shadow: shadow_prediction.labels().join(", "),
            };
            if stats.pair_counts.len() < MAX_DISAGREEMENT_PAIRS
                || stats.pair_counts.contains_key(&pair)
            {
                *stats.pair_counts.entry(pair).or_default() += 1;
            }
        }
    }

    pub fn compute_stats(&self) -> ShadowStats {
        let stats = self.lock_comparison();
        let has_labels = !self.experiment.loaded_version.model.labels().is_empty();
        let compute_mean = |sum: f64| (stats.text_count > 0).then(|| sum / stats.text_count as f64);
        let mut pairs: Vec<_> = stats.pair_counts.iter().collect();
        pairs.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let build_disagreement = |(pair, &count): (&LabelPair, &u64)| Disagreement {
            active_prediction: pair.active_label.clone(),
            shadow: pair.shadow.clone(),
            count,
        };
        ShadowStats {
            version: self.experiment.loaded_version.version,
            compared_count: stats.text_count,
            disagreement_count: stats.disagreement_count,
            agreement: compute_mean((stats.text_count - stats.disagreement_count) as f64)
                .filter(|_| has_labels),
            mean_difference: compute_mean(stats.absolute_difference_sum).filter(|_| !has_labels),
            skipped_count: self.counters.skipped_count.load(Relaxed),
            disagreements: pairs
                .into_iter()
                .take(MAX_REPORTED_PAIRS)
                .map(build_disagreement)
                .collect(),
        }
    }
}
