//! Prometheus metrics of the loaded model versions.

use std::fmt;
use std::sync::Arc;

use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::{MetricType, TypedMetric};

use super::metrics_encoding::{MetricLabels, encode_metric_family};
use crate::service::{DriftSignal, Histogram, LoadedVersion, ModelCache, TrafficTotals};

/// A snapshot of one version's metrics.
pub(super) struct VersionMetrics {
    loaded_version: Arc<LoadedVersion>,
    totals: TrafficTotals,
    is_active: bool,
    drift_signals: Vec<DriftSignal>,
    /// The comparison counts, or `None` unless the version is the model's shadow version.
    shadow_counts: Option<ShadowCounts>,
}

/// The numbers of texts that a shadow version scored, disagreed on and skipped.
#[derive(Clone, Copy)]
struct ShadowCounts {
    compared_count: u64,
    disagreement_count: u64,
    skipped_count: u64,
}

impl VersionMetrics {
    pub fn collect_all(models: &ModelCache, is_visible: impl Fn(&str) -> bool) -> Vec<Self> {
        let snapshot = models.snapshot();
        let collect_version_metrics = |loaded_version: Arc<LoadedVersion>| {
            let shadow = snapshot
                .get_policy(&loaded_version.name)
                .and_then(|policy| Some(policy.shadow.as_ref()?.compute_stats()));
            let shadow = shadow.filter(|shadow| shadow.version == loaded_version.version);
            let traffic_stats = loaded_version.traffic_stats();
            let totals = traffic_stats.totals.clone();
            let drift_signals = traffic_stats
                .drift_alerts
                .iter()
                .map(|alert| alert.signal)
                .collect();
            drop(traffic_stats);
            Self {
                totals,
                drift_signals,
                is_active: snapshot
                    .find_version(&loaded_version.name, None)
                    .is_ok_and(|active_version| active_version.version == loaded_version.version),
                shadow_counts: shadow.map(|shadow| ShadowCounts {
                    compared_count: shadow.compared_count,
                    disagreement_count: shadow.disagreement_count,
                    skipped_count: shadow.skipped_count,
                }),
                loaded_version,
            }
        };
        models
            .list_loaded_versions()
            .into_iter()
            .filter(|loaded_version| is_visible(&loaded_version.name))
            .map(collect_version_metrics)
            .collect()
    }

    fn build_labels(&self, extra_label: Option<(&'static str, String)>) -> MetricLabels {
        [
            ("model", self.loaded_version.name.to_string()),
            ("version", self.loaded_version.version.to_string()),
        ]
        .into_iter()
        .chain(extra_label)
        .collect()
    }

    /// Returns whether the model has labels. A regression model has none.
    fn has_labels(&self) -> bool {
        !self.loaded_version.model.labels().is_empty()
    }

    fn get_baseline_mean(&self) -> Option<f64> {
        let baseline = self.loaded_version.model.header().drift_baseline.as_ref()?;
        Some(f64::from(baseline.mean))
    }
}

pub(super) fn encode_model_metrics(
    versions: &[VersionMetrics],
    encoder: &mut DescriptorEncoder,
) -> fmt::Result {
    encode_label_counts(versions, encoder)?;
    encode_counters(versions, encoder)?;
    encode_distributions(versions, encoder)?;
    encode_drift_signals(versions, encoder)?;
    encode_version_gauges(versions, encoder)
}

/// Builds one series for each version for which `get_metric` returns a value.
fn build_series<M>(
    versions: &[VersionMetrics],
    get_metric: impl Fn(&VersionMetrics) -> Option<M>,
) -> impl Iterator<Item = (MetricLabels, M)> {
    versions
        .iter()
        .filter_map(move |metrics| Some((metrics.build_labels(None), get_metric(metrics)?)))
}

fn encode_label_counts(
    versions: &[VersionMetrics],
    encoder: &mut DescriptorEncoder,
) -> fmt::Result {
    let series = versions.iter().flat_map(|metrics| {
        let labels = metrics.loaded_version.model.labels();
        let counts = labels
            .iter()
            .zip(&metrics.totals.label_counts)
            .filter(|&(_, &count)| count > 0);
        counts.map(|(label, &count)| {
            (
                metrics.build_labels(Some(("label", label.clone()))),
                ConstCounter::new(count),
            )
        })
    });
    encode_metric_family(
        encoder,
        "predictions",
        "Number of predictions, by label.",
        series,
    )
}

fn encode_counters(versions: &[VersionMetrics], encoder: &mut DescriptorEncoder) -> fmt::Result {
    let mut encode_counter = |name, help, get_count: fn(&VersionMetrics) -> Option<u64>| {
        let series = build_series(versions, |metrics| {
            get_count(metrics).map(ConstCounter::new)
        });
        encode_metric_family(encoder, name, help, series)
    };
    encode_counter(
        "uncertain_predictions",
        "Number of predictions flagged as uncertain.",
        |metrics| Some(metrics.totals.uncertain_count),
    )?;
    encode_counter(
        "off_topic_predictions",
        "Number of predictions for texts that are out-of-distribution or have no known features.",
        |metrics| Some(metrics.totals.ood_count),
    )?;
    encode_counter(
        "shadow_predictions",
        "Number of texts that the shadow version scored.",
        |metrics| Some(metrics.shadow_counts?.compared_count),
    )?;
    encode_counter(
        "shadow_disagreements",
        "Number of texts for which the shadow and active versions predicted different labels.",
        |metrics| Some(metrics.shadow_counts?.disagreement_count),
    )?;
    encode_counter(
        "shadow_skipped",
        "Number of texts that the shadow version skipped because of server load.",
        |metrics| Some(metrics.shadow_counts?.skipped_count),
    )
}

fn encode_distributions(
    versions: &[VersionMetrics],
    encoder: &mut DescriptorEncoder,
) -> fmt::Result {
    let coverage_series = build_series(versions, |metrics| Some(metrics.totals.coverage.clone()));
    let help = "Fraction of each text's words that are in the training vocabulary.";
    encode_metric_family(encoder, "prediction_coverage", help, coverage_series)?;

    let confidence_series = build_series(versions, |metrics| {
        metrics
            .has_labels()
            .then(|| metrics.totals.confidence.clone())
    });
    let help = "Probability of each text's most probable label.";
    encode_metric_family(encoder, "prediction_confidence", help, confidence_series)?;

    let baseline_series = build_series(versions, |metrics| {
        metrics
            .get_baseline_mean()
            .filter(|_| metrics.has_labels())
            .map(ConstGauge::new)
    });
    let help = "Mean probability of the most probable label on held-out rows.";
    encode_metric_family(encoder, "expected_confidence", help, baseline_series)
}

fn encode_drift_signals(
    versions: &[VersionMetrics],
    encoder: &mut DescriptorEncoder,
) -> fmt::Result {
    let monitored_versions = versions
        .iter()
        .filter(|metrics| metrics.is_active && metrics.get_baseline_mean().is_some());
    let series = monitored_versions.flat_map(|metrics| {
        DriftSignal::ALL.map(|signal| {
            (
                metrics.build_labels(Some(("signal", signal.to_string()))),
                ConstGauge::new(i64::from(metrics.drift_signals.contains(&signal))),
            )
        })
    });
    let help = "Whether recent traffic has drifted from the training baseline.";
    encode_metric_family(encoder, "drift", help, series)
}

fn encode_version_gauges(
    versions: &[VersionMetrics],
    encoder: &mut DescriptorEncoder,
) -> fmt::Result {
    let memory_series = build_series(versions, |metrics| {
        let memory_bytes = metrics.loaded_version.model.memory_bytes();
        Some(ConstGauge::new(memory_bytes as i64))
    });
    let help = "Memory usage of each loaded version, in bytes.";
    encode_metric_family(encoder, "model_memory_bytes", help, memory_series)?;

    let active_versions = versions.iter().filter(|metrics| metrics.is_active);
    let active_series = active_versions.map(|metrics| {
        (
            vec![("model", metrics.loaded_version.name.to_string())],
            ConstGauge::new(i64::from(metrics.loaded_version.version)),
        )
    });
    let help = "Version number of each model's active version.";
    encode_metric_family(encoder, "active_version", help, active_series)
}

impl TypedMetric for Histogram {
    const TYPE: MetricType = MetricType::Histogram;
}

impl EncodeMetric for Histogram {
    fn encode(&self, mut encoder: MetricEncoder) -> fmt::Result {
        // Round the bounds, because widening 0.1 from `f32` to `f64` yields 0.10000000149.
        let bounds = self
            .bounds
            .iter()
            .map(|&bound| (f64::from(bound) * 1000.0).round() / 1000.0);
        let buckets: Vec<_> = bounds.chain([f64::MAX]).zip(self.counts).collect();
        encoder.encode_histogram::<NoLabelSet>(self.sum, self.counts.iter().sum(), &buckets, None)
    }

    fn metric_type(&self) -> MetricType {
        Self::TYPE
    }
}
