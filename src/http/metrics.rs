//! Prometheus metrics. Requests only update counters; names and labels are attached at scrape time.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use axum::http::StatusCode;
use hashbrown::HashMap;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::metrics_encoding::encode_metric_family;
use super::model_metrics::{self, VersionMetrics};
use crate::service::{JobQueue, JobState, ModelCache, Service};

const LATENCY_BUCKETS_SECONDS: [f64; 14] = [
    1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0, 10.0,
];
const STATUS_CODE_RANGE: std::ops::Range<u16> = 200..512;

/// The request counts and latency histogram of one route.
pub(super) struct RouteStats {
    pub route: String,
    counts_by_status: Box<[AtomicU64]>,
    latency: Histogram,
}

impl RouteStats {
    fn new(route: &str) -> Arc<Self> {
        Arc::new(Self {
            route: route.to_owned(),
            counts_by_status: STATUS_CODE_RANGE.map(|_| AtomicU64::new(0)).collect(),
            latency: Histogram::new(LATENCY_BUCKETS_SECONDS),
        })
    }

    #[inline]
    pub fn record_request(&self, status: StatusCode, elapsed_time: Duration) {
        let index = status.as_u16().wrapping_sub(STATUS_CODE_RANGE.start);
        if let Some(count) = self.counts_by_status.get(usize::from(index)) {
            count.fetch_add(1, Relaxed);
        }
        self.latency.observe(elapsed_time.as_secs_f64());
    }

    fn iter_status_counts(&self) -> impl Iterator<Item = (u16, u64)> {
        let counts = self
            .counts_by_status
            .iter()
            .map(|count| count.load(Relaxed));
        STATUS_CODE_RANGE
            .zip(counts)
            .filter(|&(_, count)| count > 0)
    }
}

pub(super) struct Telemetry {
    /// The statistics of each route, keyed by route pattern, such as `/jobs/{id}`, which bounds the
    /// label cardinality.
    routes: HashMap<String, Arc<RouteStats>>,
    unmatched_route: Arc<RouteStats>,
    models: Arc<ModelCache>,
    jobs: Option<Arc<JobQueue>>,
}

impl Telemetry {
    pub fn new<'a>(service: &Service, routes: impl Iterator<Item = &'a String>) -> Self {
        Self {
            routes: routes
                .map(|pattern| (pattern.clone(), RouteStats::new(pattern)))
                .collect(),
            unmatched_route: RouteStats::new("other"),
            models: Arc::clone(&service.models),
            jobs: service
                .admin_services
                .as_ref()
                .map(|admin_services| Arc::clone(&admin_services.jobs)),
        }
    }

    pub fn get_route_stats(&self, pattern: Option<&str>) -> &Arc<RouteStats> {
        let route_stats = pattern.and_then(|pattern| self.routes.get(pattern));
        route_stats.unwrap_or(&self.unmatched_route)
    }

    /// Renders the metrics in the OpenMetrics text format. Models for which `is_visible` returns
    /// false are omitted.
    pub fn render_metrics(self: &Arc<Self>, is_visible: impl Fn(&str) -> bool) -> String {
        let mut registry = Registry::with_prefix("termwise");
        registry.register_collector(Box::new(ScrapeCollector {
            telemetry: Arc::clone(self),
            versions: VersionMetrics::collect_all(&self.models, is_visible),
        }));
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .expect("writing to a string cannot fail");
        text
    }

    fn encode_requests(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let routes = self.routes.values().chain([&self.unmatched_route]);
        let used_routes = routes.filter(|stats| stats.iter_status_counts().next().is_some());
        let build_route_label = |stats: &RouteStats| ("route", stats.route.clone());
        let counts = used_routes.clone().flat_map(|stats| {
            stats.iter_status_counts().map(move |(status, count)| {
                let labels = vec![build_route_label(stats), ("status", status.to_string())];
                (labels, ConstCounter::new(count))
            })
        });
        encode_metric_family(
            encoder,
            "requests",
            "Number of HTTP requests handled.",
            counts,
        )?;
        let latencies =
            used_routes.map(|stats| (vec![build_route_label(stats)], stats.latency.clone()));
        let help = "Latency from receiving the request headers to producing the response.";
        encode_metric_family(encoder, "request_duration_seconds", help, latencies)
    }

    fn encode_store_status(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "Whether the last poll of the store succeeded.";
        let gauge = ConstGauge::new(i64::from(self.models.is_store_reachable()));
        gauge.encode(encoder.encode_descriptor("store_reachable", help, None, MetricType::Gauge)?)
    }
}

fn encode_jobs(jobs: &JobQueue, encoder: &mut DescriptorEncoder) -> fmt::Result {
    let count_jobs = |is_final: bool| {
        let states = JobState::ALL
            .into_iter()
            .filter(move |job_state| job_state.is_final() == is_final);
        states.map(|state| (vec![("state", state.to_string())], jobs.count_jobs(state)))
    };
    let unfinished_series =
        count_jobs(false).map(|(labels, count)| (labels, ConstGauge::new(count as i64)));
    let help = "Number of queued and running jobs on this replica.";
    encode_metric_family(encoder, "jobs", help, unfinished_series)?;

    let finished_series =
        count_jobs(true).map(|(labels, count)| (labels, ConstCounter::new(count)));
    let help = "Number of jobs that finished on this replica.";
    encode_metric_family(encoder, "jobs_ended", help, finished_series)
}

/// The data sources of one scrape.
struct ScrapeCollector {
    telemetry: Arc<Telemetry>,
    versions: Vec<VersionMetrics>,
}

impl fmt::Debug for ScrapeCollector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScrapeCollector").finish_non_exhaustive()
    }
}

impl Collector for ScrapeCollector {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        self.telemetry.encode_requests(&mut encoder)?;
        model_metrics::encode_model_metrics(&self.versions, &mut encoder)?;
        if let Some(jobs) = &self.telemetry.jobs {
            encode_jobs(jobs, &mut encoder)?;
            self.telemetry.encode_store_status(&mut encoder)?;
        }
        Ok(())
    }
}
