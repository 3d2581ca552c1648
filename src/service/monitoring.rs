//! Traffic monitoring for the active versions: recent statistics and drift alerts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::Utc;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::AdminServices;
use super::examples::VersionFeedback;
use super::serving::{DriftAlert, MinuteStats, ModelCache, ShadowStats, TrafficSummary};
use super::webhook::WebhookNotifier;
use crate::api_error::ApiError;
use crate::store::ModelName;

const MONITOR_INTERVAL: Duration = Duration::from_millis(500);
/// The minimum time between a version's drift alerts, so that traffic that oscillates around a
/// threshold does not cause repeated alerts.
const DRIFT_ALERT_COOLDOWN: Duration = Duration::from_secs(3600);

/// Traffic statistics of a model's active version, on the responding replica, since that replica
/// loaded the version.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct MonitoringResponse {
    /// The model's name.
    pub model: ModelName,
    /// The number of the active version.
    pub version: u32,
    /// The number of texts that the version has predicted.
    pub texts: u64,
    /// Statistics of the latest 1,000 texts. Absent if there are none.
    #[serde(rename = "recent", skip_serializing_if = "Option::is_none")]
    pub recent_traffic: Option<TrafficSummary>,
    /// The same statistics on the version's validation rows. Absent if the version did not record
    /// them, in which case drift detection is disabled.
    #[serde(rename = "expected", skip_serializing_if = "Option::is_none")]
    pub expected_traffic: Option<TrafficSummary>,
    /// Per-minute statistics for the last hour, oldest first.
    pub minutes: Vec<MinuteStats>,
    /// Whether `recent` has drifted from `expected`.
    #[serde(rename = "drifting")]
    pub is_drifting: bool,
    /// The signals that have drifted.
    pub drift: Vec<DriftAlert>,
    /// The version's feedback statistics, across all replicas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<VersionFeedback>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<ShadowStats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canary: Option<CanaryStats>,
    /// The settings that are incompatible with the version and are not applied, each with a reason.
    #[serde(rename = "dormant")]
    pub inapplicable_settings: Vec<String>,
}

/// Traffic statistics of a canary version.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct CanaryStats {
    /// The number of the canary version.
    pub version: u32,
    /// The number of texts that the canary version has predicted.
    pub texts: u64,
    /// Statistics of the latest 1,000 texts. Absent if there are none.
    #[serde(rename = "recent", skip_serializing_if = "Option::is_none")]
    pub recent_traffic: Option<TrafficSummary>,
}

impl AdminServices {
    pub async fn get_monitoring_stats(
        &self,
        name: ModelName,
    ) -> Result<MonitoringResponse, ApiError> {
        let models = &self.registry.models;
        let active_version = models.get_version(&name, None).await?;
        let policy = models.snapshot().get_policy(&name).cloned();
        // Loading the examples can exceed the memory limit. The other statistics are still useful.
        let version_feedback = self
            .examples
            .compute_feedback_stats(&name)
            .await
            .map(|stats| stats.versions)
            .unwrap_or_default();
        let canary = policy
            .as_ref()
            .and_then(|policy| policy.canary.as_ref())
            .map(|experiment| {
                let stats = experiment.loaded_version.traffic_stats();
                CanaryStats {
                    version: experiment.loaded_version.version,
                    texts: stats.totals.text_count,
                    recent_traffic: stats.summarize_recent(&experiment.loaded_version.model),
                }
            });
        let shadow = policy
            .as_ref()
            .and_then(|policy| Some(policy.shadow.as_ref()?.compute_stats()));
        let expected_traffic = TrafficSummary::from_baseline(
            &active_version.model,
            policy
                .as_ref()
                .and_then(|policy| policy.active_settings.base_rates.as_ref()),
        );
        let stats = active_version.traffic_stats();
        Ok(MonitoringResponse {
            model: name,
            version: active_version.version,
            texts: stats.totals.text_count,
            recent_traffic: stats.summarize_recent(&active_version.model),
            expected_traffic,
            minutes: stats.list_minutes(),
            is_drifting: !stats.drift_alerts.is_empty(),
            drift: stats.drift_alerts.clone(),
            feedback: version_feedback
                .into_iter()
                .find(|feedback| feedback.version == active_version.version),
            shadow,
            canary,
            inapplicable_settings: policy
                .iter()
                .flat_map(|policy| &policy.incompatibilities)
                .map(ToString::to_string)
                .collect(),
        })
    }
}

/// Rotates the per-minute statistics, and sends an alert when drift is first detected.
pub async fn run_monitoring_loop(models: Arc<ModelCache>, notifier: WebhookNotifier) {
    let mut last_alert_times = HashMap::<(ModelName, u32), Instant>::new();
    loop {
        tokio::time::sleep(MONITOR_INTERVAL).await;
        last_alert_times.retain(|_, alert_time| alert_time.elapsed() < DRIFT_ALERT_COOLDOWN);
        let now = Utc::now();
        for loaded_version in models
            .snapshot()
            .iter_active_versions()
            .filter(|loaded_version| !loaded_version.is_starter())
        {
            let mut stats = loaded_version.traffic_stats();
            stats.rotate_minute(now);
            let drift = stats.unreported_drift.take();
            drop(stats);
            if let Some(drift) = drift
                && last_alert_times
                    .try_insert(
                        (loaded_version.name.clone(), loaded_version.version),
                        Instant::now(),
                    )
                    .is_ok()
            {
                tracing::warn!(model = %loaded_version.name, version = loaded_version.version, ?drift, "traffic drift detected");
                notifier.send_event(
                    "model.drifted",
                    &loaded_version.name,
                    json!({"version": loaded_version.version, "drift": drift}),
                );
            }
        }
    }
}
