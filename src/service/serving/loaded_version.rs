//! A model version in memory, with the statistics of its predictions.

use hashbrown::HashMap;
use parking_lot::{Mutex, MutexGuard};
use termwise_core::model::{BaseRates, Model, Prediction, UncertaintyReason};

use super::drift::DriftObservation;
use super::traffic_stats::TrafficStats;
use crate::store::{Id, ModelName, Store, StoreError};

/// The version number of the built-in starter model. Stored versions are numbered from 1.
pub(super) const STARTER_VERSION: u32 = 0;

/// A version that is ready to predict.
pub struct LoadedVersion {
    /// The name of the model that the version belongs to.
    pub name: ModelName,
    pub version: u32,
    /// The id of the version's files, which unlike `version` is unique across stores. The id is
    /// `None` for a version that is not in a store.
    pub id: Option<Id>,
    pub model: Model,
    label_indices: HashMap<String, u16>,
    traffic_stats: Mutex<TrafficStats>,
}

impl LoadedVersion {
    pub(super) fn new(name: ModelName, version: u32, id: Option<Id>, model: Model) -> Self {
        let labels = model.labels().iter().cloned();
        Self {
            name,
            version,
            id,
            label_indices: labels.zip(0..u16::MAX).collect(),
            traffic_stats: Mutex::new(TrafficStats::new(model.labels().len())),
            model,
        }
    }

    /// Reads a version's model file and validates it in full.
    pub(super) async fn load(
        store: &Store,
        name: &ModelName,
        version: u32,
        id: &Id,
    ) -> Result<Self, StoreError> {
        let model = store.read_model(name, id).await?;
        Ok(Self::new(name.clone(), version, Some(id.clone()), model))
    }

    /// Returns whether this is the built-in model that is served while the store is empty.
    pub fn is_starter(&self) -> bool {
        self.version == STARTER_VERSION
    }

    /// Adds `prediction` to the traffic statistics.
    #[inline]
    pub(super) fn record_prediction(
        &self,
        prediction: &Prediction<'_>,
        base_rates: Option<&BaseRates>,
    ) {
        let find_label_index = |label: &str| self.label_indices.get(label).copied();
        let top_probability = prediction.probabilities.first();
        let observation = DriftObservation {
            label: top_probability
                .and_then(|top_probability| find_label_index(top_probability.0))
                .unwrap_or(0),
            score: top_probability
                .map(|top_probability| top_probability.1)
                .or(prediction.value)
                .unwrap_or(0.0),
            is_ood: matches!(
                prediction.reason,
                Some(UncertaintyReason::NoEvidence | UncertaintyReason::OffTopic)
            ),
            is_uncertain: prediction.uncertain,
        };
        let mut stats = self.traffic_stats();
        for &label in prediction.labels.iter().flatten().chain(&prediction.label) {
            let is_top_label = top_probability
                .is_some_and(|top_probability| std::ptr::eq(top_probability.0, label));
            let label_index = match is_top_label {
                true => Some(observation.label),
                false => find_label_index(label),
            };
            if let Some(label_index) = label_index {
                stats.totals.label_counts[usize::from(label_index)] += 1;
            }
        }
        stats.record_observation(observation, prediction.coverage, &self.model, base_rates);
    }

    /// Locks the statistics. Release the guard promptly, because every prediction takes this lock.
    pub fn traffic_stats(&self) -> MutexGuard<'_, TrafficStats> {
        self.traffic_stats.lock()
    }
}
