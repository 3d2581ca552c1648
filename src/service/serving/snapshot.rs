//! An immutable view of the served models. A request reads one snapshot, so an activation neither
//! blocks the request nor changes its version midway.

use std::sync::Arc;
use std::time::Instant;

use hashbrown::HashMap;
use termwise_core::model::Model;

use super::keyring::Keyring;
use super::{LoadedVersion, ResolvedVersion, ServingPolicy};
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::Target;
use crate::store::{Id, ModelManifest, ModelName};

/// The served models and the API keys at one point in time.
#[derive(Clone, Default)]
pub struct ServingSnapshot {
    pub(super) entries: HashMap<ModelName, Arc<ModelEntry>>,
    pub keys: Arc<Keyring>,
}

pub(super) struct ModelEntry {
    pub manifest: ModelManifest,
    /// The active version or, while that fails to load, the previously served version.
    pub active_version: Option<Arc<LoadedVersion>>,
    /// The serving policy, or `None` if the model has no settings.
    pub policy: Option<Arc<ServingPolicy>>,
    /// The time of the last failure to load the active, canary or shadow version.
    pub failed_at: Option<Instant>,
}

impl ModelEntry {
    /// Iterates over the active version, and then the canary and shadow versions.
    pub fn iter_loaded_versions(&self) -> impl Iterator<Item = &Arc<LoadedVersion>> {
        self.active_version.iter().chain(
            self.policy
                .iter()
                .flat_map(|policy| policy.iter_experiment_versions()),
        )
    }
}

impl ServingSnapshot {
    pub(super) fn with_default_model(version: u32, model: Model) -> Self {
        let loaded_version = LoadedVersion::new(ModelName::default(), version, None, model);
        let entry = ModelEntry {
            manifest: ModelManifest::default(),
            active_version: Some(Arc::new(loaded_version)),
            policy: None,
            failed_at: None,
        };
        Self {
            entries: [(ModelName::default(), Arc::new(entry))].into(),
            keys: Arc::default(),
        }
    }

    /// Returns whether `version` exists but is not in this snapshot, so that
    /// [`ModelCache::get_version`](super::ModelCache::get_version) has to fetch it.
    pub fn requires_load(&self, name: &str, version: u32) -> bool {
        self.entries.get(name).is_some_and(|entry| {
            entry
                .iter_loaded_versions()
                .all(|loaded_version| loaded_version.version != version)
                && entry.manifest.versions.contains_key(&version)
        })
    }

    /// Finds `version` of the model `name`, or its active version, in this snapshot. Check
    /// [`requires_load`](Self::requires_load) first for a version that may be inactive.
    pub fn find_version(
        &self,
        name: &str,
        version: Option<u32>,
    ) -> Result<&Arc<LoadedVersion>, ApiError> {
        self.entries
            .get(name)
            .into_iter()
            .flat_map(|entry| entry.iter_loaded_versions())
            .find(|loaded_version| version.is_none_or(|version| version == loaded_version.version))
            .ok_or_else(|| self.build_lookup_error(name, version))
    }

    /// Returns the requested version with its model's settings. `fetched_version` supplies a
    /// version for which [`requires_load`](Self::requires_load) is true.
    #[inline]
    pub fn resolve_version<'s>(
        &'s self,
        name: &str,
        version: Option<u32>,
        fetched_version: Option<&'s LoadedVersion>,
    ) -> Result<ResolvedVersion<'s>, ApiError> {
        let entry = self.entries.get(name);
        let active_version = entry
            .and_then(|entry| entry.active_version.as_deref())
            .filter(|active_version| {
                version.is_none_or(|version| version == active_version.version)
            });
        let loaded_version = match active_version.or(fetched_version) {
            Some(loaded_version) => loaded_version,
            None => self.find_version(name, version)?,
        };
        Ok(ResolvedVersion {
            is_monitored: true,
            loaded_version,
            policy: entry.and_then(|entry| entry.policy.as_deref()),
            is_active: active_version.is_some(),
            is_pinned: version.is_some(),
        })
    }

    pub fn predict_without_fallback(&self, loaded_version: &LoadedVersion, text: &str) -> Target {
        self.resolve_version(
            &loaded_version.name,
            Some(loaded_version.version),
            Some(loaded_version),
        )
        .expect("`resolve_version` cannot fail when `fetched_version` is given")
        .predict_without_fallback(text)
    }

    pub fn get_policy(&self, name: &str) -> Option<&Arc<ServingPolicy>> {
        self.entries.get(name)?.policy.as_ref()
    }

    /// Iterates over the version numbers that a request can pin.
    pub fn iter_version_numbers(&self, name: &str) -> impl Iterator<Item = u32> {
        self.entries
            .get(name)
            .into_iter()
            .flat_map(|entry| entry.manifest.versions.keys().copied())
    }

    #[cold]
    fn build_lookup_error(&self, name: &str, version: Option<u32>) -> ApiError {
        let Some(entry) = self.entries.get(name) else {
            return ApiError::model_not_found(name);
        };
        if entry.manifest.corruption.is_some() {
            return ErrorCode::ModelUnavailable.with_message(format!(
                "the manifest log of model `{name}` is corrupt; activate a version with \
                 PUT /models/{name}/active"
            ));
        }
        match (version, entry.manifest.active) {
            (Some(version), _) => ApiError::version_not_found(name, version),
            (None, Some(active_version)) => build_unavailable_error(name, active_version),
            (None, None) => ErrorCode::ModelNotFound.with_message(format!(
                "model `{name}` has no active version; activate one with PUT /models/{name}/active"
            )),
        }
    }

    /// Iterates over the version that is served for each model.
    pub fn iter_active_versions(&self) -> impl Iterator<Item = &Arc<LoadedVersion>> {
        self.entries
            .values()
            .filter_map(|entry| entry.active_version.as_ref())
    }

    /// Finds a model whose active version is not loaded, for the readiness probe. A corrupt
    /// manifest log counts only if no model is served: every replica reads the same log, so taking
    /// this replica out of rotation would not help.
    pub fn find_unavailable_model(&self) -> Option<&ModelName> {
        let is_unavailable = |entry: &ModelEntry| match entry.manifest.corruption {
            Some(_) => self.iter_active_versions().next().is_none(),
            None => entry.manifest.active.is_some() && entry.active_version.is_none(),
        };
        self.entries
            .iter()
            .find(|(_, entry)| is_unavailable(entry))
            .map(|(name, _)| name)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns whether the model has a stored version or is the starter.
    pub fn has_model(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub fn has_erased_texts(&self, name: &str, version: u32) -> bool {
        self.entries
            .get(name)
            .is_some_and(|entry| entry.manifest.with_erased_texts.contains(&version))
    }

    pub fn get_version_id(&self, name: &str, version: u32) -> Option<&Id> {
        self.entries.get(name)?.manifest.versions.get(&version)
    }
}

/// Builds the error for a version that fails to load. The store's error contains paths, and callers
/// need no admin token, so that error is only logged.
pub(super) fn build_unavailable_error(name: &str, version: u32) -> ApiError {
    ErrorCode::ModelUnavailable.with_message(format!(
        "version {version} of model `{name}` cannot be loaded; see the server log for the cause"
    ))
}
