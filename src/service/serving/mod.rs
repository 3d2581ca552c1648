//! The serving state of this replica: loaded versions, their settings, API keys and traffic stats.

mod bounded_queue;
mod drift;
mod keyring;
mod loaded_version;
mod model_cache;
mod policy;
mod prediction_router;
mod shadow;
mod snapshot;
mod store_poller;
mod sync;
mod traffic_sampling;
mod traffic_stats;
mod version_lru;
mod version_settings;

pub use drift::{DriftAlert, DriftSignal};
pub use keyring::{ApiKey, KEY_PREFIX, hash_secret};
pub use loaded_version::LoadedVersion;
pub use model_cache::ModelCache;
pub use policy::ServingPolicy;
pub use prediction_router::{PredictionRouter, ResolvedVersion, VersionedPrediction};
pub use shadow::ShadowStats;
pub use snapshot::ServingSnapshot;
pub use traffic_stats::{Histogram, MinuteStats, TrafficSummary, TrafficTotals};
